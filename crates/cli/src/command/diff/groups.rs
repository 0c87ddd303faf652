//! Changes of reach, grouped by the callers that they apply to.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::io;

use anstyle::Style;
use grantline::Caller;
use grantline::analyze::ReachChange;
use indicatif::ProgressBar;

use crate::output::{Out, join, some};

/// The distinct changes that are held at once. Past this they are printed, and grouping starts anew.
const HELD: usize = 100_000;
/// The callers that a group names. The rest are counted.
const NAMED: usize = 10;

/// The callers that one change applies to, in a size that does not grow with their number.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Callers<'a> {
    named: Vec<Caller<'a>>,
    count: usize,
    /// Of all of them, so that two sets with the same start are told apart.
    digest: u64,
}

pub struct Groups<'a> {
    /// Until it has been printed.
    title: Option<(Style, &'static str)>,
    changes: HashMap<ReachChange<'a>, Callers<'a>>,
    hasher: RandomState,
    callers: usize,
}

impl<'a> Groups<'a> {
    pub fn new(style: Style, title: &'static str) -> Self {
        Self {
            title: Some((style, title)),
            changes: HashMap::new(),
            hasher: RandomState::new(),
            callers: 0,
        }
    }

    pub fn add(&mut self, caller: Caller<'a>, changes: Vec<ReachChange<'a>>) {
        self.callers += usize::from(!changes.is_empty());
        let hash = self.hasher.hash_one(caller);
        for change in changes {
            let callers = self.changes.entry(change).or_default();
            callers
                .named
                .extend((callers.count < NAMED).then_some(caller));
            callers.count += 1;
            callers.digest ^= hash;
        }
    }

    /// How many callers have had a change.
    pub fn callers(&self) -> usize {
        self.callers
    }

    pub fn is_full(&self) -> bool {
        self.changes.len() >= HELD
    }

    pub fn print_if_full(&mut self, out: &mut Out, progress: &ProgressBar) -> io::Result<()> {
        match self.is_full() {
            true => progress.suspend(|| self.print(out).and_then(|()| out.flush())),
            false => Ok(()),
        }
    }

    pub fn print(&mut self, out: &mut Out) -> io::Result<()> {
        let mut rows = Vec::from_iter(self.changes.drain());
        rows.sort_unstable_by(|(a, of_a), (b, of_b)| (of_a, a.tool).cmp(&(of_b, b.tool)));
        let mut groups = Vec::from_iter(rows.chunk_by(|a, b| a.1 == b.1));
        // The digest differs from run to run, and the output must not.
        groups.sort_by_key(|group| (&group[0].1.named, group[0].1.count, group[0].0.tool));
        if let Some((style, title)) = self.title.take_if(|_| !groups.is_empty()) {
            out.styled(style, title)?;
        }
        for group in &groups {
            let Callers { named, count, .. } = &group[0].1;
            out.line(format_args!("  {}", some(named, *count, NAMED)))?;
            for (change, _) in *group {
                out.line(format_args!("    {}", line(change)))?;
            }
        }
        if !groups.is_empty() {
            out.line("")?;
        }
        Ok(())
    }
}

fn line(change: &ReachChange<'_>) -> String {
    let tool = change.tool;
    let served = |providers: &[&str]| match providers {
        [] => "the server itself".into(),
        _ => join(providers),
    };
    let whole = |mark: char, providers: &[&str]| match providers {
        [] => format!("{mark} {tool}"),
        _ => format!("{mark} {tool}: {}", join(providers)),
    };
    match (change.before.as_deref(), change.after.as_deref()) {
        (Some(before), Some(after)) => format!("~ {tool}: {} -> {}", served(before), served(after)),
        (None, after) => whole('+', after.unwrap_or_default()),
        (Some(before), None) => whole('-', before),
    }
}
