//! Going back over a call's offers, for a permit's routes or a denial's rejections.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::providers::{Choice, Rules, is_live};
use super::{Door, Found, Route, Scope, Who};
use crate::policy::{Location, Offer, Party, Provider, Snapshot, Tool, member};
use crate::rules::Reasons;
use crate::store::{Id, NONE};
use crate::value::Source;

/// All that it takes to test a call's offers again, so that a permit or a denial can list them
/// when asked, and need not carry them.
#[derive(Clone, Copy)]
pub(crate) struct Ticket {
    pub who: Who,
    at: Location,
    tool: Id,
    pub choice: Choice,
    pub free_only: bool,
}

impl Scope<'_> {
    #[inline(always)]
    pub fn ticket(&self, found: Found<'_>, door: Door, choice: Choice) -> Ticket {
        Ticket {
            who: self.who,
            at: self.at,
            tool: found.id,
            choice,
            free_only: self.is_free_only(door),
        }
    }
}

/// An offer, with its position and its provider.
type Offered<'a> = (u32, &'a Offer, &'a Provider);

/// The order of failover.
fn preference((_, a, by_a): &Offered<'_>, (_, b, by_b): &Offered<'_>) -> Ordering {
    (a.price.rank(&b.price))
        .then_with(|| by_b.standing.cmp(&by_a.standing))
        .then_with(|| by_a.name.cmp(&by_b.name))
}

impl Ticket {
    pub fn tool<'a>(&self, of: &'a Snapshot) -> &'a Tool {
        &of.tools[self.tool]
    }

    pub fn rules<'a>(&self, of: &'a Snapshot) -> Rules<'a> {
        let [org, agent, credential] = self.who.parties(of);
        let layer = |party: Option<&'a Party>| party.map_or(&None, |party| &party.layer);
        let traits = credential.map(|party| party.traits).unwrap_or_default();
        let toolset = of
            .toolsets
            .get(self.at.toolset)
            .filter(|_| !self.choice.fell_back);
        Rules {
            entry: toolset
                .and_then(|set| set.entry(member::entry_at(of.members(self.tool), self.at))),
            free_only: self.free_only,
            ..Rules::of_layers([layer(org), layer(agent), layer(credential)], traits)
        }
    }

    #[inline(always)]
    fn route<'a>(&self, offer: u32, provider: &'a Provider, policy: &'a Snapshot) -> Route<'a> {
        Route {
            provider,
            policy,
            tool: self.tool,
            offer,
        }
    }

    /// The offers from the chosen one on.
    fn offered<'a>(&self, of: &'a Snapshot) -> impl Iterator<Item = Offered<'a>> + use<'a> {
        let offers =
            (self.choice.offer..).zip(&self.tool(of).offers()[self.choice.offer as usize..]);
        offers.map(|(position, offer)| (position, offer, &of.providers[offer.provider]))
    }

    #[inline(always)]
    pub fn best<'a>(&self, of: &'a Snapshot) -> Option<Route<'a>> {
        let (offer, provider) = match self.choice.ties_with_next {
            false => (self.choice.offer, self.choice.provider),
            true => self.best_of_tied(of),
        };
        of.providers
            .get(provider)
            .map(|provider| self.route(offer, provider, of))
    }

    #[inline(never)]
    fn best_of_tied(&self, of: &Snapshot) -> (u32, Id) {
        let (rules, mut tied) = (self.rules(of), true);
        let best = (self.offered(of))
            .take_while(|(_, offer, _)| std::mem::replace(&mut tied, offer.ties_with_next()))
            .filter(|(_, offer, provider)| rules.admit(offer, provider))
            .min_by(preference);
        best.map_or((0, NONE), |(position, offer, _)| (position, offer.provider))
    }

    /// The offers that pass, best first.
    pub fn routes<'a>(self, of: &'a Snapshot) -> impl ExactSizeIterator<Item = Route<'a>> {
        let mut passing = SmallVec::<[Offered<'a>; 8]>::new();
        if self.choice.provider != NONE {
            let rules = self.rules(of);
            passing.extend(
                self.offered(of)
                    .filter(|(_, offer, by)| rules.admit(offer, by)),
            );
            passing.sort_unstable_by(preference);
        }
        passing
            .into_iter()
            .map(move |(offer, _, provider)| self.route(offer, provider, of))
    }

    /// Each live offer's provider, with each source's reasons against it.
    pub fn objections<'a>(
        &self,
        of: &'a Snapshot,
    ) -> impl Iterator<Item = (&'a Provider, Source, Reasons)> + use<'a> {
        let rules = self.rules(of);
        let live = self
            .offered(of)
            .filter(|(_, offer, provider)| is_live(offer, provider));
        live.flat_map(move |(_, offer, provider)| {
            let by_source = Source::ALL.iter().zip(rules.obstacles(offer, provider));
            by_source.map(move |(&source, reasons)| (provider, source, reasons))
        })
    }
}
