//! Searching a caller's tools.

use super::catalog::Catalog;
use super::rank;
use crate::decide::{Denial, Found, Scope, ToolInfo};
use crate::limits::QUERY_BYTES;
use crate::paging::{Page, Paged};

/// A host's own scores: one for each tool that it is shown.
pub(crate) type Scorer = dyn Fn(&str, &[ToolInfo<'_>]) -> Vec<f32> + Send + Sync;

/// How little the top ranks stand out in reciprocal rank fusion. This is its usual value.
const FUSION: f32 = 60.0;

/// A search, as `search_tools` makes it. A query alone converts to one.
///
/// ```
/// use grantline::{discover::Search, paging::Page};
///
/// let search = Search::new("is the site down").toolset("uptime").page(Page::new(None, Some(5)));
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Search<'a> {
    query: &'a str,
    toolset: Option<&'a str>,
    page: Page,
}

impl<'a> Search<'a> {
    /// The first page of the tools that match. A blank query browses them all, by name.
    pub fn new(query: &'a str) -> Self {
        Self {
            query,
            toolset: None,
            page: Page::default(),
        }
    }

    /// Keeps to one toolset's tools. A name that means nothing holds none.
    pub fn toolset(self, toolset: impl Into<Option<&'a str>>) -> Self {
        Self {
            toolset: toolset.into(),
            ..self
        }
    }

    /// Asks for another page.
    pub fn page(self, page: Page) -> Self {
        Self { page, ..self }
    }
}

impl<'a> From<&'a String> for Search<'a> {
    fn from(query: &'a String) -> Self {
        Self::new(query)
    }
}

impl<'a> From<&'a str> for Search<'a> {
    fn from(query: &'a str) -> Self {
        Self::new(query)
    }
}

impl<'a> Scope<'a> {
    pub fn search(
        &self,
        catalog: &Catalog,
        search: Search<'_>,
        scorer: Option<&Scorer>,
    ) -> Result<Paged<Found<'a>>, Denial> {
        if search.query.len() > QUERY_BYTES {
            let message = format!(
                "The query is over {} KiB. Say in a sentence what you want to do.",
                QUERY_BYTES >> 10
            );
            return Err(Denial::InvalidArguments {
                message: message.into(),
            });
        }
        let query = search.query.trim();
        let found = |position: u32| self.policy.known_tool(catalog.tools[position as usize]);
        let within = search
            .toolset
            .map(|name| self.policy.list(self.named_toolset(name)?));
        let wanted = |&position: &u32| {
            within.is_none_or(|list| {
                list.is_some_and(|list| list.contains(catalog.tools[position as usize]))
            })
        };
        let positions = (0..catalog.tools.len() as u32).filter(wanted);
        if query.is_empty() {
            return Ok(search.page.of(Vec::from_iter(positions)).map(found));
        }

        let mut scores = rank::scores(self, catalog, query);
        if let Some(scorer) = scorer {
            let shown = Vec::from_iter(positions);
            let mut theirs = vec![0.0; scores.len()];
            let given = scorer(
                query,
                &Vec::from_iter(shown.iter().map(|&at| ToolInfo(found(at).tool))),
            );
            shown
                .iter()
                .zip(given)
                .for_each(|(&position, score)| theirs[position as usize] = score);
            scores = fuse([&scores, &theirs], wanted);
        }
        if let Some(named) = self
            .policy
            .tools
            .id(query)
            .and_then(|id| catalog.position(id))
        {
            scores[named as usize] = f32::INFINITY;
        }
        let ranked = best_first(&scores, wanted, search.page.end());
        Ok(search.page.of(ranked).map(|key| found(key as u32)))
    }
}

/// The wanted matches, each with its position in its low half. The first `needed` are in order:
/// by score, and then by name.
fn best_first(scores: &[f32], wanted: impl Fn(&u32) -> bool, needed: usize) -> Vec<u64> {
    let (mut keys, mut matches) = (vec![0; scores.len()], 0);
    for (position, score) in (0_u32..).zip(scores) {
        // The bits of positive floats are in the order of their values.
        keys[matches] = u64::from(!score.to_bits()) << 32 | u64::from(position);
        matches += usize::from(*score > 0.0);
    }
    keys.truncate(matches);
    keys.retain(|&key| wanted(&(key as u32)));
    let needed = needed.min(keys.len());
    if needed < keys.len() {
        keys.select_nth_unstable(needed);
    }
    keys[..needed].sort_unstable();
    keys
}

/// Reciprocal rank fusion, which needs no common scale. Equal scores share a rank.
fn fuse(rankings: [&[f32]; 2], wanted: impl Fn(&u32) -> bool) -> Vec<f32> {
    let mut fused = vec![0.0; rankings[0].len()];
    for scores in rankings {
        let mut rank = 1;
        for tied in best_first(scores, &wanted, usize::MAX).chunk_by(|a, b| a >> 32 == b >> 32) {
            tied.iter()
                .for_each(|&key| fused[key as u32 as usize] += 1.0 / (FUSION + rank as f32));
            rank += tied.len();
        }
    }
    fused
}
