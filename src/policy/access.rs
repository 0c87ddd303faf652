//! A layer's access. Grants stay symbolic, so a change to a tool or a toolset touches no caller.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::check::At;
use super::layer::Context;
use super::member::{Need, Needs, Page};
use super::toolset::{DRAFT, LATEST, LATEST_PUBLIC};
use super::{Location, Matcher, Snapshot};
use crate::document::{self, ToolsetGrant};
use crate::value::text::{Quoted, join};
use crate::value::{AccessMode, Kind, Name, Selector, Time, Version, name};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Kinds(u8);

impl Kinds {
    pub const ALL: Self = Self((1 << Kind::ALL.len()) - 1);

    pub fn new(kinds: Option<&[Kind]>) -> Self {
        let set = |kinds: &[Kind]| Self(kinds.iter().fold(0, |set, &kind| set | 1 << kind as u8));
        kinds.map_or(Self::ALL, set)
    }

    pub fn includes(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }

    #[inline(always)]
    pub fn contains(self, kind: Kind) -> bool {
        self.0 >> kind as u8 & 1 == 1
    }
}

// In the order in which a decision reads them.
#[derive(Clone)]
#[repr(C)]
pub(crate) struct Access {
    pub kinds: Kinds,
    pub mode: AccessMode,
    /// Whether it allows only by `needs`, and the tools that `tools` names for good.
    pub is_brief: bool,
    pub deny: Option<Box<Matcher>>,
    /// Those of the first toolset grants.
    pub needs: Needs,
    pub tools: Matcher,
    /// By position. Empty if no tool grant expires.
    tool_expiries: Box<[Time]>,
    /// By position.
    pub toolsets: Box<[Grant]>,
    /// When there are many: the positions of the grants on each page of a toolset's slots.
    pub by_page: Option<Box<HashMap<Page, SmallVec<u32, 4>>>>,
}

/// A toolset grant.
#[derive(Clone)]
pub(crate) struct Grant {
    /// `ROOT` if it is another org's, and was missing. It is then looked up by name on each read,
    /// so that publishing need not look for the grants that were waiting.
    pub at: Location,
    pub expires_at: Time,
    pub via_url_only: bool,
    /// Whether the toolset is the caller's org's, and so need not be public.
    pub own: bool,
}

impl Access {
    #[inline(always)]
    pub fn tool_grant_expiry(&self, position: usize) -> Time {
        *self.tool_expiries.get(position).unwrap_or(&Time::NEVER)
    }

    pub fn expiries(&self) -> impl Iterator<Item = Time> {
        let toolsets = self.toolsets.iter().map(|grant| grant.expires_at);
        toolsets.chain(self.tool_expiries.iter().copied())
    }

    /// `None` if it allows everything.
    pub(super) fn compile(from: &document::Access, at: At<'_>, cx: &Context<'_>) -> Option<Self> {
        if from.mode == AccessMode::All {
            let lists = [
                ("tools", from.tools.is_some()),
                ("toolsets", from.toolsets.is_some()),
            ];
            for (field, _) in lists.into_iter().filter(|&(_, given)| given) {
                cx.check.fail(
                    &|| at().key(field),
                    format!("{field:?} restricts nothing under mode ALL"),
                    "set the mode to RESTRICTED, or remove the list",
                );
            }
            if from.deny.is_empty() && from.kinds.is_none() {
                return None;
            }
        }
        let grants = from.tool_grants();
        let expiry = |i: usize| grants[i].expires_at.unwrap_or(Time::NEVER);
        let expiring = grants.iter().any(|grant| grant.expires_at.is_some());
        let patterns = grants.iter().map(|grant| &grant.tool);
        let toolsets = from.toolset_grants().iter().enumerate();
        let toolsets: Box<[_]> = toolsets
            .map(|(i, grant)| Grant::compile(grant, &|| at().key("toolsets").index(i), cx))
            .collect();
        let index = || {
            let mut index = Box::<HashMap<_, SmallVec<_, _>>>::default();
            for (position, grant) in (0..).zip(&toolsets) {
                index.entry(grant.at.page()).or_default().push(position);
            }
            index
        };
        let deny = || Box::new(Matcher::of_names(&from.deny, &|| at().key("deny"), cx));
        let tools = Matcher::compile(patterns, expiry, &|| at().key("tools"), cx);
        let lasts = |grant: &Grant| grant.at != Location::ROOT && grant.expires_at == Time::NEVER;
        Some(Self {
            kinds: Kinds::new(from.kinds.as_deref()),
            mode: from.mode,
            is_brief: from.mode == AccessMode::Restricted
                && !tools.has_more()
                && toolsets.len() <= Needs::LANES
                && toolsets.iter().all(lasts),
            deny: (!from.deny.is_empty()).then(deny),
            needs: Needs::new(toolsets.iter().map(|grant| grant.need(grant.at))),
            tools,
            tool_expiries: (0..grants.len()).filter(|_| expiring).map(expiry).collect(),
            by_page: (toolsets.len() > Needs::LANES).then(index),
            toolsets,
        })
    }
}

impl Grant {
    /// What it asks of a tool, once it has been found to mean `at`.
    #[inline]
    pub fn need(&self, at: Location) -> Need {
        at.need()
            .shared_if(!self.own)
            .on_its_url_if(self.via_url_only)
    }

    /// The list that a grant means, if its toolset and its version exist.
    pub fn target(
        of: &Snapshot,
        name: &str,
        version: Option<&Selector>,
        own: bool,
    ) -> Option<Location> {
        let (id, toolset) = of.toolsets.find(name)?;
        let slot = match version {
            Some(Selector::Exact(version)) => toolset.slot(version)?,
            _ if !own => LATEST_PUBLIC,
            Some(Selector::Latest) => LATEST,
            Some(Selector::Draft) | None => DRAFT,
        };
        Some(Location { toolset: id, slot })
    }

    fn compile(from: &ToolsetGrant, at: At<'_>, cx: &Context<'_>) -> Self {
        let org = cx.of.orgs.get(cx.org).map(|org| &*org.name);
        let name = Name::qualified(&from.toolset, org.unwrap_or(name::DEFAULT_ORG));
        let own = org == Some(name.org_and_slug().0);
        let target = Self::target(cx.of, &name, from.version.as_ref(), own);
        // A missing org or agent is reported already, and would make each grant look wrong too.
        if cx.check.value(at, name::check_toolset(&name)).is_some() && org.is_some() {
            match own {
                true if target.is_none() => report_missing(from, &name, at, cx),
                true => {}
                false => check_foreign(from, &name, at, cx),
            }
        }
        Self {
            at: target.unwrap_or(Location::ROOT),
            expires_at: from.expires_at.unwrap_or(Time::NEVER),
            via_url_only: from.via_url_only,
            own,
        }
    }
}

fn report_missing(from: &ToolsetGrant, name: &Name, at: At<'_>, cx: &Context<'_>) {
    if let (Some(toolset), Some(version)) = (cx.of.toolsets.named(name), &from.version) {
        let mut known: Vec<&Version> = toolset.about.versions.keys().collect();
        known.sort_unstable_by(|a, b| b.cmp(a));
        let help = match known.is_empty() {
            true => "nothing is published yet; publish it, or grant the draft".into(),
            false => format!(
                "the newest versions are {}",
                join(known.iter().take(5), ", ")
            ),
        };
        let message = format!("{} has no version {version}", Quoted(name));
        return cx.check.fail(&|| at().key("version"), message, help);
    }
    let own = cx.of.toolsets.iter().filter(|(_, set)| set.org == cx.org);
    let spelled_alike = own.map(|(_, set)| match from.toolset.contains('/') {
        true => &set.name,
        false => set.name.org_and_slug().1,
    });
    cx.check
        .missing(at, "toolset", &from.toolset, spelled_alike);
}

/// Another org must not be able to widen a grant by publishing, unless it is the official one.
fn check_foreign(from: &ToolsetGrant, name: &Name, at: At<'_>, cx: &Context<'_>) {
    let official = cx.of.official.as_deref() == Some(name.org_and_slug().0);
    let message = match from.version {
        Some(Selector::Exact(_)) => return,
        None | Some(Selector::Latest) if official => return,
        Some(Selector::Draft) => "has a draft that only its own org can be granted",
        _ => "belongs to another org, so its grant needs an exact version",
    };
    let toolset = cx.of.toolsets.named(name);
    let help = match toolset.and_then(|toolset| toolset.version(LATEST_PUBLIC)) {
        Some(latest) => format!("the latest public one is \"version\": \"{latest}\""),
        None => "pin a public version, as in \"version\": \"1.0.0\"".into(),
    };
    cx.check
        .fail(at, format!("{} {message}", Quoted(name)), help);
}
