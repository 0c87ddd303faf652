//! URLs.
#![no_main]

use grantline_fuzz::{checks::url, run};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    run(bytes, &[url::any_url_is_read_as_the_model_reads_it]);
});
