//! Which toolsets discovery shows, and what their names mean.

use std::ops::Range;

use super::catalog::Catalog;
use crate::decide::Scope;
use crate::policy::Location;
use crate::policy::toolset::{DRAFT, LATEST_PUBLIC};
use crate::store::Id;
use crate::value::Name;

/// The toolsets that `list_toolsets` shows, in no order.
#[derive(Default)]
pub(crate) struct Shown {
    toolsets: Vec<(Id, Range<usize>)>,
    members: Vec<u32>,
}

impl Shown {
    /// Each, with the positions of its callable tools in the catalog.
    pub fn iter(&self) -> impl Iterator<Item = (Id, &[u32])> {
        let toolsets = self.toolsets.iter();
        toolsets.map(|(toolset, range)| (*toolset, &self.members[range.clone()]))
    }

    /// The tools of the one at this place in `iter`.
    #[cfg(feature = "search")]
    pub fn members(&self, number: usize) -> &[u32] {
        &self.members[self.toolsets[number].1.clone()]
    }
}

impl Scope<'_> {
    /// What a name in `?toolsets=` or `search_tools` means.
    pub fn named_toolset(&self, name: &str) -> Option<Location> {
        let name = name.trim().to_ascii_lowercase();
        let within = |org: &str| self.policy.toolsets.id(&Name::qualified(&name, org));
        let own = within(&self.policy.orgs[self.who.org].name);
        self.usual_list(own.or_else(|| within(self.policy.official.as_ref()?))?)
    }

    /// An own toolset's draft, or another's latest public version.
    fn usual_list(&self, toolset: Id) -> Option<Location> {
        let set = &self.policy.toolsets[toolset];
        let slot = if set.org == self.who.org {
            DRAFT
        } else {
            LATEST_PUBLIC
        };
        set.list(slot).origin.map(|_| Location { toolset, slot })
    }

    /// The own, official and granted toolsets that hold any of the catalog's tools.
    ///
    /// Each is shown as its name means it, so that searching it finds the tools that were counted.
    /// Only if that list holds none of them is it shown as it was granted.
    pub fn shown_toolsets(&self, catalog: &Catalog) -> Shown {
        let policy = self.policy;
        let grants = self.each_layer().flat_map(|(_, layer)| self.grants(layer));
        let mut granted: Vec<_> = grants.filter(|g| g.is_in_force()).map(|g| g.at).collect();
        granted.sort_by_key(|at| at.toolset);
        let official = policy.official.as_ref().and_then(|org| policy.orgs.id(org));

        let mut shown = Shown::default();
        shown.members.reserve(catalog.tools.len());
        let mut show = |toolset: Id| {
            let granted = &granted[granted.partition_point(|at| at.toolset < toolset)..];
            let granted = &granted[..granted.partition_point(|at| at.toolset == toolset)];
            let set = &policy.toolsets[toolset];
            if set.org != self.who.org && Some(set.org) != official && granted.is_empty() {
                return;
            }
            let Shown { toolsets, members } = &mut shown;
            let start = members.len();
            for at in self.usual_list(toolset).iter().chain(granted) {
                let tools = set.list(at.slot).tools();
                members.extend(tools.filter_map(|tool| catalog.position(tool)));
                if members.len() > start {
                    return toolsets.push((toolset, start..members.len()));
                }
            }
        };
        // Reading each toolset costs less than reading most tools to learn theirs.
        if catalog.tools.len() > policy.tools.len() / 2 {
            policy
                .toolsets
                .iter()
                .for_each(|(toolset, _)| show(toolset));
            return shown;
        }
        let mut tried = vec![false; policy.toolsets.end() as usize];
        for &tool in &catalog.tools {
            for home in policy.homes(tool) {
                if !std::mem::replace(&mut tried[home as usize], true) {
                    show(home);
                }
            }
        }
        shown
    }
}
