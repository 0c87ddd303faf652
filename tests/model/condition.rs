//! Conditions on arguments, and approval.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use serde_json::{Number, Value};

use super::json::{Fields, list, map, require, texts};
use super::value::{self, Kind, any_matches, compare};

#[derive(Clone)]
pub struct Condition {
    tools: Option<Vec<String>>,
    kinds: Option<Vec<Kind>>,
    except: Vec<String>,
    /// One of these must hold whole.
    arguments: Option<Vec<Alternative>>,
    pub approval: bool,
}

/// A rule for each path of keys.
type Alternative = BTreeMap<Vec<String>, Rule>;

#[derive(Clone)]
struct Rule {
    one_of: Option<Vec<Value>>,
    matches: Option<Vec<String>>,
    min: Option<Number>,
    max: Option<Number>,
    optional: bool,
}

impl Condition {
    pub fn patterns(&self) -> impl Iterator<Item = &String> {
        self.tools.iter().flatten().chain(&self.except)
    }

    pub fn applies(&self, tool: &str, kind: Kind) -> bool {
        self.tools
            .as_ref()
            .is_none_or(|tools| any_matches(tools, tool))
            && self
                .kinds
                .as_ref()
                .is_none_or(|kinds| kinds.contains(&kind))
            && !any_matches(&self.except, tool)
    }

    pub fn accepts(&self, arguments: &Value) -> bool {
        let empty = serde_json::json!({});
        let arguments = if arguments.is_null() {
            &empty
        } else {
            arguments
        };
        let holds = |all: &Alternative| all.iter().all(|(path, rule)| rule.holds(path, arguments));
        self.arguments
            .as_ref()
            .is_none_or(|any| any.iter().any(holds))
    }
}

impl Rule {
    fn holds(&self, path: &[String], value: &Value) -> bool {
        match (path.split_first(), value) {
            (Some((key, rest)), Value::Object(object)) => {
                !object
                    .keys()
                    .any(|other| other != key && unicase::eq(other, key))
                    && object
                        .get(key)
                        .map_or(self.optional, |inner| self.holds(rest, inner))
            }
            (Some(_), _) => false,
            (None, Value::Null) => self.optional,
            (None, Value::Array(items)) if items.is_empty() => self.optional,
            (None, Value::Array(items)) => items.iter().all(|item| self.passes(item)),
            (None, _) => self.passes(value),
        }
    }

    fn passes(&self, value: &Value) -> bool {
        let against = |bound: &Number| compare(value.as_number()?, bound);
        let equals = |choice: &Value| match choice {
            Value::Number(number) => against(number) == Some(Ordering::Equal),
            _ => choice == value,
        };
        let text = value.as_str().filter(|text| !text.contains(".."));
        self.one_of.iter().all(|choices| choices.iter().any(equals))
            && self
                .matches
                .iter()
                .all(|any| text.is_some_and(|text| any_matches(any, text)))
            && self
                .min
                .iter()
                .all(|min| against(min).is_some_and(Ordering::is_ge))
            && self
                .max
                .iter()
                .all(|max| against(max).is_some_and(Ordering::is_le))
    }
}

pub fn condition(value: &Value) -> Option<Condition> {
    let fields = Fields::of(value, "tools kinds except arguments approval")?;
    let condition = Condition {
        tools: fields.or_any("tools", texts)?,
        kinds: fields.or_any("kinds", value::kinds)?,
        except: fields.or("except", vec![], texts)?,
        arguments: fields.optional("arguments", alternatives)?,
        approval: fields.or("approval", false, Value::as_bool)?,
    };
    (condition.arguments.is_some() || condition.approval).then_some(condition)
}

fn alternatives(value: &Value) -> Option<Vec<Alternative>> {
    let alternative = |v: &Value| map(v, path, rule).filter(|rules| !rules.is_empty());
    match value {
        Value::Array(_) => list(value, alternative).filter(|all| !all.is_empty()),
        _ => Some(vec![alternative(value)?]),
    }
}

fn path(key: &str) -> Option<Vec<String>> {
    let unescape = |key: &str| key.replace("~1", "/").replace("~0", "~");
    Some(match key.strip_prefix('/') {
        Some(pointer) => pointer.split('/').map(unescape).collect(),
        None => vec![key.into()],
    })
}

fn rule(value: &Value) -> Option<Rule> {
    let fields = Fields::of(value, "one_of matches min max optional")?;
    let scalar = |v: &Value| (v.is_string() || v.is_number() || v.is_boolean()).then(|| v.clone());
    require(
        ["one_of", "matches", "min", "max"]
            .iter()
            .any(|key| !value[key].is_null()),
    )?;
    Some(Rule {
        one_of: fields.or_any("one_of", |v| list(v, scalar))?,
        matches: fields.or_any("matches", texts)?,
        min: fields.optional("min", |v| v.as_number().cloned())?,
        max: fields.optional("max", |v| v.as_number().cloned())?,
        optional: fields.or("optional", false, Value::as_bool)?,
    })
}
