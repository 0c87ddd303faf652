//! The path of an MCP URL, and its one canonical spelling.

use std::{fmt, str::FromStr};

use percent_encoding::percent_decode_str;
use smallvec::SmallVec;

use super::text::Quoted;
use super::{Name, Selector, ValueError, Version, name, serde_as_text};

/// The part of a URL that chooses a toolset. Paths are equal when they mean the same.
///
/// ```
/// use grantline::{Path, Selector};
///
/// assert_eq!("/MY/kit@draft/".parse::<Path>()?, Path::own("kit", Selector::Draft)?);
/// assert_eq!("/@hub/web@1".parse::<Path>()?.as_str(), "/@hub/web@1.0.0");
/// # Ok::<(), grantline::ValueError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path(Name);

impl Path {
    /// `/`, which serves every tool.
    pub fn root() -> Self {
        Self("/".into())
    }

    /// A toolset of the caller's own org.
    ///
    /// # Errors
    /// If the slug is not a legal one.
    pub fn own(slug: &str, version: Selector) -> Result<Self, ValueError> {
        name::check_slug(slug)?;
        Ok(Self::spell(
            "my",
            slug,
            Some(version).filter(|v| *v != Selector::Draft),
        ))
    }

    /// A public toolset, at that version or else the latest public one.
    ///
    /// # Errors
    /// If the org or the slug is not a legal name.
    pub fn public(org: &str, slug: &str, version: Option<Version>) -> Result<Self, ValueError> {
        name::check_label(org).and_then(|()| name::check_slug(slug))?;
        Ok(Self::spell(
            &format!("@{org}"),
            slug,
            version.map(Selector::Exact),
        ))
    }

    fn spell(owner: &str, slug: &str, version: Option<Selector>) -> Self {
        Self(match version {
            Some(version) => format!("/{owner}/{slug}@{version}").into(),
            None => format!("/{owner}/{slug}").into(),
        })
    }

    /// The canonical spelling.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn of_canonical(text: &str) -> Option<Self> {
        let Some((owner, toolset)) = text[1..].split_once('/') else {
            return Some(Self::root());
        };
        let (slug, version) = match toolset.split_once('@') {
            Some((slug, version)) => (slug, Some(version)),
            None => (toolset, None),
        };
        match owner.strip_prefix('@') {
            Some(org) => Self::public(org, slug, version.map(str::parse).transpose().ok()?).ok(),
            None => Self::own(slug, version.unwrap_or("draft").parse().ok()?).ok(),
        }
    }
}

impl From<Path> for Name {
    fn from(path: Path) -> Self {
        path.0
    }
}

impl Default for Path {
    fn default() -> Self {
        Self::root()
    }
}

/// Room for the longest legal path, so that spelling one never allocates.
pub(crate) type Spelling = SmallVec<u8, 272>;

/// Spells a path as [`Path`] would, without checking its names: a lookup does that.
pub(crate) fn canonical<'a>(path: &str, out: &'a mut Spelling) -> Option<&'a str> {
    if matches!(path, "" | "/") {
        return Some("/");
    }
    let path = path.trim_suffix('/');
    let (owner, toolset) = path.strip_prefix('/')?.split_once('/')?;
    out.push(b'/');
    out.extend(percent_decode_str(owner));
    out.make_ascii_lowercase();
    let implied: &[u8] = match &out[1..] {
        b"my" => b"draft",
        [b'@', ..] => b"latest",
        _ => return None,
    };
    out.push(b'/');
    let slug = out.len();
    out.extend(percent_decode_str(toolset));
    let at = out[slug..].iter().position(|&b| b == b'@');
    let end = at.map_or(out.len(), |at| slug + at);
    out[slug..end].make_ascii_lowercase();
    match out.get_mut(end + 1..) {
        Some(version) if version.eq_ignore_ascii_case(implied) => out.truncate(end),
        Some(version) if version.eq_ignore_ascii_case(b"latest") => version.make_ascii_lowercase(),
        Some(version) => {
            let padding = Version::padding(version);
            out.extend(padding.as_bytes());
        }
        None => {}
    }
    // An escaped slash is part of a name, and no name has one.
    let segments = out.iter().filter(|&&b| b == b'/').count();
    str::from_utf8(out).ok().filter(|_| segments == 2)
}

impl FromStr for Path {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let path = canonical(text, &mut Spelling::new()).and_then(Self::of_canonical);
        path.ok_or_else(|| {
            ValueError::new(
                format!("{} is not the path of an MCP URL", Quoted(text)),
                "write /, /my/SLUG or /@ORG/SLUG, with an optional @VERSION and no query",
            )
        })
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

serde_as_text!(Path, "the path of an MCP URL");
