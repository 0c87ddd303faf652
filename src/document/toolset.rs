//! Toolsets, their versions and their entries.

use std::fmt;

use serde::de::{self, MapAccess, SeqAccess};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::layer::provider_rules;
use super::record::{Record, record};
use super::{Map, ProviderRules};
use crate::problem::Place;
use crate::value::{Name, OnEmpty, Price, Tier, Version};

record! {
    /// A named set of tools, with a draft and published versions.
    pub struct Toolset as "a toolset" {
        /// What it is for.
        Optional description: Option<String>,
        /// Whether other orgs can reach its public versions.
        Optional public: bool,
        /// The working copy, which only its own org can reach.
        Optional draft: Entries,
        /// What was published. A version's entries never change.
        Optional versions: Map<Version, Published>,
    }
}

record! {
    /// A published version of a toolset.
    pub struct Published as "a version" {
        /// What it holds.
        Required tools: Entries,
        /// Whether other orgs can reach it, while the toolset is public too.
        Optional public: bool = true,
    }
}

provider_rules! {
    /// The provider rules for one tool on its toolset's URL.
    pub struct Entry as "an entry" {
        /// What happens when the rules leave no offer.
        Optional on_empty: OnEmpty,
    }
}

impl Entry {
    /// An entry with these rules.
    pub fn new(rules: ProviderRules, on_empty: OnEmpty) -> Self {
        let ProviderRules {
            only,
            exclude,
            max_price,
            min_tier,
            min_quality,
        } = rules;
        Self {
            only,
            exclude,
            max_price,
            min_tier,
            min_quality,
            on_empty,
        }
    }

    /// The entry's rules, as [`MergedRules`](crate::rules::MergedRules) takes them.
    pub fn rules(&self) -> ProviderRules {
        ProviderRules {
            only: self.only.clone(),
            exclude: self.exclude.clone(),
            max_price: self.max_price.clone(),
            min_tier: self.min_tier,
            min_quality: self.min_quality,
        }
    }
}

static NO_RULES: Entry = Entry {
    only: None,
    exclude: Vec::new(),
    max_price: None,
    min_tier: Tier::New,
    min_quality: None,
    on_empty: OnEmpty::Fail,
};

/// The tools of a draft or a version: a map from names to entries, or a plain list of names.
///
/// ```
/// use grantline::document::{Entries, Entry};
///
/// let mut entries = Entries::from_iter(["list_domains"]);
/// entries.push("get_weather", Entry { min_tier: grantline::Tier::Trusted, ..Default::default() });
/// assert_eq!(entries.iter().len(), 2);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Entries {
    /// Most entries have no rules, and a large policy has hundreds of thousands.
    items: Vec<(Name, Option<Box<Entry>>)>,
    written_as_list: bool,
}

impl Entries {
    /// Adds a tool. Adding one twice is an error when the policy is loaded.
    #[inline]
    pub fn push(&mut self, tool: impl Into<Name>, entry: Entry) {
        let rules = (entry.changed() != 0).then(|| Box::new(entry));
        self.written_as_list &= rules.is_none();
        self.items.push((tool.into(), rules));
    }

    /// The tools and their entries.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Name, &Entry)> {
        (self.with_rules()).map(|(tool, entry)| (tool, entry.unwrap_or(&NO_RULES)))
    }

    /// As `iter`, with `None` for an entry that has no rules.
    pub(crate) fn with_rules(&self) -> impl ExactSizeIterator<Item = (&Name, Option<&Entry>)> {
        self.items
            .iter()
            .map(|(tool, entry)| (tool, entry.as_deref()))
    }

    /// A name may repeat in a list, where it is no key and says nothing new.
    pub(crate) fn may_repeat(&self) -> bool {
        self.written_as_list
    }

    /// The place of the entry at this position, below `base`.
    pub(crate) fn place(&self, base: Place, position: usize) -> Place {
        match self.written_as_list {
            true => base.index(position),
            false => base.key(&self.items[position].0),
        }
    }
}

impl PartialEq for Entries {
    fn eq(&self, other: &Self) -> bool {
        fn by_name(entries: &Entries) -> Vec<(&Name, &Entry)> {
            let mut items: Vec<_> = entries.iter().collect();
            items.sort_by_key(|&(tool, _)| tool);
            items.dedup();
            items
        }
        self.items.is_empty() == other.items.is_empty() && by_name(self) == by_name(other)
    }
}

impl<N: Into<Name>> FromIterator<N> for Entries {
    fn from_iter<I: IntoIterator<Item = N>>(tools: I) -> Self {
        Self {
            items: tools.into_iter().map(|tool| (tool.into(), None)).collect(),
            written_as_list: true,
        }
    }
}

impl Serialize for Entries {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.items.iter().all(|(_, entry)| entry.is_none()) {
            true => to.collect_seq(self.iter().map(|(tool, _)| tool)),
            false => to.collect_map(self.iter()),
        }
    }
}

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(ListOrMap)
    }
}

struct ListOrMap;

impl<'de> de::Visitor<'de> for ListOrMap {
    type Value = Entries;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of tool names, or a map from tool names to entries")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Entries, A::Error> {
        std::iter::from_fn(|| list.next_element::<Name>().transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Entries, A::Error> {
        let mut entries = Entries::default();
        while let Some((tool, entry)) = map.next_entry::<Name, Option<Entry>>()? {
            entries.push(tool, entry.unwrap_or_default());
        }
        Ok(entries)
    }
}
