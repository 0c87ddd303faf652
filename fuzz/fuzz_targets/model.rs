//! The model against the engine.
#![no_main]

use grantline_fuzz::{checks::compare, run};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    run(bytes, &[compare::the_engine_answers_as_the_model]);
});
