//! The parts of a tool that search reads, and how much each counts.

use serde_json::{Map, Value};

/// Schemas nested deeper than this are not read, which bounds the recursion.
const MAX_DEPTH: usize = 8;

/// A part of a tool with its own weight and length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Field {
    Name,
    Description,
    Category,
    ParameterName,
    ParameterDescription,
    EnumValue,
    /// Filled in for each query, because the toolsets that count depend on the caller.
    Toolset,
}

impl Field {
    /// Every field, in the order of `field as usize`.
    pub(crate) const ALL: [Self; 7] = [
        Self::Name,
        Self::Description,
        Self::Category,
        Self::ParameterName,
        Self::ParameterDescription,
        Self::EnumValue,
        Self::Toolset,
    ];

    /// What one occurrence of a term is worth. Labels are chosen with more care than prose.
    pub(crate) const fn weight(self) -> f32 {
        match self {
            Self::Name | Self::Category | Self::EnumValue | Self::Toolset => 2.0,
            Self::Description | Self::ParameterName => 1.0,
            Self::ParameterDescription => 0.5,
        }
    }
}

/// What search reads of a tool.
#[derive(Default)]
pub(crate) struct Texts<'a> {
    pub name: &'a str,
    pub description: Option<&'a str>,
    pub category: Option<&'a str>,
    pub schema: Option<&'a Map<String, Value>>,
}

impl<'a> Texts<'a> {
    /// Emits each text with its field. Parts of the schema of the wrong shape are passed over.
    pub fn each(&self, mut emit: impl FnMut(Field, &'a str)) {
        emit(Field::Name, self.name);
        self.description
            .into_iter()
            .for_each(|text| emit(Field::Description, text));
        self.category
            .into_iter()
            .for_each(|text| emit(Field::Category, text));
        schema_texts(self.schema, 0, &mut emit);
    }
}

fn schema_texts<'a>(
    schema: Option<&'a Map<String, Value>>,
    depth: usize,
    emit: &mut impl FnMut(Field, &'a str),
) {
    let Some(schema) = schema.filter(|_| depth <= MAX_DEPTH) else {
        return;
    };
    let members = |key: &str| {
        schema
            .get(key)
            .and_then(Value::as_object)
            .into_iter()
            .flatten()
    };
    let elements = |key: &str| {
        schema
            .get(key)
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
    };

    // The root's description mostly repeats the tool's.
    if let Some(text) = schema
        .get("description")
        .and_then(Value::as_str)
        .filter(|_| depth > 0)
    {
        emit(Field::ParameterDescription, text);
    }
    for text in elements("enum").filter_map(Value::as_str) {
        emit(Field::EnumValue, text);
    }
    for (name, parameter) in members("properties") {
        emit(Field::ParameterName, name);
        schema_texts(parameter.as_object(), depth + 1, emit);
    }
    // Definitions are read where they stand, since following `$ref` could loop or multiply the work.
    let definitions = ["$defs", "definitions"].into_iter().flat_map(members);
    let branches = ["anyOf", "oneOf", "allOf"].into_iter().flat_map(elements);
    let inner = definitions.map(|(_, definition)| definition);
    for inner in inner.chain(branches).chain(schema.get("items")) {
        schema_texts(inner.as_object(), depth + 1, emit);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn texts(wanted: Field, schema: &Value) -> Vec<String> {
        let mut found = Vec::new();
        Texts {
            schema: schema.as_object(),
            ..Texts::default()
        }
        .each(|field, text| {
            if field == wanted {
                found.push(text.to_owned());
            }
        });
        found
    }

    #[test]
    fn nested_values_are_read_once_and_malformed_ones_passed_over() {
        let schema = json!({
            "properties": {"a": {"items": {"anyOf": [{"enum": ["x", 1]}, {"$ref": "#"}]}}, "b": 7},
            "$defs": {"unit": {"enum": ["y"], "properties": []}},
        });
        assert_eq!(texts(Field::EnumValue, &schema), ["x", "y"]);
    }

    #[test]
    fn depth_is_bounded() {
        let schema = (0..50).fold(json!({}), |inner, _| json!({"properties": {"a": inner}}));
        assert_eq!(texts(Field::ParameterName, &schema).len(), MAX_DEPTH + 1);
    }
}
