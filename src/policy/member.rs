//! Which toolsets hold a tool, kept with the tool.
//!
//! A decision starts from a tool and asks about a URL and several grants. With the answers beside
//! the tool, it reads no toolset at all, and each question is a comparison and a bit test.

use super::toolset::{ABSENT, EntryId, Slot};
use super::{Snapshot, Toolset};
use crate::store::{Id, NONE};

/// The slots that one [`Member`] speaks for.
const PAGE: u32 = 8;
/// Up to this many members, trying each is quicker than searching.
pub(crate) const FEW_MEMBERS: usize = 8;

/// A toolset, and a run of [`PAGE`] of its slots.
pub(crate) type Page = (Id, u32);

/// A draft or a version of a toolset.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Location {
    pub toolset: Id,
    pub slot: Slot,
}

impl Location {
    /// The URL `/`. No tool is a member of it.
    pub const ROOT: Self = Self {
        toolset: NONE,
        slot: 0,
    };

    #[inline(always)]
    pub fn page(self) -> Page {
        (self.toolset, self.slot / PAGE)
    }

    /// Met by a tool that is here.
    #[inline(always)]
    pub fn need(self) -> Need {
        Need {
            page: self.page(),
            bit: 1 << (self.slot % PAGE),
        }
    }
}

/// What a tool must be a member of, and on what terms.
#[derive(Clone, Copy)]
pub(crate) struct Need {
    page: Page,
    bit: u32,
}

impl Need {
    /// Met only while other orgs can reach the list.
    #[inline]
    pub fn shared_if(self, foreign: bool) -> Self {
        Self {
            bit: self.bit << (PAGE * u32::from(foreign)),
            ..self
        }
    }

    /// Met only on one of the toolset's URLs that has the same entry for the tool.
    #[inline]
    pub fn on_its_url_if(self, via_url_only: bool) -> Self {
        Self {
            bit: self.bit << (2 * PAGE * u32::from(via_url_only)),
            ..self
        }
    }
}

/// A few needs, laid out so that the compiler tests them together in one vector.
#[derive(Clone)]
#[repr(align(16))]
pub(crate) struct Needs {
    toolsets: [Id; Self::LANES],
    pages: [u32; Self::LANES],
    bits: [u32; Self::LANES],
}

impl Needs {
    pub const LANES: usize = 4;

    /// The first of these.
    pub fn new(mut needs: impl Iterator<Item = Need>) -> Self {
        let needs = [(); Self::LANES].map(|()| needs.next().unwrap_or(Location::ROOT.need()));
        Self {
            toolsets: needs.map(|need| need.page.0),
            pages: needs.map(|need| need.page.1),
            bits: needs.map(|need| need.bit),
        }
    }

    #[inline(always)]
    pub fn any_is_met(&self, by: &Member, on_its_url: bool) -> bool {
        let mut met = false;
        for i in 0..Self::LANES {
            let (page, bit) = ((self.toolsets[i], self.pages[i]), self.bits[i]);
            met |= by.meets(Need { page, bit }, on_its_url);
        }
        met
    }
}

/// The lists, in one page, that hold a tool with one entry.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Member {
    pub page: Page,
    /// In the lowest byte a bit for each such list, and in the next for each that is shared.
    lists: u32,
    pub entry: EntryId,
}

impl Member {
    #[inline(always)]
    pub fn toolset(&self) -> Id {
        self.page.0
    }

    #[inline(always)]
    pub fn meets(&self, need: Need, on_its_url: bool) -> bool {
        let on_its_url = std::hint::select_unpredictable(on_its_url, self.lists, 0);
        let terms = self.lists | on_its_url << (2 * PAGE);
        (self.page.0 ^ need.page.0) | (self.page.1 ^ need.page.1) | (need.bit & !terms) == 0
    }
}

/// Those of a tool's members that could be for a location, and perhaps a few others.
#[inline(always)]
pub(crate) fn near(members: &[Member], at: Location) -> &[Member] {
    match members.len() {
        ..=FEW_MEMBERS => members,
        _ => on_page(members, at.page()),
    }
}

/// A tool's entry in a list, or `ABSENT`.
#[inline(always)]
pub(crate) fn entry_at(members: &[Member], at: Location) -> EntryId {
    #[cold]
    #[inline(never)]
    fn search(members: &[Member], at: Location) -> EntryId {
        let found = near(members, at)
            .iter()
            .find(|member| member.meets(at.need(), false));
        found.map_or(ABSENT, |member| member.entry)
    }
    match members {
        [] => ABSENT,
        [only] => std::hint::select_unpredictable(only.meets(at.need(), false), only.entry, ABSENT),
        _ => search(members, at),
    }
}

#[inline(never)]
fn on_page(members: &[Member], page: Page) -> &[Member] {
    // As one number, so that the search does not branch.
    let rank = |(toolset, run): Page| u64::from(toolset) << 32 | u64::from(run);
    let is_before = |member: &Member| rank(member.page) < rank(page);
    let walk = |mut at: usize| {
        for _ in 0..PAGE {
            let (before, rest) = members.split_at_checked(at)?;
            match (before.last(), rest.first()) {
                (Some(last), _) if !is_before(last) => at -= 1,
                (_, Some(first)) if is_before(first) => at += 1,
                _ => return Some(at),
            }
        }
        None
    };
    let start = interpolate(members, page).and_then(walk);
    let from = &members[start.unwrap_or_else(|| members.partition_point(is_before))..];
    // A page has at most one member for each of its slots.
    &from[..from.len().min(PAGE as usize)]
}

/// About where a page starts, if the members fill one toolset's pages evenly, as a long history does.
fn interpolate(members: &[Member], (toolset, run): Page) -> Option<usize> {
    let (first, last) = (members.first()?.page, members.last()?.page);
    if toolset > last.0 {
        return Some(members.len());
    }
    let (passed, runs) = (run.checked_sub(first.1)?, last.1.checked_sub(first.1)?);
    Some(members.len().checked_mul(passed as usize)? / (runs as usize + 1))
}

impl Toolset {
    /// Sorted by tool, and then as a tool keeps them.
    fn members(&self, id: Id) -> Vec<(Id, Member)> {
        let mut members =
            Vec::with_capacity(self.lists.iter().map(|list| list.entries.len()).sum());
        for (slot, list) in (0..).zip(&*self.lists) {
            let page = Location { toolset: id, slot }.page();
            let lists = (1 | u32::from(list.shared) << PAGE) << (slot % PAGE);
            members.extend(
                list.entries
                    .iter()
                    .map(|&(tool, entry)| (tool, Member { page, lists, entry })),
            );
        }
        let key = |&(tool, member): &(Id, Member)| (tool, member.page.1, member.entry);
        members.sort_by_key(key);
        members.dedup_by(|next, kept| {
            let same = key(next) == key(kept);
            kept.1.lists |= if same { next.1.lists } else { 0 };
            same
        });
        members
    }
}

impl Snapshot {
    /// In the order of their pages.
    pub fn members(&self, tool: Id) -> &[Member] {
        self.tools.get(tool).map_or(&[], |tool| &tool.members)
    }

    /// The toolsets that hold a tool in any list.
    pub fn homes(&self, tool: Id) -> impl Iterator<Item = Id> {
        let by_toolset = self
            .members(tool)
            .chunk_by(|a, b| a.toolset() == b.toolset());
        by_toolset.map(|members| members[0].toolset())
    }

    /// Brings the tools' members in line with a toolset that came, went or changed.
    pub(super) fn update_members(&mut self, id: Id, old: Option<&Toolset>, new: Option<&Toolset>) {
        let members = new.map_or_default(|new| new.members(id));
        let dropped = old.into_iter().flat_map(Toolset::tools);
        let dropped = dropped.filter(|tool| members.binary_search_by_key(tool, |m| m.0).is_err());
        let held = members
            .chunk_by(|a, b| a.0 == b.0)
            .map(|of_tool| (of_tool[0].0, of_tool));
        for (tool, new) in held.chain(dropped.map(|tool| (tool, &[][..]))) {
            let (all, new) = (self.members(tool), new.iter().map(|&(_, member)| member));
            let start = all.partition_point(|member| member.toolset() < id);
            let end = all.partition_point(|member| member.toolset() <= id);
            if !all[start..end].iter().copied().eq(new.clone())
                && let Some(tool) = self.tools.get_mut(tool)
            {
                tool.members.splice(start..end, new);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_member_meets_the_need_of_its_own_list_and_of_no_other() {
        let lists =
            || (0..4).flat_map(|toolset| (0..4 * PAGE).map(move |slot| Location { toolset, slot }));
        for held in lists() {
            let member = Member {
                page: held.page(),
                lists: held.need().bit,
                entry: 1,
            };
            for asked in lists() {
                assert_eq!(member.meets(asked.need(), false), asked == held);
            }
        }
    }

    #[test]
    fn a_search_finds_each_member_of_a_page_however_they_are_spread() {
        let mut dice = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let (toolsets, most) = (dice.u32(1..4), dice.usize(1..=PAGE as usize));
            let (fewest, first) = (dice.usize(..=most), dice.u32(..3));
            let pages = (1..=toolsets).flat_map(|set| (first..12).map(move |run| (set, run)));
            let pages = pages.flat_map(|page| vec![page; dice.usize(fewest..=most)]);
            let members = Vec::from_iter(pages.zip(0..).map(|(page, entry)| Member {
                page,
                lists: 0,
                entry,
            }));
            for page in (0..5).flat_map(|set| (0..14).map(move |run| (set, run))) {
                let is_on = |member: &&Member| member.page == page;
                let found = on_page(&members, page).iter().filter(is_on);
                assert!(found.eq(members.iter().filter(is_on)), "{page:?}");
            }
        }
    }
}
