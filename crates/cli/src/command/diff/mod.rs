//! `grantline diff`.

mod groups;

use std::io;
use std::path::PathBuf;

use anstyle::Style;
use clap::ValueHint;
use grantline::analyze::{CallerChanges, Diff, Effect, ReachChange, SettingChange};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use serde_json::Value;

use super::{Reading, Review};
use crate::failure::{Failure, Outcome};
use crate::output::{BAD, BOLD, GOOD, Out, count};
use groups::Groups;

#[derive(clap::Args)]
pub struct Args {
    /// The policy as it is
    #[arg(value_hint = ValueHint::FilePath)]
    old: PathBuf,
    /// The policy as it would be
    #[arg(value_hint = ValueHint::FilePath)]
    new: PathBuf,
    /// Exit with 1 if anyone gains a tool or a provider, or a restriction may have loosened
    #[arg(long)]
    fail_on_widening: bool,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    review: Review,
}

impl Args {
    pub fn run(self, out: &mut Out) -> Outcome {
        let (old, new) = (self.reading.load(&self.old)?, self.reading.load(&self.new)?);
        let diff = old.diff(&new, self.review.now()?);
        let widens = match self.review.json {
            true => as_json(&diff, out)?,
            false => for_people(&diff, out)?,
        };
        match widens && self.fail_on_widening {
            true => Err(Failure::No),
            false => Ok(()),
        }
    }
}

/// Visits each caller's changes, with progress if standard error is a terminal.
fn each<'a>(
    diff: &Diff<'a>,
    mut visit: impl FnMut(CallerChanges<'a>, &ProgressBar) -> io::Result<()>,
) -> io::Result<()> {
    let mut callers = diff.callers();
    let style = ProgressStyle::with_template("comparing callers {wide_bar} {pos}/{len}");
    let progress = ProgressBar::new(callers.len() as u64)
        .with_style(style.map_err(io::Error::other)?)
        .with_finish(ProgressFinish::AndClear);
    callers.try_for_each(|caller| {
        progress.inc(1);
        visit(caller, &progress)
    })
}

fn settings<'a>(diff: &'a Diff<'_>, effect: Effect) -> impl Iterator<Item = &'a SettingChange> {
    (diff.settings().iter()).filter(move |setting| setting.effect == effect)
}

/// Writes one change to a line, as it is found. Returns whether the diff widens.
fn as_json(diff: &Diff<'_>, out: &mut Out) -> io::Result<bool> {
    fn item(out: &mut Out, first: &mut bool, value: &impl Serialize) -> io::Result<()> {
        out.verbatim(if std::mem::take(first) { b"\n" } else { b",\n" })?;
        Ok(serde_json::to_writer(out.json_text(), value)?)
    }

    let (mut any, mut first) = (settings(diff, Effect::MayWiden).next().is_some(), true);
    out.verbatim(b"{\"changes\": [")?;
    each(diff, |of, progress| {
        // Lines that scroll by show progress themselves, and a bar would tear them.
        if out.is_terminal() && !of.changes.is_empty() {
            progress.finish_and_clear();
        }
        any |= of.changes.iter().any(ReachChange::widens);
        of.into_rows()
            .try_for_each(|row| item(out, &mut first, &row))
    })?;
    out.verbatim(b"\n], \"settings\": [")?;
    first = true;
    (diff.settings().iter()).try_for_each(|setting| item(out, &mut first, setting))?;
    out.line("")?;
    out.line(format_args!("], \"widens\": {any}}}"))?;
    Ok(any)
}

/// Returns whether the diff widens.
fn for_people(diff: &Diff<'_>, out: &mut Out) -> io::Result<bool> {
    let mut gains = Groups::new(BAD, "Widenings");
    // Losses are printed later. If they are too many to keep until then, they are found again.
    let new_losses = || Groups::new(BOLD, "Narrowings");
    let mut losses = Some(new_losses());
    each(diff, |of, progress| {
        let CallerChanges {
            caller, changes, ..
        } = of;
        let (gained, lost) = changes.into_iter().partition(ReachChange::widens);
        losses
            .iter_mut()
            .zip([lost])
            .for_each(|(losses, lost)| losses.add(caller, lost));
        losses.take_if(|losses| losses.is_full());
        gains.add(caller, gained);
        gains.print_if_full(out, progress)
    })?;
    gains.print(out)?;

    let loosened = list(
        out,
        BAD,
        "Settings that may widen",
        settings(diff, Effect::MayWiden),
    )?;
    let title = "Published versions whose entries changed, which a running server refuses";
    list(out, BAD, title, settings(diff, Effect::RewritesVersion))?;

    let kept = losses.is_some();
    let mut losses = losses.unwrap_or_else(new_losses);
    if !kept {
        out.flush()?;
        each(diff, |mut of, progress| {
            of.changes.retain(|change| !change.widens());
            losses.add(of.caller, of.changes);
            losses.print_if_full(out, progress)
        })?;
    }
    losses.print(out)?;

    let shown = [Effect::MayWiden, Effect::RewritesVersion];
    let others = (diff.settings().iter()).filter(|setting| !shown.contains(&setting.effect));
    list(out, BOLD, "Other settings", others)?;

    let (gained, settings) = (gains.callers(), count(loosened, "setting"));
    let callers = count(gained, "caller");
    let verdict = match (gained, loosened) {
        _ if diff.is_empty() => "No changes.".into(),
        (0, 0) => "Nothing widens.".into(),
        (0, _) => format!("This may loosen {settings}."),
        (_, 0) => format!("This widens access for {callers}."),
        _ => format!("This widens access for {callers}, and may loosen {settings}."),
    };
    let widens = gained > 0 || loosened > 0;
    out.styled(if widens { BAD } else { GOOD }, verdict)?;
    Ok(widens)
}

/// Prints settings under a title, and returns how many there are.
fn list<'a>(
    out: &mut Out,
    style: Style,
    title: &str,
    settings: impl Iterator<Item = &'a SettingChange>,
) -> io::Result<usize> {
    let settings = Vec::from_iter(settings);
    if !settings.is_empty() {
        out.styled(style, title)?;
        for setting in &settings {
            let [before, after] = contrast([&setting.before, &setting.after]);
            out.line(format_args!("  {}: {before} -> {after}", setting.path))?;
        }
        out.line("")?;
    }
    Ok(settings.len())
}

/// Two values as JSON. Long ones are cut down to where they begin to differ.
fn contrast(values: [&Option<Value>; 2]) -> [String; 2] {
    const SHOWN: usize = 300;
    const LEAD: usize = 40;
    let texts = values.map(|value| value.as_ref().map_or("(unset)".into(), Value::to_string));
    let pairs = texts[0].chars().zip(texts[1].chars());
    let skipped = match texts.iter().any(|text| text.chars().nth(SHOWN).is_some()) {
        true => pairs
            .take_while(|(a, b)| a == b)
            .count()
            .saturating_sub(LEAD),
        false => 0,
    };
    texts.map(|text| {
        let mut rest = text.chars().skip(skipped);
        let shown = String::from_iter(rest.by_ref().take(SHOWN));
        let cut = |cut: bool| if cut { "…" } else { "" };
        format!("{}{shown}{}", cut(skipped > 0), cut(rest.next().is_some()))
    })
}
