//! Which toolsets discovery shows, and what their names mean.

use foldhash::HashMap;

use crate::decide::Scope;
use crate::policy::Location;
use crate::policy::toolset::{DRAFT, LATEST_PUBLIC};
use crate::store::Id;
use crate::value::Name;

/// A toolset that `list_toolsets` shows.
pub(crate) struct Shown {
    pub at: Location,
    /// The positions of its callable tools in the catalog.
    pub members: Vec<u32>,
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

    /// The own, official and granted toolsets that hold any of these tools, by name.
    ///
    /// Each is shown as its name means it, so that searching it finds the tools that were counted.
    /// Only if that list holds none of them is it shown as it was granted.
    pub fn shown_toolsets(&self, tools: &[Id]) -> Vec<Shown> {
        let policy = self.policy;
        let mut granted = HashMap::<Id, Vec<Location>>::default();
        for grant in self.each_layer().flat_map(|(_, layer)| self.grants(layer)) {
            if grant.is_in_force() {
                granted.entry(grant.at.toolset).or_default().push(grant.at);
            }
        }
        let official = policy.official.as_ref().and_then(|org| policy.orgs.id(org));
        let lists_of = |toolset: Id| -> Vec<Shown> {
            let (org, granted) = (policy.toolsets[toolset].org, granted.get(&toolset));
            let known = org == self.who.org || Some(org) == official || granted.is_some();
            let usual = self.usual_list(toolset).filter(|_| known);
            let lists = usual
                .into_iter()
                .chain(granted.into_iter().flatten().copied());
            lists
                .map(|at| Shown {
                    at,
                    members: Vec::new(),
                })
                .collect()
        };

        let mut lists = HashMap::default();
        for (position, &tool) in (0..).zip(tools) {
            for home in policy.homes(tool) {
                let toolset = &policy.toolsets[home];
                for Shown { at, members } in lists.entry(home).or_insert_with(|| lists_of(home)) {
                    if toolset.list(at.slot).contains(tool) {
                        members.push(position);
                    }
                }
            }
        }
        let first_filled = |lists: Vec<Shown>| lists.into_iter().find(|l| !l.members.is_empty());
        let mut shown: Vec<_> = lists.into_values().filter_map(first_filled).collect();
        shown.sort_unstable_by_key(|shown| &policy.toolsets[shown.at.toolset].name);
        shown
    }
}
