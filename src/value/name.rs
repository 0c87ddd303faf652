//! Names, and what makes one legal.

use std::{borrow::Borrow, fmt, ops::Deref, str::FromStr};

use compact_str::{CompactString, format_compact};

use super::text::Quoted;
use super::{ValueError, serde_as_text};

/// The org that always exists.
pub(crate) const DEFAULT_ORG: &str = "default";

/// The meta tools' names, in the order in which they are advertised.
pub(crate) const META_TOOLS: [&str; 5] = [
    "list_toolsets",
    "search_tools",
    "describe_tool",
    "read_tool",
    "run_tool",
];

/// A name or pattern in a policy: a string that needs no allocation when it is short.
///
/// Any text converts to a `Name`. Whether it is legal in its place is checked on loading.
///
/// ```
/// let name = grantline::Name::from("get_weather");
/// assert!(name.starts_with("get_"));
/// ```
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(CompactString);

impl Name {
    /// The name as text.
    #[inline]
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// A toolset's `org/slug`, where a bare slug belongs to `org`.
    pub(crate) fn qualified(toolset: &str, org: &str) -> Self {
        match toolset.contains('/') {
            true => toolset.into(),
            false => Self(format_compact!("{org}/{toolset}")),
        }
    }

    /// The org and the slug of a qualified toolset name.
    pub(crate) fn org_and_slug(&self) -> (&str, &str) {
        self.split_once('/').unwrap_or((DEFAULT_ORG, self))
    }
}

impl Deref for Name {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for Name {
    fn as_ref(&self) -> &str {
        self
    }
}

impl Borrow<str> for Name {
    fn borrow(&self) -> &str {
        self
    }
}

impl From<&str> for Name {
    #[inline]
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl From<String> for Name {
    fn from(text: String) -> Self {
        Self(text.into())
    }
}

impl From<&String> for Name {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<&Self> for Name {
    fn from(name: &Self) -> Self {
        name.clone()
    }
}

impl From<Name> for String {
    fn from(name: Name) -> Self {
        name.0.into()
    }
}

impl FromStr for Name {
    type Err = std::convert::Infallible;

    #[inline]
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(text.into())
    }
}

impl PartialEq<str> for Name {
    fn eq(&self, other: &str) -> bool {
        self.as_str() == other
    }
}

impl PartialEq<&str> for Name {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl PartialEq<String> for Name {
    fn eq(&self, other: &String) -> bool {
        self.as_str() == other
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

serde_as_text!(Name, "a name");

fn require(legal: bool, name: &str, what: &str, help: &str) -> Result<(), ValueError> {
    let illegal = || ValueError::new(format!("{} is not {what}", Quoted(name)), help);
    legal.ok_or_else(illegal)
}

/// Whether the text is 1 to `most` characters, all of them allowed.
fn spelled(text: &str, most: usize, allowed: impl Fn(char) -> bool) -> bool {
    let short = text.len() <= most || text.chars().count() <= most;
    !text.is_empty() && short && text.chars().all(allowed)
}

fn fits_a_pattern(c: char) -> bool {
    c != ',' && (c.is_ascii_graphic() || !(c.is_whitespace() || c.is_control()))
}

pub(crate) fn check_tool(name: &str) -> Result<(), ValueError> {
    let legal = spelled(name, 128, |c| c != '*' && fits_a_pattern(c));
    let help = "use 1 to 128 characters, without white space, control characters, * or commas";
    require(legal, name, "a legal tool name", help)?;
    let help = "a meta tool has this name; rename the tool, or give it a prefix";
    require(!META_TOOLS.contains(&name), name, "free to use", help)
}

/// A pattern that no legal name can match is a slip, and in a `deny` a dangerous one.
pub(crate) fn check_pattern(pattern: &str) -> Result<(), ValueError> {
    let help = "write one pattern to an item, of at most 4096 characters, \
                without white space, control characters or commas";
    let legal = spelled(pattern, crate::limits::PATTERN_CHARS, fits_a_pattern);
    require(legal, pattern, "a pattern that a tool could match", help)
}

/// For orgs, categories and, through [`check_slug`], toolsets.
pub(crate) fn check_label(name: &str) -> Result<(), ValueError> {
    let allowed = |c| matches!(c, 'a'..='z' | '0'..='9' | '_' | '-');
    let legal = spelled(name, 64, allowed) && !name.starts_with(['_', '-']);
    let help = "use 1 to 64 of a-z, 0-9, _ and -, starting with a letter or a digit";
    require(legal, name, "a legal name", help)
}

pub(crate) fn check_slug(slug: &str) -> Result<(), ValueError> {
    check_label(slug)?;
    let help = "?toolsets=all means every tool; choose another slug";
    require(slug != "all", slug, "free to use", help)
}

/// For a qualified toolset name.
pub(crate) fn check_toolset(name: &Name) -> Result<(), ValueError> {
    let (org, slug) = name.org_and_slug();
    check_label(org).and_then(|()| check_slug(slug))
}

/// For agents, credentials and providers.
pub(crate) fn check_id(name: &str) -> Result<(), ValueError> {
    let legal = spelled(name, 128, |c| !c.is_control());
    let help = "use 1 to 128 characters, without control characters";
    require(legal, name, "a legal name", help)
}
