//! What makes the random inputs.
#![allow(clippy::disallowed_methods, reason = "it reads the environment")]

/// `$GRANTLINE_SEED`, or 1.
pub fn seed() -> u64 {
    let parse = |text: String| text.parse().expect("GRANTLINE_SEED is a whole number");
    std::env::var("GRANTLINE_SEED").map_or(1, parse)
}
