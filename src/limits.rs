//! The sizes past which input is refused. Each is far above real use.
//!
//! Hourly limits are in [`meter`](crate::meter), and caps on payments in [`payment`](crate::payment).

/// The most bytes of JSON text in a policy or a batch of edits.
pub const DOCUMENT_BYTES: usize = 512 << 20;

/// How deeply a tool's `input_schema` and `extra` may nest.
pub const SCHEMA_DEPTH: usize = 100;

/// The most characters in a tool pattern.
pub const PATTERN_CHARS: usize = 4096;

/// The most bytes in a URL's path and query.
pub const URL_BYTES: usize = 256 << 10;

/// The most bytes in a search query.
pub const QUERY_BYTES: usize = 256 << 10;

/// The most problems that one error lists. The rest are counted.
pub const PROBLEMS: usize = 100;
