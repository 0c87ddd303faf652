//! Reading JSON by hand. Here and in every reader, `None` means that the input is invalid.

use std::collections::BTreeMap;

use serde_json::Value;

/// An object that has no unknown field.
pub struct Fields<'a>(&'a Value);

impl<'a> Fields<'a> {
    /// `known` is the names of the fields, with spaces between them. `null` reads as `{}`.
    pub fn of(value: &'a Value, known: &str) -> Option<Self> {
        let is_known = |key: &String| known.split(' ').any(|field| field == key);
        (value.is_null() || value.as_object()?.keys().all(is_known)).then_some(Fields(value))
    }

    pub fn required<T>(&self, key: &str, read: impl Fn(&Value) -> Option<T>) -> Option<T> {
        self.optional(key, read)?
    }

    /// A field in which `null` means absent.
    pub fn optional<T>(&self, key: &str, read: impl Fn(&Value) -> Option<T>) -> Option<Option<T>> {
        match &self.0[key] {
            Value::Null => Some(None),
            value => read(value).map(Some),
        }
    }

    pub fn or<T>(&self, key: &str, default: T, read: impl Fn(&Value) -> Option<T>) -> Option<T> {
        Some(self.optional(key, read)?.unwrap_or(default))
    }

    /// A field whose absence means "any", so that `null` is an error.
    pub fn or_any<T>(&self, key: &str, read: impl Fn(&Value) -> Option<T>) -> Option<Option<T>> {
        match self.0.get(key) {
            Some(Value::Null) => None,
            _ => self.optional(key, read),
        }
    }
}

pub fn text(value: &Value) -> Option<String> {
    value.as_str().map(String::from)
}

pub fn texts(value: &Value) -> Option<Vec<String>> {
    list(value, text)
}

pub fn list<T>(value: &Value, read: impl Fn(&Value) -> Option<T>) -> Option<Vec<T>> {
    value.as_array()?.iter().map(read).collect()
}

/// Refuses two keys that are the same once they are read.
pub fn map<K: Ord, T>(
    value: &Value,
    read_key: impl Fn(&str) -> Option<K>,
    read: impl Fn(&Value) -> Option<T>,
) -> Option<BTreeMap<K, T>> {
    let mut map = BTreeMap::new();
    for (key, value) in value.as_object()? {
        if map.insert(read_key(key)?, read(value)?).is_some() {
            return None;
        }
    }
    Some(map)
}

pub fn keyword<T: Copy>(word: &str, choices: &[(&str, T)]) -> Option<T> {
    let found = choices
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(word));
    found.map(|(_, choice)| *choice)
}

/// Turns a failed check into `None`, for use with `?`.
pub fn require(holds: bool) -> Option<()> {
    holds.then_some(())
}
