//! Paths and queries, and the entries that a path finds.

use std::collections::BTreeSet;

use percent_encoding::percent_decode_str;

use super::json::{keyword, require};
use super::policy::{Entries, Policy};
use super::value::{self, Discovery, Pick, ToolsetName};

#[derive(Clone, PartialEq)]
pub enum Path {
    Root,
    Own(String, Pick),
    Public(ToolsetName, Pick),
}

#[derive(Default)]
pub struct Query {
    pub tools: Option<Vec<String>>,
    pub categories: Option<Vec<String>>,
    pub free: bool,
    pub readonly: bool,
    pub toolsets: Vec<String>,
    pub discovery: Option<Discovery>,
}

/// The path and the query.
pub fn split(url: &str) -> (&str, &str) {
    url.split_once('?').unwrap_or((url, ""))
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into()
}

pub fn path(text: &str) -> Option<Path> {
    let text = text.strip_suffix('/').unwrap_or(text);
    if text.is_empty() {
        return Some(Path::Root);
    }
    let (owner, toolset) = text.strip_prefix('/')?.split_once('/')?;
    require(!toolset.contains('/'))?;
    let (owner, toolset) = (decode(owner).to_ascii_lowercase(), decode(toolset));
    let (slug, pick) = match toolset.split_once('@') {
        Some((slug, pick)) => (slug, Some(value::pick_text(pick)?)),
        None => (toolset.as_str(), None),
    };
    let slug = value::slug(&slug.to_ascii_lowercase())?;
    if owner == "my" {
        return Some(Path::Own(slug, pick.unwrap_or(Pick::Draft)));
    }
    let org = value::label(owner.strip_prefix('@')?)?;
    require(pick != Some(Pick::Draft))?;
    Some(Path::Public(
        ToolsetName { org, slug },
        pick.unwrap_or(Pick::Latest),
    ))
}

pub fn query(text: &str) -> Option<Query> {
    let items = |list: &str| Vec::from_iter(list.split(',').map(|item| item.trim().to_string()));
    let flag = |word: &str| {
        keyword(
            word,
            &[
                ("", true),
                ("1", true),
                ("true", true),
                ("0", false),
                ("false", false),
            ],
        )
    };
    let mut query = Query::default();
    for pair in text
        .replace('+', " ")
        .split('&')
        .filter(|pair| !pair.is_empty())
    {
        let (key, given) = pair.split_once('=').unwrap_or((pair, ""));
        let given = decode(given);
        let lower = given.to_ascii_lowercase();
        match decode(key).to_ascii_lowercase().as_str() {
            "tools" => query.tools.get_or_insert_default().extend(items(&given)),
            "category" => query
                .categories
                .get_or_insert_default()
                .extend(items(&lower)),
            "toolsets" => query.toolsets.extend(items(&lower)),
            "free" => query.free |= flag(&given)?,
            "readonly" => query.readonly |= flag(&given)?,
            "discovery" => {
                let mode = value::discovery(&given)?;
                require(*query.discovery.get_or_insert(mode) == mode)?;
            }
            _ => return None,
        }
    }
    Some(query)
}

impl Policy {
    /// A toolset's entries as its owner sees them.
    pub fn own_entries(&self, name: &ToolsetName, pick: &Pick) -> Option<&Entries> {
        let toolset = self.toolsets.get(name)?;
        let published = match pick {
            Pick::Draft => return Some(&toolset.draft),
            Pick::Latest => toolset.versions.iter().rfind(|(v, _)| v.pre.is_empty())?.1,
            Pick::Version(version) => toolset.versions.get(version)?,
        };
        Some(&published.tools)
    }

    /// A toolset's entries as anyone sees them.
    pub fn public_entries(&self, name: &ToolsetName, pick: &Pick) -> Option<&Entries> {
        let toolset = self.toolsets.get(name).filter(|toolset| toolset.public)?;
        let mut public = toolset
            .versions
            .iter()
            .filter(|(_, published)| published.public);
        let (_, published) = match pick {
            Pick::Draft => return None,
            Pick::Latest => public.rfind(|(v, _)| v.pre.is_empty())?,
            Pick::Version(version) => public.find(|(v, _)| *v == version)?,
        };
        Some(&published.tools)
    }

    pub fn urls(&self) -> Vec<String> {
        let mut urls = BTreeSet::from(["/".to_string()]);
        for (ToolsetName { org, slug }, toolset) in &self.toolsets {
            for base in [format!("/my/{slug}"), format!("/@{org}/{slug}")] {
                urls.extend(
                    toolset
                        .versions
                        .keys()
                        .map(|version| format!("{base}@{version}")),
                );
                urls.extend([format!("{base}@latest"), base]);
            }
        }
        urls.into_iter().collect()
    }
}
