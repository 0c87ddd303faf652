//! A caller and a URL, resolved once for each revision.

use std::fmt;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use super::{Engine, Metering, Shared};
use crate::decide::{
    Call, Caller, Denial, Hold, Lists, Permit, Scope, ToolInfo, Unmetered, Url, View, Who,
};
use crate::discover::{Scorer, catalog::Catalog};
use crate::meter::Allowance;
use crate::policy::{Layer, Location, Policy, Snapshot, Traits};
use crate::store::{Id, NONE};
use crate::value::{Source, Time};

/// A caller on a URL, for the life of a connection. It is the quickest way to decide.
///
/// It holds identity, never rights: each method sees every change made before it was called, and
/// takes `&mut self` to catch up. Once its caller is removed it refuses for good, even if the
/// name returns. Every method fails as check 1 does, if the caller is gone or has expired, or the
/// URL is no longer found.
///
/// ```
/// use grantline::{Caller, Engine, Policy};
///
/// let engine = Engine::new(Policy::from_json(
///     r#"{"format": 1, "tools": {"find": {}, "wipe": {}}, "agents": {"scout": {}}}"#,
/// )?);
/// let mut session = engine.session(Caller::Agent("scout"), "/?tools=find", None)?;
/// assert!(session.callable(None)?.iter().map(|tool| tool.name()).eq(["find"]));
/// assert_eq!(session.decide("wipe").unwrap_err().code(), "TOOL_NOT_IN_TOOLSET");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Session {
    shared: Arc<Shared>,
    revision: u64,
    policy: Arc<Snapshot>,
    /// The same snapshot, for denials to hold without touching a count that all threads share.
    lease: Arc<Policy>,
    state: State,
    pub(super) identity: Box<Identity>,
}

/// What a decision seldom reads.
#[derive(Clone)]
pub(super) struct Identity {
    source: Source,
    id: Id,
    born: u64,
    pub view: View,
    pub scorer: Option<Arc<Scorer>>,
    pub catalog: OnceLock<Arc<Catalog>>,
}

/// What the caller and the URL come to in the session's snapshot.
#[derive(Clone)]
struct State {
    status: Status,
    who: Who,
    layers: [Option<Arc<Layer>>; 3],
    traits: Traits,
    expires_at: Time,
    at: Location,
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Open,
    UrlGone,
    Ended,
}

impl State {
    fn new(policy: &Snapshot, identity: &Identity) -> Option<Self> {
        let party = policy.parties(identity.source).get(identity.id);
        let party = party.filter(|party| party.born == identity.born)?;
        let scope = Scope::of_party(policy, identity.source, identity.id, party, Time::UNKNOWN);
        let location = policy.locate(scope.who.org, identity.view.path.as_str());
        Some(Self {
            status: if location.is_some() {
                Status::Open
            } else {
                Status::UrlGone
            },
            who: scope.who,
            layers: scope.layers.map(Clone::clone),
            traits: scope.traits | identity.view.traits(),
            expires_at: party.expires_at,
            at: location.unwrap_or(Location::ROOT),
        })
    }
}

impl Session {
    pub(super) fn open(
        engine: &Engine,
        caller: Caller<'_>,
        url: Url<'_>,
        now: Time,
    ) -> Result<Self, Denial> {
        let policy = engine.shared.current.load_full();
        let Who {
            agent, credential, ..
        } = Scope::of(&policy, caller, now)?.who;
        let (source, id) = (
            caller.source(),
            if credential == NONE {
                agent
            } else {
                credential
            },
        );
        let identity = Box::new(Identity {
            source,
            id,
            born: policy.parties(source)[id].born,
            scorer: engine.scorer.clone(),
            catalog: OnceLock::new(),
            view: match url {
                Url::Text(text) => View::parse(text, &engine.skipped)?,
                Url::View(view) => view.clone(),
            },
        });
        let session = Self {
            shared: Arc::clone(&engine.shared),
            revision: policy.revision,
            state: State::new(&policy, &identity).ok_or(Denial::UnknownCaller)?,
            lease: Arc::new(Policy(Arc::clone(&policy))),
            policy,
            identity,
        };
        session.scope(now)?;
        Ok(session)
    }

    #[inline(always)]
    pub(super) fn catch_up(&mut self) {
        // A session can be ahead: a writer stores the snapshot before the revision.
        if self.shared.revision.load(Ordering::Acquire) != self.revision {
            self.refresh();
        }
    }

    #[cold]
    fn refresh(&mut self) {
        self.policy = self.shared.current.load_full();
        self.revision = self.policy.revision;
        self.identity.catalog.take();
        *Arc::make_mut(&mut self.lease) = Policy(Arc::clone(&self.policy));
        match State::new(&self.policy, &self.identity) {
            Some(state) => self.state = state,
            None => self.state.status = Status::Ended,
        }
    }

    /// Check 1, in the snapshot that the session last saw.
    pub(super) fn scope(&self, now: Time) -> Result<Scope<'_>, Denial> {
        let scope = self.unchecked(now);
        self.check_standing(&scope).map(|()| scope)
    }

    #[inline(always)]
    fn unchecked(&self, now: Time) -> Scope<'_> {
        let state = &self.state;
        Scope {
            policy: &self.policy,
            who: state.who,
            layers: [&state.layers[0], &state.layers[1], &state.layers[2]],
            traits: state.traits,
            at: state.at,
            lists: Lists::Sets(&self.identity.view),
            now,
            expires_at: state.expires_at,
        }
    }

    #[inline(always)]
    fn check_standing(&self, scope: &Scope<'_>) -> Result<(), Denial> {
        match self.state.status {
            Status::Open => scope.check_expiry(),
            Status::UrlGone => scope.check_expiry().and(Err(Denial::UrlNotFound)),
            Status::Ended => Err(Denial::UnknownCaller),
        }
    }

    pub(super) fn current(&mut self, now: impl Into<Option<Time>>) -> Result<Scope<'_>, Denial> {
        self.catch_up();
        self.scope(Time::or_unknown(now))
    }

    /// Check 1 alone, for a request that is not about tools.
    ///
    /// ```
    /// use grantline::{Caller, Edit, Engine, Policy, Section};
    ///
    /// let engine = Engine::new(Policy::from_json(r#"{"format": 1, "agents": {"scout": {}}}"#)?);
    /// let mut session = engine.session(Caller::Agent("scout"), "/?readonly", None)?;
    /// assert!(session.verify(None).is_ok());
    /// assert_eq!(session.view(), &"/?readonly=1".parse()?);
    ///
    /// engine.apply(Edit::remove(Section::Agents, "scout"))?;
    /// assert_eq!(session.verify(None).unwrap_err().code(), "UNKNOWN_CALLER");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If check 1 fails.
    pub fn verify(&mut self, now: impl Into<Option<Time>>) -> Result<(), Denial> {
        self.current(now).map(drop)
    }

    /// The URL that it was opened on, without the host's own parameters.
    pub fn view(&self) -> &View {
        &self.identity.view
    }

    /// Decides one call, and counts it against the caller's hourly limits if it is permitted.
    ///
    /// # Errors
    /// The denial of the first check that fails.
    // The checks are compiled into each instance, so a bare name pays for no door or arguments.
    pub fn decide<'a>(&mut self, call: impl Into<Call<'a>>) -> Result<Permit<'_>, Denial> {
        self.catch_up();
        self.check_inline(&call.into(), Metering::Own)
    }

    /// As [`decide`](Self::decide), but leaves the counting to the host's own meter.
    ///
    /// # Errors
    /// The denial of the first check that fails.
    pub fn decide_unmetered<'a>(
        &mut self,
        call: impl Into<Call<'a>>,
    ) -> Result<Unmetered<'_>, Denial> {
        self.catch_up();
        self.check(&call.into(), Metering::Hosts).map(Unmetered)
    }

    pub(super) fn check(&self, call: &Call<'_>, metering: Metering) -> Result<Permit<'_>, Denial> {
        self.check_inline(call, metering)
    }

    #[inline(always)]
    fn check_inline(&self, call: &Call<'_>, metering: Metering) -> Result<Permit<'_>, Denial> {
        // Looked up first, so that the branches on the caller resolve while this is under way.
        let found = self.policy.find_tool(call.tool);
        let scope = self.unchecked(call.now);
        self.check_standing(&scope)?;
        let lease = |_| Hold::Lease(Arc::clone(&self.lease));
        scope.decide(found, call, metering, &mut ()).holding(
            Hold::Borrowed(&self.policy),
            lease,
            call.arguments,
        )
    }

    /// The tools that a direct call could reach, in the order of their names' bytes.
    ///
    /// Conditions, approval and limits hide no tool.
    ///
    /// # Errors
    /// If check 1 fails.
    pub fn callable(&mut self, now: impl Into<Option<Time>>) -> Result<Vec<ToolInfo<'_>>, Denial> {
        let tools = self.current(now)?.callable_tools();
        Ok(tools.map(|found| ToolInfo(found.tool)).collect())
    }

    /// The next instant at which the caller, or one of its grants, expires.
    ///
    /// # Errors
    /// If check 1 fails.
    pub fn next_expiry(&mut self, now: Time) -> Result<Option<Time>, Denial> {
        Ok(self.current(now)?.next_expiry())
    }

    /// What is left of each of the caller's hourly limits, in the engine's own meter.
    ///
    /// # Errors
    /// If check 1 fails.
    pub fn allowances(&mut self, now: Time) -> Result<Vec<Allowance<'_>>, Denial> {
        let Scope { policy, who, .. } = self.current(now)?;
        let read = |(limit, quota)| policy.meter.read(who.org, limit, quota, now);
        Ok(who.limits(policy).map(read).collect())
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session")
            .field("view", &self.identity.view)
            .field("revision", &self.revision)
            .finish_non_exhaustive()
    }
}
