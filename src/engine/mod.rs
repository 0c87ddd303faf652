//! The current policy, and the ways to ask it.

mod discovery;
mod session;

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use arc_swap::ArcSwap;

pub use session::Session;

use crate::analyze::{Explanation, explain::explain};
use crate::change::{Applied, Change};
use crate::decide::{
    Call, Caller, Denial, Hold, Metering, Permit, Scope, ToolInfo, Unmetered, Url,
};
use crate::discover::Scorer;
use crate::policy::{Policy, Snapshot};
use crate::problem::PolicyError;
use crate::value::{Name, Time};

type Listener = dyn Fn(u64) + Send + Sync;

/// Decides calls under a policy that can change while they run.
///
/// It is `Send + Sync`, and its clones share one policy and one meter. A decision never waits for
/// a change, and allocates nothing.
///
/// ```
/// use grantline::{Caller, Edit, Engine, Policy, Section};
///
/// let engine = Engine::new(Policy::from_json(
///     r#"{"format": 1, "tools": {"find": {}}, "agents": {"scout": {}}}"#,
/// )?);
/// assert!(engine.decide(Caller::Agent("scout"), "/", "find").is_ok());
///
/// engine.apply(Edit::remove(Section::Agents, "scout"))?;
/// assert!(engine.decide(Caller::Agent("scout"), "/", "find").is_err());
/// # Ok::<(), grantline::PolicyError>(())
/// ```
#[derive(Clone)]
pub struct Engine {
    shared: Arc<Shared>,
    skipped: Arc<[Name]>,
    scorer: Option<Arc<Scorer>>,
}

// Keeps the `Arc`'s counts off the line that every decision reads.
#[repr(align(64))]
struct Shared {
    /// That of `current`. A session reads this alone, which costs far less than loading that.
    revision: AtomicU64,
    current: ArcSwap<Snapshot>,
    writer: Mutex<()>,
    listeners: Mutex<Vec<Weak<Listener>>>,
}

impl Engine {
    /// An engine that starts from this policy, with no calls counted.
    pub fn new(policy: Policy) -> Self {
        let shared = Shared {
            revision: policy.revision().into(),
            current: ArcSwap::from_pointee(policy.0.with_new_meter()),
            writer: Mutex::default(),
            listeners: Mutex::default(),
        };
        Self {
            shared: Arc::new(shared),
            skipped: Arc::default(),
            scorer: None,
        }
    }

    /// Declares query parameters of the host's own, which URLs may then have. Grantline's own
    /// parameters cannot be skipped.
    #[must_use]
    pub fn skipping(self, parameters: impl IntoIterator<Item = impl Into<Name>>) -> Self {
        let more = parameters.into_iter().map(Into::into);
        Self {
            skipped: self.skipped.iter().cloned().chain(more).collect(),
            ..self
        }
    }

    /// Adds the host's own search scores, such as from embeddings, which are fused with
    /// Grantline's by rank.
    ///
    /// `scorer` gets the query and the callable tools that the search covers, and returns a score
    /// for each, in order. One that is not above zero, or is left out, is no match.
    #[must_use]
    pub fn scoring(
        self,
        scorer: impl Fn(&str, &[ToolInfo<'_>]) -> Vec<f32> + Send + Sync + 'static,
    ) -> Self {
        Self {
            scorer: Some(Arc::new(scorer)),
            ..self
        }
    }

    /// The policy as it is now.
    pub fn policy(&self) -> Policy {
        Policy(self.shared.current.load_full())
    }

    /// Decides one call, and counts it against the caller's hourly limits if it is permitted.
    ///
    /// # Errors
    /// The denial of the first check that fails.
    pub fn decide<'a>(
        &self,
        caller: Caller<'_>,
        url: impl Into<Url<'a>>,
        call: impl Into<Call<'a>>,
    ) -> Result<Permit<'static>, Denial> {
        self.check(caller, url.into(), &call.into(), Metering::Own)
    }

    /// As [`decide`](Self::decide), but leaves the counting to the host's own meter.
    ///
    /// # Errors
    /// The denial of the first check that fails.
    pub fn decide_unmetered<'a>(
        &self,
        caller: Caller<'_>,
        url: impl Into<Url<'a>>,
        call: impl Into<Call<'a>>,
    ) -> Result<Unmetered<'static>, Denial> {
        self.check(caller, url.into(), &call.into(), Metering::Hosts)
            .map(Unmetered)
    }

    // Compiled into each instance of its callers, so a bare name pays for no door or arguments.
    #[inline(always)]
    fn check(
        &self,
        caller: Caller<'_>,
        url: Url<'_>,
        call: &Call<'_>,
        metering: Metering,
    ) -> Result<Permit<'static>, Denial> {
        let policy = self.shared.current.load();
        // Looked up first, so that its cache misses overlap with the caller's.
        let found = policy.find_tool(call.tool);
        let Some(mut scope) = Scope::find(&policy, caller, call.now) else {
            return Err(Denial::UnknownCaller);
        };
        scope.check_expiry()?;
        scope.go_to(url, &self.skipped)?;
        scope.decide(found, call, metering, &mut ()).holding(
            Hold::Guard(policy),
            |guard| guard,
            call.arguments,
        )
    }

    /// Makes the decision that [`decide`](Self::decide) would, without counting it, and tells why.
    ///
    /// ```
    /// use grantline::{Caller, Engine, Policy};
    ///
    /// let engine = Engine::new(Policy::from_json(r#"{
    ///     "format": 1,
    ///     "tools": {"wipe": {}},
    ///     "agents": {"scout": {"access": {"mode": "ALL", "deny": ["w*"]}}}
    /// }"#)?);
    /// let explanation = engine.explain(Caller::Agent("scout"), "/", "wipe");
    /// let last = explanation.findings.last().unwrap();
    /// assert_eq!(last.path.as_deref(), Some("agents.scout.access.deny[0]"));
    /// # Ok::<(), grantline::PolicyError>(())
    /// ```
    pub fn explain<'a>(
        &self,
        caller: Caller<'_>,
        url: impl Into<Url<'a>>,
        call: impl Into<Call<'a>>,
    ) -> Explanation {
        explain(
            &self.policy(),
            caller,
            url.into(),
            &call.into(),
            &self.skipped,
        )
    }

    /// Resolves a caller and a URL once, for the life of a connection.
    ///
    /// # Errors
    /// If the caller is unknown or has expired, or the URL is invalid or not found.
    pub fn session<'a>(
        &self,
        caller: Caller<'_>,
        url: impl Into<Url<'a>>,
        now: impl Into<Option<Time>>,
    ) -> Result<Session, Denial> {
        Session::open(self, caller, url.into(), Time::or_unknown(now))
    }

    /// Applies a change, whole or not at all. Every decision that starts after this returns sees it.
    ///
    /// # Errors
    /// As [`Policy::preview`]. Nothing has changed then.
    pub fn apply(&self, change: impl Into<Change>) -> Result<Applied, PolicyError> {
        let (shared, change) = (&*self.shared, change.into());
        let writer = shared.writer.lock().unwrap_or_else(PoisonError::into_inner);
        let before = self.policy();
        let applied = before.preview(change)?;
        shared.current.store(Arc::clone(&applied.policy().0));
        shared.revision.store(applied.revision(), Ordering::SeqCst);
        drop(writer);

        // Called without a lock, so that a listener may use the engine.
        let listeners = Vec::from_iter(self.listeners().iter().filter_map(Weak::upgrade));
        listeners
            .iter()
            .for_each(|listener| listener(applied.revision()));
        Ok(applied)
    }

    /// Calls `listener` with the new revision after each change, on the thread that made it, until
    /// the subscription is dropped. Changes on two threads may be told in either order.
    pub fn on_change(&self, listener: impl Fn(u64) + Send + Sync + 'static) -> Subscription {
        let listener: Arc<Listener> = Arc::new(listener);
        let mut listeners = self.listeners();
        listeners.retain(|other| other.strong_count() > 0);
        listeners.push(Arc::downgrade(&listener));
        Subscription {
            _listener: listener,
        }
    }

    fn listeners(&self) -> std::sync::MutexGuard<'_, Vec<Weak<Listener>>> {
        self.shared
            .listeners
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Engine").field(&self.policy()).finish()
    }
}

/// Keeps a listener of [`Engine::on_change`] alive.
#[must_use = "the listener is called only while this is kept"]
pub struct Subscription {
    _listener: Arc<Listener>,
}

impl fmt::Debug for Subscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subscription").finish_non_exhaustive()
    }
}
