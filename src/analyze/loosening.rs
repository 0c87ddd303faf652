//! Whether a change may loosen what reach ignores: conditions, limits, expiry and `via_url_only`.
//!
//! Doubt counts as loosening. Only what can be shown to bind at least as tightly passes.

use std::cell::RefCell;

use foldhash::{HashMap, HashSet};

use super::settings::Touched;
use crate::decide::Scope;
use crate::document::{self, Condition};
use crate::policy::condition::Rule;
use crate::policy::{Kinds, Layer, Snapshot};
use crate::problem::Place;
use crate::value::{Name, Pattern, Section, Source, Time};

pub(super) struct Loosening<'a> {
    sides: [&'a Snapshot; 2],
    /// The changed toolsets through which an unchanged layer's grants now last or reach further.
    toolsets: HashSet<&'a str>,
    /// Each distinct `kinds` of the old policy's conditions.
    kinds: Vec<Kinds>,
    /// An access has several settings, and is compared once.
    accesses: RefCell<HashMap<(Source, Name), bool>>,
}

impl<'a> Loosening<'a> {
    pub fn new(sides: [&'a Snapshot; 2], touched: &Touched) -> Self {
        let [old, new] = sides;
        let conditions = old.layers().flat_map(|(.., layer)| &layer.conditions);
        let kinds: HashSet<Kinds> = conditions.map(|condition| condition.kinds).collect();
        let mut toolsets = HashSet::default();
        for (source, party, layer) in new
            .layers()
            .take_while(|_| touched.of(Section::Toolsets).next().is_some())
        {
            let Some(scope) = Scope::up_to(new, source, &party.name) else {
                continue;
            };
            let granted = scope
                .grants(layer)
                .map(|grant| new.toolsets[grant.at.toolset].name.as_str());
            let changed: Vec<_> = granted
                .filter(|name| touched.has(Section::Toolsets, name))
                .collect();
            if !changed.is_empty()
                && Pair::new(sides, source, &party.name).is_some_and(|p| p.grants_go_further())
            {
                toolsets.extend(changed);
            }
        }
        Self {
            sides,
            toolsets,
            kinds: kinds.into_iter().collect(),
            accesses: RefCell::default(),
        }
    }

    pub fn may_widen(&self, path: &Place) -> bool {
        let (source, name, field) = match path.keys()[..] {
            ["toolsets", _, "description"] => return false,
            ["toolsets", name, ..] => return self.toolsets.contains(name),
            ["tools", name, "kind"] => return self.escapes_a_condition(name),
            ["orgs", name, field, ..] => (Source::Org, name, field),
            ["agents", name, field, ..] => (Source::Agent, name, field),
            ["credentials", name, field, ..] => (Source::Credential, name, field),
            _ => return false,
        };
        let Some(pair) = Pair::new(self.sides, source, name) else {
            return false;
        };
        let [old, new] = pair.layers();
        let limit = |layer: Option<&Layer>| {
            layer
                .and_then(|l| l.written.calls_per_hour)
                .unwrap_or(u64::MAX)
        };
        let expiry = |side: &Snapshot| side.credentials.named(name).map(|c| c.expires_at);
        match field {
            "calls_per_hour" => limit(new) > limit(old),
            "expires_at" => expiry(self.sides[1]) > expiry(self.sides[0]),
            "conditions" => !conditions(old).all(|old| is_kept(old, new)),
            "access" => *(self.accesses.borrow_mut().entry((source, name.into())))
                .or_insert_with(|| pair.grants_go_further() || pair.a_grant_is_looser()),
            "org" | "agent" => pair.left_bounds_behind(),
            _ => false,
        }
    }

    /// A tool that changes its kind can slip out of a condition, such as approval for what destroys.
    fn escapes_a_condition(&self, tool: &str) -> bool {
        let [Some(old), Some(new)] = self.sides.map(|side| side.find_tool(tool)) else {
            return false;
        };
        let drops = |kinds: Kinds| kinds.contains(old.tool.kind) && !kinds.contains(new.tool.kind);
        self.kinds.iter().any(|&kinds| drops(kinds))
            && (self.sides[0].layers())
                .any(|(.., layer)| layer.conditions_on(old).any(|(_, c)| drops(c.kinds)))
    }
}

/// An org, agent or credential that exists before and after.
struct Pair<'a> {
    source: Source,
    scopes: [Scope<'a>; 2],
}

impl<'a> Pair<'a> {
    fn new([old, new]: [&'a Snapshot; 2], source: Source, name: &str) -> Option<Self> {
        let scopes = [
            Scope::up_to(old, source, name)?,
            Scope::up_to(new, source, name)?,
        ];
        Some(Self { source, scopes })
    }

    fn layers(&self) -> [Option<&'a Layer>; 2] {
        self.scopes.map(|scope| scope.layer(self.source))
    }

    /// Whether a tool that was granted for a time, or on some URLs, now is for longer or on more.
    fn grants_go_further(&self) -> bool {
        let ([old, new], [was, is]) = (&self.scopes, self.layers());
        was.into_iter()
            .flat_map(|layer| old.bounded_tools(layer))
            .any(|id| {
                let before = old.policy.known_tool(id);
                new.policy
                    .find_tool(&before.tool.name)
                    .is_some_and(|after| {
                        let (before, after) =
                            (old.granted_until(was, before), new.granted_until(is, after));
                        after[0] > before[0] || after[1] > before[1]
                    })
            })
    }

    /// The same for grants as they are written, since one that names no tool today may tomorrow.
    fn a_grant_is_looser(&self) -> bool {
        let [old, new] = [0, 1].map(|side| {
            let (scope, layer) = (&self.scopes[side], self.layers()[side]);
            let org = &scope.policy.orgs[scope.who.org].name;
            layer
                .map(|layer| terms(&layer.written.access, org))
                .unwrap_or_default()
        });
        new.iter().any(|(target, after)| {
            old.get(target)
                .is_some_and(|before| after[0] > before[0] || after[1] > before[1])
        })
    }

    /// Whether it moved away from a layer that held it to anything that reach does not show.
    fn left_bounds_behind(&self) -> bool {
        let [old, new] = &self.scopes;
        let names = |scope: &Scope<'a>| {
            scope
                .who
                .parties(scope.policy)
                .map(|party| party.map(|p| &p.name))
        };
        (0..3)
            .filter(|&i| names(old)[i] != names(new)[i])
            .filter_map(|i| old.layers[i].as_deref())
            .any(|layer| {
                layer.quota.is_some()
                    || !layer.conditions.is_empty()
                    || !old.bounded_tools(layer).is_empty()
            })
    }
}

/// For each pattern and toolset: until when it is granted on every URL, and on at least one.
fn terms(access: &document::Access, org: &str) -> HashMap<(Section, Name), [Time; 2]> {
    let tools = access
        .tool_grants()
        .iter()
        .map(|g| ((Section::Tools, g.tool.clone()), g.expires_at, false));
    let toolsets = (access.toolset_grants().iter()).map(|g| {
        (
            (Section::Toolsets, Name::qualified(&g.toolset, org)),
            g.expires_at,
            g.via_url_only,
        )
    });
    let mut terms = HashMap::default();
    for (target, expiry, bound) in tools.chain(toolsets) {
        let until = terms.entry(target).or_insert([Time::DAWN; 2]);
        for until in &mut until[usize::from(bound)..] {
            *until = expiry.unwrap_or(Time::NEVER).max(*until);
        }
    }
    terms
}

type Both<'a> = (&'a Condition, &'a crate::policy::Condition);

fn conditions(layer: Option<&Layer>) -> impl Iterator<Item = Both<'_>> {
    layer
        .into_iter()
        .flat_map(|layer| layer.written.conditions.iter().zip(&layer.conditions))
}

/// Whether the new layer asks all that an old condition did, of all the tools that it did.
fn is_kept((written, old): Both<'_>, new: Option<&Layer>) -> bool {
    let covering = || {
        conditions(new)
            .filter(|(new, _)| covers(new, written))
            .map(|(_, new)| new)
    };
    let approval = !old.approval || covering().any(|new| new.approval);
    let arguments = old.arguments.as_ref().is_none_or(|old| {
        let implies = |new: &[Rule], old: &[Rule]| {
            old.iter()
                .all(|old| new.iter().any(|new| is_within(new, old)))
        };
        let mut rules = covering().filter_map(|new| new.arguments.as_ref());
        rules.any(|new| {
            new.iter()
                .all(|new| old.iter().any(|old| implies(new, old)))
        })
    });
    approval && arguments
}

fn covers(new: &Condition, old: &Condition) -> bool {
    let everything = ["*".into()];
    let tools = |condition: &Condition| condition.tools.clone().unwrap_or(everything.to_vec());
    Kinds::new(new.kinds.as_deref()).includes(Kinds::new(old.kinds.as_deref()))
        && patterns_within(&tools(old), &tools(new))
        && patterns_within(&new.except, &old.except)
}

/// A pattern that matches another as text, stars and all, matches all that the other does.
fn patterns_within(narrow: &[Name], wide: &[Name]) -> bool {
    let same: HashSet<&Name> = wide.iter().collect();
    let wide: Vec<_> = wide
        .iter()
        .filter(|p| p.contains('*'))
        .map(|p| Pattern::new(p))
        .collect();
    narrow
        .iter()
        .all(|text| same.contains(text) || wide.iter().any(|pattern| pattern.matches(text)))
}

/// Whether every argument that passes `new` passes `old`.
fn is_within(new: &Rule, old: &Rule) -> bool {
    if new.path != old.path || new.is_optional() && !old.is_optional() {
        return false;
    }
    if let Some(values) = &new.written.one_of {
        let values = values.iter().map(|value| serde_json::json!(value));
        return values
            .filter(|value| new.allows(value))
            .all(|value| old.allows(&value));
    }
    let patterns = |old: &Vec<Name>| {
        (new.written.matches.as_ref()).is_some_and(|new| patterns_within(new, old))
    };
    old.one_of.is_none()
        && old.written.matches.as_ref().is_none_or(patterns)
        && old
            .min
            .is_none_or(|old| new.min.is_some_and(|new| new >= old))
        && old
            .max
            .is_none_or(|old| new.max.is_some_and(|new| new <= old))
}
