//! The document: as text if the input starts as JSON does, and otherwise as damage to a valid one.
//! Seed it with `tests/stored`, and give it `document.dict`.
#![no_main]

use grantline_fuzz::{checks::document, run};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match str::from_utf8(bytes) {
        Ok(text) if text.starts_with('{') => {
            document::any_text_is_refused_or_exported_without_loss(text);
        }
        _ => run(
            bytes,
            &[document::a_damaged_document_is_refused_or_means_what_it_says],
        ),
    }
});
