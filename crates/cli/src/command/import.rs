//! `grantline import`.

use std::path::PathBuf;

use clap::ValueHint;
use grantline::import::{Catalog, Hints, Synced};
use grantline::{Kind, Name, PolicyError};

use super::Reading;
use crate::failure::{Failure, Outcome};
use crate::output::{Out, Safe, count, error, note, some, tell, warning};
use crate::source::{Format, Source};

#[derive(clap::Args)]
#[command(mut_arg("format", |format| format.requires("into")))]
pub struct Args {
    /// A tools/list result, bare or in its JSON-RPC envelope; - for standard input
    #[arg(value_hint = ValueHint::FilePath)]
    tools_json: PathBuf,
    /// JSON that maps slugs to lists of tool names, which become drafts of the default org
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    toolsets: Option<PathBuf>,
    /// Put this in front of each tool's name
    #[arg(long, value_name = "P")]
    prefix: Option<String>,
    /// Take each tool's kind from the server's hints. Otherwise every tool is destructive
    #[arg(long)]
    trust_annotations: bool,
    /// Sync this policy's tools under the prefix, and print the result. The file is not changed
    #[arg(long, value_name = "POLICY", value_hint = ValueHint::FilePath)]
    into: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

impl Args {
    pub fn run(self, out: &mut Out) -> Outcome {
        let (prefix, hints) = (self.prefix.as_deref().unwrap_or_default(), self.hints());
        // A bad prefix is a wrong call, whatever the files hold.
        Catalog::from_json("[]", prefix, hints).map_err(Failure::of_option)?;
        let listing = Source::open_or_stdin(&self.tools_json, Format::Json)?;
        let mut catalog = (listing.parse(|json| Catalog::from_json(json, prefix, hints)))
            .map_err(|errors| listing.refuse(errors))?;
        if let Some(path) = &self.toolsets {
            let toolsets = Source::open(path, Format::Json)?;
            catalog = (toolsets.parse(|json| catalog.with_toolsets(json)))
                .map_err(|errors| toolsets.refuse(errors))?;
        }

        let policy = match &self.into {
            None => {
                let policy = catalog.to_policy().map_err(invalid_result)?;
                self.report_import(&catalog);
                policy
            }
            Some(path) => {
                let old = self.reading.load(path)?;
                let synced = catalog.sync(&old).map_err(|error| listing.refuse(error))?;
                let applied = old.preview(synced.clone()).map_err(invalid_result)?;
                self.report_sync(&catalog, &synced);
                if Format::of(path, self.reading.format)? != Format::Json {
                    note("the result is JSON, without the policy's comments");
                }
                applied.policy().clone()
            }
        };
        Ok(out.json(&policy.to_document())?)
    }

    fn hints(&self) -> Hints {
        match self.trust_annotations {
            true => Hints::Trusted,
            false => Hints::Untrusted,
        }
    }

    fn report_import(&self, catalog: &Catalog) {
        let imported = count(catalog.tools().len(), "tool");
        tell(format_args!("imported {imported}"));
        if catalog.is_partial() {
            warning("the list has a nextCursor, so the server has more tools than these");
        }
        match catalog.tools().is_empty() {
            true => warning("the server lists no tools"),
            false => self.report_kinds(catalog, &Vec::from_iter(catalog.tools().keys().cloned())),
        }
        note("the policy has no agents yet, so nobody can call anything");
    }

    fn report_sync(&self, catalog: &Catalog, synced: &Synced) {
        for (what, names) in [
            ("added", &synced.added),
            ("changed", &synced.changed),
            ("switched off", &synced.switched_off),
            ("redrafted", &synced.redrafted),
        ] {
            for name in names {
                tell(format_args!("{what}: {}", Safe(name)));
            }
        }
        tell(format_args!(
            "{} added, {} changed, {} switched off",
            synced.added.len(),
            synced.changed.len(),
            synced.switched_off.len(),
        ));
        if self.prefix.as_deref().is_none_or(str::is_empty) {
            note("without --prefix, every tool in the policy was taken to be this server's");
        }
        if !synced.added.is_empty() {
            self.report_kinds(catalog, &synced.added);
            note("patterns and mode ALL take in new tools; `grantline diff` shows who gains them");
        }
        warn_of(&synced.left_off, "listed, but left switched off");
        let doubtful = "kept as read, but not hinted read-only";
        warn_of(&synced.doubtful_reads, doubtful);
    }

    fn report_kinds(&self, catalog: &Catalog, new: &[Name]) {
        if !self.trust_annotations {
            return note(
                "annotations are untrusted hints, so every new tool is destructive; \
                 set each kind yourself, or pass --trust-annotations",
            );
        }
        let of = |kind| {
            (new.iter()
                .filter(|&name| catalog.tools()[name].kind == kind))
            .count()
        };
        note(format_args!(
            "by the server's own hints: {} read, {} write, {} destructive or without a hint",
            of(Kind::Read),
            of(Kind::Write),
            of(Kind::Destructive),
        ));
        warn_of(catalog.odd_hints(), "malformed hints were ignored");
    }
}

fn warn_of(tools: &[Name], what: &str) {
    if !tools.is_empty() {
        warning(format_args!("{what}: {}", some(tools, tools.len(), 10)));
    }
}

/// These paths are places in the policy that would have been printed, and so in no file.
fn invalid_result(refusal: PolicyError) -> Failure {
    for problem in refusal.problems() {
        let help = problem.help.as_deref().unwrap_or("the result is invalid");
        error(format_args!(
            "{}: {}; {help}",
            problem.path, problem.message
        ));
    }
    Failure::No
}
