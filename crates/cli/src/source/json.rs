//! Places in JSON text.

use std::fmt;

use serde::Deserializer;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::Span;
use super::places::{Id, Places, TOP};

/// Finds the places, and says whether the text is JSON at all.
pub fn locate(text: &str, places: &mut Places) -> bool {
    let search = Search {
        text,
        places,
        within: TOP,
    };
    let mut json = serde_json::Deserializer::from_str(text);
    json.deserialize_any(search).is_ok() && json.end().is_ok()
}

/// The byte at serde_json's line and column.
pub fn offset(text: &str, (line, column): (usize, usize)) -> usize {
    let before = text.split_inclusive('\n').take(line - 1);
    before.map(str::len).sum::<usize>() + column - 1
}

struct Search<'a> {
    text: &'a str,
    places: &'a mut Places,
    within: Id,
}

impl Search<'_> {
    /// A raw value is a slice of the text, so its address tells its place.
    fn span(&self, raw: &RawValue) -> Span {
        let start = raw.get().as_ptr().addr() - self.text.as_ptr().addr();
        start..start + raw.get().len()
    }

    fn enter(&mut self, place: Id, key: Option<&RawValue>, value: &RawValue) {
        let nests = value.get().starts_with(['{', '[']);
        let last = key.filter(|_| nests).unwrap_or(value);
        let span = self.span(key.unwrap_or(value)).start..self.span(last).end;
        self.places.found(place, span);
        let inner = Search {
            text: self.text,
            places: self.places,
            within: place,
        };
        // A scalar is refused here, and has no places inside.
        drop(value.deserialize_any(inner));
    }
}

impl<'de> Visitor<'de> for Search<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or a list")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            let name: String = serde_json::from_str(key.get()).unwrap_or_default();
            if let Some(place) = self.places.key(self.within, &name) {
                self.enter(place, Some(key), value);
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<(), A::Error> {
        let mut index = 0;
        while let Some(value) = list.next_element::<&RawValue>()? {
            if let Some(place) = self.places.item(self.within, index) {
                self.enter(place, None, value);
            }
            index += 1;
        }
        Ok(())
    }
}
