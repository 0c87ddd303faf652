//! From an MCP server's `tools/list` result to a policy, and keeping the two in step.
//!
//! ```
//! use grantline::Kind;
//! use grantline::import::{Catalog, Hints};
//!
//! let listed = r#"{"tools": [{"name": "get_me", "annotations": {"readOnlyHint": true}}]}"#;
//! let policy = Catalog::from_json(listed, "gh__", Hints::Trusted)?.to_policy()?;
//! assert_eq!(policy.to_document().tools["gh__get_me"].kind, Kind::Read);
//! # Ok::<(), grantline::PolicyError>(())
//! ```

mod listing;
mod sync;

use std::collections::BTreeSet;

use serde_json::Value;

pub use sync::Synced;

use crate::document::buffer::Buffered;
use crate::document::{Document, Map, Tool, Toolset, read};
use crate::policy::Policy;
use crate::problem::{Place, PolicyError, Problem, Problems};
use crate::value::text::{Quoted, did_you_mean};
use crate::value::{Name, name};

/// Whether to believe what a server's annotations say about its tools.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Hints {
    /// Every tool is `destructive`.
    #[default]
    Untrusted,
    /// `readOnlyHint: true` gives `read`, or else `destructiveHint: false` gives `write`.
    Trusted,
}

/// The tools of one upstream server, under the names that they get in a policy.
#[derive(Clone, Debug)]
pub struct Catalog {
    prefix: Name,
    hints: Hints,
    tools: Map<Name, Tool>,
    toolsets: Map<Name, BTreeSet<Name>>,
    /// Where the listing says that it has another page.
    cursor: Option<Place>,
    odd_hints: Vec<Name>,
}

impl Catalog {
    /// Reads a `tools/list` result, bare or in its JSON-RPC envelope, or a plain list of tools.
    /// Each name gets `prefix` in front.
    ///
    /// # Errors
    /// If the text is none of these, or a name is reserved, repeated or illegal. Paths are places
    /// in the text.
    pub fn from_json(json: &str, prefix: &str, hints: Hints) -> Result<Self, PolicyError> {
        let Buffered(listing) = read::from_json(json)?;
        Self::from_value(listing, prefix, hints)
    }

    /// As [`from_json`](Self::from_json), for a result that an MCP client has parsed.
    ///
    /// # Errors
    /// As [`from_json`](Self::from_json).
    pub fn from_value(listing: Value, prefix: &str, hints: Hints) -> Result<Self, PolicyError> {
        let mut catalog = Self {
            prefix: prefix.into(),
            hints,
            tools: Map::default(),
            toolsets: Map::default(),
            cursor: None,
            odd_hints: Vec::new(),
        };
        catalog.read(listing)?;
        Ok(catalog)
    }

    /// Groups the tools into drafts of the default org. The JSON text maps slugs to lists of names,
    /// with or without the prefix.
    ///
    /// # Errors
    /// If a slug is illegal, or a name is not in the catalog. Paths are places in the text.
    pub fn with_toolsets(mut self, json: &str) -> Result<Self, PolicyError> {
        let mut problems = Problems::default();
        for (slug, names) in read::from_json::<Map<Name, Vec<Name>>>(json)? {
            let at = || Place::default().key(&slug);
            if let Err(error) = name::check_slug(&slug) {
                problems.add(|| Problem::of_value(at(), error));
            }
            let mut members = BTreeSet::new();
            for (i, name) in names.iter().enumerate() {
                let spellings = [self.prefixed(name), name.clone()];
                match spellings.into_iter().find(|n| self.tools.contains_key(n)) {
                    Some(tool) => drop(members.insert(tool)),
                    None => problems.add(|| self.not_listed(at().index(i), name)),
                }
            }
            self.toolsets.insert(slug, members);
        }
        problems.finish().map(|()| self)
    }

    /// The tools, in the server's order.
    pub fn tools(&self) -> &Map<Name, Tool> {
        &self.tools
    }

    /// Whether the listing has a `nextCursor`, so that the server has more tools than these.
    pub fn is_partial(&self) -> bool {
        self.cursor.is_some()
    }

    /// The tools whose `annotations` are no object, or whose `readOnlyHint` or `destructiveHint` is
    /// no boolean. Such a hint counts as not given.
    pub fn odd_hints(&self) -> &[Name] {
        &self.odd_hints
    }

    /// A new policy with these tools and toolsets, and no agents.
    ///
    /// # Errors
    /// If a definition nests past [`SCHEMA_DEPTH`](crate::limits::SCHEMA_DEPTH).
    pub fn to_policy(&self) -> Result<Policy, PolicyError> {
        let toolsets = self.toolsets.iter().map(|(slug, tools)| {
            let toolset = Toolset {
                draft: tools.iter().cloned().collect(),
                ..Toolset::default()
            };
            (slug.clone(), toolset)
        });
        Policy::new(Document {
            tools: self.tools.clone(),
            toolsets: toolsets.collect(),
            ..Document::default()
        })
    }

    fn prefixed(&self, name: &str) -> Name {
        [self.prefix.as_str(), name].concat().into()
    }

    fn not_listed(&self, at: Place, name: &str) -> Problem {
        let listed = self.tools.keys().map(|tool| &tool[self.prefix.len()..]);
        let help = did_you_mean(name, listed).unwrap_or_else(|| "take it off this list".into());
        let message = format!("the server lists no tool named {}", Quoted(name));
        Problem::new(at, message, Some(help))
    }
}
