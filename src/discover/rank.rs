//! Scoring a caller's tools for a query, with BM25F.

use super::catalog::{Catalog, RUN};
use crate::decide::Scope;
use crate::index::fields::Field;
use crate::index::score::{self, Scale, Totals};
use crate::index::{Form, SEGMENT, Term};
use crate::store::NONE;

// A run's positions are read by a posting's place in its segment.
const _: () = assert!(RUN == SEGMENT);

/// What scoring needs to know of a catalog as a whole.
pub(super) struct Statistics {
    scales: [Scale; Field::ALL.len()],
    /// By tool: the length of the text of all its toolsets.
    toolset_lengths: Vec<u32>,
}

impl Statistics {
    fn new(scope: &Scope<'_>, catalog: &Catalog) -> Self {
        let mut toolset_lengths = vec![0_u32; catalog.tools.len()];
        for (toolset, members) in catalog.toolsets(scope).iter() {
            let terms = scope.policy.toolset_terms(toolset).len() as u32;
            for &member in members {
                let length = &mut toolset_lengths[member as usize];
                *length = length.saturating_add(terms);
            }
        }
        let mut totals = Totals::default();
        for (number, positions) in catalog.runs() {
            let Some(segment) = scope.policy.segment(number) else {
                continue;
            };
            totals.add(segment.totals(|place| positions[place] != NONE));
        }
        (toolset_lengths.iter()).for_each(|&length| totals.count(Field::Toolset, length));
        Self {
            scales: totals.scales(),
            toolset_lengths,
        }
    }
}

/// Sorted by term: the shown toolsets' terms that are in the query, with repeats and a few others,
/// each with its toolset's tools.
fn in_toolsets<'a>(
    scope: &Scope<'_>,
    catalog: &'a Catalog,
    query: &[(Form, Term)],
) -> Vec<(Term, &'a [u32])> {
    // A session may search only once, so a scan through a sieve costs less than an index would.
    let mut sieve = [false; 4096];
    let hole = |term: Term| term as usize % 4096;
    query.iter().for_each(|&(_, term)| sieve[hole(term)] = true);
    let mut found = Vec::new();
    for (toolset, members) in catalog.toolsets(scope).iter() {
        for &term in scope.policy.toolset_terms(toolset) {
            if sieve[hole(term)] {
                found.push((term, members));
            }
        }
    }
    found.sort_unstable_by_key(|&(term, _)| term);
    found
}

/// One term's weighted frequency in each tool.
struct Frequencies {
    by_tool: Vec<f32>,
    /// The first `held` are the tools that have the term.
    holders: Vec<u32>,
    held: usize,
}

impl Frequencies {
    #[inline(always)]
    fn add(&mut self, tool: u32, frequency: f32) {
        let sum = &mut self.by_tool[tool as usize];
        // Written every time and kept only the first, which spares a branch that is a coin toss.
        self.holders[self.held] = tool;
        self.held += usize::from(*sum == 0.0);
        *sum += frequency;
    }
}

/// A score for each tool of the catalog. Zero is no match.
pub(super) fn scores(scope: &Scope<'_>, catalog: &Catalog, query: &str) -> Vec<f32> {
    let (policy, tools) = (scope.policy, catalog.tools.len());
    let stats = catalog
        .statistics
        .get_or_init(|| Statistics::new(scope, catalog));
    let segments = catalog.runs();
    let segments: Vec<_> = segments
        .filter_map(|(n, at)| Some((policy.segment(n)?, at)))
        .collect();
    let query = policy.index.query(query);
    let in_toolsets = in_toolsets(scope, catalog, &query);
    let mut scores = vec![0.0; tools];
    let mut found = Frequencies {
        by_tool: vec![0.0; tools],
        holders: vec![0; tools + 1],
        held: 0,
    };
    let mut lists = Vec::with_capacity(segments.len());

    for (form, term) in query {
        // Looked up in a loop of their own, so that their cache misses overlap.
        lists.extend(
            segments
                .iter()
                .map(|&(segment, at)| (segment.postings(term), at)),
        );
        for (postings, positions) in lists.drain(..) {
            for posting in postings {
                let position = positions[usize::from(posting.tool)];
                if position != NONE {
                    let scale = stats.scales[posting.field as usize];
                    found.add(
                        position,
                        scale.frequency(posting.count.into(), posting.length),
                    );
                }
            }
        }
        let first = in_toolsets.partition_point(|&(other, _)| other < term);
        for (_, members) in in_toolsets[first..].iter().take_while(|(t, _)| *t == term) {
            for &member in *members {
                let length = stats.toolset_lengths[member as usize];
                found.add(
                    member,
                    stats.scales[Field::Toolset as usize].frequency(1, length),
                );
            }
        }

        let idf = score::idf(tools, found.held);
        for &tool in &found.holders[..std::mem::take(&mut found.held)] {
            let frequency = std::mem::take(&mut found.by_tool[tool as usize]);
            let score = &mut scores[tool as usize];
            let counts = (form == Form::Stem) | (*score > 0.0);
            *score += score::term_score(idf, frequency) * f32::from(u8::from(counts));
        }
    }
    scores
}
