//! Scoring a caller's tools for a query, with BM25F.

use std::hint::black_box;

use super::catalog::{Catalog, RUN};
use crate::decide::Scope;
use crate::index::fields::Field;
use crate::index::score::{self, Scale, Totals};
use crate::index::{Form, Posting, SEGMENT, Segment, Term};
use crate::store::NONE;

// A run's positions are read by a posting's place in its segment.
const _: () = assert!(RUN == SEGMENT);

/// What scoring needs to know of a catalog as a whole.
pub(super) struct Statistics {
    scales: [Scale; Field::ALL.len()],
    /// By tool: the length of the text of all its toolsets.
    toolset_lengths: Vec<u32>,
    /// The terms of all shown toolsets, side by side so that a query reads them in one sweep.
    toolset_terms: Vec<Term>,
    /// By shown toolset: where its terms end.
    toolset_ends: Vec<usize>,
}

impl Statistics {
    fn new(scope: &Scope<'_>, catalog: &Catalog) -> Self {
        let mut toolset_lengths = vec![0_u32; catalog.tools.len()];
        let (mut toolset_terms, mut toolset_ends) = (Vec::new(), Vec::new());
        for (toolset, members) in catalog.toolsets(scope).iter() {
            let terms = scope.policy.toolset_terms(toolset);
            toolset_terms.extend_from_slice(terms);
            toolset_ends.push(toolset_terms.len());
            for &member in members {
                let length = &mut toolset_lengths[member as usize];
                *length = length.saturating_add(terms.len() as u32);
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
            toolset_terms,
            toolset_ends,
        }
    }

    /// Sorted: the shown toolsets' terms that are in the query, with repeats and a few others,
    /// each with its toolset's number.
    fn in_toolsets(&self, query: &[(Form, Term)]) -> Vec<(Term, usize)> {
        // A session may search only once, so a scan through a sieve costs less than an index would.
        let mut sieve = [false; 4096];
        let hole = |term: Term| term as usize % 4096;
        query.iter().for_each(|&(_, term)| sieve[hole(term)] = true);
        let owner = |at| self.toolset_ends.partition_point(|&end| end <= at);
        let terms = self.toolset_terms.iter().enumerate();
        let passed = terms.filter(|&(_, &term)| sieve[hole(term)]);
        let mut found = Vec::from_iter(passed.map(|(at, &term)| (term, owner(at))));
        found.sort_unstable();
        found
    }
}

/// One term's postings in one segment.
struct Hit<'a> {
    term: Term,
    postings: &'a [Posting],
    segment: &'a Segment,
    /// By place in the segment.
    positions: &'a [u32; RUN as usize],
}

/// In the order of the query. Most of a search is waiting for memory, so all are found before any
/// is scored, which lets the waits overlap.
fn hits<'a>(scope: &Scope<'a>, catalog: &'a Catalog, query: &[(Form, Term)]) -> Vec<Hit<'a>> {
    let with_segment = |(number, positions)| Some((scope.policy.segment(number)?, positions));
    let segments = Vec::from_iter(catalog.runs().filter_map(with_segment));
    let mut hits = Vec::with_capacity(256);
    for &(_, term) in query {
        for &(segment, positions) in &segments {
            let postings = segment.postings(term);
            if !postings.is_empty() {
                hits.push(Hit {
                    term,
                    postings,
                    segment,
                    positions,
                });
            }
        }
    }
    // Safe Rust has no prefetch, and reading both ends of each list does the same.
    let ends = |list: &[Posting]| list[0].tool ^ list[list.len() - 1].tool;
    black_box(hits.iter().fold(0, |all, hit| all ^ ends(hit.postings)));
    hits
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
    let query = policy.index.query(query);
    let (shown, in_toolsets) = (catalog.toolsets(scope), stats.in_toolsets(&query));
    let mut hits = hits(scope, catalog, &query).into_iter().peekable();
    let mut scores = vec![0.0; tools];
    let mut found = Frequencies {
        by_tool: vec![0.0; tools],
        holders: vec![0; tools + 1],
        held: 0,
    };

    for (form, term) in query {
        while let Some(hit) = hits.next_if(|hit| hit.term == term) {
            for &posting in hit.postings {
                let position = hit.positions[usize::from(posting.tool)];
                if position != NONE {
                    let scale = stats.scales[posting.field as usize];
                    let length = hit.segment.length(posting);
                    found.add(position, scale.frequency(posting.count.into(), length));
                }
            }
        }
        let first = in_toolsets.partition_point(|&(other, _)| other < term);
        for &(_, toolset) in in_toolsets[first..].iter().take_while(|(t, _)| *t == term) {
            for &member in shown.members(toolset) {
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
