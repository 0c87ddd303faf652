//! The ledger in memory, where neither a check nor a release walks through the payments.
//!
//! Only a reservation moves the guard's clock on. A refused payment may come with any time, and
//! the next with an earlier one, so age is a question that is asked, and not a reason to remove.

use std::collections::HashMap;

use super::Ledger;
use super::ledger::{Entry, Stored, counts};
use super::sum::{Sum, Sums};
use crate::value::{Format, Name, Price, Time};

/// The fewest slots that are worth a sweep.
const SLACK: usize = 64;

#[derive(Debug)]
pub(super) struct Window {
    /// Oldest first. A released payment leaves its slot empty until the next sweep.
    slots: Vec<Option<Entry>>,
    /// For each slot, its time.
    times: Vec<Time>,
    /// For each slot, its amount if that is in the asset of `unit`, and otherwise zero.
    sums: Sums,
    /// Callers choose ids, so this has the standard hasher, which resists flooding.
    by_id: HashMap<Name, usize>,
    /// Any price in the limits' asset.
    unit: Price,
    last_reserved: Time,
    /// How many of the first slots are known to have expired by `last_reserved`.
    expired: usize,
    /// Sweeping when the slots have doubled keeps the cost of each payment constant.
    sweep_at: usize,
}

impl Window {
    pub fn new(Ledger(stored): Ledger, unit: &Price) -> Self {
        let ids = stored.payments.iter().map(|entry| entry.id.clone());
        let mut window = Self {
            by_id: ids.zip(0..).collect(),
            slots: stored.payments.into_iter().map(Some).collect(),
            times: Vec::new(),
            sums: Sums::default(),
            unit: unit.clone(),
            last_reserved: stored.last_reserved,
            expired: 0,
            sweep_at: 0,
        };
        window.sweep();
        window
    }

    /// Sums the payments in this price's asset from now on.
    pub fn count_in(&mut self, unit: &Price) {
        if !self.unit.same_asset(unit) {
            self.unit = unit.clone();
            self.sweep();
        }
    }

    /// The time at which a payment is judged, which never goes back past a reservation.
    pub fn time(&self, now: Time) -> Time {
        now.max(self.last_reserved)
    }

    pub fn find(&self, id: &str, time: Time) -> Option<&Entry> {
        let entry = self.slots[*self.by_id.get(id)?].as_ref();
        entry.filter(|entry| counts(entry.at, time))
    }

    pub fn spent(&self, time: Time) -> Sum {
        self.sums.since(self.expired_at(time))
    }

    /// How many slots no longer count. Few expire between two payments, so the search starts small.
    fn expired_at(&self, time: Time) -> usize {
        let (rest, is_over) = (&self.times[self.expired..], |&at: &Time| !counts(at, time));
        let mut reach = 1;
        while rest.get(reach - 1).is_some_and(is_over) {
            reach *= 2;
        }
        self.expired + rest[..rest.len().min(reach)].partition_point(is_over)
    }

    /// Takes a payment that is stamped with [`time`](Self::time), and whose id is not found then.
    pub fn reserve(&mut self, entry: Entry) {
        (self.last_reserved, self.expired) = (entry.at, self.expired_at(entry.at));
        if let Some(expired) = self.by_id.insert(entry.id.clone(), self.slots.len()) {
            self.vacate(expired);
        }
        self.times.push(entry.at);
        self.sums.push(self.weight(&entry));
        self.slots.push(Some(entry));
        if self.slots.len() >= self.sweep_at {
            self.sweep();
        }
    }

    pub fn release(&mut self, id: &str) -> bool {
        let entry = self.by_id.remove(id).and_then(|slot| self.vacate(slot));
        entry.is_some_and(|entry| counts(entry.at, self.last_reserved))
    }

    pub fn to_ledger(&self) -> Ledger {
        let entries = self.slots.iter().flatten();
        let counted = entries.filter(|entry| counts(entry.at, self.last_reserved));
        Ledger(Stored {
            format: Format,
            last_reserved: self.last_reserved,
            payments: counted.cloned().collect(),
        })
    }

    fn vacate(&mut self, slot: usize) -> Option<Entry> {
        let entry = self.slots[slot].take()?;
        self.sums.take(slot, self.weight(&entry));
        Some(entry)
    }

    fn weight(&self, entry: &Entry) -> Sum {
        match entry.amount.same_asset(&self.unit) {
            true => Sum::of(&entry.amount),
            false => Sum::default(),
        }
    }

    /// Drops what can never count again, and sums the rest afresh. It works in place, since
    /// hashing the ids again and touching new memory would cost more than the checks do.
    fn sweep(&mut self) {
        let mut moved = Vec::with_capacity(self.slots.len());
        let mut kept = 0;
        self.slots.retain(|slot| {
            let stays = (slot.as_ref()).is_some_and(|entry| counts(entry.at, self.last_reserved));
            moved.push(stays.then_some(kept));
            kept += usize::from(stays);
            stays
        });
        (self.by_id).retain(|_, slot| moved[*slot].map(|to| *slot = to).is_some());
        (self.expired, self.sweep_at) = (0, 2 * kept + SLACK);

        // What a burst took is given back once it has passed.
        self.by_id.shrink_to(2 * self.sweep_at);
        self.slots.shrink_to(2 * self.sweep_at);
        self.times.clear();
        self.times.shrink_to(2 * self.sweep_at);
        self.sums.reset(2 * self.sweep_at);
        for entry in self.slots.iter().flatten() {
            self.times.push(entry.at);
            self.sums.push(self.weight(entry));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn released_and_expired_payments_give_their_memory_back() {
        let mut window = Window::new(Ledger::default(), &Price::FREE);
        for n in 0..5000 {
            let id = Name::from(n.to_string());
            window.reserve(Entry {
                id: id.clone(),
                at: Time::from_unix(n.max(2500) * 8640).unwrap(),
                ..Entry::default()
            });
            if n < 2500 {
                assert!(window.release(&id));
            }
            assert!(window.slots.len().max(window.by_id.len()) < 2 * SLACK);
        }
    }
}
