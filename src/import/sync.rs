//! Bringing a policy up to date with its upstream server.

use std::collections::BTreeSet;

use super::{Catalog, Hints};
use crate::change::{Change, Edit};
use crate::document::{Entries, Entry, Map, Patch, Tool};
use crate::policy::Policy;
use crate::problem::{PolicyError, Problem};
use crate::value::name::DEFAULT_ORG;
use crate::value::{Kind, Name};

/// The edits that bring a policy up to date, and a report of what they do.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Synced {
    /// None, if the policy is up to date.
    pub edits: Vec<Edit>,
    /// Tools that are new to the policy.
    pub added: Vec<Name>,
    /// Tools with another description, schema or `extra`.
    pub changed: Vec<Name>,
    /// Tools that were on, and that the server no longer lists.
    pub switched_off: Vec<Name>,
    /// Tools that the server lists, and that stay off. Only the operator switches one on.
    pub left_off: Vec<Name>,
    /// Tools that stay `read`, though the server's trusted hints do not call them read-only.
    pub doubtful_reads: Vec<Name>,
    /// The slugs of the toolsets with a new draft.
    pub redrafted: Vec<Name>,
    revision: u64,
}

/// The change fails if the policy has moved on, so it cannot undo what an operator did meanwhile.
impl From<Synced> for Change {
    fn from(synced: Synced) -> Self {
        Self::edits(synced.edits).against(synced.revision)
    }
}

impl Catalog {
    /// Compares the policy's tools under the prefix with the catalog. It adds new tools, updates
    /// descriptions, schemas and `extra`, and switches vanished tools off. Every other field is the
    /// operator's, and is kept. With an empty prefix, every tool counts as this server's.
    ///
    /// ```
    /// use grantline::import::{Catalog, Hints};
    /// use grantline::{Engine, Policy};
    ///
    /// let engine = Engine::new(Policy::from_json(r#"{"format": 1, "tools": {"gh__old": {}}}"#)?);
    /// let catalog = Catalog::from_json(r#"[{"name": "new"}]"#, "gh__", Hints::Untrusted)?;
    /// let synced = catalog.sync(&engine.policy())?;
    /// assert_eq!(synced.added, ["gh__new"]);
    /// assert_eq!(synced.switched_off, ["gh__old"]);
    /// engine.apply(synced)?;
    /// # Ok::<(), grantline::PolicyError>(())
    /// ```
    ///
    /// # Errors
    /// Where a slip is likelier than that the tools have vanished: the listing is one page of
    /// several, or is empty, or has no prefix and no tool in common with the policy.
    pub fn sync(&self, policy: &Policy) -> Result<Synced, PolicyError> {
        let document = policy.to_document();
        let mut synced = Synced {
            revision: policy.revision(),
            ..Synced::default()
        };
        for (name, listed) in &self.tools {
            let Some(known) = document.tools.get(name) else {
                synced.added.push(name.clone());
                synced.edits.push(Edit::put(name.clone(), listed.clone()));
                continue;
            };
            if let Some(edit) = update(name, known, listed) {
                synced.changed.push(name.clone());
                synced.edits.push(edit);
            }
            if !known.enabled {
                synced.left_off.push(name.clone());
            }
            if self.hints == Hints::Trusted && known.kind == Kind::Read && listed.kind != Kind::Read
            {
                synced.doubtful_reads.push(name.clone());
            }
        }
        for (name, known) in &document.tools {
            if known.enabled && self.covers(name) && !self.tools.contains_key(name) {
                let off = Patch::<Tool>::default().enabled(false);
                synced.switched_off.push(name.clone());
                synced.edits.push(Edit::patch(name.clone(), off));
            }
        }
        for (slug, tools) in &self.toolsets {
            let known = document.toolsets.get(&Name::qualified(slug, DEFAULT_ORG));
            let old = known.map(|toolset| &toolset.draft);
            let draft = self.redraft(old, tools);
            if old != Some(&draft) {
                synced.redrafted.push(slug.clone());
                synced.edits.push(Edit::draft(slug.clone(), draft));
            }
        }
        self.doubt(&synced).map_or(Ok(synced), |d| Err(d.into()))
    }

    fn covers(&self, tool: &str) -> bool {
        tool.starts_with(self.prefix.as_str())
    }

    /// Keeps other servers' tools, and the operator's rules for those that stay.
    fn redraft(&self, old: Option<&Entries>, tools: &BTreeSet<Name>) -> Entries {
        let old = old.into_iter().flat_map(Entries::iter);
        let kept = old.filter(|(tool, _)| !self.covers(tool) || tools.contains(*tool));
        let new = tools.iter().map(|tool| (tool, Entry::default()));
        let entries: Map<&Name, Entry> = new.chain(kept.map(|(t, e)| (t, e.clone()))).collect();
        let mut draft = Entries::default();
        for (tool, entry) in entries {
            draft.push(tool.clone(), entry);
        }
        draft
    }

    fn doubt(&self, synced: &Synced) -> Option<Problem> {
        let all_off = !synced.switched_off.is_empty() && synced.added.len() == self.tools.len();
        let (message, help) = if self.is_partial() {
            (
                "this is one page of several, so the tools of the others would be switched off",
                "fetch every page, and join their tools in one list",
            )
        } else if all_off && self.tools.is_empty() {
            (
                "the server lists no tools, so all of its tools would be switched off",
                "check the server and its credentials; to retire it, set enabled: false on its tools",
            )
        } else if all_off && self.prefix.is_empty() {
            (
                "the policy has none of these tools, so all that it has would be switched off",
                "give this server's prefix (--prefix on the command line)",
            )
        } else {
            return None;
        };
        let at = self.cursor.clone().unwrap_or_default();
        Some(Problem::new(at, message, Some(help.into())))
    }
}

fn update(name: &Name, known: &Tool, listed: &Tool) -> Option<Edit> {
    let (mut patch, mut changed, mut cleared) = (Patch::<Tool>::default(), false, false);
    macro_rules! follow {
        ($($field:ident),*) => {{
            $(if known.$field != listed.$field {
                patch = patch.$field(listed.$field.clone());
                changed = true;
                cleared |= listed.$field.is_none();
            })*
            || Tool { $($field: listed.$field.clone(),)* ..known.clone() }
        }};
    }
    let whole = follow!(description, input_schema, extra);
    // A patch cannot clear a field.
    changed.then(|| match cleared {
        true => Edit::put(name.clone(), whole()),
        false => Edit::patch(name.clone(), patch),
    })
}
