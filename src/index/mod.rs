//! The inverted index for search. It holds no statistics, since those depend on the caller.

pub(crate) mod fields;
pub(crate) mod score;
mod segment;
mod stop_words;
mod words;

use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use foldhash::quality::RandomState;

pub(crate) use segment::{Posting, SEGMENT, Segment};
pub(crate) use words::Form;

use crate::store::{Id, Slots};

/// A form and a text, by their hash. The seed is random, so nobody can choose two that collide.
pub(crate) type Term = u64;

/// One segment for each run of tool ids, built when a search first needs it. Snapshots share the
/// segments whose tools' text has not changed.
#[derive(Clone, Default)]
pub(crate) struct Index {
    segments: Slots<Arc<OnceLock<Segment>>, 16>,
    seed: RandomState,
}

impl Index {
    /// Drops the segments of tools that came, went or changed their text.
    pub fn forget(&mut self, tools: &[Id]) {
        for run in tools.chunk_by(|a, b| a / SEGMENT == b / SEGMENT) {
            *self.segments.get_mut(run[0] / SEGMENT) = Arc::default();
        }
    }

    /// The segment of a tool that exists.
    pub fn segment(&self, number: u32, build: impl FnOnce() -> Segment) -> Option<&Segment> {
        Some(self.segments.get(number)?.get_or_init(build))
    }

    /// The terms of a tool's or a toolset's text, with repeats.
    pub fn terms(&self, text: &str, mut emit: impl FnMut(Term)) {
        words::tool_terms(text, |form, term| emit(self.seed.hash_one((form, term))));
    }

    /// The distinct terms of a query, stems first. Their order does not depend on the seed, so
    /// scores are summed alike on every replica.
    pub fn query(&self, text: &str) -> Vec<(Form, Term)> {
        let mut terms = Vec::with_capacity(64);
        words::query_terms(text, |form, term| {
            terms.push((form, terms.len(), self.seed.hash_one((form, term))));
        });
        terms.sort_unstable_by_key(|&(_, position, term)| (term, position));
        terms.dedup_by_key(|&mut (_, _, term)| term);
        terms.sort_unstable();
        terms
            .into_iter()
            .map(|(form, _, term)| (form, term))
            .collect()
    }
}
