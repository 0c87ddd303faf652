//! Small values that are parsed once and valid ever after.

mod format;
mod keyword;
pub(crate) mod name;
mod number;
pub(crate) mod path;
mod pattern;
mod price;
pub(crate) mod text;
mod time;
mod version;

pub use format::Format;
pub use keyword::{AccessMode, DiscoveryMode, Kind, OnEmpty, Section, Source, Tier};
pub use name::Name;
pub(crate) use number::Exact;
pub use path::Path;
pub(crate) use pattern::Pattern;
pub use price::Price;
pub use time::Time;
pub use version::{Selector, Version};

/// Text that is not a valid price, version, time, path or keyword.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}{HELP}{help}")]
pub struct ValueError {
    pub(crate) message: String,
    pub(crate) help: String,
}

/// Joins a fault and its fix in one string, since serde's errors carry nothing else.
pub(crate) const HELP: &str = "; help: ";

impl ValueError {
    pub(crate) fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            help: help.into(),
        }
    }
}

/// Gives a type with `FromStr` and `Display` a serde form that is that text.
macro_rules! serde_as_text {
    ($type:ty, $expecting:expr) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            #[inline]
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                struct Text;
                impl serde::de::Visitor<'_> for Text {
                    type Value = $type;
                    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                        f.write_str($expecting)
                    }
                    #[inline]
                    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<$type, E> {
                        text.parse().map_err(E::custom)
                    }
                }
                deserializer.deserialize_str(Text)
            }
        }
    };
}
pub(crate) use serde_as_text;
