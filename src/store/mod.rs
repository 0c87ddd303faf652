//! Collections for snapshots: quick to read, and cheap to copy and then change a little.

mod key;
mod slots;
mod table;

pub(crate) use slots::Slots;
pub(crate) use table::{Named, Table};

/// A record's position in its [`Table`].
pub(crate) type Id = u32;

/// The id of no record.
pub(crate) const NONE: Id = Id::MAX;
