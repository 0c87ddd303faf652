//! The URL view: a path, and filters that narrow what it serves.

use std::hint::cold_path;
use std::str::FromStr;

use foldhash::HashSet;

use super::query::{self, Parameter, Settings};
use super::{Denial, Scope};
use crate::limits::URL_BYTES;
use crate::policy::{Offers, Tool, Traits};
use crate::value::{DiscoveryMode, Kind, Name, Path};

/// A URL as a typed value, for a host with a URL layout of its own. The default is `/`.
///
/// ```
/// use grantline::{Path, Selector, View};
///
/// let view = View::new(Path::own("research", Selector::Latest)?).tools(["find"]).readonly();
/// assert_eq!(view, "/my/research@latest?tools=find&readonly".parse()?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct View {
    pub(crate) path: Path,
    pub(crate) settings: Settings,
    pub(crate) tools: Option<HashSet<Name>>,
    categories: Option<HashSet<Name>>,
    pub(crate) toolsets: std::collections::BTreeSet<Name>,
}

impl View {
    /// All that the path serves.
    pub fn new(path: Path) -> Self {
        Self {
            path,
            ..Self::default()
        }
    }

    /// As `?tools=`: serves only these. A second list adds to the first.
    pub fn tools(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let names = names.into_iter().map(|name| name.as_ref().into());
        self.tools.get_or_insert_default().extend(names);
        self
    }

    /// As `?category=`: serves only tools of these. A second list adds to the first.
    pub fn categories(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.categories.get_or_insert_default().extend(lower(names));
        self
    }

    /// As `?free=1`: serves only what can be had for nothing, and routes only to free offers.
    pub fn free(mut self) -> Self {
        self.settings.free = true;
        self
    }

    /// As `?readonly=1`: as [`free`](Self::free), and serves only `read` tools.
    pub fn readonly(mut self) -> Self {
        self.settings.readonly = true;
        self
    }

    /// As `?toolsets=`: advertises these in `search` mode. It has no effect on calls.
    pub fn toolsets(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.toolsets
            .extend(lower(names).filter(|name| !name.is_empty()));
        self
    }

    /// As `?discovery=`: overrides the policy's mode.
    pub fn discovery(mut self, mode: DiscoveryMode) -> Self {
        self.settings.discovery = Some(mode);
        self
    }

    pub(crate) fn parse(url: &str, skipped: &[Name]) -> Result<Self, Denial> {
        // A stateless host opens a session for each request, and most are for this URL.
        if url == "/" {
            return Ok(Self::default());
        }
        let (path, query) = split(url)?;
        let settings = query::settings(query, skipped)?;
        let list = |parameter| {
            let mut items = Vec::new();
            let given = query::any_item(query, parameter, |item| {
                items.push(Name::from(item));
                false
            });
            given.map(|_| items)
        };
        let view = Self {
            path: path.parse().map_err(|_| Denial::UrlNotFound)?,
            settings,
            tools: list(Parameter::Tools).map(HashSet::from_iter),
            categories: list(Parameter::Category).map(|items| lower(items).collect()),
            ..Self::default()
        };
        Ok(view.toolsets(list(Parameter::Toolsets).unwrap_or_default()))
    }

    pub(crate) fn traits(&self) -> Traits {
        self.settings
            .traits(self.tools.is_some() || self.categories.is_some())
    }
}

fn lower(names: impl IntoIterator<Item = impl AsRef<str>>) -> impl Iterator<Item = Name> {
    names
        .into_iter()
        .map(|name| name.as_ref().to_ascii_lowercase().into())
}

impl FromStr for View {
    type Err = Denial;

    fn from_str(url: &str) -> Result<Self, Denial> {
        Self::parse(url, &[])
    }
}

/// The path and the query.
pub(super) fn split(url: &str) -> Result<(&str, &str), Denial> {
    match url.len() {
        ..=URL_BYTES => Ok(url.split_once('?').unwrap_or((url, ""))),
        _ => Err(Denial::UrlTooLong),
    }
}

/// A URL, as text or as a [`View`]. Both convert to it.
#[derive(Clone, Copy, Debug)]
pub enum Url<'a> {
    /// The path and the query below the server's mount point, still percent-encoded.
    Text(&'a str),
    /// A typed value.
    View(&'a View),
}

impl<'a> From<&'a str> for Url<'a> {
    #[inline]
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

impl<'a> From<&'a String> for Url<'a> {
    fn from(text: &'a String) -> Self {
        Self::Text(text)
    }
}

impl<'a> From<&'a View> for Url<'a> {
    fn from(view: &'a View) -> Self {
        Self::View(view)
    }
}

/// Where `tools` and `category` are found.
#[derive(Clone, Copy, Default)]
pub(crate) enum Lists<'a> {
    #[default]
    None,
    /// For one call, reading the text is quicker than building sets.
    Query(&'a str),
    Sets(&'a View),
}

impl Settings {
    pub fn traits(self, has_lists: bool) -> Traits {
        let free = self.free | self.readonly;
        Traits::FILTERED.when(free | has_lists)
            | Traits::FREE_URL.when(free)
            | Traits::READ_URL.when(self.readonly)
    }
}

impl Scope<'_> {
    /// Whether the URL's filters keep a tool.
    #[inline(always)]
    pub(super) fn keeps(&self, tool: &Tool) -> bool {
        cold_path();
        let lists_free = |offers: &Offers| offers.cheapest.iter().any(|o| o.price.is_free());
        let free = || tool.kind != Kind::Spend && tool.offers.as_ref().is_none_or(lists_free);
        let listed = match self.lists {
            Lists::None => true,
            Lists::Query(query) => query_lists(query, tool),
            Lists::Sets(view) => view.lists(tool),
        };
        listed
            && (!self.traits.has(Traits::FREE_URL) || free())
            && (!self.traits.has(Traits::READ_URL) || tool.kind == Kind::Read)
    }
}

/// Whether each list that the query has names the tool or its category.
#[inline(never)]
fn query_lists(query: &str, tool: &Tool) -> bool {
    let category = tool.about().category.as_deref();
    let is_category = |item: &str| category.is_some_and(|c| c.eq_ignore_ascii_case(item));
    query::any_item(query, Parameter::Tools, |item| tool.name == item) != Some(false)
        && query::any_item(query, Parameter::Category, is_category) != Some(false)
}

impl View {
    /// As [`query_lists`].
    #[inline(never)]
    fn lists(&self, tool: &Tool) -> bool {
        let has_category = |names: &HashSet<Name>| {
            (tool.about().category.as_ref()).is_some_and(|category| names.contains(category))
        };
        (self.tools.as_ref()).is_none_or(|names| names.contains(&tool.name))
            && self.categories.as_ref().is_none_or(has_category)
    }
}
