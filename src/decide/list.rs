//! The callable tools. Grants propose candidates; only the decision says yes.

use std::fmt;

use serde_json::{Map, Value};
use smallvec::SmallVec;

use super::view::Lists;
use super::{Found, Resolved, Scope};
use crate::policy::toolset::List;
use crate::policy::{Layer, Matcher, Tool};
use crate::store::Id;
use crate::value::{AccessMode, Kind, Time};

/// A tool of the policy.
#[derive(Clone, Copy)]
pub struct ToolInfo<'a>(pub(crate) &'a Tool);

impl<'a> ToolInfo<'a> {
    /// Its name.
    #[inline]
    pub fn name(self) -> &'a str {
        &self.0.name
    }

    /// What it does to the world.
    pub fn kind(self) -> Kind {
        self.0.kind
    }

    /// What the model is told about it.
    pub fn description(self) -> Option<&'a str> {
        self.0.about().description.as_deref()
    }

    /// The JSON Schema of its arguments.
    pub fn input_schema(self) -> Option<&'a Map<String, Value>> {
        self.0.about().input_schema.as_ref()
    }

    /// Its category.
    pub fn category(self) -> Option<&'a str> {
        self.0.about().category.as_deref()
    }
}

impl fmt::Debug for ToolInfo<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ToolInfo").field(&self.name()).finish()
    }
}

/// Lists and exact names that hold all that something can allow.
#[derive(Default)]
struct Proposal<'a> {
    lists: SmallVec<&'a List, 4>,
    names: Option<&'a Matcher>,
}

impl Proposal<'_> {
    fn size(&self) -> usize {
        let lists = self.lists.iter().map(|list| list.entries.len());
        lists.chain(self.names.map(Matcher::size)).sum()
    }
}

impl<'a> Scope<'a> {
    /// Every tool that could pass checks 2 and 3, and others. Some may come twice.
    pub fn candidates(&self) -> impl Iterator<Item = Id> + use<'a> {
        self.candidates_by(Resolved::is_usable)
    }

    /// As `candidates`, where it is these toolset grants that count.
    pub fn candidates_by(
        &self,
        counts: fn(&Resolved<'a>) -> bool,
    ) -> impl Iterator<Item = Id> + use<'a> {
        let policy = self.policy;
        let by_url = policy.list(self.at).map(|list| Proposal {
            lists: SmallVec::inline([list]),
            names: None,
        });
        let by_layers = self
            .each_layer()
            .filter_map(|(_, layer)| self.propose(layer, counts));
        let least = by_layers.chain(by_url).min_by_key(Proposal::size);
        let size = least.as_ref().map_or(usize::MAX, Proposal::size);
        let (proposal, filter, all) = match (self.lists, least) {
            (
                Lists::Sets(super::View {
                    tools: Some(names), ..
                }),
                _,
            ) if names.len() < size => (Proposal::default(), Some(names), 0),
            (_, Some(least)) if size < policy.tools.len() * 2 => (least, None, 0),
            _ => (Proposal::default(), None, policy.tools.end()),
        };
        (proposal.lists.into_iter().flat_map(List::tools))
            .chain(
                proposal
                    .names
                    .into_iter()
                    .flat_map(Matcher::exact)
                    .map(|(tool, _)| tool),
            )
            .chain(
                filter
                    .into_iter()
                    .flatten()
                    .filter_map(|name| policy.tools.id(name)),
            )
            .chain(0..all)
    }

    /// What a layer's grants name, if that is all that it can allow.
    fn propose(&self, layer: &'a Layer, counts: fn(&Resolved<'a>) -> bool) -> Option<Proposal<'a>> {
        let access = layer.access.as_ref()?;
        (access.mode == AccessMode::Restricted && access.tools.patterns().is_empty()).then(|| {
            Proposal {
                lists: self
                    .grants(layer)
                    .filter(counts)
                    .map(|grant| grant.list)
                    .collect(),
                names: Some(&access.tools),
            }
        })
    }

    /// The callable tools among `candidates`, each once, in the order of their names.
    pub fn callable_among<I: Iterator<Item = Id>>(
        &self,
        candidates: I,
    ) -> impl Iterator<Item = Found<'a>> + use<'a, I> {
        let (policy, order) = (self.policy, self.policy.order());
        let mut ranks = Vec::with_capacity(candidates.size_hint().0.max(64));
        candidates.for_each(|id| {
            if policy
                .tool_at(id)
                .is_some_and(|found| self.callable(found).is_some())
            {
                ranks.push(order.ranks[id as usize]);
            }
        });
        sort_unique(&mut ranks, order.ids.len());
        ranks
            .into_iter()
            .map(move |rank| policy.known_tool(order.ids[rank as usize]))
    }

    pub fn callable_tools(&self) -> impl Iterator<Item = Found<'a>> + use<'a> {
        self.callable_among(self.candidates())
    }

    pub fn grant_expiries(&self) -> impl Iterator<Item = Time> + use<'a> {
        let accesses = self
            .each_layer()
            .filter_map(|(_, layer)| layer.access.as_ref());
        accesses.flat_map(|access| access.expiries())
    }

    /// The next instant at which a grant of the caller, or the caller itself, expires.
    pub fn next_expiry(&self) -> Option<Time> {
        let credential = self.who.parties(self.policy)[2].map(|party| party.expires_at);
        let expiries = self.grant_expiries().chain(credential);
        expiries
            .filter(|&time| time != Time::NEVER && self.now.is_before(time))
            .min()
    }
}

/// Sorts numbers below `end` and drops repeats: through a set of bits if they are dense enough.
fn sort_unique(numbers: &mut Vec<u32>, end: usize) {
    if end / 64 > numbers.len() {
        numbers.sort_unstable();
        return numbers.dedup();
    }
    let mut words: SmallVec<u64, 16> = smallvec::from_elem(0, end.div_ceil(64));
    numbers
        .drain(..)
        .for_each(|n| words[n as usize / 64] |= 1 << (n % 64));
    for (first, mut word) in (0..).step_by(64).zip(words) {
        while word != 0 {
            numbers.push(first + word.trailing_zeros());
            word &= word - 1;
        }
    }
}
