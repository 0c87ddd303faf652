//! Hourly limits, and counting calls against them.
//!
//! [`Session::decide`](crate::Session::decide) counts in the engine's memory, and needs nothing
//! from here. A host with replicas asks for an [`Unmetered`](crate::Unmetered) call, counts its
//! [`Limit`]s in a shared store, and hands back the [`Tally`].

use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use serde::Serialize;

use crate::value::{Name, Source, Time};

const HOUR: i64 = 3600;
/// The hours for which an idle counter is kept.
const WEEK: i64 = 7 * 24;
const LOCKS: usize = 64;

/// A `calls_per_hour` that applies to a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Limit<'a> {
    /// The layer that sets it.
    pub source: Source,
    /// The name of that org, agent or credential. Counts belong to the source and the name.
    pub name: &'a str,
    /// The most calls in one UTC clock hour.
    pub calls_per_hour: u64,
}

/// What a meter did with a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Tally {
    /// Every limit had room, and each counted the call.
    Counted,
    /// A limit was full, and none counted the call.
    Full {
        /// The first layer whose limit was full.
        by: Source,
        /// The seconds until that limit's hour ends.
        retry_after: u64,
    },
    /// The store could not be reached in time.
    Unavailable,
}

/// Why the engine's own meter did not count a call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Uncounted {
    /// Without a time the hour would never end, and the limit would become one for all time.
    NoTime,
    Full {
        by: Source,
        retry_after: u64,
    },
}

/// What is left of a limit in the engine's own meter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Allowance<'a> {
    /// The limit.
    pub limit: Limit<'a>,
    /// The calls that it would still permit.
    pub remaining: u64,
    /// The seconds until its hour ends.
    pub resets_in: u64,
}

/// The calls of one name in the latest hour in which it had any.
///
/// It is written under its org's lock; the atomics only let safe code share it.
#[derive(Debug, Default)]
pub(crate) struct Counter {
    hour: AtomicI64,
    calls: AtomicU64,
}

impl Counter {
    /// The hour in which a call counts, and the calls so far. It never goes back with the clock.
    #[inline]
    fn at(&self, now: i64) -> (i64, u64) {
        let latest = self.hour.load(Relaxed);
        match now < (latest + 1) * HOUR {
            true => (latest, self.calls.load(Relaxed)),
            false => (now / HOUR, 0),
        }
    }
}

fn seconds_left(hour: i64, now: i64) -> u64 {
    ((hour + 1) * HOUR - now).unsigned_abs()
}

/// A layer's limit, with its counter at hand so that a call looks nothing up.
#[derive(Clone, Debug)]
pub(crate) struct Quota {
    pub calls_per_hour: u64,
    counter: Arc<Counter>,
}

/// Keeps each lock on a cache line of its own.
#[derive(Debug, Default)]
#[repr(align(64))]
struct Lock(Mutex<()>);

#[derive(Debug, Default)]
struct Counters {
    by_name: HashMap<(Source, Name), Arc<Counter>>,
    /// Sweeping when the map has doubled keeps the cost of each new counter constant.
    sweep_at: usize,
}

/// The counters of one engine. They are kept by name, so they outlive edits.
#[derive(Debug)]
pub(crate) struct Meter {
    counters: Mutex<Counters>,
    /// All of a call's limits belong to one org, so one lock counts them all or none.
    locks: [Lock; LOCKS],
}

impl Default for Meter {
    fn default() -> Self {
        Self {
            counters: Mutex::default(),
            locks: std::array::from_fn(|_| Lock::default()),
        }
    }
}

impl Meter {
    pub fn quota(&self, source: Source, name: &Name, calls_per_hour: u64) -> Quota {
        let mut counters = self.counters.lock().unwrap_or_else(PoisonError::into_inner);
        let counter = counters.by_name.entry((source, name.clone())).or_default();
        let counter = Arc::clone(counter);
        if counters.by_name.len() > counters.sweep_at {
            counters.sweep();
        }
        Quota {
            calls_per_hour,
            counter,
        }
    }

    /// Counts a call against the quotas of its org, agent and credential: all of them or none.
    /// `more` is 1, or 0 only to ask whether there is room.
    #[inline]
    pub fn count(
        &self,
        org: u32,
        quotas: [Option<&Quota>; 3],
        now: Time,
        more: u64,
    ) -> Result<(), Uncounted> {
        if now == Time::UNKNOWN {
            return Err(Uncounted::NoTime);
        }
        let (now, _guard) = (now.unix_seconds(), self.lock(org));
        for (quota, by) in quotas.iter().zip(Source::LAYERS) {
            let Some(quota) = quota else { continue };
            let (hour, calls) = quota.counter.at(now);
            if calls >= quota.calls_per_hour {
                let retry_after = seconds_left(hour, now);
                return Err(Uncounted::Full { by, retry_after });
            }
        }
        for Quota { counter, .. } in quotas.into_iter().flatten().filter(|_| more > 0) {
            let (hour, calls) = counter.at(now);
            counter.hour.store(hour, Relaxed);
            counter.calls.store(calls + more, Relaxed);
        }
        Ok(())
    }

    pub fn read<'a>(&self, org: u32, limit: Limit<'a>, quota: &Quota, now: Time) -> Allowance<'a> {
        let (now, _guard) = (now.unix_seconds(), self.lock(org));
        let (hour, calls) = quota.counter.at(now);
        Allowance {
            limit,
            remaining: limit.calls_per_hour.saturating_sub(calls),
            resets_in: seconds_left(hour, now),
        }
    }

    #[inline]
    fn lock(&self, org: u32) -> std::sync::MutexGuard<'_, ()> {
        let Lock(lock) = &self.locks[org as usize % LOCKS];
        lock.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Counters {
    /// Drops the counters that no snapshot uses and that have been idle for a week. With no clock
    /// here, the latest hour in which anything counted stands for now.
    fn sweep(&mut self) {
        let hours = self.by_name.values().map(|c| c.hour.load(Relaxed));
        let now = hours.max().unwrap_or(0);
        self.by_name.retain(|_, counter| {
            // Asked first, since a counter that nothing else holds can no longer change.
            Arc::get_mut(counter).is_none()
                || counter.calls.load(Relaxed) > 0 && now - counter.hour.load(Relaxed) <= WEEK
        });
        // A new table has no marks of removed keys, which would make this one grow at random.
        self.by_name = std::mem::take(&mut self.by_name).into_iter().collect();
        self.sweep_at = 2 * self.by_name.len() + 64;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_counted_however_many_orgs_there_are() {
        let meter = Meter::default();
        let quota = meter.quota(Source::Org, &"last".into(), 1);
        let now = Time::from_unix(HOUR).unwrap();
        let call = || meter.count(u32::MAX - 1, [Some(&quota), None, None], now, 1);
        assert_eq!(call(), Ok(()));
        std::assert_matches!(call(), Err(Uncounted::Full { .. }));
    }

    #[test]
    fn only_unused_counters_that_were_idle_for_a_week_are_dropped() {
        let meter = Meter::default();
        let call = |name: &str, hour: i64| {
            let quota = meter.quota(Source::Agent, &name.into(), 1);
            let now = Time::from_unix((1000 + hour) * HOUR).unwrap();
            assert_eq!(meter.count(0, [None, Some(&quota), None], now, 1), Ok(()));
            quota
        };
        let _held = call("held", 0);
        drop((call("idle", 0), call("recent", 1), call("latest", 169)));
        (0..10_000).for_each(|i| drop(meter.quota(Source::Org, &i.to_string().into(), 1)));

        let counters = &meter.counters.lock().unwrap().by_name;
        let kept = |name: &str| counters.contains_key(&(Source::Agent, name.into()));
        assert!(kept("held") && kept("recent") && kept("latest") && !kept("idle"));
        assert!(counters.len() < 100);
    }
}
