//! YAML's events, each with its place.

use std::borrow::Cow;

use grantline::{Place, Step};
use serde_saphyr::granit_parser::{self, Event, Parser};

use crate::source::{Finding, Findings, Span};

/// The collections around an event.
pub struct At<'a>(pub Vec<Level<'a>>);

pub enum Level<'a> {
    List(usize),
    /// The key whose value is being read, or none while a key is.
    Map(Option<(Cow<'a, str>, Span)>),
}

impl At<'_> {
    pub fn is_key(&self) -> bool {
        matches!(self.0.last(), Some(Level::Map(None)))
    }

    pub fn place(&self) -> Place {
        let steps = self.0.iter().map_while(|level| match level {
            Level::List(index) => Some(Step::Index(*index)),
            Level::Map(key) => Some(Step::Key(key.as_ref()?.0.as_ref().into())),
        });
        steps.collect()
    }
}

pub fn walk<'a>(
    text: &'a str,
    mut visit: impl FnMut(&Event<'a>, Span, &At<'a>) -> Result<(), Findings>,
) -> Result<(), Findings> {
    let mut at = At(Vec::new());
    // As serde-saphyr parses: a closing bracket may stand under its key.
    let options = granit_parser::options! { strict_indentation: false };
    for next in Parser::new_from_str_with_options(text, options) {
        let (event, span) = next.map_err(|error| {
            let start = error.marker().byte_offset().unwrap_or(0);
            Finding::syntax("YAML", &error.info(), Some(start..start))
        })?;
        let span = span.byte_range().unwrap_or_default();
        visit(&event, span.clone(), &at)?;
        let ended = match event {
            Event::SequenceStart { .. } => {
                at.0.push(Level::List(0));
                continue;
            }
            Event::MappingStart { .. } => {
                at.0.push(Level::Map(None));
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                at.0.pop();
                Cow::default()
            }
            Event::Scalar { value, .. } => value,
            Event::Alias { .. } => Cow::default(),
            _ => continue,
        };
        match at.0.last_mut() {
            Some(Level::List(index)) => *index += 1,
            Some(Level::Map(key @ None)) => *key = Some((ended, span)),
            Some(Level::Map(key)) => *key = None,
            None => {}
        }
    }
    Ok(())
}
