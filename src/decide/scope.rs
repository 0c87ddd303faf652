//! A caller on a URL at one instant, and the checks of a call in their order.

use super::arguments::ArgumentFailure;
use super::providers::Ticket;
use super::recorder::{Note, Recorder};
use super::view::{self, Lists};
use super::{Approval, Call, Caller, Cause, Denial, Door, Filters, Url, query};
use crate::policy::toolset::{ABSENT, DRAFT, EntryId, Slot};
use crate::policy::{Layer, Party, Snapshot, Tool};
use crate::store::{Id, IdMap, NONE};
use crate::value::path::{Spelling, canonical};
use crate::value::{Kind, Name, Source, Time};

/// A caller's ids. An agent that calls by itself has the credential `NONE`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Who {
    pub org: Id,
    pub agent: Id,
    pub credential: Id,
}

impl Who {
    /// The org, the agent and the credential.
    #[inline(always)]
    pub fn parties(self, of: &Snapshot) -> [Option<&Party>; 3] {
        let Self {
            org,
            agent,
            credential,
        } = self;
        [
            of.orgs.get(org),
            of.agents.get(agent),
            of.credentials.get(credential),
        ]
    }
}

/// What a URL's path serves.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Location {
    pub toolset: Id,
    pub slot: Slot,
}

impl Location {
    pub const ROOT: Self = Self {
        toolset: NONE,
        slot: DRAFT,
    };

    /// `None` on the root, which serves every tool.
    #[inline(always)]
    pub fn entries(self, of: &Snapshot) -> Option<&IdMap> {
        Some(&of.toolsets.get(self.toolset)?.list(self.slot).entries)
    }
}

/// All that a decision needs to know of the request, besides the call.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub policy: &'a Snapshot,
    pub who: Who,
    /// The org's, the agent's and the credential's.
    pub layers: [Option<&'a Layer>; 3],
    pub read_only: bool,
    /// Whether any layer has them, so that a caller with none pays one branch for each.
    pub has_conditions: bool,
    pub has_limits: bool,
    pub at: Location,
    pub entries: Option<&'a IdMap>,
    pub filters: Filters<'a>,
    pub now: Time,
}

/// A tool that exists.
#[derive(Clone, Copy)]
pub(crate) struct Found<'a> {
    pub id: Id,
    pub tool: &'a Tool,
}

impl Snapshot {
    #[inline(always)]
    pub(crate) fn find_tool(&self, name: &str) -> Option<Found<'_>> {
        self.tools.find(name).map(|(id, tool)| Found { id, tool })
    }

    #[inline(always)]
    pub(crate) fn known_tool(&self, id: Id) -> Found<'_> {
        Found {
            id,
            tool: &self.tools[id],
        }
    }

    #[inline(always)]
    pub(crate) fn tool_at(&self, id: Id) -> Option<Found<'_>> {
        self.tools.get(id).map(|tool| Found { id, tool })
    }
}

/// Why one of the checks 2 to 9 failed. Lists drop these by the thousand, so they are light.
pub(crate) enum Refusal {
    NotServed(Cause),
    NotAllowed(Source, Cause),
    NotReadOnly,
    Argument(Source, ArgumentFailure),
    NoneLive,
    NoneMatches(Ticket),
    Approval(Source),
}

impl<'a> Scope<'a> {
    /// The first half of check 1. The scope is on `/`.
    #[inline(always)]
    pub fn of(policy: &'a Snapshot, caller: Caller<'_>, now: Time) -> Result<Self, Denial> {
        let Some((id, party)) = policy.parties(caller.source()).find(caller.name()) else {
            return Err(Denial::UnknownCaller);
        };
        Self::of_party(policy, caller.source(), id, party).at(now, party.expires_at)
    }

    /// On `/`, and with no time yet.
    #[inline(always)]
    pub fn of_party(policy: &'a Snapshot, source: Source, id: Id, party: &'a Party) -> Self {
        match source {
            Source::Credential => {
                let agent = &policy.agents[party.parent];
                let layers = [agent.layer.as_deref(), party.layer.as_deref()];
                Self::of_parties(policy, [party.parent, id], agent, party, layers)
            }
            _ => Self::of_parties(
                policy,
                [id, NONE],
                party,
                party,
                [party.layer.as_deref(), None],
            ),
        }
    }

    #[inline(always)]
    fn of_parties(
        policy: &'a Snapshot,
        ids: [Id; 2],
        agent: &Party,
        caller: &Party,
        layers: [Option<&'a Layer>; 2],
    ) -> Self {
        let org = &policy.orgs[agent.parent];
        Self {
            policy,
            who: Who {
                org: agent.parent,
                agent: ids[0],
                credential: ids[1],
            },
            layers: [org.layer.as_deref(), layers[0], layers[1]],
            has_conditions: org.has_conditions | agent.has_conditions | caller.has_conditions,
            has_limits: org.has_limit | agent.has_limit | caller.has_limit,
            read_only: caller.read_only,
            at: Location::ROOT,
            entries: None,
            filters: Filters::default(),
            now: Time::UNKNOWN,
        }
    }

    /// An org's layer alone, which no request has but a review asks about.
    pub fn of_org(policy: &'a Snapshot, org: Id) -> Self {
        let nobody = Party {
            parent: org,
            ..Party::bare(Name::default(), 0)
        };
        Self::of_parties(policy, [NONE; 2], &nobody, &nobody, [None; 2])
    }

    #[inline(always)]
    pub fn at(self, now: Time, caller_expires_at: Time) -> Result<Self, Denial> {
        match now.is_before(caller_expires_at) {
            true => Ok(Self { now, ..self }),
            false => Err(Denial::CallerExpired),
        }
    }

    /// The second half of check 1.
    #[inline(always)]
    pub fn on(self, url: Url<'a>, skipped: &[Name]) -> Result<Self, Denial> {
        let (location, filters) = match url {
            Url::View(view) => (self.locate(view.path.as_str()), view.filters()),
            Url::Text(text) => match self.locate(text) {
                // Most URLs are canonical and have no query, and so need no parsing at all.
                Some(location) => (Some(location), Filters::default()),
                None => read_url(self.policy, self.who.org, text, skipped)?,
            },
        };
        match location {
            Some(location) => Ok(Self {
                filters,
                ..self.moved_to(location)
            }),
            None => Err(Denial::UrlNotFound),
        }
    }

    #[inline(always)]
    pub fn moved_to(self, location: Location) -> Self {
        Self {
            at: location,
            entries: location.entries(self.policy),
            ..self
        }
    }

    /// What a canonical path serves to this caller.
    #[inline(always)]
    pub fn locate(&self, path: &str) -> Option<Location> {
        locate(self.policy, self.who.org, path)
    }

    /// Checks 2 to 9.
    #[inline(always)]
    pub fn check(
        &self,
        found: Option<Found<'_>>,
        call: &Call<'_>,
        recorder: &mut impl Recorder,
    ) -> Result<Ticket, Refusal> {
        let Some(found) = found else {
            return Err(Refusal::NotServed(Cause::UnknownTool));
        };
        let entry = self.admit(found, recorder)?;
        recorder.note(|| Some(Note::Kind));
        call.door.admit(found)?;
        let wants_approval = self.test_conditions(found, call.arguments, recorder)?;
        let routed = self.route(found, entry, call.door);
        recorder.note(|| {
            let settled = match routed {
                Ok(ticket) | Err(Refusal::NoneMatches(ticket)) => Some(ticket),
                Err(_) => None,
            };
            Some(Note::Routed(
                self.ticket(found.id, entry, call.door),
                settled,
            ))
        });
        let ticket = routed?;
        match wants_approval {
            Some(source) if call.approval == Approval::Absent => Err(Refusal::Approval(source)),
            _ => Ok(ticket),
        }
    }

    /// Checks 2 to 4, 7 and 8: those that make a tool callable.
    #[inline(always)]
    pub fn callable(&self, found: Found<'_>) -> Option<Ticket> {
        self.callable_through(found, Door::Direct)
    }

    /// As `callable`, with check 5 and the door's own rules.
    #[inline(always)]
    pub fn callable_through(&self, found: Found<'_>, door: Door) -> Option<Ticket> {
        let entry = self.admit(found, &mut ()).ok()?;
        door.admit(found).ok()?;
        self.route(found, entry, door).ok()
    }

    /// Checks 2 to 4. It returns the tool's entry on this URL.
    #[inline(always)]
    pub fn admit(
        &self,
        found: Found<'_>,
        recorder: &mut impl Recorder,
    ) -> Result<EntryId, Refusal> {
        let entry = self.serve(found).map_err(Refusal::NotServed)?;
        recorder.note(|| Some(Note::Served));
        self.allow(Source::Org, self.layers[0], found, entry, recorder)?;
        self.allow(Source::Agent, self.layers[1], found, entry, recorder)?;
        self.allow(Source::Credential, self.layers[2], found, entry, recorder)?;
        match self.read_only & (found.tool.kind != Kind::Read) {
            true => Err(Refusal::NotAllowed(Source::Credential, Cause::ReadOnly)),
            false => Ok(entry),
        }
    }

    #[inline(always)]
    fn serve(&self, Found { id, tool }: Found<'_>) -> Result<EntryId, Cause> {
        match self.entries.map(|entries| entries.get(id)) {
            _ if !tool.exists_for(self.who.org) => Err(Cause::PrivateToAnotherOrg),
            _ if !tool.enabled => Err(Cause::Disabled),
            Some(ABSENT) => Err(Cause::NotInVersion),
            _ if !self.filters.keep(tool) => Err(Cause::FilteredOut),
            entry => Ok(entry.unwrap_or(ABSENT)),
        }
    }

    /// The layers that restrict anything.
    pub fn each_layer(&self) -> impl Iterator<Item = (Source, &'a Layer)> + use<'a> {
        let layers = Source::LAYERS.into_iter().zip(self.layers);
        layers.filter_map(|(source, layer)| Some((source, layer?)))
    }
}

impl Door {
    /// Check 5.
    #[inline(always)]
    fn admit(self, found: Found<'_>) -> Result<(), Refusal> {
        match self == Self::ReadTool && found.tool.kind != Kind::Read {
            true => Err(Refusal::NotReadOnly),
            false => Ok(()),
        }
    }
}

#[inline(always)]
fn locate(policy: &Snapshot, org: Id, path: &str) -> Option<Location> {
    let own = match path.as_bytes() {
        b"/" => return Some(Location::ROOT),
        [_, second, ..] => *second != b'@',
        _ => return None,
    };
    let (_, address) = policy
        .addresses
        .find_in(if own { org } else { NONE }, path)?;
    let list = policy.toolsets[address.toolset].list(address.slot);
    list.is_visible(own).then_some(Location {
        toolset: address.toolset,
        slot: address.slot,
    })
}

#[inline(never)]
fn read_url<'a>(
    policy: &Snapshot,
    org: Id,
    url: &'a str,
    skipped: &[Name],
) -> Result<(Option<Location>, Filters<'a>), Denial> {
    let (path, query) = view::split(url)?;
    let filters = match query {
        "" => Filters::default(),
        _ => Filters::new(query::settings(query, skipped)?, Lists::Query(query)),
    };
    let respelled = || locate(policy, org, canonical(path, &mut Spelling::new())?);
    let as_written = (path.len() < url.len()).then(|| locate(policy, org, path));
    Ok((as_written.flatten().or_else(respelled), filters))
}
