//! A pass that builds nothing, and refuses what has two readings or would multiply.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use serde_saphyr::granit_parser::{Event, ScalarStyle};

use super::DEPTH;
use super::walk::{At, walk};
use crate::source::cause::{SPECIAL_SPACE, is_special_space};
use crate::source::{Finding, Findings, Span};

/// The most that all aliases together may stand for. A million tools can share a block of offers,
/// but a small file cannot ask for the memory that they need.
fn alias_limit(text: &str) -> Size {
    Size {
        values: (5_000_000 + text.len()).min(25_000_000),
        bytes: 256 << 20,
    }
}

const TAGS: [&str; 7] = ["str", "int", "float", "bool", "null", "map", "seq"];

/// The text of the one document.
pub fn screen(text: &str) -> Result<&str, Findings> {
    let mut screen = Screen::default();
    walk(text, |event, span, at| {
        screen.doubt(event, &span, at);
        screen.count(event, &span, alias_limit(text))
    })?;
    if screen.all.bytes == 0 && screen.all.values <= screen.documents.len() {
        let help = "a policy starts with format: 1";
        return Err(Finding::new("the file holds no settings", help, None).into());
    }
    if screen.all.values == 1 {
        let help = "write key: value lines; if this is TOML, end the file's name in .toml";
        return Err(Finding::new("the file holds one text, and no settings", help, None).into());
    }
    screen.doubts.into_result()?;
    Ok(&text[..screen.documents.get(1).copied().unwrap_or(text.len())])
}

#[derive(Clone, Copy, Default)]
struct Size {
    values: usize,
    bytes: usize,
}

/// A map or a list that has begun.
struct Open<'a> {
    anchor: Option<usize>,
    before: Size,
    keys: HashSet<Cow<'a, str>>,
}

#[derive(Default)]
struct Screen<'a> {
    doubts: Findings,
    /// What has been read, with each alias counted as what it stands for.
    all: Size,
    aliased: Size,
    anchors: HashMap<usize, Size>,
    open: Vec<Open<'a>>,
    /// Where each of the first two starts.
    documents: Vec<usize>,
}

impl<'a> Screen<'a> {
    fn doubt(&mut self, event: &Event<'a>, span: &Span, at: &At<'a>) {
        let mut add = |message: &dyn Fn() -> String, help| {
            self.doubts.add(|| Finding {
                path: at.place(),
                ..Finding::new(message(), help, Some(span.clone()))
            });
        };
        let tag = event.tag();
        if let Some(tag) = tag.filter(|tag| !tag.core_suffix().is_some_and(|t| TAGS.contains(&t))) {
            let help = "remove it, or put the value in quotes if the ! is part of it";
            return add(&|| format!("{} is a YAML tag", tag.original()), help);
        }
        let Event::Scalar { value, style, .. } = event else {
            return;
        };
        let bare = matches!(style, ScalarStyle::Plain { .. }) && tag.is_none();
        if bare && (value.starts_with(is_special_space) || value.ends_with(is_special_space)) {
            add(
                &|| format!("{value:?} has a space that YAML keeps"),
                SPECIAL_SPACE,
            );
        } else if let Some(map) = self.open.last_mut().filter(|_| at.is_key()) {
            if !map.keys.insert(value.clone()) {
                let help = "keep one; a second never replaces the first";
                add(&|| format!("{value:?} stands twice"), help);
            }
        } else if bare && let Some(help) = trap(value) {
            add(&|| format!("a bare {value} has two readings in YAML"), help);
        }
    }

    fn count(&mut self, event: &Event<'a>, span: &Span, most: Size) -> Result<(), Findings> {
        let refuse =
            |message: &str, help| Err(Finding::new(message, help, Some(span.clone())).into());
        let before = self.all;
        self.all.values += usize::from(event.is_node() && !event.is_alias());
        match event {
            Event::DocumentStart { .. } if self.documents.len() < 2 => {
                self.documents.push(span.start)
            }
            // A last `---` with nothing after it says nothing.
            _ if self.documents.len() > 1 && event.is_node() && !span.is_empty() => {
                let help = "a policy is one document; join them, and remove the --- between";
                return refuse("the file holds several YAML documents", help);
            }
            Event::Scalar { value, .. } => {
                self.all.bytes += if span.is_empty() { 0 } else { value.len() };
                self.ended(event.anchor_id(), before);
            }
            Event::SequenceStart { .. } | Event::MappingStart { .. } => {
                if self.open.len() >= DEPTH {
                    return refuse(&format!("nested more than {DEPTH} deep"), "flatten it");
                }
                self.open.push(Open {
                    anchor: event.anchor_id(),
                    before,
                    keys: HashSet::new(),
                });
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                if let Some(open) = self.open.pop() {
                    self.ended(open.anchor, open.before);
                }
            }
            Event::Alias { anchor_id, .. } => {
                let Some(size) = self.anchors.get(anchor_id) else {
                    return refuse("this alias is inside its own anchor", "write the value out");
                };
                for sum in [&mut self.all, &mut self.aliased] {
                    sum.values += size.values;
                    sum.bytes += size.bytes;
                }
                if self.aliased.values > most.values || self.aliased.bytes > most.bytes {
                    let (values, mib) = (most.values, most.bytes >> 20);
                    let message = format!("aliases stand for over {values} values or {mib} MiB");
                    return refuse(&message, "use fewer aliases, above all inside anchors");
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn ended(&mut self, anchor: Option<usize>, before: Size) {
        let size = Size {
            values: self.all.values - before.values,
            bytes: self.all.bytes - before.bytes,
        };
        self.anchors.extend(anchor.map(|anchor| (anchor, size)));
    }
}

/// What to write in place of a bare value that YAML 1.1 and 1.2, or people, read differently.
fn trap(value: &str) -> Option<&'static str> {
    let flags = ["yes", "no", "on", "off"];
    if flags.iter().any(|flag| value.eq_ignore_ascii_case(flag)) {
        return Some("write true or false, or put it in quotes if it is text");
    }
    let digits = value.trim_prefix(['+', '-']).as_bytes();
    let only = |more: &[u8]| (digits.iter()).all(|c| c.is_ascii_digit() || more.contains(c));
    let odd = match digits {
        [b'0', b'x' | b'X' | b'o' | b'O' | b'b' | b'B', rest @ ..] => {
            !rest.is_empty() && rest.iter().all(u8::is_ascii_hexdigit)
        }
        [b'0', b'0'..=b'9', ..] if only(b"") => true,
        [b'0'..=b'9', ..] => only(b"_:.") && !only(b"."),
        _ => false,
    };
    odd.then_some("write a plain decimal number, or put it in quotes if it is text")
}
