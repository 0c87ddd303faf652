//! Check 3: whether a layer allows a tool.

use std::hint::cold_path;

use super::recorder::{GrantAt, Lapse, Note, Recorder};
use super::{Cause, Found, Refusal, Scope};
use crate::policy::member::{self, FEW_MEMBERS, Member};
use crate::policy::toolset::{EntryId, List};
use crate::policy::{Access, Grant, Layer, Location, Snapshot, Traits};
use crate::store::Id;
use crate::value::{AccessMode, Source, Time};

/// A tool as the URL serves it.
#[derive(Clone, Copy)]
pub(super) struct Served<'a> {
    pub found: Found<'a>,
    pub members: &'a [Member],
    /// The URL's.
    pub toolset: Id,
    pub entry: EntryId,
}

impl Served<'_> {
    /// Whether the URL is one of this member's toolset's own, and has the same entry.
    #[inline(always)]
    fn is_on_url_of(&self, member: &Member) -> bool {
        (member.toolset() == self.toolset) & (member.entry == self.entry)
    }
}

impl<'a> Scope<'a> {
    #[inline(always)]
    pub(super) fn allow<R: Recorder>(
        &self,
        index: usize,
        served: Served<'_>,
        recorder: &mut R,
    ) -> Result<(), Refusal> {
        let source = Source::LAYERS[index];
        let restricts = self.traits.has(Traits::ACCESS[index]);
        let verdict = match restricts.then(|| self.layers[index].as_deref()).flatten() {
            Some(
                layer @ Layer {
                    access: Some(access),
                    ..
                },
            ) => self.judge(source, layer, access, served, recorder),
            _ => Ok(()),
        };
        recorder.note(|| Some(Note::Access(source, verdict)));
        verdict.map_err(|cause| Refusal::NotAllowed(source, cause))
    }

    #[inline(always)]
    fn judge<R: Recorder>(
        &self,
        source: Source,
        layer: &Layer,
        access: &Access,
        served: Served<'_>,
        recorder: &mut R,
    ) -> Result<(), Cause> {
        let Found { id, tool } = served.found;
        if !access.kinds.contains(tool.kind) {
            return Err(Cause::KindNotAllowed);
        }
        if let Some(deny) = &access.deny
            && deny.matches(id, &tool.name)
        {
            recorder.note(|| deny.all(id, &tool.name).min().map(Note::Denied));
            return Err(Cause::Denied);
        }
        let granted = if access.is_brief && served.members.len() <= FEW_MEMBERS && !R::WATCHES {
            // All are tried, with `|`: which of them holds is too random to branch on.
            let meets = |member| access.needs.any_is_met(member, served.is_on_url_of(member));
            let by_toolset = match served.members {
                [only] => meets(only),
                members => members.iter().any(meets),
            };
            by_toolset || access.tools.names_for_good(id)
        } else if access.mode == AccessMode::All {
            true
        } else {
            cold_path();
            let (policy, now) = (self.policy, self.now);
            Search {
                policy,
                now,
                source,
                layer,
                access,
                served,
            }
            .any_grant_holds(recorder)
        };
        granted.ok_or(Cause::NotGranted)
    }

    /// A layer's toolset grants that resolve.
    pub fn grants(&self, layer: &'a Layer) -> impl Iterator<Item = Resolved<'a>> {
        let positions = 0..layer
            .access
            .as_ref()
            .map_or(0, |access| access.toolsets.len());
        positions.filter_map(|position| self.resolve(layer, position))
    }

    /// `None` while another org's toolset or version is missing.
    pub fn resolve(&self, layer: &'a Layer, position: usize) -> Option<Resolved<'a>> {
        let grant = &layer.access.as_ref()?.toolsets[position];
        let at = target(self.policy, layer, position, grant)?;
        let list = self.policy.list(at)?;
        Some(Resolved {
            at,
            list,
            grant,
            in_force: self.now.is_before(grant.expires_at) && list.is_visible(grant.own),
            on_its_url: !grant.via_url_only || at.toolset == self.at.toolset,
        })
    }
}

/// A toolset grant's list. Lists and reviews use it to find which tools to ask about.
pub(crate) struct Resolved<'a> {
    pub at: Location,
    pub list: &'a List,
    pub grant: &'a Grant,
    in_force: bool,
    on_its_url: bool,
}

impl Resolved<'_> {
    /// Whether it counts on some URL.
    pub fn is_in_force(&self) -> bool {
        self.in_force
    }

    /// Whether it can count on this one.
    pub fn is_usable(&self) -> bool {
        self.in_force && self.on_its_url
    }
}

#[inline]
fn target(policy: &Snapshot, layer: &Layer, position: usize, grant: &Grant) -> Option<Location> {
    if grant.at != Location::ROOT {
        return Some(grant.at);
    }
    let written = &layer.written.access.toolset_grants()[position];
    Grant::target(
        policy,
        &written.toolset,
        written.version.as_ref(),
        grant.own,
    )
}

/// Looks for a grant among any number, with patterns and expiry.
struct Search<'a> {
    policy: &'a Snapshot,
    now: Time,
    source: Source,
    layer: &'a Layer,
    access: &'a Access,
    served: Served<'a>,
}

impl Search<'_> {
    #[inline(never)]
    fn any_grant_holds(self, recorder: &mut impl Recorder) -> bool {
        let (access, members) = (self.access, self.served.members);
        let by_toolset = match &access.by_page {
            // The shorter list leads, where searching the members costs about four lookups here.
            Some(index) if members.len() < 4 * access.toolsets.len() => {
                let pages = members
                    .iter()
                    .map(|member| member.page)
                    .chain([Location::ROOT.page()]);
                let mut lists = pages.filter_map(|page| index.get(&page));
                lists.any(|list| {
                    list.iter()
                        .any(|&i| self.toolset_grant_holds(i as usize, recorder))
                })
            }
            _ => (0..access.toolsets.len()).any(|i| self.toolset_grant_holds(i, recorder)),
        };
        let Found { id, tool } = self.served.found;
        by_toolset
            || access.tools.all(id, &tool.name).any(|position| {
                let live = self.now.is_before(access.tool_grant_expiry(position));
                let lapse = (!live).then_some(Lapse::Expired);
                recorder.note(|| Some(Note::Grant(self.source, GrantAt::Tools(position), lapse)));
                live
            })
    }

    #[inline]
    fn toolset_grant_holds(&self, position: usize, recorder: &mut impl Recorder) -> bool {
        let (grant, served) = (&self.access.toolsets[position], &self.served);
        let Some(at) = target(self.policy, self.layer, position, grant) else {
            return false;
        };
        let live = self.now.is_before(grant.expires_at);
        member::near(served.members, at).iter().any(|member| {
            let holds = live && member.meets(grant.need(at), served.is_on_url_of(member));
            recorder.note(|| {
                let lapse = match () {
                    () if holds => None,
                    () if !live => Some(Lapse::Expired),
                    () if !member.meets(grant.need(at), true) => Some(Lapse::NotPublic),
                    () if member.toolset() != served.toolset => Some(Lapse::OtherUrl),
                    () => Some(Lapse::OtherEntry),
                };
                let note = Note::Grant(self.source, GrantAt::Toolsets(position), lapse);
                member.meets(at.need(), false).then_some(note)
            });
            holds
        })
    }
}
