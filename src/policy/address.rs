//! The index from canonical URL paths to toolsets, so that a usual URL is one lookup.

use super::toolset::{DRAFT, FIRST_VERSION, LATEST, LATEST_PUBLIC, Slot};
use super::{Location, Snapshot, Toolset};
use crate::store::{Id, NONE, Named};
use crate::value::{Name, Path, Selector};

/// A path that is found. One that is missing or hidden has no address.
#[derive(Clone)]
pub(crate) struct Address {
    path: Name,
    /// The org whose `/my` it is under, or `NONE` for a public path.
    owner: Id,
    at: Location,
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
    /// The path of a slot for the toolset's `own` org, or for anyone, if they can find it.
    pub fn path(&self, slot: Slot, own: bool) -> Option<Path> {
        let (org, slug) = self.name.org_and_slug();
        let version = || self.version(slot).cloned();
        match (slot, own) {
            _ if !self.list(slot).is_visible(own) => None,
            (DRAFT, true) => Path::own(slug, Selector::Draft).ok(),
            (LATEST, true) => Path::own(slug, Selector::Latest).ok(),
            (LATEST_PUBLIC, false) => Path::public(org, slug, None).ok(),
            (FIRST_VERSION.., true) => Path::own(slug, version()?.into()).ok(),
            (FIRST_VERSION.., false) => Path::public(org, slug, version()).ok(),
            _ => None,
        }
    }

    /// The addresses that it has and `other` may not.
    fn addresses_beyond(&self, other: Option<&Self>, id: Id) -> impl Iterator<Item = Address> {
        let ways = (0..self.lists.len() as Slot).flat_map(|slot| [(slot, true), (slot, false)]);
        let has = move |other: &Self, slot: Slot, own| {
            (other.lists.get(slot as usize)).is_some_and(|list| list.is_visible(own))
                && (slot < FIRST_VERSION || other.version(slot) == self.version(slot))
        };
        let ways =
            ways.filter(move |&(slot, own)| !other.is_some_and(|other| has(other, slot, own)));
        ways.filter_map(move |(slot, own)| {
            Some(Address {
                path: self.path(slot, own)?.into(),
                owner: if own { self.org } else { NONE },
                at: Location { toolset: id, slot },
            })
        })
    }
}

impl Snapshot {
    /// What a canonical path serves to a caller in `org`.
    #[inline(always)]
    pub fn locate(&self, org: Id, path: &str) -> Option<Location> {
        let owner = match path.as_bytes() {
            [_, second, ..] => std::hint::select_unpredictable(*second == b'@', NONE, org),
            short => return (short == b"/").then_some(Location::ROOT),
        };
        self.addresses
            .find_in(owner, path)
            .map(|(_, address)| address.at)
    }

    /// Brings the addresses in line with a toolset that came, went or changed.
    pub(super) fn update_addresses(
        &mut self,
        id: Id,
        old: Option<&Toolset>,
        new: Option<&Toolset>,
    ) {
        for address in old.iter().flat_map(|old| old.addresses_beyond(new, id)) {
            self.addresses.remove(address.owner, &address.path);
        }
        for address in new.iter().flat_map(|new| new.addresses_beyond(old, id)) {
            self.addresses.put(address);
        }
    }
}
