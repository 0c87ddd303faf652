//! All that one caller may discover.

use std::sync::OnceLock;

use super::toolsets::Shown;
use crate::decide::Scope;
use crate::store::{Id, NONE};

/// The tools in one run of ids.
pub(crate) const RUN: u32 = 256;

/// Search reads this and nothing else of the policy's tools, so hidden ones leave no trace. A
/// session keeps it until the policy changes or a grant expires.
pub(crate) struct Catalog {
    /// How many of the caller's grants had expired when it was made.
    expired: usize,
    /// The callable tools, by name.
    pub tools: Vec<Id>,
    /// By run: where its positions are, or `NONE` if it has no callable tool.
    runs: Vec<u32>,
    /// Each tool's position in `tools`, or `NONE`.
    positions: Vec<[u32; RUN as usize]>,
    toolsets: OnceLock<Shown>,
    #[cfg(feature = "search")]
    pub(super) statistics: OnceLock<super::rank::Statistics>,
}

impl Catalog {
    pub fn new(scope: &Scope<'_>) -> Self {
        let tools: Vec<_> = scope.callable_tools().map(|found| found.id).collect();
        let mut runs = vec![NONE; scope.policy.tools.end().div_ceil(RUN) as usize];
        let mut positions = Vec::with_capacity(runs.len().min(tools.len()));
        for (position, &tool) in (0..).zip(&tools) {
            let run = &mut runs[(tool / RUN) as usize];
            if *run == NONE {
                *run = positions.len() as u32;
                positions.push([NONE; RUN as usize]);
            }
            positions[*run as usize][(tool % RUN) as usize] = position;
        }
        Self {
            expired: expired(scope),
            tools,
            runs,
            positions,
            toolsets: OnceLock::new(),
            #[cfg(feature = "search")]
            statistics: OnceLock::new(),
        }
    }

    /// For a scope that differs from its own in the time alone.
    pub fn still_holds(&self, scope: &Scope<'_>) -> bool {
        self.expired == expired(scope)
    }

    /// Where a tool stands in `tools`, if it is callable.
    #[inline]
    pub fn position(&self, tool: Id) -> Option<u32> {
        let run = self
            .positions
            .get(self.runs[(tool / RUN) as usize] as usize)?;
        Some(run[(tool % RUN) as usize]).filter(|&position| position != NONE)
    }

    /// The number of each run that has a callable tool, with its tools' positions or `NONE`.
    #[cfg(feature = "search")]
    pub fn runs(&self) -> impl Iterator<Item = (u32, &[u32; RUN as usize])> {
        let runs = (0..).zip(&self.runs);
        runs.filter_map(|(number, &at)| Some((number, self.positions.get(at as usize)?)))
    }

    pub fn toolsets(&self, scope: &Scope<'_>) -> &Shown {
        self.toolsets.get_or_init(|| scope.shown_toolsets(self))
    }
}

fn expired(scope: &Scope<'_>) -> usize {
    scope
        .grant_expiries()
        .filter(|&expiry| !scope.now.is_before(expiry))
        .count()
}
