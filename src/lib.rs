//! Grantline.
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
