//! A passed check, as a value that only the checker can make.

use std::{fmt, ops::Deref, sync::Arc};

use arc_swap::Guard;

use super::ticket::Ticket;
use super::{Denial, ToolInfo, Who};
use crate::meter::{Limit, Quota, Tally};
use crate::policy::{Policy, Provider, Snapshot};
use crate::store::Id;
use crate::value::{Price, Source, Tier};

/// Keeps a snapshot alive. None of the ways writes to memory that other threads use.
pub(crate) enum Hold<'a> {
    Borrowed(&'a Arc<Snapshot>),
    Guard(Guard<Arc<Snapshot>>),
    /// Counted on an `Arc` of the session's own.
    Lease(Arc<Policy>),
}

impl Hold<'_> {
    #[inline(always)]
    fn arc(&self) -> &Arc<Snapshot> {
        match self {
            Self::Borrowed(snapshot) => snapshot,
            Self::Guard(guard) => guard,
            Self::Lease(policy) => &policy.0,
        }
    }

    pub fn owned(snapshot: &Arc<Snapshot>) -> Hold<'static> {
        Hold::Guard(Guard::from_inner(Arc::clone(snapshot)))
    }
}

impl Clone for Hold<'_> {
    fn clone(&self) -> Self {
        Hold::owned(self.arc())
    }
}

impl Deref for Hold<'_> {
    type Target = Snapshot;

    #[inline(always)]
    fn deref(&self) -> &Snapshot {
        self.arc()
    }
}

/// Leave to make one call, with the providers to try. It has been counted against any limits.
///
/// ```
/// use grantline::{Caller, Engine, Policy};
///
/// let engine = Engine::new(Policy::from_json(r#"{
///     "format": 1,
///     "providers": {"skycast": {}, "cheapwx": {}},
///     "tools": {"get_weather": {"offers": [
///         {"provider": "skycast", "price": "0.02"}, {"provider": "cheapwx", "price": "0.004"}]}},
///     "agents": {"scout": {}}
/// }"#)?);
/// let permit = engine.decide(Caller::Agent("scout"), "/", "get_weather")?;
/// assert!(permit.routes().map(|route| route.provider()).eq(["cheapwx", "skycast"]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "a permit names the tool and the providers to use"]
pub struct Permit<'a> {
    policy: Hold<'a>,
    ticket: Ticket,
}

impl<'a> Permit<'a> {
    #[inline(always)]
    pub(crate) fn new(policy: Hold<'a>, ticket: Ticket) -> Self {
        Self { policy, ticket }
    }

    /// The tool to run.
    pub fn tool(&self) -> ToolInfo<'_> {
        ToolInfo(self.ticket.tool(&self.policy))
    }

    /// The provider to try first, or `None` if the server runs the tool itself.
    #[inline]
    pub fn best(&self) -> Option<Route<'_>> {
        self.ticket.best(&self.policy)
    }

    /// Every provider that may serve the call, best first, for failover.
    pub fn routes(&self) -> impl ExactSizeIterator<Item = Route<'_>> {
        self.ticket.routes(&self.policy)
    }

    /// Whether the entry's rules left no offer and were dropped, under `FALLBACK_BEST`.
    pub fn fell_back(&self) -> bool {
        self.ticket.choice.fell_back()
    }

    /// The revision of the policy that permitted the call.
    pub fn revision(&self) -> u64 {
        self.policy.revision
    }

    /// The same permit, free of its session.
    pub fn into_owned(self) -> Permit<'static> {
        Permit {
            policy: Hold::owned(self.policy.arc()),
            ticket: self.ticket,
        }
    }
}

impl fmt::Debug for Permit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Permit")
            .field("tool", &self.tool().name())
            .field("routes", &Vec::from_iter(self.routes()))
            .field("fell_back", &self.fell_back())
            .finish()
    }
}

/// An offer that a [`Permit`] allows.
#[derive(Clone, Copy)]
pub struct Route<'a> {
    pub(super) provider: &'a Provider,
    /// With the two after it, this finds the price, which few hosts read.
    pub(super) policy: &'a Snapshot,
    pub(super) tool: Id,
    pub(super) offer: u32,
}

impl<'a> Route<'a> {
    /// The provider's name.
    #[inline]
    pub fn provider(self) -> &'a str {
        &self.provider.name
    }

    /// What the call costs.
    #[inline]
    pub fn price(self) -> &'a Price {
        let offers = self.policy.tools[self.tool].offers.as_ref();
        let offer = offers.and_then(|offers| offers.get(self.offer));
        &offer.expect("a route is one of its tool's offers").price
    }

    /// The provider's tier.
    pub fn tier(self) -> Tier {
        self.provider.standing.tier
    }

    /// The provider's quality, if it was measured.
    pub fn quality(self) -> Option<f64> {
        self.provider.standing.quality()
    }

    /// The provider's payment address.
    pub fn payee(self) -> Option<&'a str> {
        self.provider.payee.as_deref()
    }
}

impl fmt::Debug for Route<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Route")
            .field(&self.provider())
            .field(self.price())
            .finish()
    }
}

/// A call that has passed every check but the hourly limits. It names no provider until it has
/// been counted.
///
/// ```
/// use grantline::{Caller, Engine, Policy, meter::Tally};
///
/// let engine = Engine::new(Policy::from_json(
///     r#"{"format": 1, "tools": {"find": {}}, "agents": {"scout": {"calls_per_hour": 100}}}"#,
/// )?);
/// let call = engine.decide_unmetered(Caller::Agent("scout"), "/", "find")?;
/// assert!(call.limits().map(|limit| limit.calls_per_hour).eq([100]));
/// let permit = call.settle(Tally::Counted)?; // what the shared store answered
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "count the call against its limits, and settle it"]
pub struct Unmetered<'a>(pub(crate) Permit<'a>);

impl<'a> Unmetered<'a> {
    /// The limits to count against, all or none: the org's, the agent's, the credential's.
    pub fn limits(&self) -> impl Iterator<Item = Limit<'_>> {
        self.0
            .ticket
            .who
            .limits(&self.0.policy)
            .map(|(limit, _)| limit)
    }

    /// Ends the decision with the meter's answer. With no limits, that is [`Tally::Counted`].
    ///
    /// # Errors
    /// [`Denial::RateLimited`] or [`Denial::MeterUnavailable`].
    #[inline(always)]
    pub fn settle(self, tally: Tally) -> Result<Permit<'a>, Denial> {
        match tally {
            Tally::Counted => Ok(self.0),
            Tally::Full { by, retry_after } => Err(Denial::RateLimited { by, retry_after }),
            Tally::Unavailable => Err(Denial::MeterUnavailable),
        }
    }

    /// The same call, free of its session.
    pub fn into_owned(self) -> Unmetered<'static> {
        Unmetered(self.0.into_owned())
    }
}

impl fmt::Debug for Unmetered<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Unmetered")
            .field("limits", &Vec::from_iter(self.limits()))
            .finish()
    }
}

impl Who {
    pub fn limits(self, of: &Snapshot) -> impl Iterator<Item = (Limit<'_>, &Quota)> {
        Source::LAYERS
            .into_iter()
            .zip(self.parties(of))
            .filter_map(|(source, party)| {
                let quota = party?.layer.as_ref()?.quota.as_ref()?;
                Some((
                    Limit {
                        source,
                        name: &party?.name,
                        calls_per_hour: quota.calls_per_hour,
                    },
                    quota,
                ))
            })
    }
}
