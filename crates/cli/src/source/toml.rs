//! Policies in TOML.

use grantline::document::Document;
use toml::de::{DeTable, DeValue, Deserializer};

use super::places::{Id, Places, TOP};
use super::{Finding, Findings};

pub fn read(text: &str) -> Result<Document, Findings> {
    let mut table = DeTable::parse(text)
        .map_err(|error| Finding::syntax("TOML", error.message(), error.span()))?;
    for (_, value) in table.get_mut().iter_mut() {
        dates_to_text(value.get_mut());
    }
    Document::read(Deserializer::from(table))
        .map_err(|error| Findings::from(error).without_trailer("\\nin `"))
}

/// Left as it is, a date would reach a tool's schema as a table with a private key.
fn dates_to_text(value: &mut DeValue<'_>) {
    match value {
        DeValue::Datetime(time) => *value = DeValue::String(time.to_string().into()),
        DeValue::Array(items) => items.iter_mut().for_each(|v| dates_to_text(v.get_mut())),
        DeValue::Table(table) => (table.iter_mut()).for_each(|(_, v)| dates_to_text(v.get_mut())),
        _ => {}
    }
}

pub fn locate(text: &str, places: &mut Places) {
    if let Ok(table) = DeTable::parse(text) {
        search(&DeValue::Table(table.into_inner()), TOP, places);
    }
}

fn search(value: &DeValue<'_>, within: Id, places: &mut Places) {
    for (key, value) in value.as_table().into_iter().flatten() {
        if let Some(place) = places.key(within, key.get_ref()) {
            let nests = value.get_ref().is_table() || value.get_ref().is_array();
            let end = if nests { key.span() } else { value.span() }.end;
            places.found(place, key.span().start..end);
            search(value.get_ref(), place, places);
        }
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        if let Some(place) = places.item(within, index) {
            places.found(place, item.span());
            search(item.get_ref(), place, places);
        }
    }
}
