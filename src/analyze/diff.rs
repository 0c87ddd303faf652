//! How reach differs between two policies.

use std::{borrow::Cow, fmt, sync::OnceLock};

use foldhash::HashSet;
use serde::Serialize;

use super::settings::{self, Touched};
use super::{Effect, SettingChange, later};
use crate::decide::{Caller, Resolved, Scope};
use crate::policy::{Policy, Snapshot, Traits};
use crate::store::Id;
use crate::value::{Section, Source, Time};

/// The difference between two policies. It is empty only if they decide every request alike.
pub struct Diff<'a> {
    sides: [&'a Snapshot; 2],
    now: Time,
    settings: Vec<SettingChange>,
    touched: Touched,
    /// The tools whose reach can differ for a caller whose own layers are unchanged.
    affected: Vec<Pair<'a>>,
    /// Their ids on each side.
    affected_ids: [HashSet<Id>; 2],
    /// In the order of their ids, since by name each would be a cache miss for each caller.
    every_tool: OnceLock<Vec<Pair<'a>>>,
}

/// A tool's name, and its id before and after.
type Pair<'a> = (&'a str, [Option<Id>; 2]);

/// One caller's changes of reach.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CallerChanges<'a> {
    /// The agent or credential.
    #[serde(flatten)]
    pub caller: Caller<'a>,
    /// By tool name. It may be empty.
    pub changes: Vec<ReachChange<'a>>,
}

/// A tool whose reach differs. A reach is the providers by name, or `None` if no URL will do.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct ReachChange<'a> {
    /// The tool.
    pub tool: &'a str,
    /// Its reach in the old policy.
    pub before: Option<Vec<&'a str>>,
    /// Its reach in the new one.
    pub after: Option<Vec<&'a str>>,
}

impl CallerChanges<'_> {
    /// Each change as one flat object, with the caller, `tool`, `before`, `after` and `widens`.
    pub fn into_rows(self) -> impl Iterator<Item = impl Serialize> {
        #[derive(Serialize)]
        struct Row<'a> {
            #[serde(flatten)]
            caller: Caller<'a>,
            #[serde(flatten)]
            change: ReachChange<'a>,
            widens: bool,
        }
        let Self { caller, changes } = self;
        changes.into_iter().map(move |change| Row {
            caller,
            widens: change.widens(),
            change,
        })
    }
}

impl ReachChange<'_> {
    /// Whether the caller gains the tool or a provider, or the server now runs the tool itself.
    pub fn widens(&self) -> bool {
        match (&self.before, &self.after) {
            (_, None) => false,
            (None, Some(_)) => true,
            (Some(before), Some(after)) => {
                after.is_empty() || after.iter().any(|p| before.binary_search(p).is_err())
            }
        }
    }
}

impl Policy {
    /// What would change if this policy were replaced by `new`, with reach taken at `now`.
    ///
    /// ```
    /// use grantline::Policy;
    ///
    /// let old = Policy::from_json(r#"{"format": 1, "agents": {"scout": {}}}"#)?;
    /// let new = Policy::from_json(r#"{"format": 1, "agents": {"scout": {}}, "tools": {"wipe": {}}}"#)?;
    /// let diff = old.diff(&new, None);
    /// assert!(diff.callers().flat_map(|caller| caller.changes).any(|change| change.widens()));
    /// assert_eq!(diff.settings()[0].path.to_string(), "tools.wipe");
    /// # Ok::<(), grantline::PolicyError>(())
    /// ```
    pub fn diff<'a>(&'a self, new: &'a Self, now: impl Into<Option<Time>>) -> Diff<'a> {
        let sides = [&*self.0, &*new.0];
        let (settings, touched) = settings::compare(sides);
        let affected = sides.into_iter().flat_map(|side| affected(side, &touched));
        let affected = pairs(sides, affected);
        let mut diff = Diff {
            affected_ids: [0, 1].map(|side| affected.iter().filter_map(|p| p.1[side]).collect()),
            affected,
            every_tool: OnceLock::new(),
            now: Time::or_unknown(now),
            sides,
            settings,
            touched,
        };
        let suspects = later::suspects(sides, diff.now, |scope, tool| {
            diff.has_touched_layer(scope)
                || diff.affected.binary_search_by_key(&tool, |p| p.0).is_ok()
        });
        for change in &mut diff.settings {
            if suspects.covers(change) {
                change.effect = Effect::MayWiden;
            }
        }
        diff.settings = settings::with_rewrites(diff.settings);
        diff
    }
}

/// The tools of one side that were touched themselves, or through a toolset or a provider.
fn affected<'a>(side: &'a Snapshot, touched: &Touched) -> impl Iterator<Item = &'a str> + use<'a> {
    let providers: HashSet<Id> = touched
        .of(Section::Providers)
        .filter_map(|p| side.providers.id(p))
        .collect();
    let mut tools: Vec<Id> = touched
        .of(Section::Tools)
        .filter_map(|t| side.tools.id(t))
        .collect();
    for toolset in touched
        .of(Section::Toolsets)
        .filter_map(|t| side.toolsets.named(t))
    {
        tools.extend(toolset.tools());
    }
    for (id, tool) in side.tools.iter().take_while(|_| !providers.is_empty()) {
        tools.extend(
            tool.offers()
                .any(|o| providers.contains(&o.provider))
                .then_some(id),
        );
    }
    tools.into_iter().map(|id| side.tools[id].name.as_str())
}

fn pairs<'a>(sides: [&Snapshot; 2], names: impl Iterator<Item = &'a str>) -> Vec<Pair<'a>> {
    let mut names: Vec<_> = names.collect();
    names.sort_unstable();
    names.dedup();
    names.into_iter().map(|name| pair(sides, name)).collect()
}

fn pair<'a>(sides: [&Snapshot; 2], name: &'a str) -> Pair<'a> {
    (name, sides.map(|side| side.tools.id(name)))
}

impl<'a> Diff<'a> {
    /// Every setting that differs, in the order of their paths.
    pub fn settings(&self) -> &[SettingChange] {
        &self.settings
    }

    /// Whether no setting differs, and so no decision does.
    pub fn is_empty(&self) -> bool {
        self.settings.is_empty()
    }

    /// Each caller whose reach may differ: agents and then credentials, by name. Each is worked
    /// out when it is asked for, so a change that touches every caller streams.
    pub fn callers(&self) -> impl ExactSizeIterator<Item = CallerChanges<'a>> {
        let all = self
            .sides
            .into_iter()
            .flat_map(Snapshot::callers)
            .map(|(caller, _)| caller);
        let mut callers: Vec<_> = all
            .filter(|&c| !self.affected.is_empty() || self.is_touched(c))
            .collect();
        callers.sort_unstable();
        callers.dedup();
        callers.into_iter().map(|caller| CallerChanges {
            caller,
            changes: self.changes(caller),
        })
    }

    /// Whether any of a caller's layers changed. If one moved, the layer that names it did.
    fn is_touched(&self, caller: Caller<'_>) -> bool {
        let scope = Scope::of(self.sides[0], caller, Time::DAWN).ok();
        scope.is_none_or(|scope| self.has_touched_layer(&scope))
    }

    fn has_touched_layer(&self, scope: &Scope<'_>) -> bool {
        let mut parties = Source::LAYERS
            .into_iter()
            .zip(scope.who.parties(scope.policy));
        parties.any(|(source, party)| {
            party.is_some_and(|p| self.touched.has(source.section(), &p.name))
        })
    }

    fn changes(&self, caller: Caller<'_>) -> Vec<ReachChange<'a>> {
        let scopes = self
            .sides
            .map(|side| Scope::of(side, caller, self.now).ok());
        let mut providers = [Vec::new(), Vec::new()];
        let change = |&(tool, ids): &Pair<'a>| {
            let reached = [0, 1].map(|side| {
                let (scope, id) = scopes[side].as_ref().zip(ids[side])?;
                scope.reach_into(scope.policy.known_tool(id), &mut providers[side])
            });
            let [before, after] = [0, 1].map(|side| reached[side].map(|_| &providers[side]));
            (before != after).then(|| ReachChange {
                tool,
                before: before.cloned(),
                after: after.cloned(),
            })
        };
        let touched = self.is_touched(caller);
        let alike = scopes[0].zip(scopes[1]);
        let alike = alike.filter(|(old, new)| touched && old.has_provider_rules_of(new));
        let may_differ = |(_, ids): &&Pair<'a>| {
            !(alike.as_ref()).is_some_and(|(old, new)| self.is_routed_alike([old, new], *ids))
        };
        let to_try = self.to_try(&scopes, touched);
        let to_try = to_try.iter().filter(may_differ);
        let mut changes = Vec::from_iter(to_try.filter_map(change));
        changes.sort_unstable_by_key(|change| change.tool);
        changes
    }

    /// For scopes with the same provider rules. A tool that `/` admits shows all its providers
    /// there, so if it is unaffected, they need not be listed to be known equal.
    fn is_routed_alike(&self, scopes: [&Scope<'_>; 2], ids: [Option<Id>; 2]) -> bool {
        let admits = |scope: &Scope<'_>, id| {
            let found = scope.policy.known_tool(id);
            scope.admit(found, &mut ()).is_ok()
        };
        ids[0].zip(ids[1]).is_some_and(|(old, new)| {
            !self.affected_ids[0].contains(&old) && admits(scopes[0], old) && admits(scopes[1], new)
        })
    }

    /// The tools whose reach can differ for a caller, and others.
    fn to_try(&self, scopes: &[Option<Scope<'a>>; 2], touched: bool) -> Cow<'_, [Pair<'a>]> {
        if !touched && self.affected.len() <= FEW_TOOLS {
            return Cow::Borrowed(&self.affected);
        }
        let candidates = || {
            let open = (0..2).filter_map(|side| Some((side, scopes[side]?)));
            open.flat_map(|(side, scope)| {
                let tools = scope.candidates_by(Resolved::is_in_force);
                tools.map(move |id| (side, id))
            })
        };
        // Picking out a caller's own tools pays only while they are few beside those to try.
        let most = match touched {
            true => self.sides[0].tools.len() / 4,
            false => self.affected.len() * 2,
        };
        match (candidates().nth(most), touched) {
            (None, _) => {
                let names = candidates()
                    .filter(|(side, id)| touched || self.affected_ids[*side].contains(id))
                    .filter_map(|(side, id)| Some(self.sides[side].tools.get(id)?.name.as_str()));
                Cow::Owned(pairs(self.sides, names))
            }
            (_, true) => Cow::Borrowed(self.every_tool.get_or_init(|| {
                let [old, new] = self.sides.map(|side| &side.tools);
                let added = new.names().filter(|name| old.id(name).is_none());
                let names = old.names().chain(added);
                names.map(|name| pair(self.sides, name)).collect()
            })),
            (_, false) => Cow::Borrowed(&self.affected),
        }
    }
}

impl Scope<'_> {
    fn has_provider_rules_of(&self, other: &Self) -> bool {
        let same = |source| {
            let [ours, theirs] = [self, other].map(|scope| {
                let layer = scope.layer(source).filter(|layer| layer.sieve.is_some());
                layer.map(|layer| &layer.written.provider_rules)
            });
            ours == theirs
        };
        self.traits.has(Traits::READ_ONLY) == other.traits.has(Traits::READ_ONLY)
            && Source::LAYERS.into_iter().all(same)
    }
}

/// Up to this many affected tools are tried for each caller without looking for a shorter list.
const FEW_TOOLS: usize = 32;

impl fmt::Debug for Diff<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Diff")
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}
