//! Checks 7 and 8: which offers may serve a call.

use super::{Door, Found, Layers, Refusal, Scope};
use crate::policy::toolset::{Entry, EntryId, PLAIN};
use crate::policy::{Offer, Provider, Sieve, Snapshot, Traits};
use crate::rules::Reasons;
use crate::store::{Id, NONE};
use crate::value::OnEmpty;

/// The first offer that passes, which is the best unless it ties on price.
#[derive(Clone, Copy)]
pub(crate) struct Choice {
    pub offer: u32,
    /// `NONE` if the server runs the tool.
    pub provider: Id,
    pub ties_with_next: bool,
    /// Whether the entry's rules were dropped.
    pub fell_back: bool,
}

impl Choice {
    pub const NONE: Self = Self {
        offer: 0,
        provider: NONE,
        ties_with_next: false,
        fell_back: false,
    };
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
    pub fn of_layers([org, agent, credential]: Layers<'a>, traits: Traits) -> Self {
        let sieve = |layer: &'a Option<std::sync::Arc<crate::policy::Layer>>| {
            layer.as_ref()?.sieve.as_ref()
        };
        Self {
            org: sieve(org),
            agent: sieve(agent),
            entry: None,
            credential: sieve(credential),
            read_only: traits.has(Traits::READ_ONLY),
            free_only: false,
        }
    }

    /// What stands in the way of an offer, in the order of [`Source::ALL`](crate::Source::ALL).
    #[inline(always)]
    pub fn obstacles(&self, offer: &Offer, provider: &Provider) -> [Reasons; 5] {
        self.test(offer, provider, |reasons| reasons)
    }

    #[inline(always)]
    pub fn admit(&self, offer: &Offer, provider: &Provider) -> bool {
        let [a, b, c, d, e] = self.test(offer, provider, |reasons| reasons.is_empty());
        is_live(offer, provider) & a & b & c & d & e
    }

    #[inline(always)]
    fn test<T>(&self, offer: &Offer, by: &Provider, keep: impl Fn(Reasons) -> T) -> [T; 5] {
        #[inline(always)]
        fn one<T>(
            sieve: Option<&Sieve>,
            offer: &Offer,
            by: &Provider,
            free_only: bool,
            keep: impl Fn(Reasons) -> T,
        ) -> T {
            match sieve {
                Some(sieve) => {
                    keep(sieve.reasons(offer.provider, by.standing, &offer.price, free_only))
                }
                None => keep(Reasons::default().with_cost(&offer.price, free_only)),
            }
        }
        [
            one(self.org, offer, by, false, &keep),
            one(self.agent, offer, by, false, &keep),
            one(
                self.entry.map(|entry| &entry.sieve),
                offer,
                by,
                false,
                &keep,
            ),
            one(self.credential, offer, by, self.read_only, &keep),
            one(None, offer, by, self.free_only, &keep),
        ]
    }

    #[inline(never)]
    fn first_to_pass(&self, offers: &[Offer], of: &Snapshot) -> Option<Choice> {
        for (position, offer) in (0..).zip(offers) {
            if self.admit(offer, &of.providers[offer.provider]) {
                return Some(Choice {
                    offer: position,
                    provider: offer.provider,
                    ties_with_next: offer.ties_with_next(),
                    fell_back: false,
                });
            }
        }
        None
    }

    /// What becomes of a call for which no offer passes.
    #[inline(never)]
    fn fall_back(&self, offers: &[Offer], of: &Snapshot) -> Result<Choice, Refusal> {
        if !offers
            .iter()
            .any(|offer| is_live(offer, &of.providers[offer.provider]))
        {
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
        if !may_fall_back || wide.first_to_pass(offers, of).is_some() {
            return Err(Refusal::NoneMatches { fell_back: false });
        }
        match (Self {
            entry: None,
            ..*self
        })
        .first_to_pass(offers, of)
        {
            Some(choice) => Ok(Choice {
                fell_back: true,
                ..choice
            }),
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
        let Some(offers) = found.tool.offers.as_deref() else {
            return Ok(Choice::NONE);
        };
        let rules = Rules {
            entry: if entry > PLAIN {
                self.policy.toolsets[self.at.toolset].entry(entry)
            } else {
                None
            },
            free_only: self.is_free_only(door),
            ..Rules::of_layers(self.layers, self.traits)
        };
        match rules.first_to_pass(offers, self.policy) {
            Some(choice) => Ok(choice),
            None => rules.fall_back(offers, self.policy),
        }
    }
}
