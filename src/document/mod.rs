//! The policy document, as people write it and hosts build it.
//!
//! These types hold what was written. [`Policy::new`](crate::Policy::new) checks it. Build them
//! with `..Default::default()`, so that a field added later breaks nothing.
//!
//! ```
//! use grantline::document::{Access, Agent, Document, Tool};
//! use grantline::{Kind, Policy};
//!
//! let mut document = Document::default();
//! let tool = Tool { kind: Kind::Read, ..Default::default() };
//! document.tools.insert("get_weather".into(), tool);
//! let agent = Agent { access: Access::restricted(["get_*"]), ..Default::default() };
//! document.agents.insert("scout".into(), agent);
//!
//! let policy = Policy::new(document.clone())?;
//! assert_eq!(policy.to_document(), document);
//! # Ok::<(), grantline::PolicyError>(())
//! ```

pub(crate) mod buffer;
mod catalog;
mod condition;
mod layer;
mod map;
pub(crate) mod patch;
pub(crate) mod read;
pub(crate) mod record;
#[cfg(feature = "schema")]
pub(crate) mod schema;
mod toolset;

pub use catalog::{Offer, Provider, Tool};
pub use condition::{ArgumentRule, ArgumentRules, Condition, Scalar};
pub(crate) use layer::Layer;
pub use layer::{Access, Agent, Credential, Org, ProviderRules, ToolGrant, ToolsetGrant};
pub use map::Map;
pub use patch::Patch;
pub use toolset::{Entries, Entry, Published, Toolset};

pub use crate::value::{AccessMode, Format, OnEmpty};
use crate::value::{DiscoveryMode, Name};
use record::record;

record! {
    /// A Grantline policy.
    pub struct Document as "a policy" {
        /// The document's format, which is 1.
        Required format: Format,
        /// The org whose toolsets are official.
        Optional official: Option<Name>,
        /// The workspaces. The org `default` exists without being declared.
        Optional orgs: Map<Name, Org>,
        /// Who can serve calls.
        Optional providers: Map<Name, Provider>,
        /// What can be called.
        Optional tools: Map<Name, Tool>,
        /// Named sets of tools, as `org/slug`. A bare slug belongs to the org `default`.
        Optional toolsets: Map<Name, Toolset>,
        /// Who calls.
        Optional agents: Map<Name, Agent>,
        /// What agents authenticate with. A credential's name is an id, never the secret.
        Optional credentials: Map<Name, Credential>,
        /// What `tools/list` advertises.
        Optional discovery: Discovery,
    }
}

record! {
    /// What `tools/list` advertises. It has no effect on what may be called.
    pub struct Discovery as "the discovery settings" {
        /// The mode, unless the URL asks for another.
        Optional mode: DiscoveryMode,
        /// Under `auto`, a caller with more tools than this gets `search` mode.
        Optional threshold: u64 = 25,
        /// Tools that are advertised in `search` mode too.
        Optional core: Vec<Name>,
    }
}
