//! The document's JSON Schema, for editors. Objects derive theirs from their definitions.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use super::record::{Presence, Record, members, required};
use super::{ArgumentRule, ArgumentRules, Entries, Entry, Map, Scalar};
use crate::value::{
    AccessMode, DiscoveryMode, Format, Kind, Name, OnEmpty, Price, Selector, Tier, Time, Version,
};

pub(crate) fn of_record<T: Record>(about: &str, fields: Vec<(&str, Schema)>) -> Schema {
    let properties = fields.into_iter().enumerate().map(|(i, (about, field))| {
        let mut field = match T::PRESENCE[i] {
            Presence::Optional => or_null(field),
            _ => json_schema!({ "allOf": [field], "not": { "type": "null" } }),
        };
        field.insert("description".into(), about.trim().into());
        (T::NAMES[i].to_owned(), field.to_value())
    });
    json_schema!({
        "description": about.trim(),
        "type": if T::SHORTHAND { json!(["string", "object"]) } else { json!("object") },
        "properties": Value::from_iter(properties),
        "required": Value::from_iter(members(required::<T>()).map(|i| T::NAMES[i])),
        "additionalProperties": false,
    })
}

fn or_null(schema: Schema) -> Schema {
    json_schema!({ "anyOf": [schema, { "type": "null" }] })
}

/// Offers the usual spellings for completion, and accepts any letter case.
fn keyword(words: impl Iterator<Item = &'static str> + Clone) -> Schema {
    let either = |c: char| format!("[{}{}]", c.to_ascii_lowercase(), c.to_ascii_uppercase());
    let spell = |word: &str| word.chars().map(either).collect::<String>();
    let pattern = format!("^({})$", Vec::from_iter(words.clone().map(spell)).join("|"));
    let usual = Value::from_iter(words);
    json_schema!({ "type": "string", "anyOf": [{ "enum": usual }, { "pattern": pattern }] })
}

impl<K, V: JsonSchema> JsonSchema for Map<K, V> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Map_of_{}", V::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let value = or_null(generator.subschema_for::<V>());
        json_schema!({ "type": "object", "additionalProperties": value })
    }
}

macro_rules! schemas {
    ($generator:ident; $($type:ident => $schema:expr,)*) => {$(
        impl JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(#[allow(unused)] $generator: &mut SchemaGenerator) -> Schema {
                $schema
            }
        }
    )*};
}

schemas! {
    generator;
    Format => json_schema!({ "const": Format::CURRENT }),
    Name => json_schema!({ "type": "string" }),
    Price => json_schema!({ "type": ["string", "number"], "minimum": 0, "examples": ["0.02 USD"] }),
    Time => json_schema!({ "type": "string", "format": "date-time" }),
    Version => json_schema!({ "type": ["string", "integer"], "examples": ["1.0.0"] }),
    Selector => json_schema!({ "type": ["string", "integer"], "examples": ["draft", "latest", "1.0.0"] }),
    Scalar => json_schema!({ "type": ["string", "number", "boolean"] }),
    Kind => keyword(Kind::ALL.iter().map(|word| word.as_str())),
    Tier => keyword(Tier::ALL.iter().map(|word| word.as_str())),
    AccessMode => keyword(AccessMode::ALL.iter().map(|word| word.as_str())),
    OnEmpty => keyword(OnEmpty::ALL.iter().map(|word| word.as_str())),
    DiscoveryMode => keyword(DiscoveryMode::ALL.iter().map(|word| word.as_str())),
    Entries => json_schema!({
        "anyOf": [generator.subschema_for::<Vec<Name>>(), generator.subschema_for::<Map<Name, Entry>>()],
    }),
    ArgumentRules => json_schema!({
        "anyOf": [
            generator.subschema_for::<Map<Name, ArgumentRule>>(),
            generator.subschema_for::<Vec<Map<Name, ArgumentRule>>>(),
        ],
    }),
}
