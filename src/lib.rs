//! Decides which tools an AI agent may see and call on an MCP server, and which providers may
//! serve each call.
//!
//! A [`Policy`] holds the rules, and an [`Engine`] decides by it. Each call gets a [`Permit`] with
//! the providers to try, or a [`Denial`] that the agent can act on. A [`Session`] is one
//! connection's caller and URL, and also lists and searches the tools.
//!
//! ```
//! use grantline::{Call, Caller, Engine, Policy, Time};
//!
//! let engine = Engine::new(Policy::from_json(r#"{
//!     "format": 1,
//!     "tools": {"list_issues": {"kind": "read"}, "create_issue": {"kind": "write"}},
//!     "agents": {"scout": {"calls_per_hour": 600}},
//!     "credentials": {"scout-ci": {"agent": "scout", "read_only": true}}
//! }"#)?);
//!
//! // The host authenticates the caller, and passes the URL below its mount point and the time.
//! let now = Time::try_from(std::time::SystemTime::now())?;
//! let mut session = engine.session(Caller::Credential("scout-ci"), "/", now)?;
//!
//! let arguments = serde_json::json!({"repo": "api"});
//! let permit = session.decide(Call::new("list_issues").arguments(&arguments).at(now))?;
//! assert_eq!(permit.tool().name(), "list_issues");
//!
//! let denial = session.decide(Call::new("create_issue").at(now)).unwrap_err();
//! assert_eq!(denial.code(), "TOOL_NOT_ALLOWED");
//! println!("to the agent: {denial}");
//! println!("to the log: {}", denial.detail());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # What the host does
//!
//! The crate has no I/O, clock, async or unsafe code. The host authenticates each caller, passes
//! the time, decides every call whether its tool was listed or not, and runs what was permitted
//! with the arguments that were checked. Without a time, whatever can expire has expired, and a
//! caller with an hourly limit is refused. `grantline-rmcp` does all this for an rmcp server.
//!
//! | To | Use |
//! |---|---|
//! | Answer `tools/list` | [`Session::advertised`] |
//! | Answer `tools/call`, with the meta tools | [`Session::dispatch`] and [`discover`] |
//! | Decide one call without a session | [`Engine::decide`] |
//! | Change the policy while calls run | [`Engine::apply`] and [`Edit`] |
//! | Build a policy in code, or look up a field | [`document`] |
//! | Start from a server's own tools | [`import`] |
//! | See why, who can, or what a change opens up | [`Engine::explain`] and [`analyze`] |
//! | Count calls in a shared store | [`meter`] |
//! | Test quotes against provider rules | [`rules`] |
//! | Cap what a wallet signs | [`payment`] |
//!
//! # The checks
//!
//! A call passes up to three layers: its org's, its agent's and its credential's. Each can only
//! narrow. The first check that fails gives the denial.
//!
//! 1. The caller exists and has not expired, and the URL is valid and found.
//! 2. The URL's [`View`] serves the tool.
//! 3. Each layer's access allows it.
//! 4. With a `read_only` credential, it is a [`Kind::Read`].
//! 5. Through `read_tool`, it is a [`Kind::Read`].
//! 6. The arguments meet each condition.
//! 7. If it has offers, one is available from an enabled provider.
//! 8. Such an offer meets all provider rules.
//! 9. Any [`Approval`] that it needs was given.
//! 10. Each hourly limit has room.
//!
//! A tool is *callable* if it passes 1 to 4, 7 and 8. Lists and search show only those.
//!
//! # Features
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `search` | on | Ranking by descriptions and parameters. Without it, search reads names only |
//! | `schema` | off | `JsonSchema` for the policy document |
#![forbid(unsafe_code)]

pub mod analyze;
mod change;
mod decide;
pub mod discover;
pub mod document;
mod engine;
pub mod import;
#[cfg(feature = "search")]
mod index;
pub mod limits;
pub mod meter;
pub mod paging;
pub mod payment;
mod policy;
mod problem;
pub mod rules;
mod store;
mod value;
mod wording;

pub use change::{Applied, Change, Edit, Fields, Item};
pub use decide::{
    Approval, ArgumentFailure, Arguments, Call, Caller, Cause, Denial, Detail, Door, Permit,
    Rejection, Rejections, Route, ToolInfo, Unmetered, Url, View, Withheld,
};
pub use engine::{Engine, Session, Subscription};
pub use policy::Policy;
pub use problem::{Place, PolicyError, Problem, Step};
pub use value::{
    DiscoveryMode, Kind, Name, Path, Price, Section, Selector, Source, Tier, Time, ValueError,
    Version,
};

/// Runs the manual's Rust examples as doctests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/changes.md")]
    struct Changes;
    #[doc = include_str!("../docs/conditions.md")]
    struct Conditions;
    #[doc = include_str!("../docs/denials.md")]
    struct Denials;
    #[doc = include_str!("../docs/discovery.md")]
    struct Discovery;
    #[doc = include_str!("../docs/limits.md")]
    struct Limits;
    #[doc = include_str!("../docs/payments.md")]
    struct Payments;
    #[doc = include_str!("../docs/urls.md")]
    struct Urls;
}
