//! Every setting that differs between two policies.

use foldhash::HashSet;
use serde::Serialize;
use serde_json::{Value, json};

use super::loosening::Loosening;
use crate::document::{Agent, Credential, Org, Provider, Tool, Toolset};
use crate::policy::Snapshot;
use crate::policy::delta::Item;
use crate::problem::{Place, Step};
use crate::value::{Name, Section};

/// One setting, before and after. `None` is absent, or at its default.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SettingChange {
    /// Where it is, with toolsets as `org/slug` and versions in full.
    pub path: Place,
    /// Its old value.
    pub before: Option<Value>,
    /// Its new value.
    pub after: Option<Value>,
    /// What a reviewer should know of it.
    pub effect: Effect,
}

/// What a changed setting does that reach does not show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Effect {
    /// It loosens nothing, unless the changes of reach say so.
    Plain,
    /// A condition, a limit, an expiry or a `via_url_only` cannot be shown to bind as it did,
    /// or reach will be wider once a grant has expired.
    MayWiden,
    /// It changes a published version's entries, which a running engine refuses. If it may widen
    /// too, the setting is listed once with each effect.
    RewritesVersion,
}

/// The items that changed in a way that can move reach.
#[derive(Default)]
pub(super) struct Touched([HashSet<Name>; Section::ALL.len()]);

impl Touched {
    pub fn of(&self, section: Section) -> impl Iterator<Item = &Name> {
        self.0[section as usize].iter()
    }

    pub fn add(&mut self, section: Section, name: &str) {
        self.0[section as usize].insert(name.into());
    }

    /// Whether this is a setting of one of these items, and can move reach.
    pub fn covers(&self, change: &SettingChange) -> bool {
        let [section, name, ..] = change.path.keys()[..] else {
            return false;
        };
        moves_reach(change) && Section::find(section).is_some_and(|of| self.has(of, name))
    }

    pub fn has(&self, section: Section, name: &str) -> bool {
        self.0[section as usize].contains(name)
    }
}

/// The fields that checks 1 to 4, 7 and 8 do not read on a URL without filters.
const BESIDE_REACH: [&str; 7] = [
    "description",
    "input_schema",
    "extra",
    "category",
    "payee",
    "conditions",
    "calls_per_hour",
];

fn moves_reach(change: &SettingChange) -> bool {
    match change.path.steps().get(2) {
        Some(Step::Key(field)) => !BESIDE_REACH.contains(&field.as_str()),
        _ => true,
    }
}

pub(super) fn compare(sides: [&Snapshot; 2]) -> (Vec<SettingChange>, Touched) {
    let mut found = Found {
        sides,
        changes: Vec::new(),
        touched: Touched::default(),
    };
    let top = |section: Section| Place::default().key(section.as_str());
    found.values(
        top(Section::Official),
        sides.map(|side| side.official.as_ref().map(|org| json!(org))),
    );
    found.values(
        top(Section::Discovery),
        sides.map(|side| Some(json!(*side.discovery))),
    );
    found.section::<Org>();
    found.section::<Provider>();
    found.section::<Tool>();
    found.section::<Toolset>();
    found.section::<Agent>();
    found.section::<Credential>();

    let Found {
        mut changes,
        touched,
        ..
    } = found;
    let loosening = Loosening::new(sides, &touched);
    for change in &mut changes {
        change.effect = match loosening.may_widen(&change.path) {
            true => Effect::MayWiden,
            false => Effect::Plain,
        };
    }
    changes.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    (changes, touched)
}

/// Marks the changes to published versions. One that may widen too stays listed as that as well.
pub(super) fn with_rewrites(changes: Vec<SettingChange>) -> Vec<SettingChange> {
    let mut marked = Vec::with_capacity(changes.len());
    for mut change in changes {
        if rewrites_version(&change.path) {
            marked.extend((change.effect == Effect::MayWiden).then(|| change.clone()));
            change.effect = Effect::RewritesVersion;
        }
        marked.push(change);
    }
    marked
}

fn rewrites_version(path: &Place) -> bool {
    matches!(path.keys()[..], ["toolsets", _, "versions", _, "tools", ..])
}

struct Found<'a> {
    sides: [&'a Snapshot; 2],
    changes: Vec<SettingChange>,
    touched: Touched,
}

impl Found<'_> {
    fn section<T: Item + PartialEq + Serialize>(&mut self) {
        let [old, new] = self.sides;
        let added = new
            .names(T::SECTION)
            .into_iter()
            .filter(|name| !T::exists(old, name));
        for name in old.names(T::SECTION).into_iter().chain(added) {
            let items = self.sides.map(|side| T::export(side, name));
            if items[0] == items[1] {
                continue;
            }
            let mut values = items.map(|item| item.map(|item| json!(item)));
            if T::SECTION == Section::Toolsets && values.iter().all(Option::is_some) {
                values.iter_mut().flatten().for_each(spell_out);
            }
            let first = self.changes.len();
            self.values(Place::of(T::SECTION, name), values);
            if self.changes[first..].iter().any(moves_reach) {
                self.touched.add(T::SECTION, name);
            }
        }
    }

    /// Objects are compared field by field, and lists whole.
    fn values(&mut self, path: Place, values: [Option<Value>; 2]) {
        match values {
            [before, after] if before == after => {}
            [Some(Value::Object(before)), Some(Value::Object(after))] => {
                let mut after = std::collections::BTreeMap::from_iter(after);
                for (key, value) in before {
                    self.values(path.clone().key(&key), [Some(value), after.remove(&key)]);
                }
                for (key, value) in after {
                    self.values(path.clone().key(&key), [None, Some(value)]);
                }
            }
            [before, after] => self.changes.push(SettingChange {
                path,
                before,
                after,
                effect: Effect::Plain,
            }),
        }
    }
}

/// Writes a toolset's lists as maps, so that a change shows at the tool that it concerns.
fn spell_out(toolset: &mut Value) {
    let as_map = |list: &mut Value| {
        if !list.is_object() {
            let names = list
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str);
            *list = names.map(|name| (name, json!({}))).collect();
        }
    };
    as_map(&mut toolset["draft"]);
    if toolset["versions"].is_null() {
        toolset["versions"] = json!({});
    }
    let versions = toolset["versions"].as_object_mut().into_iter().flatten();
    versions.for_each(|(_, version)| as_map(&mut version["tools"]));
}
