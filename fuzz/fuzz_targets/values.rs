//! Prices, versions and times.
#![no_main]

use grantline_fuzz::{checks::values, run};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    run(
        bytes,
        &[
            values::a_price_is_exact_or_refused,
            values::versions_are_exact_and_sort_as_semver,
            values::a_time_prints_as_the_instant_that_was_read,
        ],
    );
});
