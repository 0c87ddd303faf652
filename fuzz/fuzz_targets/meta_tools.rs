//! The meta tools' arguments.
#![no_main]

use grantline_fuzz::{checks::meta_tools, run};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    run(
        bytes,
        &[meta_tools::a_meta_tool_is_no_way_around_the_decision],
    );
});
