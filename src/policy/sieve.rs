//! One source's provider rules, over provider ids.

use super::Snapshot;
use super::check::{At, Check};
use crate::document::ProviderRules;
use crate::rules::{Faults, Standing};
use crate::store::Id;
use crate::value::{Name, Price};

/// Two are equal when their rules are equal as values, however they were written.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Sieve {
    /// Zero unless `capped`.
    max_price: Price,
    capped: bool,
    least: Standing,
    /// A bit for each provider that the lists may refuse, by its id modulo 64. The others, which
    /// are nearly all, pass without a search.
    doubtful: u64,
    lists: Option<Box<Lists>>,
}

/// Sorted, without repeats.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Lists {
    only: Option<Box<[Id]>>,
    exclude: Box<[Id]>,
}

impl Sieve {
    /// Adds an offer's faults. With `free_only`, the maximum price is lowered to zero.
    #[inline(always)]
    pub fn test<F: Faults>(
        &self,
        faults: F,
        provider: Id,
        standing: Standing,
        price: &Price,
        free_only: bool,
    ) -> F {
        let faults = match self.doubtful >> (provider % 64) & 1 {
            0 => faults,
            _ => {
                let (allowed, excluded) = self.listed(provider);
                faults.with_lists(allowed, excluded)
            }
        };
        faults
            .with_price(price, &self.max_price, self.capped & !free_only)
            .with_cost(price, free_only)
            .with_standing(standing, self.least)
    }

    /// Whether `only` allows the provider, and whether `exclude` names it.
    #[cold]
    #[inline(never)]
    fn listed(&self, provider: Id) -> (bool, bool) {
        let holds = |list: &[Id]| list.binary_search(&provider).is_ok();
        let lists = self.lists.as_deref();
        let only = lists.and_then(|lists| lists.only.as_deref());
        (
            only.is_none_or(holds),
            lists.is_some_and(|lists| holds(&lists.exclude)),
        )
    }

    pub fn providers(&self) -> impl Iterator<Item = Id> {
        let lists = self.lists.iter();
        lists.flat_map(|l| l.only.iter().flatten().chain(&l.exclude).copied())
    }

    pub(super) fn compile(from: &ProviderRules, at: At<'_>, of: &Snapshot, check: &Check) -> Self {
        let ids = |field: &str, names: &[Name]| {
            let id =
                |(i, name): (usize, &Name)| check.provider(of, name, &|| at().key(field).index(i));
            let mut ids: Vec<_> = names.iter().enumerate().filter_map(id).collect();
            ids.sort_unstable();
            ids.dedup();
            ids.into_boxed_slice()
        };
        let only = from.only.as_ref().map(|only| ids("only", only));
        let exclude = ids("exclude", &from.exclude);
        let doubtful = match only {
            Some(_) => u64::MAX,
            None => exclude.iter().fold(0, |bits, id| bits | 1 << (id % 64)),
        };
        let least = Standing::new(from.min_tier, from.min_quality);
        Self {
            max_price: from.max_price.clone().unwrap_or_default(),
            capped: from.max_price.is_some(),
            least: (check.value(&|| at().key("min_quality"), least)).unwrap_or_default(),
            doubtful,
            lists: (doubtful != 0).then(|| Box::new(Lists { only, exclude })),
        }
    }

    pub fn export(&self, of: &Snapshot) -> ProviderRules {
        let names = |ids: &[Id]| {
            let mut names = Vec::from_iter(ids.iter().map(|&id| of.providers[id].name.clone()));
            names.sort_unstable();
            names
        };
        let lists = self.lists.as_deref();
        ProviderRules {
            only: lists.and_then(|lists| lists.only.as_deref()).map(names),
            exclude: lists.map_or_else(Vec::new, |lists| names(&lists.exclude)),
            max_price: self.capped.then(|| self.max_price.clone()),
            min_tier: self.least.tier,
            min_quality: self.least.quality(),
        }
    }
}
