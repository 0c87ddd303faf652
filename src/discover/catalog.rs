//! All that one caller may discover.

use std::sync::OnceLock;

use super::rank::Statistics;
use super::toolsets::Shown;
use crate::decide::Scope;
use crate::store::Id;

/// Search reads this and nothing else of the policy's tools, so hidden ones leave no trace. A
/// session keeps it until the policy changes or a grant expires.
pub(crate) struct Catalog {
    /// How many of the caller's grants had expired when it was made.
    expired: usize,
    /// The callable tools, by name.
    pub tools: Vec<Id>,
    pub toolsets: Vec<Shown>,
    pub(super) statistics: OnceLock<Statistics>,
}

impl Catalog {
    pub fn new(scope: &Scope<'_>) -> Self {
        let tools: Vec<_> = scope.callable_tools().map(|found| found.id).collect();
        Self {
            expired: expired(scope),
            toolsets: scope.shown_toolsets(&tools),
            tools,
            statistics: OnceLock::new(),
        }
    }

    /// For a scope that differs from its own in the time alone.
    pub fn still_holds(&self, scope: &Scope<'_>) -> bool {
        self.expired == expired(scope)
    }

    pub fn position(&self, scope: &Scope<'_>, tool: Id) -> Option<u32> {
        let ranks = &scope.policy.order().ranks;
        let found = self
            .tools
            .binary_search_by_key(&ranks[tool as usize], |&id| ranks[id as usize]);
        found.ok().map(|position| position as u32)
    }
}

fn expired(scope: &Scope<'_>) -> usize {
    scope
        .grant_expiries()
        .filter(|&expiry| !scope.now.is_before(expiry))
        .count()
}
