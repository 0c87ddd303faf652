//! The replay protocol.
