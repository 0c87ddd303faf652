//! Toolsets, as a snapshot holds them.

use std::sync::Arc;

use indexmap::IndexSet;

use super::check::{At, Check};
use super::{Sieve, Snapshot};
use crate::document::{self, Entries, Published, record::twice};
use crate::problem::Place;
use crate::store::{Id, NONE, Named};
use crate::value::{Name, OnEmpty, Section, Version, name};

/// Which of a toolset's lists is meant. Grants and URLs hold a slot, so they follow a draft or a
/// latest version without being touched. A version keeps its slot when others are published.
pub(crate) type Slot = u32;
pub(crate) const DRAFT: Slot = 0;
pub(crate) const LATEST: Slot = 1;
pub(crate) const LATEST_PUBLIC: Slot = 2;
pub(crate) const FIRST_VERSION: Slot = 3;

/// A tool's entry in a list. Within one toolset, equal entries have equal ids.
pub(crate) type EntryId = u32;
/// The tool is not in the list.
pub(crate) const ABSENT: EntryId = 0;
/// The entry has no rules.
pub(crate) const PLAIN: EntryId = 1;

#[derive(Clone)]
pub(crate) struct Toolset {
    /// `org/slug`.
    pub name: Name,
    pub org: Id,
    /// By slot.
    pub lists: Arc<[List]>,
    /// The entries after `PLAIN`.
    entries: Arc<[Entry]>,
    pub about: Arc<About>,
}

#[derive(Clone, Default)]
pub(crate) struct List {
    /// Sorted by tool.
    pub entries: Arc<[(Id, EntryId)]>,
    /// The slot of the draft or version that this is. A missing latest version is `None`.
    pub origin: Option<Slot>,
    /// Whether other orgs can reach it.
    pub shared: bool,
}

impl List {
    pub fn tools(&self) -> impl Iterator<Item = Id> {
        self.entries.iter().map(|&(tool, _)| tool)
    }

    pub fn contains(&self, tool: Id) -> bool {
        self.entries
            .binary_search_by_key(&tool, |&(tool, _)| tool)
            .is_ok()
    }

    /// Whether it exists for a caller of the toolset's `own` org, or of another.
    #[inline(always)]
    pub fn is_visible(&self, own: bool) -> bool {
        self.origin.is_some() & (own | self.shared)
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Entry {
    pub sieve: Sieve,
    pub on_empty: OnEmpty,
}

pub(crate) struct About {
    pub description: Option<String>,
    pub public: bool,
    /// In the order of their slots, each with its own `public`.
    pub versions: document::Map<Version, bool>,
    #[cfg(feature = "search")]
    pub terms: std::sync::OnceLock<Box<[crate::index::Term]>>,
}

impl Named for Toolset {
    fn name(&self) -> &str {
        &self.name
    }
}

impl Toolset {
    /// `None` for an entry without rules.
    #[inline(always)]
    pub fn entry(&self, id: EntryId) -> Option<&Entry> {
        self.entries.get(id.wrapping_sub(PLAIN + 1) as usize)
    }

    #[inline(always)]
    pub fn list(&self, slot: Slot) -> &List {
        &self.lists[slot as usize]
    }

    pub fn slot(&self, version: &Version) -> Option<Slot> {
        Some(FIRST_VERSION + self.about.versions.get_index_of(version)? as Slot)
    }

    /// The version that a slot now means. The draft has none.
    pub fn version(&self, slot: Slot) -> Option<&Version> {
        let position = self.list(slot).origin?.checked_sub(FIRST_VERSION)?;
        Some(self.about.versions.get_index(position as usize)?.0)
    }

    /// The slots of the draft and of each version.
    pub fn slots(&self) -> impl Iterator<Item = Slot> + use<> {
        std::iter::once(DRAFT).chain(FIRST_VERSION..self.lists.len() as Slot)
    }

    /// Every tool in any of its lists, sorted by id.
    pub fn tools(&self) -> Vec<Id> {
        let mut tools = Vec::new();
        self.slots()
            .for_each(|slot| tools.extend(self.list(slot).tools()));
        tools.sort();
        tools.dedup();
        tools
    }

    pub fn providers(&self) -> impl Iterator<Item = Id> {
        self.entries
            .iter()
            .flat_map(|entry| entry.sieve.providers())
    }

    /// Where a list stands in the document.
    pub fn place(&self, slot: Slot) -> Place {
        list_place(Place::of(Section::Toolsets, &self.name), self.version(slot))
    }

    pub(super) fn compile(
        key: &str,
        from: document::Toolset,
        of: &Snapshot,
        check: &Check,
    ) -> Self {
        let at = || Place::of(Section::Toolsets, key);
        let name = Name::qualified(key, name::DEFAULT_ORG);
        let legal = check.value(&at, name::check_toolset(&name));
        let org = legal.and_then(|()| check.org(of, name.org_and_slug().0, &at));
        let mut builder = Builder {
            org: org.unwrap_or(NONE),
            entries: IndexSet::default(),
            of,
            check,
        };

        let mut lists = vec![List::default(); FIRST_VERSION as usize];
        lists[DRAFT as usize].entries = builder.list(&from.draft, &|| list_place(at(), None));
        lists[DRAFT as usize].origin = Some(DRAFT);
        for (version, published) in &from.versions {
            lists.push(List {
                entries: builder.list(&published.tools, &|| list_place(at(), Some(version))),
                origin: Some(lists.len() as Slot),
                shared: from.public && published.public,
            });
        }
        for slot in [LATEST, LATEST_PUBLIC] {
            let latest = (from.versions.keys().zip(&lists[FIRST_VERSION as usize..]))
                .filter(|(version, list)| {
                    !version.is_prerelease() && (slot == LATEST || list.shared)
                })
                .max_by_key(|&(version, _)| version);
            lists[slot as usize] = latest.map_or_default(|(_, list)| list.clone());
        }

        Self {
            name,
            org: builder.org,
            lists: lists.into(),
            entries: builder.entries.into_iter().collect(),
            about: Arc::new(About {
                #[cfg(feature = "search")]
                terms: Default::default(),
                description: from.description,
                public: from.public,
                versions: from
                    .versions
                    .into_iter()
                    .map(|(v, p)| (v, p.public))
                    .collect(),
            }),
        }
    }

    /// Versions come in the order of their slots, so that compiling the result keeps each slot.
    pub fn export(&self, of: &Snapshot) -> document::Toolset {
        let versions = (FIRST_VERSION..).zip(&self.about.versions);
        let versions = versions.map(|(slot, (version, &public))| {
            let tools = self.export_list(slot, of);
            (version.clone(), Published { tools, public })
        });
        document::Toolset {
            description: self.about.description.clone(),
            public: self.about.public,
            draft: self.export_list(DRAFT, of),
            versions: versions.collect(),
        }
    }

    /// In one spelling, so that the lists of two snapshots can be compared.
    pub fn export_list(&self, slot: Slot, of: &Snapshot) -> Entries {
        let tools = self.list(slot).entries.iter();
        let mut tools = Vec::from_iter(tools.map(|&(tool, entry)| (&of.tools[tool].name, entry)));
        tools.sort_unstable();
        let mut entries = Entries::default();
        for (name, entry) in tools {
            let export = |e: &Entry| document::Entry::new(e.sieve.export(of), e.on_empty);
            entries.push(name.clone(), self.entry(entry).map_or_default(export));
        }
        entries
    }
}

fn list_place(toolset: Place, version: Option<&Version>) -> Place {
    match version {
        Some(version) => toolset
            .key("versions")
            .key(&version.as_written())
            .key("tools"),
        None => toolset.key("draft"),
    }
}

struct Builder<'a> {
    org: Id,
    entries: IndexSet<Entry, foldhash::fast::RandomState>,
    of: &'a Snapshot,
    check: &'a Check,
}

impl Builder<'_> {
    fn list(&mut self, from: &Entries, at: At<'_>) -> Arc<[(Id, EntryId)]> {
        // The names come first, in a loop of their own, so that their cache misses overlap.
        let tools = from.with_rules().enumerate().map(|(position, (name, _))| {
            let at = || from.place(at(), position);
            let tool = self.check.tool(self.of, self.org, name, &at);
            (tool.unwrap_or(NONE), PLAIN)
        });
        let mut pairs = Vec::from_iter(tools);
        for (position, (_, entry)) in from.with_rules().enumerate() {
            if let Some(entry) = entry {
                pairs[position].1 = self.intern(entry, &|| from.place(at(), position));
            }
        }
        pairs.retain(|&(tool, _)| tool != NONE);
        pairs.sort_unstable();
        pairs.dedup_by(|&mut (tool, _), &mut (earlier, _)| {
            if tool == earlier && !from.may_repeat() {
                let name = &self.of.tools[tool].name;
                self.check.value::<()>(&|| at().key(name), Err(twice(name)));
            }
            tool == earlier
        });
        pairs.into()
    }

    fn intern(&mut self, from: &document::Entry, at: At<'_>) -> EntryId {
        let entry = Entry {
            sieve: Sieve::compile(&from.rules(), at, self.of, self.check),
            on_empty: from.on_empty,
        };
        PLAIN + 1 + self.entries.insert_full(entry).0 as EntryId
    }
}
