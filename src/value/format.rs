//! The number that marks a stored format.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::ValueError;

/// The `format` of a stored value. It is written as `1`, and any other number is refused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Format;

impl Format {
    /// The number that this release writes.
    pub const CURRENT: u64 = 1;
}

impl Serialize for Format {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(Self::CURRENT)
    }
}

impl<'de> Deserialize<'de> for Format {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u64::deserialize(deserializer)? {
            Self::CURRENT => Ok(Self),
            other => Err(de::Error::custom(ValueError::new(
                format!("unknown format {other}"),
                "this release reads format 1; a later one may need a newer Grantline",
            ))),
        }
    }
}
