//! Runs of edits.
#![no_main]

use grantline_fuzz::{checks::edits, run};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    run(
        bytes,
        &[
            edits::edits_decide_as_a_fresh_load_of_their_export,
            edits::replicas_export_the_same_bytes,
            edits::a_host_that_stores_what_was_applied_keeps_the_same_document,
        ],
    );
});
