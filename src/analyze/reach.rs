//! What a caller can do with a tool on any URL.

use std::ops::ControlFlow;

use serde::Serialize;

use crate::decide::{Caller, Cause, Door, Found, Refusal, Scope};
use crate::policy::toolset::EntryId;
use crate::policy::{Location, Policy, Snapshot};
use crate::store::Id;
use crate::value::text::{Quoted, did_you_mean};
use crate::value::{Path, Time, ValueError};

/// A caller that can call a tool on at least one URL.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reach<'a> {
    /// The agent or credential.
    #[serde(flatten)]
    pub caller: Caller<'a>,
    /// A URL on which it works.
    pub url: Path,
    /// The providers that may serve it on some URL, by name. Empty if the server runs the tool.
    pub providers: Vec<&'a str>,
}

impl Policy {
    /// The callers that can call a tool: agents and then credentials, each by name. Conditions and
    /// limits are not considered.
    ///
    /// ```
    /// let policy = grantline::Policy::from_json(r#"{
    ///     "format": 1,
    ///     "tools": {"wipe": {}},
    ///     "agents": {"admin": {}},
    ///     "credentials": {"view-key": {"agent": "admin", "read_only": true}}
    /// }"#)?;
    /// let reach = policy.who_can("wipe", None)?;
    /// assert!(reach.iter().map(|reach| reach.caller.name()).eq(["admin"]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such tool, since an empty answer to a mistyped name would read as "nobody".
    pub fn who_can(
        &self,
        tool: &str,
        now: impl Into<Option<Time>>,
    ) -> Result<Vec<Reach<'_>>, ValueError> {
        let (policy, now) = (&*self.0, Time::or_unknown(now));
        let found = policy.find_tool(tool).ok_or_else(|| {
            let help = did_you_mean(tool, policy.tools.names());
            ValueError::new(
                format!("no tool is named {}", Quoted(tool)),
                help.unwrap_or("give its exact name; names are case-sensitive".into()),
            )
        })?;
        let reach = |(caller, id): (Caller<'_>, Id)| {
            let party = &policy.parties(caller.source())[id];
            let scope = Scope::of_party(policy, caller.source(), id, party, now);
            scope.check_expiry().ok()?;
            let (at, providers) = scope.reach(found)?;
            Some((scope.path_to(at)?, providers))
        };
        let reached = policy.callers().filter_map(|(caller, id)| {
            reach((caller, id)).map(|(url, providers)| Reach {
                caller,
                url,
                providers,
            })
        });
        let mut reached: Vec<_> = reached.collect();
        reached.sort_by_key(|reach| reach.caller);
        Ok(reached)
    }
}

impl Snapshot {
    pub(super) fn callers(&self) -> impl Iterator<Item = (Caller<'_>, Id)> {
        let agents = self
            .agents
            .iter()
            .map(|(id, a)| (Caller::Agent(&a.name), id));
        agents.chain(
            self.credentials
                .iter()
                .map(|(id, c)| (Caller::Credential(&c.name), id)),
        )
    }
}

impl<'a> Scope<'a> {
    /// The first place where the tool is callable, and its providers in all of them.
    pub(super) fn reach(&self, found: Found<'a>) -> Option<(Location, Vec<&'a str>)> {
        let mut providers = Vec::new();
        Some((self.reach_into(found, &mut providers)?, providers))
    }

    /// As `reach`, into a list that can be used again.
    pub(super) fn reach_into(
        &self,
        found: Found<'a>,
        providers: &mut Vec<&'a str>,
    ) -> Option<Location> {
        let mut first = None;
        providers.clear();
        let _ = self.each_admission(found, |scope, at, entry| {
            if let Ok(choice) = scope.route(found, entry, Door::Direct) {
                let ticket = scope.ticket(found, Door::Direct, choice);
                first.get_or_insert(at);
                providers.extend(ticket.routes(self.policy).map(|route| route.provider()));
            }
            ControlFlow::Continue(())
        });
        providers.sort_unstable();
        providers.dedup();
        first
    }

    /// Visits enough of the URLs on which the tool passes checks 2 to 4 to show all its providers.
    ///
    /// Filters and entries only narrow, so if `/` admits the tool, no other URL adds a provider.
    /// If it does not, only a `via_url_only` grant of the layer that refused can help.
    pub(super) fn each_admission(
        &self,
        found: Found<'_>,
        mut visit: impl FnMut(&Self, Location, EntryId) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let refusing = match self.admit(found, &mut ()) {
            Ok(entry) => return visit(self, Location::ROOT, entry),
            Err(Refusal::NotAllowed(source, Cause::NotGranted)) => self.layer(source),
            Err(_) => None,
        };
        let bound = refusing.into_iter().flat_map(|layer| self.grants(layer));
        let bound =
            bound.filter(|g| g.is_in_force() && !g.is_usable() && g.list.contains(found.id));
        for granted in bound.map(|grant| grant.at) {
            let toolset = &self.policy.toolsets[granted.toolset];
            // The granted version first, as that is the URL to recommend.
            for slot in [granted.slot].into_iter().chain(toolset.slots()) {
                let at = Location { slot, ..granted };
                let scope = Self { at, ..*self };
                if toolset.list(slot).is_visible(toolset.org == self.who.org)
                    && let Ok(entry) = scope.admit(found, &mut ())
                {
                    visit(&scope, at, entry)?;
                }
            }
        }
        ControlFlow::Continue(())
    }

    pub(super) fn path_to(&self, at: Location) -> Option<Path> {
        match self.policy.toolsets.get(at.toolset) {
            Some(toolset) => toolset.path(at.slot, toolset.org == self.who.org),
            None => Some(Path::root()),
        }
    }
}
