//! Changing a policy: batches of edits, and reloads.

mod batch;
mod edit;
mod removal;

use std::sync::Arc;

pub use edit::{Edit, Fields, Item};

use crate::document::Document;
use crate::policy::Policy;
use crate::policy::delta::{Changes, Delta};
use crate::problem::PolicyError;
use crate::value::name::DEFAULT_ORG;
use crate::value::{Name, Section};

/// A change that is applied whole or not at all. An [`Edit`], or several, convert to one.
///
/// ```
/// use grantline::{Change, Edit, Engine, Policy, Section};
///
/// let engine = Engine::new(Policy::from_json(r#"{"format": 1, "agents": {"scout": {}}}"#)?);
/// let read = engine.policy();
/// engine.apply(Edit::remove(Section::Agents, "scout"))?;
///
/// // What was read before the removal cannot bring the agent back.
/// let stale = Change::reload(read.to_document()).against(read.revision());
/// assert!(engine.apply(stale).unwrap_err().is_stale());
/// # Ok::<(), grantline::PolicyError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Change {
    what: What,
    against: Option<u64>,
}

#[derive(Clone, Debug)]
enum What {
    Edits(Vec<Edit>),
    Reload(Box<Document>, Vec<Section>),
}

impl Change {
    /// Edits, to be applied in order. Only their result has to be a valid document.
    pub fn edits(edits: impl IntoIterator<Item = Edit>) -> Self {
        Self {
            what: What::Edits(edits.into_iter().collect()),
            against: None,
        }
    }

    /// Replaces the whole policy.
    pub fn reload(document: Document) -> Self {
        Self::reload_sections(document, Section::ALL.iter().copied())
    }

    /// Replaces these sections with the document's, and keeps the policy's others.
    pub fn reload_sections(
        document: Document,
        sections: impl IntoIterator<Item = Section>,
    ) -> Self {
        Self {
            what: What::Reload(document.into(), sections.into_iter().collect()),
            against: None,
        }
    }

    /// Makes the change fail unless the policy is still at this revision.
    pub fn against(self, revision: u64) -> Self {
        Self {
            against: Some(revision),
            ..self
        }
    }
}

impl From<Edit> for Change {
    fn from(edit: Edit) -> Self {
        Self::edits([edit])
    }
}

impl From<Vec<Edit>> for Change {
    fn from(edits: Vec<Edit>) -> Self {
        Self::edits(edits)
    }
}

impl<const N: usize> From<[Edit; N]> for Change {
    fn from(edits: [Edit; N]) -> Self {
        Self::edits(edits)
    }
}

/// What a change did, which is what a host has to store.
#[derive(Clone, Debug)]
pub struct Applied {
    policy: Policy,
    written: Vec<(Section, Name)>,
    removed: Vec<(Section, Name)>,
}

impl Applied {
    /// The policy after the change.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// Its revision, which is one more than before.
    pub fn revision(&self) -> u64 {
        self.policy.revision()
    }

    /// What was removed, by name or along with something else. Delete these rows first.
    pub fn removed(&self) -> &[(Section, Name)] {
        &self.removed
    }

    /// What was added or replaced, with each layer that lost a grant to a removal.
    pub fn written(&self) -> &[(Section, Name)] {
        &self.written
    }

    /// The [`written`](Self::written) items as they now are, with `official` and `discovery`.
    pub fn written_items(&self) -> Document {
        self.policy.0.export_only(&self.written)
    }
}

impl Policy {
    /// What a change would make of this policy, which stays as it is.
    ///
    /// # Errors
    /// If an edit cannot be made, the result is not valid, or the change names another revision.
    pub fn preview(&self, change: impl Into<Change>) -> Result<Applied, PolicyError> {
        let (base, Change { what, against }) = (&*self.0, change.into());
        if let Some(named) = against.filter(|&named| named != base.revision) {
            return Err(PolicyError::stale(named, base.revision));
        }
        let delta = match what {
            What::Edits(edits) => batch::stage(base, edits)?,
            What::Reload(document, sections) => {
                Delta::replacing(base, self.overlay(*document, &sections))
            }
        };
        let (mut written, mut removed) = (Vec::new(), Vec::new());
        let mut lists = (&mut written, &mut removed);
        list(Section::Orgs, &delta.orgs, &mut lists);
        list(Section::Providers, &delta.providers, &mut lists);
        list(Section::Tools, &delta.tools, &mut lists);
        list(Section::Toolsets, &delta.toolsets, &mut lists);
        list(Section::Agents, &delta.agents, &mut lists);
        list(Section::Credentials, &delta.credentials, &mut lists);
        let next = base.commit(delta, base.revision.wrapping_add(1))?;
        Ok(Applied {
            policy: Self(Arc::new(next)),
            written,
            removed,
        })
    }

    /// These sections of the document, and the others of this policy.
    fn overlay(&self, new: Document, sections: &[Section]) -> Document {
        let kept = self
            .0
            .export_sections(|section| !sections.contains(&section));
        macro_rules! pick {
            ($($field:ident: $section:ident),*) => {
                Document {
                    format: new.format,
                    $($field: if sections.contains(&Section::$section) { new.$field } else { kept.$field },)*
                }
            };
        }
        pick!(official: Official, orgs: Orgs, providers: Providers, tools: Tools, toolsets: Toolsets,
              agents: Agents, credentials: Credentials, discovery: Discovery)
    }
}

type Keys = Vec<(Section, Name)>;

fn list<T>(
    section: Section,
    changes: &Changes<T>,
    (written, removed): &mut (&mut Keys, &mut Keys),
) {
    let key = |name: &Name| match section {
        Section::Toolsets => (section, Name::qualified(name, DEFAULT_ORG)),
        _ => (section, name.clone()),
    };
    written.extend(changes.written.keys().map(key));
    removed.extend(changes.removed.iter().map(key));
}
