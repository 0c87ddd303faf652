//! The index from canonical URL paths to toolsets, so that a usual URL is one lookup.

use super::toolset::{DRAFT, FIRST_VERSION, LATEST, LATEST_PUBLIC, Slot};
use super::{Snapshot, Toolset};
use crate::store::{Id, NONE, Named};
use crate::value::{Name, Path, Selector};

/// A path that may be found. Whether it is visible is read from the toolset each time.
#[derive(Clone)]
pub(crate) struct Address {
    pub path: Name,
    /// The org whose `/my` it is under, or `NONE` for a public path.
    pub owner: Id,
    pub toolset: Id,
    pub slot: Slot,
}

impl Named for Address {
    #[inline(always)]
    fn name(&self) -> &str {
        &self.path
    }

    #[inline(always)]
    fn space(&self) -> u32 {
        self.owner
    }
}

impl Toolset {
    /// The path of a slot, for the toolset's own org or for anyone.
    pub fn path(&self, slot: Slot, own: bool) -> Option<Path> {
        let (org, slug) = self.name.org_and_slug();
        let version = || self.version(slot).cloned();
        match (slot, own) {
            (DRAFT, true) => Path::own(slug, Selector::Draft).ok(),
            (LATEST, true) => Path::own(slug, Selector::Latest).ok(),
            (LATEST_PUBLIC, false) => Path::public(org, slug, None).ok(),
            (FIRST_VERSION.., true) => Path::own(slug, version()?.into()).ok(),
            (FIRST_VERSION.., false) => Path::public(org, slug, version()).ok(),
            _ => None,
        }
    }

    /// The addresses to each slot from `first` on.
    fn addresses(&self, id: Id, first: Slot) -> impl Iterator<Item = Address> {
        let ways = (first..self.lists.len() as Slot).flat_map(|slot| [(slot, true), (slot, false)]);
        ways.filter_map(move |(slot, own)| {
            Some(Address {
                path: self.path(slot, own)?.as_str().into(),
                owner: if own { self.org } else { NONE },
                toolset: id,
                slot,
            })
        })
    }
}

impl Snapshot {
    /// Brings the addresses and the tools' homes in line with a toolset that came, went or changed.
    pub(super) fn reindex(&mut self, id: Id, old: Option<&Toolset>, new: Option<&Toolset>) {
        let unmoved = old.zip(new).map_or(0, |(old, new)| {
            let versions = old.about.versions.keys().zip(new.about.versions.keys());
            FIRST_VERSION + versions.take_while(|(old, new)| old == new).count() as Slot
        });
        for address in old.iter().flat_map(|old| old.addresses(id, unmoved)) {
            self.addresses.remove(address.owner, &address.path);
        }
        for address in new.iter().flat_map(|new| new.addresses(id, unmoved)) {
            self.addresses.put(address);
        }

        let [before, after] = [old, new].map(|set| set.map(Toolset::tools).unwrap_or_default());
        for &tool in before.iter().filter(|t| after.binary_search(t).is_err()) {
            self.homes.get_mut(tool).retain(|home| *home != id);
        }
        for &tool in after.iter().filter(|t| before.binary_search(t).is_err()) {
            self.homes.get_mut(tool).push(id);
        }
    }
}
