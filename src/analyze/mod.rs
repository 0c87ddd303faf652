//! Reviewing a policy: why a call was refused, who can call a tool, and what a change opens up.
//!
//! Each asks the same decision that calls do. See [`Engine::explain`](crate::Engine::explain),
//! [`Policy::who_can`](crate::Policy::who_can), [`Policy::diff`](crate::Policy::diff) and
//! [`Policy::warnings`](crate::Policy::warnings).

mod diff;
pub(crate) mod explain;
mod explanation;
mod grants;
mod later;
mod loosening;
mod reach;
mod settings;
mod warnings;

pub use diff::{CallerChanges, Diff, ReachChange};
pub use explanation::{Check, Explanation, Finding, OfferReport};
pub use reach::Reach;
pub use settings::{Effect, SettingChange};
