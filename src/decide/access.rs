//! Check 3: whether a layer allows a tool.

use super::recorder::{GrantAt, Lapse, Note, Recorder};
use super::{Cause, Found, Location, Refusal, Scope};
use crate::policy::toolset::{ABSENT, EntryId, List, Slot};
use crate::policy::{Access, Grant, Layer, Snapshot};
use crate::store::{Id, NONE};
use crate::value::{AccessMode, Source};

/// A toolset grant as it stands for one request, whatever the tool.
pub(crate) struct Resolved<'a> {
    pub at: Location,
    pub list: &'a List,
    pub grant: &'a Grant,
    live: bool,
    visible: bool,
    on_its_url: bool,
}

impl Resolved<'_> {
    /// Whether it counts on some URL.
    #[inline(always)]
    pub fn is_in_force(&self) -> bool {
        self.live & self.visible
    }

    #[inline(always)]
    pub fn is_usable(&self) -> bool {
        self.is_in_force() & self.on_its_url
    }
}

// Grants are combined with `|` and `&`. Which of them holds is too random to branch on.
impl<'a> Scope<'a> {
    #[inline(always)]
    pub(super) fn allow(
        &self,
        source: Source,
        layer: Option<&'a Layer>,
        found: Found<'_>,
        entry: EntryId,
        recorder: &mut impl Recorder,
    ) -> Result<(), Refusal> {
        let verdict = match layer {
            Some(
                layer @ Layer {
                    access: Some(access),
                    ..
                },
            ) => self.judge(source, layer, access, found, entry, recorder),
            _ => Ok(()),
        };
        recorder.note(|| Some(Note::Access(source, verdict)));
        verdict.map_err(|cause| Refusal::NotAllowed(source, cause))
    }

    #[inline(always)]
    fn judge(
        &self,
        source: Source,
        layer: &Layer,
        access: &'a Access,
        Found { id, tool }: Found<'_>,
        entry: EntryId,
        recorder: &mut impl Recorder,
    ) -> Result<(), Cause> {
        if !access.kinds.contains(tool.kind) {
            return Err(Cause::KindNotAllowed);
        }
        if let Some(position) = access.deny.as_ref().and_then(|d| d.find(id, &tool.name)) {
            recorder.note(|| Some(Note::Denied(position)));
            return Err(Cause::Denied);
        }
        if access.mode == AccessMode::All {
            return Ok(());
        }

        let exact = access.tools.exact.get(id) as usize;
        let mut granted = self.by_tool(source, access, exact.wrapping_sub(1), exact != 0, recorder);
        match &access.by_toolset {
            Some(index) if self.policy.homes(id).len() < access.toolsets.len() => {
                let homes = self.policy.homes(id).iter().chain(&[NONE]);
                for &position in homes.filter_map(|home| index.get(home)).flatten() {
                    let position = position as usize;
                    granted |= self.by_toolset(
                        source,
                        layer,
                        (position, &access.toolsets[position]),
                        id,
                        entry,
                        recorder,
                    );
                }
            }
            _ => {
                for grant in access.toolsets.iter().enumerate() {
                    granted |= self.by_toolset(source, layer, grant, id, entry, recorder);
                }
            }
        }
        for (pattern, position) in &access.tools.patterns {
            if granted
                || pattern.matches(&tool.name)
                    && self.by_tool(source, access, *position, true, recorder)
            {
                return Ok(());
            }
        }
        granted.then_some(()).ok_or(Cause::NotGranted)
    }

    #[inline(always)]
    fn by_tool(
        &self,
        source: Source,
        access: &Access,
        position: usize,
        covers: bool,
        recorder: &mut impl Recorder,
    ) -> bool {
        let live = self.now.is_before(access.tool_grant_expiry(position));
        let lapse = (!live).then_some(Lapse::Expired);
        recorder.note(|| covers.then_some(Note::Grant(source, GrantAt::Tools(position), lapse)));
        covers & live
    }

    #[inline(always)]
    fn by_toolset(
        &self,
        source: Source,
        layer: &Layer,
        (position, grant): (usize, &'a Grant),
        tool: Id,
        entry: EntryId,
        recorder: &mut impl Recorder,
    ) -> bool {
        let Some(resolved) = self.resolve(layer, position, grant) else {
            return false;
        };
        let granted = resolved.list.entries.get(tool);
        let same_entry = !grant.via_url_only | (granted == entry);
        recorder.note(|| {
            let checks = [
                (resolved.live, Lapse::Expired),
                (resolved.visible, Lapse::NotPublic),
                (resolved.on_its_url, Lapse::OtherUrl),
                (same_entry, Lapse::OtherEntry),
            ];
            let lapse = checks
                .into_iter()
                .find_map(|(met, lapse)| (!met).then_some(lapse));
            (granted != ABSENT).then_some(Note::Grant(source, GrantAt::Toolsets(position), lapse))
        });
        (granted != ABSENT) & resolved.is_usable() & same_entry
    }

    /// A layer's toolset grants that resolve.
    pub fn grants(&self, layer: &'a Layer) -> impl Iterator<Item = Resolved<'a>> {
        let grants = layer
            .access
            .iter()
            .flat_map(|access| access.toolsets.iter().enumerate());
        grants.filter_map(|(position, grant)| self.resolve(layer, position, grant))
    }

    /// `None` while another org's toolset or version is missing.
    #[inline(always)]
    pub fn resolve(
        &self,
        layer: &Layer,
        position: usize,
        grant: &'a Grant,
    ) -> Option<Resolved<'a>> {
        let (toolset, slot) = match grant.toolset {
            NONE => find_late(self.policy, layer, position)?,
            toolset => (toolset, grant.slot),
        };
        let list = self.policy.toolsets[toolset].list(slot);
        Some(Resolved {
            at: Location { toolset, slot },
            list,
            grant,
            live: self.now.is_before(grant.expires_at),
            visible: list.is_visible(grant.own),
            on_its_url: !grant.via_url_only | (toolset == self.at.toolset),
        })
    }
}

#[cold]
fn find_late(policy: &Snapshot, layer: &Layer, position: usize) -> Option<(Id, Slot)> {
    let written = &layer.written.access.toolset_grants()[position];
    Grant::target(policy, &written.toolset, written.version.as_ref(), false)
}
