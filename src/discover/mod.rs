//! What a client is shown: a short fixed list, and meta tools that find and run the rest.
//!
//! All of it is reached through a [`Session`](crate::Session), and shows callable tools only.
//!
//! ```
//! use grantline::discover::Dispatch;
//! use grantline::{Call, Caller, Engine, Policy};
//! use serde_json::json;
//!
//! let engine = Engine::new(Policy::from_json(
//!     r#"{"format": 1, "tools": {"get_weather": {"kind": "read"}}, "agents": {"scout": {}}}"#,
//! )?);
//! let mut session = engine.session(Caller::Agent("scout"), "/?discovery=search", None)?;
//! assert_eq!(session.advertised(None)?.tools().len(), 5);
//!
//! let arguments = json!({"name": "get_weather", "arguments": {"city": "Oslo"}});
//! match session.dispatch(Call::new("read_tool").arguments(&arguments))? {
//!     Dispatch::Run { permit, arguments } => {
//!         assert_eq!(permit.tool().name(), "get_weather");
//!         assert_eq!(arguments.unwrap()["city"], "Oslo");
//!     }
//!     Dispatch::Answer(answer) => unreachable!("{answer}"),
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod advertise;
pub(crate) mod catalog;
mod definition;
mod describe;
pub(crate) mod dispatch;
mod meta;
#[cfg(feature = "search")]
mod rank;
#[cfg(not(feature = "search"))]
#[path = "rank_by_name.rs"]
mod rank;
mod search;
mod toolsets;

pub use advertise::Advertised;
pub use definition::Definition;
pub use describe::{Description, Requirement};
pub use dispatch::Dispatch;
pub use meta::INSTRUCTIONS;
pub(crate) use search::Scorer;
pub use search::Search;
