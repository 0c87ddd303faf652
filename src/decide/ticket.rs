//! Going back over a call's offers, for a permit's routes or a denial's rejections.

use smallvec::SmallVec;

use super::providers::{Choice, Offered, Rules, is_live, preference};
use super::{Door, Found, Route, Scope, Who};
use crate::policy::{Location, Party, Provider, Snapshot, Tool, Traits, member};
use crate::rules::Reasons;
use crate::store::{Id, NONE};
use crate::value::Source;

type Passing<'a> = SmallVec<Offered<'a>, 8>;

/// All that it takes to test a call's offers again, so that a permit or a denial can list them
/// when asked, and need not carry them.
#[derive(Clone, Copy)]
pub(crate) struct Ticket {
    pub who: Who,
    at: Location,
    pub tool: Id,
    pub choice: Choice,
    /// The caller's and the URL's, with `FREE_URL` through `read_tool` too.
    traits: Traits,
}

impl Scope<'_> {
    #[inline(always)]
    pub fn ticket(&self, found: Found<'_>, door: Door, choice: Choice) -> Ticket {
        self.ticket_for(found.id, door, choice)
    }

    #[inline(always)]
    pub(super) fn ticket_for(&self, tool: Id, door: Door, choice: Choice) -> Ticket {
        Ticket {
            who: self.who,
            at: self.at,
            tool,
            choice,
            traits: self.traits | Traits::FREE_URL.when(self.is_free_only(door)),
        }
    }
}

impl Ticket {
    pub fn is_free_only(&self) -> bool {
        self.traits.has(Traits::FREE_URL)
    }

    #[inline(always)]
    fn offered<'a>(&self, of: &'a Snapshot) -> impl Iterator<Item = Offered<'a>> + use<'a> {
        let offers = self.tool(of).offers.as_ref();
        (0..).map_while(move |rank| of.offered(offers?, rank).next())
    }

    pub fn tool<'a>(&self, of: &'a Snapshot) -> &'a Tool {
        &of.tools[self.tool]
    }

    pub fn rules<'a>(&self, of: &'a Snapshot) -> Rules<'a> {
        let [org, agent, credential] = self.who.parties(of);
        let layer = |party: Option<&'a Party>| party.map_or(&None, |party| &party.layer);

        let toolset = of
            .toolsets
            .get(self.at.toolset)
            .filter(|_| !self.choice.fell_back());
        Rules {
            entry: toolset
                .and_then(|set| set.entry(member::entry_at(of.members(self.tool), self.at))),
            free_only: self.is_free_only(),
            ..Rules::of_layers([layer(org), layer(agent), layer(credential)], self.traits)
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

    #[inline(always)]
    pub fn best<'a>(&self, of: &'a Snapshot) -> Option<Route<'a>> {
        let provider = of.providers.get(self.choice.provider())?;
        Some(self.route(self.choice.rank(), provider, of))
    }

    /// The offers that pass, best first.
    #[inline]
    pub fn routes<'a>(self, of: &'a Snapshot) -> impl ExactSizeIterator<Item = Route<'a>> {
        let mut passing = Passing::new();
        if self.choice.provider() != NONE {
            self.find_passing(of, &mut passing);
        }
        passing
            .into_iter()
            .map(move |(offer, _, provider)| self.route(offer, provider, of))
    }

    fn find_passing<'a>(&self, of: &'a Snapshot, passing: &mut Passing<'a>) {
        let (rules, mut tied) = (self.rules(of), false);
        for offered @ (_, offer, provider) in self.offered(of) {
            if rules.admit(offer, provider) {
                passing.push(offered);
                tied |= offer.ties_with_next();
            }
        }
        // They are in the order of their prices already.
        if tied {
            passing.sort_unstable_by(preference);
        }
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
