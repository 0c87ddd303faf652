//! From text to document types, with the path of any fault.

use serde::{Deserialize, Deserializer};

use super::Document;
use crate::limits;
use crate::problem::{Place, PolicyError, Problem};

impl Document {
    /// Reads JSON text, with or without a byte-order mark.
    ///
    /// # Errors
    /// At the first place where the text is not a document. References are not checked.
    pub fn from_json(json: &str) -> Result<Self, PolicyError> {
        from_json(json)
    }

    /// Reads any self-describing format, such as YAML or TOML, from its serde deserializer.
    ///
    /// # Errors
    /// As [`from_json`](Self::from_json). Plain `Deserialize` makes the same checks, but its
    /// errors have no path.
    pub fn read<'de>(from: impl Deserializer<'de>) -> Result<Self, PolicyError> {
        serde_path_to_error::deserialize(from)
            .map_err(|error| Problem::of_serde(error.path(), &error.inner().to_string()).into())
    }
}

pub(crate) fn from_json<'de, T: Deserialize<'de>>(json: &'de str) -> Result<T, PolicyError> {
    if json.len() > limits::DOCUMENT_BYTES {
        let message = format!("the text is over {} MiB", limits::DOCUMENT_BYTES >> 20);
        let help = "shorten descriptions and schemas, or split the policy between servers";
        return Err(Problem::new(Place::default(), message, Some(help.into())).into());
    }
    let json = json.trim_prefix('\u{feff}');
    // Tracking the path slows reading, so only text that has a fault is read again for it.
    serde_json::from_str(json).map_err(|error| {
        let mut track = serde_path_to_error::Track::new();
        let mut text = serde_json::Deserializer::from_str(json);
        drop(T::deserialize(serde_path_to_error::Deserializer::new(
            &mut text, &mut track,
        )));

        let (line, column, said) = (error.line(), error.column(), error.to_string());
        let said = said.trim_end_matches(&format!(" at line {line} column {column}"));
        let mut problem = Problem::of_serde(&track.path(), said);
        problem.position = (line > 0).then_some((line, column.max(1)));
        if let Some(position) = problem.position.filter(|_| !error.is_data()) {
            problem.message.insert_str(0, "invalid JSON: ");
            problem.help = crate::wording::of_json(json, position).map(Into::into);
        }
        problem.into()
    })
}
