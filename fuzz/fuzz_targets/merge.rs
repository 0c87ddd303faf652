//! Merging provider rules, and falling back.
#![no_main]

use grantline_fuzz::{checks::merge, run};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    run(
        bytes,
        &[
            merge::the_merge_is_commutative_associative_and_idempotent,
            merge::the_merge_admits_exactly_what_both_sides_do,
            merge::a_fallback_drops_the_entry_and_nothing_else,
        ],
    );
});
