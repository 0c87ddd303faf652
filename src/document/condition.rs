//! Conditions on arguments, and approval.

use std::fmt;

use serde::de::{self, value};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Number;

use super::Map;
use super::record::record;
use crate::problem::Place;
use crate::value::{Kind, Name};

record! {
    /// What a call to certain tools must meet. It needs `arguments`, `approval`, or both.
    pub struct Condition as "a condition" {
        /// Patterns of the tools that it applies to. Absent, it applies to all.
        Restricting tools: Option<Vec<Name>>,
        /// The kinds of tool that it applies to. Absent, it applies to all.
        Restricting kinds: Option<Vec<Kind>>,
        /// Patterns of tools that it does not apply to.
        Optional except: Vec<Name>,
        /// Rules for arguments, each named by a top-level key or a JSON Pointer.
        Optional arguments: Option<ArgumentRules>,
        /// Whether the host must approve each call.
        Optional approval: bool,
    }
}

/// The rules of a [`Condition`] for a call's arguments.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum ArgumentRules {
    /// Every rule must hold.
    All(Map<Name, ArgumentRule>),
    /// Every rule of at least one of these must hold.
    AnyOf(Vec<Map<Name, ArgumentRule>>),
}

impl ArgumentRules {
    pub(crate) fn alternatives(&self) -> &[Map<Name, ArgumentRule>] {
        match self {
            Self::All(rules) => std::slice::from_ref(rules),
            Self::AnyOf(alternatives) => alternatives,
        }
    }

    /// The place of an alternative, below the place of its condition.
    pub(crate) fn place(&self, condition: Place, alternative: usize) -> Place {
        match self {
            Self::All(_) => condition.key("arguments"),
            Self::AnyOf(_) => condition.key("arguments").index(alternative),
        }
    }
}

record! {
    /// What one argument may be. All that is given must hold, for each element of a list.
    pub struct ArgumentRule as "an argument's rule" {
        /// The values allowed, by type and exact value.
        Restricting one_of: Option<Vec<Scalar>>,
        /// Patterns, one of which a string must match. A string that holds `..` matches none.
        Restricting matches: Option<Vec<Name>>,
        /// The least number allowed.
        Optional min: Option<Number>,
        /// The greatest number allowed.
        Optional max: Option<Number>,
        /// Whether the argument may be missing, `null` or `[]`.
        Optional optional: bool,
    }
}

/// A value in [`ArgumentRule::one_of`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Scalar {
    /// A string.
    Text(String),
    /// A number. `1` equals `1.0`.
    Number(Number),
    /// A boolean.
    Bool(bool),
}

impl From<&str> for Scalar {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        use serde_json::Value;
        match Value::deserialize(from)? {
            Value::String(text) => Ok(Self::Text(text)),
            Value::Number(number) => Ok(Self::Number(number)),
            Value::Bool(flag) => Ok(Self::Bool(flag)),
            _ => Err(de::Error::custom(
                "expected a string, a number or a boolean",
            )),
        }
    }
}

impl<'de> Deserialize<'de> for ArgumentRules {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(MapOrList)
    }
}

struct MapOrList;

impl<'de> de::Visitor<'de> for MapOrList {
    type Value = ArgumentRules;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map from arguments to rules, or a list of such maps")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<ArgumentRules, A::Error> {
        Map::deserialize(value::MapAccessDeserializer::new(map)).map(ArgumentRules::All)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<ArgumentRules, A::Error> {
        Vec::deserialize(value::SeqAccessDeserializer::new(list)).map(ArgumentRules::AnyOf)
    }
}
