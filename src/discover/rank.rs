//! Scoring a caller's tools for a query, with BM25F.

use std::collections::BTreeMap;

use super::catalog::Catalog;
use crate::decide::Scope;
use crate::index::fields::Field;
use crate::index::score::{self, Scale};
use crate::index::{Form, SEGMENT, Term};
use crate::store::NONE;

/// What scoring needs to know of a catalog as a whole.
pub(super) struct Statistics {
    /// Each segment that has a callable tool, with its tools' positions in the catalog or `NONE`.
    segments: Vec<(u32, Box<[u32; SEGMENT as usize]>)>,
    scales: [Scale; Field::ALL.len()],
    /// Sorted: each term of each shown toolset, with repeats, and that toolset's position.
    toolset_terms: Vec<(Term, u32)>,
    /// By tool: the length of the text of all its toolsets.
    toolset_lengths: Vec<u32>,
}

impl Statistics {
    fn new(scope: &Scope<'_>, catalog: &Catalog) -> Self {
        let policy = scope.policy;
        let mut segments = BTreeMap::new();
        for (position, &tool) in (0..).zip(&catalog.tools) {
            let blank = || Box::new([NONE; SEGMENT as usize]);
            segments.entry(tool / SEGMENT).or_insert_with(blank)[(tool % SEGMENT) as usize] =
                position;
        }
        let (mut toolset_terms, mut toolset_lengths) =
            (Vec::new(), vec![0_u32; catalog.tools.len()]);
        for (position, shown) in (0..).zip(&catalog.toolsets) {
            let terms = policy.toolset_terms(shown.at.toolset);
            toolset_terms.extend(terms.iter().map(|&term| (term, position)));
            for &member in &shown.members {
                let length = &mut toolset_lengths[member as usize];
                *length = length.saturating_add(terms.len() as u32);
            }
        }
        toolset_terms.sort_unstable();

        let mut totals = [(0_u64, 0_usize); Field::ALL.len()];
        for (&number, positions) in &segments {
            let lengths = policy
                .segment(number)
                .into_iter()
                .flat_map(|s| s.lengths.iter());
            for (&lengths, &position) in lengths.zip(&**positions).filter(|&(_, &p)| p != NONE) {
                let mut lengths = lengths;
                lengths[Field::Toolset as usize] = toolset_lengths[position as usize];
                for ((total, filled), length) in totals.iter_mut().zip(lengths) {
                    *total += u64::from(length);
                    *filled += usize::from(length > 0);
                }
            }
        }
        Self {
            segments: segments.into_iter().collect(),
            scales: Field::ALL.map(|field| {
                let (total, filled) = totals[field as usize];
                Scale::new(field, total, filled)
            }),
            toolset_terms,
            toolset_lengths,
        }
    }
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
    let segments = stats.segments.iter();
    let segments: Vec<_> = segments
        .filter_map(|(n, at)| Some((policy.segment(*n)?, &**at)))
        .collect();
    let mut scores = vec![0.0; tools];
    let mut found = Frequencies {
        by_tool: vec![0.0; tools],
        holders: vec![0; tools + 1],
        held: 0,
    };
    let mut lists = Vec::with_capacity(segments.len());

    for (form, term) in policy.index.query(query) {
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
        let first = stats
            .toolset_terms
            .partition_point(|&(other, _)| other < term);
        for &(_, toolset) in stats.toolset_terms[first..]
            .iter()
            .take_while(|(t, _)| *t == term)
        {
            for &member in &catalog.toolsets[toolset as usize].members {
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
