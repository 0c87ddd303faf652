//! `grantline limits`: the payment guard's profile.

use std::fs;
use std::io::{self, BufRead, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use clap::{Subcommand, ValueHint};
use grantline::payment::{Limits, Profile};

use crate::failure::{Failure, Outcome};
use crate::output::{BAD, GOOD, Out, Safe, note, tell};
use crate::source::{Format, Source};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    change: Option<Change>,
    /// The profile, as JSON (required). Without that file, the defaults apply
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    profile: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Change {
    /// Change the profile, after asking on a terminal
    Set(Set),
}

#[derive(clap::Args)]
struct Set {
    /// The most that one payment may be, as in 0.50 or "0.50 USDC"
    #[arg(long, value_name = "PRICE", allow_negative_numbers = true)]
    per_call: String,
    /// The most that the payments of any 24 hours may add up to
    #[arg(long, value_name = "PRICE", allow_negative_numbers = true)]
    per_day: String,
    /// Who may be paid. Left out, the list is kept
    #[arg(long, value_name = "ADDRESS,…|off")]
    providers: Option<String>,
    /// Where payments may be made. Left out, the list is kept
    #[arg(long, value_name = "PATH,…|off")]
    paid_urls: Option<String>,
}

impl Args {
    pub fn run(self, out: &mut Out) -> Outcome {
        // clap cannot require an option that may stand before or after `set`.
        let path = (self.profile).ok_or_else(|| Failure::trouble("--profile FILE is required"))?;
        let stored = read(&path)?;
        if stored.is_none() {
            let file = path.display();
            note(format_args!("{file} does not exist, so the defaults apply"));
        }
        let profile = match self.change {
            None => stored.unwrap_or_default(),
            Some(Change::Set(set)) => set.apply(&path, stored)?,
        };
        Ok((profile.to_string().lines()).try_for_each(|line| out.line(line))?)
    }
}

impl Set {
    fn apply(self, path: &Path, stored: Option<Profile>) -> Outcome<Profile> {
        let old = stored.clone().unwrap_or_default();
        let (providers, paid_urls) = (self.providers.as_deref(), self.paid_urls.as_deref());
        let new = Limits::from_args(&self.per_call, &self.per_day, providers, paid_urls)
            .and_then(|limits| old.with(&limits))
            .map_err(Failure::of_option)?;
        if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
            return Err(Failure::trouble(
                "limits set needs an interactive terminal, so that an agent cannot raise its own \
                 caps; nothing was changed",
            ));
        }

        for (was, is) in old.to_string().lines().zip(new.to_string().lines()) {
            let (same, was, is) = (was == is, Safe(was), Safe(is));
            match same {
                true => tell(format_args!("  {is}")),
                false => tell(format_args!("{BAD}- {was}{BAD:#}\n{GOOD}+ {is}{GOOD:#}")),
            }
        }
        if !confirmed(path).unwrap_or(false) {
            return Err(Failure::no("not confirmed; nothing was changed"));
        }
        // The question may have waited for hours, and the answer was to what it showed.
        if read(path)?.map(|now| now.to_string()) != stored.map(|then| then.to_string()) {
            return Err(Failure::no("the profile changed meanwhile; try again"));
        }
        replace(path, &new).map_err(|error| {
            Failure::trouble(format_args!("cannot write {}: {error}", path.display()))
        })?;
        Ok(new)
    }
}

/// `None` only if nothing is there. A link to nothing is a fault, not a wish for the defaults.
fn read(path: &Path) -> Outcome<Option<Profile>> {
    if fs::symlink_metadata(path).is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
        return Ok(None);
    }
    let source = Source::open(path, Format::Json)?;
    let profile = source.parse(Profile::from_json);
    profile.map(Some).map_err(|errors| source.refuse(errors))
}

fn confirmed(path: &Path) -> io::Result<bool> {
    write!(io::stderr(), "Write {}? [y/N] ", Safe(path.display()))?;
    let mut answer = String::new();
    io::stdin().lock().take(1024).read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

/// A reader sees the old file or the new one, whole. A link stays, and its target is replaced.
fn replace(path: &Path, profile: &Profile) -> io::Result<()> {
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().unwrap_or(&target);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    if let Ok(old) = fs::metadata(&target) {
        // Under sudo, the payer must still be able to read its profile.
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            fchown(file.as_file(), Some(old.uid()), Some(old.gid()))?;
        }
        file.as_file().set_permissions(old.permissions())?;
    }
    writeln!(file, "{}", serde_json::to_string_pretty(profile)?)?;
    file.as_file().sync_all()?;
    file.persist(&target)?;
    Ok(())
}
