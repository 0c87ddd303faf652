//! How an explanation watches the decision.

use super::Cause;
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
    /// The arguments meet the condition at this position.
    Arguments(Source, usize),
    /// The condition at this position wants approval.
    Approval(Source, usize),
    /// The offers were tested, and the entry's rules were dropped or not.
    Routed(bool),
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
    /// Whether it keeps notes, and so wants to know which grant held.
    const WATCHES: bool;

    /// The note is made only if it is kept, so a decision that nobody watches pays nothing.
    fn note(&mut self, note: impl FnOnce() -> Option<Note>);
}

impl Recorder for () {
    const WATCHES: bool = false;

    #[inline(always)]
    fn note(&mut self, _: impl FnOnce() -> Option<Note>) {}
}

impl Recorder for Vec<Note> {
    const WATCHES: bool = true;

    fn note(&mut self, note: impl FnOnce() -> Option<Note>) {
        self.extend(note());
    }
}
