//! Checks 7 and 8: which offers may serve a call.

use std::cmp::Ordering;

use super::{Door, Found, Layers, Refusal, Scope};
use crate::policy::toolset::{Entry, EntryId, PLAIN};
use crate::policy::{Offer, Offers, Provider, Sieve, Snapshot, Traits};
use crate::rules::{Faults, Reasons};
use crate::store::{Id, NONE};
use crate::value::OnEmpty;

/// The best of the offers that pass.
// One word, which travels in a register: the provider, the offer's rank, and on top a flag.
#[derive(Clone, Copy)]
pub(crate) struct Choice(u64);

impl Choice {
    /// For a tool that the server runs itself.
    pub const NONE: Self = Self(NONE as u64);

    #[inline(always)]
    fn new(rank: u32, offer: &Offer) -> Self {
        Self(u64::from(rank) << 32 | u64::from(offer.provider))
    }

    #[inline(always)]
    pub fn after_fallback(self, fell_back: bool) -> Self {
        Self(self.0 | u64::from(fell_back) << 63)
    }

    #[inline(always)]
    pub fn provider(self) -> Id {
        self.0 as Id
    }

    /// Among the tool's offers, from the cheapest.
    #[inline(always)]
    pub fn rank(self) -> u32 {
        (self.0 << 1 >> 33) as u32
    }

    /// Whether the entry's rules were dropped.
    pub fn fell_back(self) -> bool {
        self.0 >> 63 == 1
    }
}

/// An offer, with its rank and its provider.
pub(crate) type Offered<'a> = (u32, &'a Offer, &'a Provider);

/// The order of failover.
pub(crate) fn preference((_, a, by_a): &Offered<'_>, (_, b, by_b): &Offered<'_>) -> Ordering {
    (a.price.rank(&b.price))
        .then_with(|| by_b.standing.cmp(&by_a.standing))
        .then_with(|| by_a.name.cmp(&by_b.name))
}

impl Snapshot {
    /// The offers from that rank on.
    #[inline(always)]
    pub fn offered<'a>(
        &'a self,
        offers: &'a Offers,
        from: u32,
    ) -> impl Iterator<Item = Offered<'a>> {
        (from..).map_while(|rank| {
            let offer = offers.get(rank)?;
            Some((rank, offer, &self.providers[offer.provider]))
        })
    }
}

/// The provider rules of each source.
///
/// An offer passes a merge exactly when it passes each side, so the sides are tested as they
/// are, which also tells whose rule it failed.
#[derive(Clone, Copy)]
pub(crate) struct Rules<'a> {
    pub org: Option<&'a Sieve>,
    pub agent: Option<&'a Sieve>,
    pub entry: Option<&'a Entry>,
    pub credential: Option<&'a Sieve>,
    pub read_only: bool,
    pub free_only: bool,
}

#[inline(always)]
pub(crate) fn is_live(offer: &Offer, provider: &Provider) -> bool {
    offer.is_available() & provider.enabled
}

impl<'a> Rules<'a> {
    /// The layers' own, with no entry and on a request that may pay.
    #[inline(always)]
    pub fn of_layers(layers: Layers<'a>, traits: Traits) -> Self {
        let sieve = |index: usize| match traits.has(Traits::SIEVE[index]) {
            true => layers[index].as_ref()?.sieve.as_ref(),
            false => None,
        };
        Self {
            org: sieve(0),
            agent: sieve(1),
            entry: None,
            credential: sieve(2),
            read_only: traits.has(Traits::READ_ONLY),
            free_only: false,
        }
    }

    /// What stands in the way of an offer, in the order of [`Source::ALL`](crate::Source::ALL).
    pub fn obstacles(&self, offer: &Offer, provider: &Provider) -> [Reasons; 5] {
        [0, 1, 2, 3, 4].map(|source| self.test(source, Reasons::default(), offer, provider))
    }

    #[inline(always)]
    pub fn admit(&self, offer: &Offer, provider: &Provider) -> bool {
        let fails = self.test(0, !is_live(offer, provider), offer, provider);
        let fails = self.test(1, fails, offer, provider);
        let fails = self.test(2, fails, offer, provider);
        let fails = self.test(3, fails, offer, provider);
        !self.test(4, fails, offer, provider)
    }

    /// By the rules of one source, given by its place in [`Source::ALL`](crate::Source::ALL).
    #[inline(always)]
    fn test<F: Faults>(&self, source: usize, faults: F, offer: &Offer, by: &Provider) -> F {
        let (sieve, free_only) = match source {
            0 => (self.org, false),
            1 => (self.agent, false),
            2 => (self.entry.map(|entry| &entry.sieve), false),
            3 => (self.credential, self.read_only),
            _ => (None, self.free_only),
        };
        match sieve {
            Some(sieve) => sieve.test(faults, offer.provider, by.standing, &offer.price, free_only),
            None => faults.with_cost(&offer.price, free_only),
        }
    }

    /// The best of the offers from that rank on.
    #[inline(never)]
    fn best(&self, offers: &Offers, from: u32, of: &Snapshot) -> Option<Choice> {
        let mut passing = of.offered(offers, from);
        let mut best = passing.find(|(_, offer, provider)| self.admit(offer, provider))?;
        if best.1.ties_with_next() {
            best = self.best_of_tied(best, offers, of);
        }
        Some(Choice::new(best.0, best.1))
    }

    #[cold]
    fn best_of_tied<'t>(
        &self,
        first: Offered<'t>,
        offers: &'t Offers,
        of: &'t Snapshot,
    ) -> Offered<'t> {
        (of.offered(offers, first.0 + 1))
            .take_while(|(_, offer, _)| offer.price == first.1.price)
            .filter(|(_, offer, provider)| self.admit(offer, provider))
            .fold(first, |best, next| std::cmp::min_by(best, next, preference))
    }

    /// What becomes of a call for which no offer passes.
    #[cold]
    fn fall_back(&self, offers: &Offers, of: &Snapshot) -> Result<Choice, Refusal> {
        if !(of.offered(offers, 0)).any(|(_, offer, provider)| is_live(offer, provider)) {
            return Err(Refusal::NoneLive);
        }
        // The credential and the request never cause a fallback, or a narrower request would
        // unlock a provider that the entry bars.
        let wide = Self {
            credential: None,
            read_only: false,
            free_only: false,
            ..*self
        };
        let may_fall_back = self
            .entry
            .is_some_and(|entry| entry.on_empty == OnEmpty::FallbackBest);
        if !may_fall_back || wide.best(offers, 0, of).is_some() {
            return Err(Refusal::NoneMatches { fell_back: false });
        }
        let without_entry = Self {
            entry: None,
            ..*self
        };
        match without_entry.best(offers, 0, of) {
            Some(choice) => Ok(choice.after_fallback(true)),
            None => Err(Refusal::NoneMatches { fell_back: true }),
        }
    }
}

impl Scope<'_> {
    #[inline(always)]
    pub fn is_free_only(&self, door: Door) -> bool {
        self.traits.has(Traits::FREE_URL) | (door == Door::ReadTool)
    }

    #[inline(always)]
    pub fn route(&self, found: Found<'_>, entry: EntryId, door: Door) -> Result<Choice, Refusal> {
        let Some(offers) = &found.tool.offers else {
            return Ok(Choice::NONE);
        };
        let rules = self.rules(entry, door);
        let mut from = 0;
        if let Some(offer) = &offers.cheapest {
            match rules.admit(offer, &self.policy.providers[offer.provider]) {
                true if !offer.ties_with_next() => return Ok(Choice::new(0, offer)),
                passes => from = u32::from(!passes),
            }
        }
        // A second copy, so that only this path keeps one in memory.
        let rules = self.rules(entry, door);
        match rules.best(offers, from, self.policy) {
            Some(choice) => Ok(choice),
            None => rules.fall_back(offers, self.policy),
        }
    }

    #[inline(always)]
    fn rules(&self, entry: EntryId, door: Door) -> Rules<'_> {
        Rules {
            entry: match entry {
                ..=PLAIN => None,
                _ => self.policy.toolsets[self.at.toolset].entry(entry),
            },
            free_only: self.is_free_only(door),
            ..Rules::of_layers(self.layers, self.traits)
        }
    }
}
