//! The one decision. Calls, lists, search, explanations and diffs all ask [`Scope`].

mod access;
pub(crate) mod arguments;
mod call;
mod denial;
mod detail;
mod list;
mod lookup;
mod outcome;
mod permit;
pub(crate) mod providers;
pub(crate) mod query;
pub(crate) mod recorder;
mod scope;
mod ticket;
mod view;

pub(crate) use access::Resolved;
pub use arguments::ArgumentFailure;
pub(crate) use call::Given;
pub use call::{Approval, Arguments, Call, Caller, Door};
pub use denial::Denial;
pub use detail::{Cause, Detail, Rejection, Rejections, Withheld};
pub use list::ToolInfo;
pub(crate) use outcome::Metering;
pub(crate) use permit::Hold;
pub use permit::{Permit, Route, Unmetered};
pub(crate) use scope::{Found, Layers, Refusal, Scope, Who};
pub(crate) use view::Lists;
pub use view::{Url, View};
