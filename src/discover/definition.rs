//! A tool as MCP defines it.

use std::fmt;
use std::hash::{Hash, Hasher};

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use super::meta::MetaTool;
use crate::decide::Found;
use crate::policy::Tool;
use crate::value::Kind;

/// One item of `tools/list`. It serialises as a complete MCP tool definition.
///
/// Its `readOnlyHint` and `destructiveHint` come from the tool's kind, whatever `extra` says.
#[derive(Clone, Copy)]
pub struct Definition<'a>(Of<'a>);

#[derive(Clone, Copy)]
enum Of<'a> {
    Meta(MetaTool),
    Tool(&'a Tool),
}

impl<'a> Definition<'a> {
    pub(super) fn of(found: Found<'a>) -> Self {
        Self(Of::Tool(found.tool))
    }

    pub(super) fn meta() -> impl Iterator<Item = Self> {
        MetaTool::ALL.into_iter().map(|tool| Self(Of::Meta(tool)))
    }

    /// The tool's name.
    pub fn name(self) -> &'a str {
        match self.0 {
            Of::Meta(tool) => tool.name(),
            Of::Tool(tool) => &tool.name,
        }
    }

    pub(super) fn digest(self, hasher: &mut impl Hasher) {
        self.name().hash(hasher);
        if let Of::Tool(tool) = self.0 {
            // `spend` and `write` have the same hints.
            let hints = (tool.kind == Kind::Read, tool.kind == Kind::Destructive);
            (hints, tool.about().digest()).hash(hasher);
        }
    }
}

impl fmt::Debug for Definition<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Definition").field(&self.name()).finish()
    }
}

impl Serialize for Definition<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let tool = match self.0 {
            Of::Meta(tool) => return tool.definition().serialize(to),
            Of::Tool(tool) => tool,
        };
        let about = tool.about();
        let mut map = to.serialize_map(None)?;
        map.serialize_entry("name", &tool.name)?;
        if let Some(description) = &about.description {
            map.serialize_entry("description", description)?;
        }
        map.serialize_entry("inputSchema", &InputSchema(about.input_schema.as_ref()))?;
        let given = about
            .extra
            .as_ref()
            .and_then(|extra| extra.get("annotations")?.as_object());
        map.serialize_entry("annotations", &Annotations(tool.kind, given))?;
        // Strict clients refuse the whole list for one `null` in place of an optional field.
        for (key, value) in about.extra.iter().flatten() {
            if key != "annotations" && !value.is_null() {
                map.serialize_entry(key, value)?;
            }
        }
        map.end()
    }
}

/// MCP requires a schema, and that it says `"type": "object"`.
pub(super) struct InputSchema<'a>(pub Option<&'a Map<String, Value>>);

impl Serialize for InputSchema<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut map = to.serialize_map(None)?;
        if !self.0.is_some_and(|schema| schema.contains_key("type")) {
            map.serialize_entry("type", "object")?;
        }
        (self.0.into_iter().flatten())
            .try_for_each(|(key, value)| map.serialize_entry(key, value))?;
        map.end()
    }
}

struct Annotations<'a>(Kind, Option<&'a Map<String, Value>>);

impl Serialize for Annotations<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Self(kind, given) = *self;
        let mut map = to.serialize_map(None)?;
        map.serialize_entry("readOnlyHint", &(kind == Kind::Read))?;
        map.serialize_entry("destructiveHint", &(kind == Kind::Destructive))?;
        for (key, value) in given.into_iter().flatten() {
            let fits = match key.as_str() {
                "readOnlyHint" | "destructiveHint" => false,
                "idempotentHint" | "openWorldHint" => value.is_boolean(),
                "title" => value.is_string(),
                _ => !value.is_null(),
            };
            if fits {
                map.serialize_entry(key, value)?;
            }
        }
        map.end()
    }
}
