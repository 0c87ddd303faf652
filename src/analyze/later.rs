//! Widenings that a grant hides until it expires.
//!
//! While a plain grant lasts, `/` shows every provider, so reach does not move when a
//! `via_url_only` grant beside it comes to allow more. It will once the plain grant has gone.

use std::collections::BTreeSet;

use super::ReachChange;
use super::settings::Touched;
use crate::decide::{Found, Scope};
use crate::policy::Snapshot;
use crate::value::{Section, Source, Time};

/// The items that bear on a tool whose reach is wider only at some time after `now`.
pub(super) fn suspects(
    [old, new]: [&Snapshot; 2],
    now: Time,
    may_differ: impl Fn(&Scope<'_>, &str) -> bool,
) -> Touched {
    let mut suspects = Touched::default();
    for (caller, id) in old.callers() {
        let party = &old.parties(caller.source())[id];
        let was = Scope::of_party(old, caller.source(), id, party, now);
        // New reach only shrinks with time, so it is enough to look whenever the old one does.
        let is_ahead = |&time: &Time| now < time && time < party.expires_at;
        let times: BTreeSet<Time> = was.grant_expiries().filter(is_ahead).collect();
        if times.is_empty() {
            continue;
        }
        let Ok(is) = Scope::of(new, caller, now) else {
            continue;
        };
        let grants = was.each_layer().flat_map(|(_, layer)| was.grants(layer));
        let bound = grants.filter(|resolved| resolved.grant.via_url_only);
        let tools: BTreeSet<_> = bound.flat_map(|grant| grant.list.tools()).collect();
        for before in tools.into_iter().map(|id| old.known_tool(id)) {
            let tool = before.tool.name.as_str();
            let Some(after) = new.find_tool(tool).filter(|_| may_differ(&was, tool)) else {
                continue;
            };
            let widens = |now| {
                let [before, after] = [(was, before), (is, after)]
                    .map(|(scope, found)| Some(Scope { now, ..scope }.reach(found)?.1));
                before != after
                    && ReachChange {
                        tool,
                        before,
                        after,
                    }
                    .widens()
            };
            if !widens(now) && times.iter().copied().any(widens) {
                suspects.add_all(&was, before);
                suspects.add_all(&is, after);
            }
        }
    }
    suspects
}

impl Touched {
    /// Adds each item that the decision reads for this caller and tool.
    fn add_all(&mut self, scope: &Scope<'_>, Found { id, tool }: Found<'_>) {
        let policy = scope.policy;
        for (source, party) in Source::LAYERS.into_iter().zip(scope.who.parties(policy)) {
            party
                .into_iter()
                .for_each(|party| self.add(source.section(), &party.name));
        }
        self.add(Section::Tools, &tool.name);
        for home in policy.homes(id) {
            self.add(Section::Toolsets, &policy.toolsets[home].name);
        }
        for offer in tool.offers() {
            self.add(Section::Providers, &policy.providers[offer.provider].name);
        }
    }
}
