//! How an explanation watches the decision.

use super::Cause;
use super::arguments::ArgumentFailure;
use super::providers::Ticket;
use crate::value::Source;

/// Something that the decision found, in the order in which it found it.
pub(crate) enum Note {
    /// The view serves the tool.
    Served,
    /// The item at this position of a layer's `deny` matches the tool.
    Denied(usize),
    /// A grant covers the tool, and holds unless something stands in the way.
    Grant(Source, GrantAt, Option<Lapse>),
    /// A layer's verdict.
    Access(Source, Result<(), Cause>),
    /// The layers and a read-only credential allow the tool.
    Kind,
    /// The verdict on the arguments of the condition at this position.
    Arguments(Source, usize, Result<(), ArgumentFailure>),
    /// The condition at this position wants approval.
    Approval(Source, usize),
    /// The offers were tested: as the call asked, and as it ended unless none was live.
    Routed(Ticket, Option<Ticket>),
}

#[derive(Clone, Copy)]
pub(crate) enum GrantAt {
    Tools(usize),
    Toolsets(usize),
}

/// Why a grant that covers a tool does not hold.
#[derive(Clone, Copy)]
pub(crate) enum Lapse {
    Expired,
    NotPublic,
    OtherUrl,
    OtherEntry,
}

pub(crate) trait Recorder {
    /// The note is made only if it is kept, so a decision that nobody watches pays nothing.
    fn note(&mut self, note: impl FnOnce() -> Option<Note>);
}

impl Recorder for () {
    #[inline(always)]
    fn note(&mut self, _: impl FnOnce() -> Option<Note>) {}
}

impl Recorder for Vec<Note> {
    fn note(&mut self, note: impl FnOnce() -> Option<Note>) {
        self.extend(note());
    }
}
