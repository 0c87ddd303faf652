//! The checks, in their order.

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::ledger::Entry;
use super::sum::Sum;
use super::window::Window;
use super::{Address, ID_BYTES, Ledger, Limits, Pass, Profile, Refusal, Reservation};
use crate::problem::PolicyError;
use crate::value::text::clip;
use crate::value::{Price, Time};

/// How many characters of a bad payee or path a refusal keeps.
const KEPT: usize = 200;

/// A payment that the host is about to sign.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Payment<'a> {
    /// The same for each retry of this payment, and for no other. At most [`ID_BYTES`] long.
    pub id: &'a str,
    /// What is asked.
    pub amount: Price,
    /// The [`Address`] to be paid, as the server gave it.
    pub payee: &'a str,
    /// The MCP URL's path and query, below the server's mount point.
    pub url: &'a str,
}

/// Holds payments to a [`Profile`]. Threads share one by reference, or in an `Arc`.
///
/// ```
/// use grantline::Time;
/// use grantline::payment::{Guard, Limits, Payment};
///
/// let (guard, now) = (Guard::default(), Time::from_unix(1_800_000_000)?);
/// guard.set_limits(&Limits::from_args("0.2", "0.3", None, None)?)?;
/// let payee = "0x1212121212121212121212121212121212121212";
/// let first = Payment { id: "a", amount: "0.2".parse()?, payee, url: "/" };
/// let second = Payment { id: "b", ..first.clone() };
///
/// assert!(guard.check(&first, now).is_ok());
/// assert_eq!(guard.check(&second, now).unwrap_err().code(), "G7_PER_DAY");
/// assert_eq!(guard.remaining(now).to_string(), "0.1 USD");
/// guard.release("a");
/// assert!(guard.check(&second, now).is_ok());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Guard(Mutex<State>);

struct State {
    profile: Profile,
    window: Window,
}

impl Guard {
    /// A guard that goes on from a stored ledger, or from `Ledger::default()`.
    pub fn new(profile: Profile, ledger: Ledger) -> Self {
        let window = Window::new(ledger, profile.per_day());
        Self(Mutex::new(State { profile, window }))
    }

    /// Judges a payment and, on its first pass, reserves the amount in the same step.
    ///
    /// # Errors
    /// With the first check that fails. Then nothing has changed.
    pub fn check(&self, payment: &Payment<'_>, now: Time) -> Result<Pass, Refusal> {
        if payment.amount.is_free() {
            return Ok(Pass::Free);
        }
        if payment.id.len() > ID_BYTES {
            return Err(Refusal::IdTooLong);
        }
        let (amount, payee) = (&payment.amount, Address::read(payment.payee));
        let State { profile, window } = &mut *self.lock();
        let at = window.time(now);

        let first = window.find(payment.id, at);
        if first.is_some_and(|e| e.amount != *amount || Some(&e.payee) != payee.as_ref()) {
            return Err(Refusal::IdReused);
        }
        let total = match first {
            Some(_) => window.spent(at),
            None => window.spent(at) + Sum::of(amount),
        };
        check_caps(profile, amount, total)?;
        let payee = payee.ok_or_else(|| Refusal::ProviderInvalid {
            payee: clip(payment.payee, KEPT).into(),
        })?;
        check_lists(profile, &payee, payment.url)?;
        if first.is_some() {
            return Ok(Pass::Repeat);
        }

        let entry = Entry {
            id: payment.id.into(),
            amount: amount.clone(),
            payee,
            at,
        };
        window.reserve(entry.clone());
        Ok(Pass::First(Reservation(entry)))
    }

    /// Forgets a payment that can no longer be settled, so that its amount and its id are free
    /// again. Returns whether the [`ledger`](Self::ledger) held it.
    pub fn release(&self, id: &str) -> bool {
        self.lock().window.release(id)
    }

    /// What is left of `per_day`. If that has more digits than a price holds, it is rounded down.
    pub fn remaining(&self, now: Time) -> Price {
        let State { profile, window } = &*self.lock();
        let (limit, spent) = (Sum::of(profile.per_day()), window.spent(window.time(now)));
        let left = limit - spent.min(limit);
        Price::new(left.rounded_down(), profile.per_day().asset()).unwrap_or(Price::FREE)
    }

    /// Changes the profile. What was reserved still counts.
    ///
    /// # Errors
    /// As [`Profile::with`]. Then nothing has changed.
    pub fn set_limits(&self, limits: &Limits) -> Result<(), PolicyError> {
        let mut state = self.lock();
        let profile = state.profile.with(limits)?;
        state.enforce(profile);
        Ok(())
    }

    /// Replaces the profile, such as with one read again from its file. What was reserved still
    /// counts.
    pub fn set_profile(&self, profile: Profile) {
        self.lock().enforce(profile);
    }

    /// A copy of the profile in force.
    pub fn profile(&self) -> Profile {
        self.lock().profile.clone()
    }

    /// A copy of the payments that may still count. Store it before signing.
    pub fn ledger(&self) -> Ledger {
        self.lock().window.to_ledger()
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn enforce(&mut self, profile: Profile) {
        self.window.count_in(profile.per_day());
        self.profile = profile;
    }
}

/// `total` is what the last 24 hours add up to with this payment.
fn check_caps(profile: &Profile, amount: &Price, total: Sum) -> Result<(), Refusal> {
    let (per_call, per_day) = (profile.per_call(), profile.per_day());
    if !amount.same_asset(per_call) {
        let (asset, expected) = (amount.asset().into(), per_call.asset().into());
        Err(Refusal::Asset { asset, expected })
    } else if amount.exceeds(per_call) {
        let (amount, limit) = (amount.clone(), per_call.clone());
        Err(Refusal::PerCall { amount, limit })
    } else if total > Sum::of(per_day) {
        let (amount, limit) = (amount.clone(), per_day.clone());
        Err(Refusal::PerDay { amount, limit })
    } else {
        Ok(())
    }
}

fn check_lists(profile: &Profile, payee: &Address, url: &str) -> Result<(), Refusal> {
    if !profile.providers().is_off_or(|all| payee.is_among(all)) {
        let payee = payee.clone();
        return Err(Refusal::ProviderNotAllowed { payee });
    }
    let path = url.split_once('?').map_or(url, |(path, _)| path);
    if !(profile.paid_urls()).is_off_or(|all| path.parse().is_ok_and(|path| all.contains(&path))) {
        let path = clip(path, KEPT).into();
        return Err(Refusal::UrlNotPaid { path });
    }
    Ok(())
}

impl Default for Guard {
    fn default() -> Self {
        Self::new(Profile::default(), Ledger::default())
    }
}

/// Without the payments, which would flood a log.
impl fmt::Debug for Guard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut guard = f.debug_struct("Guard");
        guard.field("profile", &self.profile());
        guard.finish_non_exhaustive()
    }
}
