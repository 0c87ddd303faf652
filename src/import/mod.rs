//! Importing a `tools/list` result.
