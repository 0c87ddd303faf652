//! A caller on a URL at one instant, and the checks of a call in their order.

use std::sync::Arc;

use super::access::Served;
use super::providers::Choice;
use super::recorder::{Note, Recorder};
use super::view::{self, Lists};
use super::{Approval, Call, Caller, Cause, Denial, Door, Url, query};
use crate::policy::toolset::{ABSENT, EntryId};
use crate::policy::{Layer, Location, Party, Snapshot, Tool, Traits, member};
use crate::store::{Id, NONE};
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

    #[inline]
    pub fn layer(self, source: Source, of: &Snapshot) -> Option<&Layer> {
        let index = Source::LAYERS.iter().position(|&layer| layer == source)?;
        self.parties(of)[index]?.layer.as_deref()
    }
}

/// The org's, the agent's and the credential's. Each is read only if a check gets that far.
pub(crate) type Layers<'a> = [&'a Option<Arc<Layer>>; 3];

/// All that a decision needs to know of the request, besides the call.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub policy: &'a Snapshot,
    pub who: Who,
    pub layers: Layers<'a>,
    pub traits: Traits,
    pub at: Location,
    pub lists: Lists<'a>,
    pub now: Time,
    /// The caller's.
    pub expires_at: Time,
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
#[derive(Clone, Copy)]
#[repr(align(4))]
pub(crate) enum Refusal {
    NotServed(Cause),
    NotAllowed(Source, Cause),
    NotReadOnly,
    Argument(Source),
    NoneLive,
    NoneMatches { fell_back: bool },
    Approval(Source),
}

// The steps of check 1 change a scope in place. Passing one through a `Result` costs as much as
// a check does.
impl<'a> Scope<'a> {
    /// The first half of check 1. The scope is on `/`.
    pub fn of(policy: &'a Snapshot, caller: Caller<'_>, now: Time) -> Result<Self, Denial> {
        let scope = Self::find(policy, caller, now).ok_or(Denial::UnknownCaller)?;
        scope.check_expiry().map(|()| scope)
    }

    #[inline(always)]
    pub fn find(policy: &'a Snapshot, caller: Caller<'_>, now: Time) -> Option<Self> {
        let (id, party) = policy.parties(caller.source()).find(caller.name())?;
        Some(Self::of_party(policy, caller.source(), id, party, now))
    }

    /// On `/`. Only a review asks about an org's layer alone.
    #[inline(always)]
    pub fn of_party(
        policy: &'a Snapshot,
        source: Source,
        id: Id,
        party: &'a Party,
        now: Time,
    ) -> Self {
        let org = &policy.orgs[party.org];
        let (agent, credential, layers, traits) = match source {
            Source::Credential => {
                let agent = &policy.agents[party.parent];
                (party.parent, id, [&agent.layer, &party.layer], agent.traits)
            }
            Source::Agent => (id, NONE, [&party.layer, &None], party.traits),
            _ => (NONE, NONE, [&None, &None], party.traits),
        };
        Self {
            policy,
            who: Who {
                org: party.org,
                agent,
                credential,
            },
            layers: [&org.layer, layers[0], layers[1]],
            traits: org.traits | traits | party.traits,
            at: Location::ROOT,
            lists: Lists::None,
            now,
            expires_at: party.expires_at,
        }
    }

    #[inline(always)]
    pub fn check_expiry(&self) -> Result<(), Denial> {
        match self.now.is_before(self.expires_at) {
            true => Ok(()),
            false => Err(Denial::CallerExpired),
        }
    }

    /// The second half of check 1.
    #[inline(always)]
    pub fn go_to(&mut self, url: Url<'a>, skipped: &[Name]) -> Result<(), Denial> {
        // Most URLs are canonical and have no query, and so need no parsing at all.
        if let Url::Text(text) = url
            && let Some(at) = self.policy.locate(self.who.org, text)
        {
            self.at = at;
            return Ok(());
        }
        let (at, traits, lists) = read_url(self.policy, self.who.org, url, skipped)?;
        (self.at, self.traits, self.lists) = (at, self.traits | traits, lists);
        Ok(())
    }

    /// Checks 2 to 9, for a tool that exists.
    #[inline(always)]
    pub fn check(
        &self,
        found: Found<'_>,
        call: &Call<'_>,
        recorder: &mut impl Recorder,
    ) -> Result<Choice, Refusal> {
        let entry = self.admit(found, recorder)?;
        recorder.note(|| Some(Note::Kind));
        call.door.admit(found)?;
        let wants_approval = self.test_conditions(found, call, recorder)?;
        let routed = self.route(found, entry, call.door);
        recorder.note(|| {
            Some(Note::Routed(match routed {
                Ok(choice) => choice.fell_back(),
                Err(refusal) => matches!(refusal, Refusal::NoneMatches { fell_back: true }),
            }))
        });
        let choice = routed?;
        match wants_approval {
            Some(source) if call.approval == Approval::Absent => Err(Refusal::Approval(source)),
            _ => Ok(choice),
        }
    }

    /// Checks 2 to 4, 7 and 8: those that make a tool callable.
    #[inline(always)]
    pub fn callable(&self, found: Found<'_>) -> Option<Choice> {
        self.callable_through(found, Door::Direct)
    }

    /// As `callable`, with check 5 and the door's own rules.
    #[inline(always)]
    pub fn callable_through(&self, found: Found<'_>, door: Door) -> Option<Choice> {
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
        let served = self.serve(found).map_err(Refusal::NotServed)?;
        recorder.note(|| Some(Note::Served));
        self.allow(0, served, recorder)?;
        self.allow(1, served, recorder)?;
        self.allow(2, served, recorder)?;
        match self.traits.has(Traits::READ_ONLY) & (found.tool.kind != Kind::Read) {
            true => Err(Refusal::NotAllowed(Source::Credential, Cause::ReadOnly)),
            false => Ok(served.entry),
        }
    }

    #[inline(always)]
    fn serve<'t>(&self, found: Found<'t>) -> Result<Served<'t>, Cause>
    where
        'a: 't,
    {
        let (tool, at, members) = (found.tool, self.at, &*found.tool.members);
        let entry = member::entry_at(members, at);
        match () {
            () if !tool.exists_for(self.who.org) => Err(Cause::PrivateToAnotherOrg),
            () if !tool.enabled => Err(Cause::Disabled),
            // One comparison, since a branch on the root alone would be a coin toss.
            () if entry | EntryId::from(at.toolset == NONE) == ABSENT => Err(Cause::NotInVersion),
            () if self.traits.has(Traits::FILTERED) && !self.keeps(tool) => Err(Cause::FilteredOut),
            () => Ok(Served {
                found,
                members,
                toolset: at.toolset,
                entry,
            }),
        }
    }

    #[inline(always)]
    pub fn layer(&self, source: Source) -> Option<&'a Layer> {
        match source {
            Source::Org => self.layers[0].as_deref(),
            Source::Agent => self.layers[1].as_deref(),
            Source::Credential => self.layers[2].as_deref(),
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn read_layers(&self) -> [Option<&'a Layer>; 3] {
        let [org, agent, credential] = self.layers;
        [org.as_deref(), agent.as_deref(), credential.as_deref()]
    }

    /// The layers that restrict anything.
    pub fn each_layer(&self) -> impl Iterator<Item = (Source, &'a Layer)> + use<'a> {
        let layers = Source::LAYERS.into_iter().zip(self.layers);
        layers.filter_map(|(source, layer)| Some((source, layer.as_deref()?)))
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

#[inline(never)]
fn read_url<'a>(
    policy: &Snapshot,
    org: Id,
    url: Url<'a>,
    skipped: &[Name],
) -> Result<(Location, Traits, Lists<'a>), Denial> {
    let (path, traits, lists) = match url {
        Url::View(view) => (view.path.as_str(), view.traits(), Lists::Sets(view)),
        Url::Text(text) => match view::split(text)? {
            (path, "") => (path, Traits::default(), Lists::None),
            (path, query) => (
                path,
                query::settings(query, skipped)?.traits(true),
                Lists::Query(query),
            ),
        },
    };
    let respelled = || policy.locate(org, canonical(path, &mut Spelling::new())?);
    let at = policy.locate(org, path).or_else(respelled);
    Ok((at.ok_or(Denial::UrlNotFound)?, traits, lists))
}
