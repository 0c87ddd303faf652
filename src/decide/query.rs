//! Reading a URL's query in place, so that deciding from strings allocates nothing.

use percent_encoding::percent_decode;
use smallvec::SmallVec;

use super::Denial;
use crate::value::text::clip;
use crate::value::{DiscoveryMode, Name};

/// Room for the longest name. Only text that names nothing spills to the heap.
type Buffer = SmallVec<u8, 520>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Parameter {
    Tools,
    Category,
    Toolsets,
    Free,
    Readonly,
    Discovery,
}

impl Parameter {
    const NAMES: [(&str, Self); 6] = [
        ("tools", Self::Tools),
        ("category", Self::Category),
        ("toolsets", Self::Toolsets),
        ("free", Self::Free),
        ("readonly", Self::Readonly),
        ("discovery", Self::Discovery),
    ];

    fn named(name: &str) -> Option<Self> {
        let found = Self::NAMES
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|&(_, parameter)| parameter)
    }
}

/// All that a query says but for the items of its lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Settings {
    pub free: bool,
    pub readonly: bool,
    pub discovery: Option<DiscoveryMode>,
}

/// Checks every parameter. Those that the host has declared its own are skipped.
pub(crate) fn settings(query: &str, skipped: &[Name]) -> Result<Settings, Denial> {
    let mut settings = Settings::default();
    for (key, value) in pairs(query) {
        decoded(key, |key| {
            let valid = match Parameter::named(key) {
                Some(Parameter::Tools | Parameter::Category | Parameter::Toolsets) => true,
                Some(Parameter::Free) => flag(value).map(|on| settings.free |= on).is_some(),
                Some(Parameter::Readonly) => {
                    flag(value).map(|on| settings.readonly |= on).is_some()
                }
                Some(Parameter::Discovery) => decoded(value, DiscoveryMode::find)
                    .is_some_and(|mode| *settings.discovery.get_or_insert(mode) == mode),
                None => skipped.iter().any(|own| own.eq_ignore_ascii_case(key)),
            };
            let invalid = || Denial::UrlInvalid {
                parameter: clip(key, 64).into(),
            };
            valid.ok_or_else(invalid)
        })?;
    }
    Ok(settings)
}

/// Whether `wanted` says yes to an item of a list, or `None` if the query has no such list.
pub(crate) fn any_item(
    query: &str,
    list: Parameter,
    mut wanted: impl FnMut(&str) -> bool,
) -> Option<bool> {
    let mut answer = None;
    for (_, value) in pairs(query).filter(|(key, _)| decoded(key, Parameter::named) == Some(list)) {
        if items(value).any(|item| decoded(item, |item| wanted(item.trim()))) {
            return Some(true);
        }
        answer = Some(false);
    }
    answer
}

fn pairs(query: &str) -> impl Iterator<Item = (&str, &str)> {
    let pairs = query.split('&').filter(|pair| !pair.is_empty());
    pairs.map(|pair| pair.split_once('=').unwrap_or((pair, "")))
}

/// Splits at commas, escaped or not. That is the same as splitting after decoding, and needs no
/// room for the whole list.
fn items(list: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(list);
    std::iter::from_fn(move || {
        let text = rest?;
        let comma = (0..text.len()).find_map(|at| match text.as_bytes()[at..] {
            [b',', ..] => Some((at, 1)),
            [b'%', b'2', b'c' | b'C', ..] => Some((at, 3)),
            _ => None,
        });
        rest = comma.map(|(at, width)| &text[at + width..]);
        Some(comma.map_or(text, |(at, _)| &text[..at]))
    })
}

fn flag(value: &str) -> Option<bool> {
    decoded(value, |value| match value {
        "" | "1" => Some(true),
        "0" => Some(false),
        _ if value.eq_ignore_ascii_case("true") => Some(true),
        _ => value.eq_ignore_ascii_case("false").then_some(false),
    })
}

/// Form-decodes on the stack.
#[inline]
fn decoded<T>(text: &str, read: impl FnOnce(&str) -> T) -> T {
    if !text.bytes().any(|b| b == b'%' || b == b'+') {
        return read(text);
    }
    let mut buffer = Buffer::new();
    for piece in text.split('+') {
        buffer.extend(percent_decode(piece.as_bytes()));
        buffer.push(b' ');
    }
    read(&String::from_utf8_lossy(&buffer[..buffer.len() - 1]))
}
