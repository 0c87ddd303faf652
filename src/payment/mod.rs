//! The payment guard.
