//! The immutable snapshot that decisions read.

mod access;
mod address;
mod catalog;
mod check;
mod commit;
pub(crate) mod condition;
pub(crate) mod delta;
mod export;
mod layer;
mod matcher;
pub(crate) mod member;
mod offer;
mod order;
mod sieve;
#[cfg(feature = "search")]
mod text;
pub(crate) mod toolset;

use std::{fmt, sync::Arc};

pub(crate) use access::{Access, Grant, Kinds};
pub(crate) use address::Address;
pub(crate) use catalog::{Provider, Tool};
pub(crate) use condition::Condition;
pub(crate) use layer::{Layer, Party, Traits};
pub(crate) use matcher::Matcher;
pub(crate) use member::Location;
pub(crate) use offer::{Offer, Offers};
pub(crate) use sieve::Sieve;
pub(crate) use toolset::Toolset;

use crate::document::{Discovery, Document};
use crate::meter::Meter;
use crate::problem::PolicyError;
use crate::store::Table;
use crate::value::{Name, Source};

pub(crate) type Tools = Table<Tool, 256>;
pub(crate) type Parties = Table<Party, 64>;

/// Everything that one revision of a policy says. A clone shares all of it.
#[derive(Clone, Default)]
// Keeps the `Arc`'s counts, which other threads write, off the lines that decisions read.
#[repr(align(64))]
pub(crate) struct Snapshot {
    pub revision: u64,
    /// Counts commits, for [`Party::born`]. Unlike the revision, no host can set it back.
    births: u64,
    pub official: Option<Name>,
    pub orgs: Parties,
    pub providers: Table<Provider, 64>,
    pub tools: Tools,
    pub toolsets: Table<Toolset, 32>,
    pub agents: Parties,
    pub credentials: Parties,
    pub discovery: Arc<Discovery>,
    pub addresses: Table<Address, 64>,

    order: Arc<order::LazyOrder>,
    #[cfg(feature = "search")]
    pub index: crate::index::Index,
    /// The one thing that changes. It is here so that each layer can hold its own counter.
    pub meter: Arc<Meter>,
}

impl Snapshot {
    /// `None` for the root.
    pub fn list(&self, at: Location) -> Option<&toolset::List> {
        Some(self.toolsets.get(at.toolset)?.list(at.slot))
    }

    #[inline(always)]
    pub fn parties(&self, layer: Source) -> &Parties {
        match layer {
            Source::Org => &self.orgs,
            Source::Agent => &self.agents,
            _ => &self.credentials,
        }
    }

    fn parties_mut(&mut self, layer: Source) -> &mut Parties {
        match layer {
            Source::Org => &mut self.orgs,
            Source::Agent => &mut self.agents,
            _ => &mut self.credentials,
        }
    }

    /// Every org, agent and credential that restricts anything.
    pub fn layers(&self) -> impl Iterator<Item = (Source, &Party, &Layer)> {
        Source::LAYERS.into_iter().flat_map(|source| {
            let parties = self.parties(source).iter();
            parties.filter_map(move |(_, party)| Some((source, party, party.layer.as_deref()?)))
        })
    }

    /// A copy whose limits count from zero in a meter of its own.
    pub fn with_new_meter(&self) -> Self {
        let mut next = Self {
            meter: Arc::default(),
            ..self.clone()
        };
        for (source, party, layer) in self.layers() {
            if let Some(quota) = &layer.quota {
                let quota = Some(next.meter.quota(source, &party.name, quota.calls_per_hour));
                let layer = Some(Arc::new(Layer {
                    quota,
                    ..layer.clone()
                }));
                next.parties_mut(source).put(Party {
                    layer,
                    ..party.clone()
                });
            }
        }
        next
    }
}

/// A valid policy at one revision. It never changes, and is cheap to clone.
///
/// Give it to an [`Engine`](crate::Engine) to decide calls.
///
/// ```
/// let policy = grantline::Policy::from_json(r#"{"format": 1, "agents": {"scout": {}}}"#)?;
/// assert!(policy.to_document().agents.contains_key("scout"));
/// # Ok::<(), grantline::PolicyError>(())
/// ```
#[derive(Clone)]
pub struct Policy(pub(crate) Arc<Snapshot>);

impl Policy {
    /// Checks a document and prepares it for decisions.
    ///
    /// # Errors
    /// All that is wrong with the document, each with its path.
    pub fn new(document: Document) -> Result<Self, PolicyError> {
        let empty = Snapshot::default();
        let delta = delta::Delta::replacing(&empty, document);
        Ok(Self(Arc::new(empty.commit(delta, 0)?)))
    }

    /// Reads and checks JSON text.
    ///
    /// # Errors
    /// As [`Document::from_json`], and then as [`Policy::new`].
    pub fn from_json(json: &str) -> Result<Self, PolicyError> {
        Self::new(Document::from_json(json)?)
    }

    /// The policy as a document, which loads to an equal policy.
    ///
    /// Maps are sorted and toolsets are named `org/slug`, so replicas export the same bytes.
    pub fn to_document(&self) -> Document {
        self.0.export()
    }

    /// The number of changes since it was loaded, on top of any [`at_revision`](Self::at_revision).
    pub fn revision(&self) -> u64 {
        self.0.revision
    }

    /// The same policy under another revision, for a host that stores both and starts again.
    #[must_use]
    pub fn at_revision(self, revision: u64) -> Self {
        Self(Arc::new(Snapshot {
            revision,
            ..Arc::unwrap_or_clone(self.0)
        }))
    }
}

impl fmt::Debug for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Policy")
            .field("revision", &self.0.revision)
            .field("tools", &self.0.tools.len())
            .field("agents", &self.0.agents.len())
            .finish_non_exhaustive()
    }
}
