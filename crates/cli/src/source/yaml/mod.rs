//! Policies in YAML, without its traps.

mod screen;
mod walk;

use grantline::PolicyError;
use grantline::document::Document;
use serde_saphyr::DuplicateKeyPolicy;
use serde_saphyr::granit_parser::Event;

use super::places::{Places, TOP};
use super::{Finding, Findings};
use walk::{Level, walk};

/// As deep as serde_json reads.
const DEPTH: usize = 128;

pub fn read(text: &str) -> Result<Document, Findings> {
    let text = screen::screen(text)?;
    // The screen has held the text to the limits, before any memory was spent on it.
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: DEPTH,
            max_events: usize::MAX,
            max_nodes: usize::MAX,
            max_aliases: usize::MAX,
            max_anchors: usize::MAX,
            max_merge_keys: usize::MAX,
            max_total_scalar_bytes: usize::MAX,
            max_recorded_anchor_events: 5_000_000,
            max_recorded_anchor_bytes: 64 << 20,
            enforce_alias_anchor_ratio: false,
        },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: usize::MAX },
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        allow_numeric_underscores: false,
        // The screen compares keys as text, where `0xB` and `11` are two names.
        duplicate_keys: DuplicateKeyPolicy::PassThrough,
        with_snippet: false,
    };
    let mut refusal = None;
    let read = serde_saphyr::with_deserializer_from_str_with_options(text, options, |yaml| {
        Document::read(yaml).map_err(|error| {
            refusal = Some(reword(error));
            serde::de::Error::custom("refused")
        })
    });
    read.map_err(|error| {
        refusal.unwrap_or_else(|| Finding::syntax("YAML", &error.to_string(), None).into())
    })
}

/// serde-saphyr speaks to Rust programmers. The start of each message, and what it tells a user.
const REWORDED: [(&str, &str, &str); 9] = [
    (
        "expected mapping start",
        "expected a map",
        "write key: value lines under it, or {}",
    ),
    (
        "expected sequence start",
        "expected a list",
        "write - item lines under it, or [item]",
    ),
    (
        "expected string",
        "expected text",
        "put it in quotes, if it has brackets or a colon",
    ),
    (
        "cannot deserialize null",
        "a name is null or empty",
        "give one, or put it in quotes",
    ),
    (
        "invalid u64",
        "expected a whole number",
        "write 0 or more in digits, without quotes",
    ),
    (
        "invalid f",
        "expected a number",
        "write it in digits, without quotes",
    ),
    (
        "invalid boolean",
        "expected true or false",
        "write one of them, without quotes",
    ),
    (
        "non-finite",
        "this number is not finite",
        "put it in quotes if it is text",
    ),
    (
        "budget breached",
        "anchors hold too much, or aliases nest too deep",
        "use fewer of them",
    ),
];

fn reword(error: PolicyError) -> Findings {
    let trailers = [" (defined at line ", " (used at line ", " at line "];
    let mut findings = trailers
        .into_iter()
        .fold(error.into(), Findings::without_trailer);
    for finding in &mut findings.listed {
        let said = &finding.message;
        if let Some(&(_, message, help)) = REWORDED.iter().find(|row| said.starts_with(row.0)) {
            (finding.message, finding.help) = (message.into(), Some(help.into()));
        }
    }
    findings
}

pub fn locate(text: &str, places: &mut Places) {
    // What was found before a syntax error still counts.
    drop(walk(text, |event, span, at| {
        if !event.is_node() || at.is_key() {
            return Ok(());
        }
        let place = at.0.iter().try_fold(TOP, |within, level| match level {
            Level::List(index) => places.item(within, *index),
            Level::Map(key) => places.key(within, &key.as_ref()?.0),
        });
        let nests = !matches!(event, Event::Scalar { .. } | Event::Alias { .. });
        let span = match at.0.last() {
            Some(Level::Map(Some((_, key)))) if nests || span.is_empty() => key.clone(),
            Some(Level::Map(Some((_, key)))) => key.start..span.end,
            _ => span,
        };
        place.inspect(|&place| places.found(place, span));
        Ok(())
    }));
}
