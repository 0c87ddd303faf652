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
    /// Sweeping when the slots have doubled keeps the cost of each payment constant.
    sweep_at: usize,
}

impl Window {
    pub fn new(Ledger(stored): Ledger, unit: &Price) -> Self {
        let mut window = Self {
            slots: stored.payments.into_iter().map(Some).collect(),
            times: Vec::new(),
            sums: Sums::default(),
            by_id: HashMap::new(),
            unit: unit.clone(),
            last_reserved: stored.last_reserved,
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
        let expired = match self.times.first() {
            Some(&oldest) if counts(oldest, time) => 0,
            _ => self.times.partition_point(|&at| !counts(at, time)),
        };
        self.sums.since(expired)
    }

    /// Takes a payment that is stamped with [`time`](Self::time), and whose id is not found then.
    pub fn reserve(&mut self, entry: Entry) {
        self.last_reserved = entry.at;
        self.push(entry);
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

    fn push(&mut self, entry: Entry) {
        if let Some(expired) = self.by_id.insert(entry.id.clone(), self.slots.len()) {
            self.vacate(expired);
        }
        self.times.push(entry.at);
        self.sums.push(self.weight(&entry));
        self.slots.push(Some(entry));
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

    /// Drops what can never count again, and indexes the rest afresh.
    fn sweep(&mut self) {
        let mut slots = std::mem::take(&mut self.slots);
        slots.retain(|slot| (slot.as_ref()).is_some_and(|e| counts(e.at, self.last_reserved)));
        self.sweep_at = 2 * slots.len() + SLACK;
        self.by_id = HashMap::with_capacity(self.sweep_at);
        self.slots = Vec::with_capacity(self.sweep_at);
        self.times = Vec::with_capacity(self.sweep_at);
        self.sums = Sums::default();
        for entry in slots.into_iter().flatten() {
            self.push(entry);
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
