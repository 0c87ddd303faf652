//! Checks 7 and 8: which offers may serve a call, and in what order.

use std::cmp::{Ordering, Reverse};

use smallvec::SmallVec;

use super::{Door, Found, Refusal, Scope, Who};
use crate::policy::toolset::{ABSENT, Entry, EntryId};
use crate::policy::{Layer, Offer, Provider, Sieve, Snapshot, Tool};
use crate::rules::Reasons;
use crate::store::Id;
use crate::value::{OnEmpty, Source};

/// All that it takes to test a call's offers again, so that a permit or a denial can list them
/// when asked, and need not carry them.
#[derive(Clone, Copy)]
pub(crate) struct Ticket {
    pub who: Who,
    pub tool: Id,
    pub toolset: Id,
    /// `ABSENT` once a fallback has dropped it.
    pub entry: EntryId,
    /// No offer before this one passes.
    pub first: u32,
    pub free_only: bool,
    pub fell_back: bool,
}

/// The provider rules of each source.
///
/// An offer passes a merge exactly when it passes each side, so the sides are tested as they
/// are, which also tells whose rule it failed.
pub(crate) struct Rules<'a> {
    layers: [Option<&'a Sieve>; 3],
    entry: Option<&'a Entry>,
    read_only: bool,
    free_only: bool,
}

impl<'a> Rules<'a> {
    #[inline(always)]
    fn new(
        policy: &'a Snapshot,
        layers: [Option<&'a Layer>; 3],
        read_only: bool,
        ticket: &Ticket,
    ) -> Self {
        let toolset = policy.toolsets.get(ticket.toolset);
        let sieve = |layer: Option<&'a Layer>| layer?.sieve.as_ref();
        Self {
            layers: [sieve(layers[0]), sieve(layers[1]), sieve(layers[2])],
            entry: toolset.and_then(|toolset| toolset.entry(ticket.entry)),
            read_only,
            free_only: ticket.free_only,
        }
    }

    /// What stands in the way of an offer, in the order of [`Source::ALL`].
    #[inline(always)]
    pub fn obstacles(&self, offer: &Offer, provider: &Provider) -> [Reasons; 5] {
        let test = |sieve: Option<&Sieve>, free_only| match sieve {
            Some(sieve) => {
                sieve.reasons(offer.provider, provider.standing, &offer.price, free_only)
            }
            None => Reasons::of_cost(&offer.price, free_only),
        };
        [
            test(self.layers[0], false),
            test(self.layers[1], false),
            test(self.entry.map(|entry| &entry.sieve), false),
            test(self.layers[2], self.read_only),
            test(None, self.free_only),
        ]
    }
}

#[inline(always)]
pub(crate) fn is_live(offer: &Offer, provider: &Provider) -> bool {
    offer.is_available() & provider.enabled
}

impl Scope<'_> {
    #[inline(always)]
    pub fn ticket(&self, tool: Id, entry: EntryId, door: Door) -> Ticket {
        Ticket {
            who: self.who,
            tool,
            toolset: self.at.toolset,
            entry,
            first: 0,
            free_only: self.filters.free | (door == Door::ReadTool),
            fell_back: false,
        }
    }

    #[inline(always)]
    pub fn route(&self, found: Found<'_>, entry: EntryId, door: Door) -> Result<Ticket, Refusal> {
        let mut ticket = self.ticket(found.id, entry, door);
        let Some(offers) = found.tool.offers.as_deref() else {
            return Ok(ticket);
        };
        let rules = Rules::new(self.policy, self.layers, self.read_only, &ticket);
        let (mut any_live, mut entry_is_met, mut first_without_entry) = (false, false, u32::MAX);
        for (position, offer) in (0..).zip(offers) {
            let provider = &self.policy.providers[offer.provider];
            let live = is_live(offer, provider);
            let [org, agent, toolset, credential, request] = rules.obstacles(offer, provider);
            let wide = live & org.and(agent).is_empty();
            // These two never cause a fallback, or a narrower request would unlock a provider.
            let narrow = credential.and(request).is_empty();
            if wide & narrow & toolset.is_empty() {
                return Ok(Ticket {
                    first: position,
                    ..ticket
                });
            }
            any_live |= live;
            entry_is_met |= wide & toolset.is_empty();
            let candidate = if wide & narrow { position } else { u32::MAX };
            first_without_entry = first_without_entry.min(candidate);
        }
        if !any_live {
            return Err(Refusal::NoneLive);
        }
        if !entry_is_met
            && rules
                .entry
                .is_some_and(|e| e.on_empty == OnEmpty::FallbackBest)
        {
            ticket = Ticket {
                entry: ABSENT,
                fell_back: true,
                first: first_without_entry,
                ..ticket
            };
            if first_without_entry != u32::MAX {
                return Ok(ticket);
            }
        }
        Err(Refusal::NoneMatches(ticket))
    }
}

pub(crate) type Choice<'a> = (&'a Offer, &'a Provider);

/// The order of failover.
fn preference((a, by_a): &Choice<'_>, (b, by_b): &Choice<'_>) -> Ordering {
    let standing = |provider: &'_ Provider| Reverse(provider.standing);
    (a.price.rank(&b.price))
        .then_with(|| standing(by_a).cmp(&standing(by_b)))
        .then_with(|| by_a.name.cmp(&by_b.name))
}

impl Ticket {
    #[inline(always)]
    pub fn tool<'a>(&self, of: &'a Snapshot) -> &'a Tool {
        &of.tools[self.tool]
    }

    pub fn rules<'a>(&self, of: &'a Snapshot) -> Rules<'a> {
        let parties = self.who.parties(of);
        let read_only = parties[2].is_some_and(|credential| credential.read_only);
        Rules::new(
            of,
            parties.map(|party| party?.layer.as_deref()),
            read_only,
            self,
        )
    }

    pub fn passing<'a>(
        &self,
        offers: &'a [Offer],
        of: &'a Snapshot,
    ) -> impl Iterator<Item = Choice<'a>> {
        let rules = self.rules(of);
        live(offers, of).filter(move |(offer, provider)| {
            (rules.obstacles(offer, provider).iter()).all(Reasons::is_empty)
        })
    }

    #[inline(always)]
    pub fn best<'a>(&self, of: &'a Snapshot) -> Option<Choice<'a>> {
        match self.tool(of).offers().get(self.first as usize..)? {
            [] => None,
            [first, ..] if !first.ties_with_next() => Some((first, &of.providers[first.provider])),
            offers => self.best_of_tied(offers, of),
        }
    }

    #[inline(never)]
    fn best_of_tied<'a>(&self, offers: &'a [Offer], of: &'a Snapshot) -> Option<Choice<'a>> {
        let last = offers.iter().position(|offer| !offer.ties_with_next())?;
        self.passing(&offers[..=last], of).min_by(preference)
    }

    /// The offers that pass, best first.
    pub fn choices<'a>(&self, of: &'a Snapshot) -> SmallVec<[Choice<'a>; 16]> {
        let mut choices: SmallVec<_> = self.passing(self.tool(of).offers(), of).collect();
        choices.sort_unstable_by(preference);
        choices
    }

    /// Each live offer's provider, with each source's reasons against it.
    pub fn objections<'a>(
        &self,
        of: &'a Snapshot,
    ) -> impl Iterator<Item = (&'a Provider, Source, Reasons)> + use<'a> {
        let rules = self.rules(of);
        live(self.tool(of).offers(), of).flat_map(move |(offer, provider)| {
            let by_source = Source::ALL.iter().zip(rules.obstacles(offer, provider));
            by_source.map(move |(&source, reasons)| (provider, source, reasons))
        })
    }
}

fn live<'a>(offers: &'a [Offer], of: &'a Snapshot) -> impl Iterator<Item = Choice<'a>> {
    let offers = offers
        .iter()
        .map(|offer| (offer, &of.providers[offer.provider]));
    offers.filter(|(offer, provider)| is_live(offer, provider))
}
