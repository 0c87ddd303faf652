//! Scoring without the `search` feature: by the query's words that a tool's name holds.

use std::collections::BTreeSet;

use super::catalog::Catalog;
use crate::decide::Scope;

/// More words than this would cost time, and could not all be in one name.
const WORDS: usize = 64;

/// A score for each tool of the catalog. Zero is no match.
pub(super) fn scores(scope: &Scope<'_>, catalog: &Catalog, query: &str) -> Vec<f32> {
    let query = query.to_lowercase();
    let words = query
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| word.len() > 2);
    let words: BTreeSet<_> = words.take(WORDS).collect();
    let score = |&tool| {
        let name = scope.policy.tools[tool].name.to_lowercase();
        words.iter().filter(|&word| name.contains(word)).count() as f32
    };
    catalog.tools.iter().map(score).collect()
}
