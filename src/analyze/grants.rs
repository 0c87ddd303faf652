//! The tools that grants and patterns name, whether or not they are allowed.

use crate::decide::{Found, Scope};
use crate::policy::{Layer, Snapshot};
use crate::store::Id;
use crate::value::{AccessMode, Pattern, Source, Time};

impl Snapshot {
    /// The tools of `org` that a pattern matches. Only those that start as it does are tried.
    pub(super) fn matching<'a>(
        &'a self,
        pattern: &'a Pattern,
        org: Id,
    ) -> impl Iterator<Item = Found<'a>> {
        let (ids, head) = (&self.order().ids, pattern.head());
        let first = ids.partition_point(|&id| *self.tools[id].name < *head);
        (ids[first..].iter().map(|&id| self.known_tool(id)))
            .take_while(move |found| found.tool.name.starts_with(head))
            .filter(move |found| found.tool.exists_for(org) && pattern.matches(&found.tool.name))
    }
}

impl<'a> Scope<'a> {
    /// A scope with a layer and those above it, at a time when nothing has expired.
    pub(super) fn up_to(policy: &'a Snapshot, source: Source, name: &str) -> Option<Self> {
        let (id, party) = policy.parties(source).find(name)?;
        Some(Self::of_party(policy, source, id, party, Time::DAWN))
    }

    /// The tools that a layer's expiring and `via_url_only` grants name.
    pub(super) fn bounded_tools(&self, layer: &'a Layer) -> Vec<Id> {
        let Some(access) = &layer.access else {
            return Vec::new();
        };
        let expires = |position: usize| access.tool_grant_expiry(position) != Time::NEVER;
        let exact = access.tools.exact().filter(|&(_, at)| expires(at));
        let mut tools: Vec<Id> = exact.map(|(tool, _)| tool).collect();
        for (pattern, _) in access
            .tools
            .patterns()
            .iter()
            .filter(|(_, at)| expires(*at))
        {
            tools.extend(
                self.policy
                    .matching(pattern, self.who.org)
                    .map(|found| found.id),
            );
        }
        for resolved in self.grants(layer).filter(|grant| grant.is_in_force()) {
            if resolved.grant.via_url_only || resolved.grant.expires_at != Time::NEVER {
                tools.extend(resolved.list.tools());
            }
        }
        tools
    }

    /// Until when a layer grants a tool on every URL, and until when on at least one.
    pub(super) fn granted_until(&self, layer: Option<&'a Layer>, found: Found<'_>) -> [Time; 2] {
        let access = layer.and_then(|layer| layer.access.as_ref());
        let Some((layer, access)) = layer.zip(access.filter(|a| a.mode == AccessMode::Restricted))
        else {
            return [Time::NEVER; 2];
        };
        let by_tool = access
            .tools
            .all(found.id, &found.tool.name)
            .map(|at| (access.tool_grant_expiry(at), false));
        let by_toolset = (self.grants(layer))
            .filter(|resolved| resolved.is_in_force() && resolved.list.contains(found.id))
            .map(|resolved| (resolved.grant.expires_at, resolved.grant.via_url_only));
        by_tool.chain(by_toolset).fold(
            [Time::DAWN; 2],
            |[everywhere, somewhere], (expiry, bound)| {
                [
                    if bound {
                        everywhere
                    } else {
                        everywhere.max(expiry)
                    },
                    somewhere.max(expiry),
                ]
            },
        )
    }
}
