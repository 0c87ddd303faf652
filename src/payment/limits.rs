//! A change to a profile, as a host or a command line gives it.

use std::{fmt, marker::PhantomData, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::Address;
use crate::document::record::record;
use crate::problem::{Place, PolicyError, Problem};
use crate::value::text::{Quoted, join};
use crate::value::{Path, Price, ValueError};

const OFF: &str = "off";

record! {
    /// A change to a [`Profile`](super::Profile): both caps, and each list that is to change.
    ///
    /// Its `Default` has caps of zero, so a cap that is forgotten allows nothing.
    pub struct Limits as "a change of limits" {
        /// The most that one payment may be.
        Required per_call: Price,
        /// The most that the payments of any 24 hours may add up to, in the same asset.
        Required per_day: Price,
        /// Who may be paid. Left out, the list is kept.
        Optional providers: Option<List<Address>>,
        /// Where payments may be made. Left out, the list is kept.
        Optional paid_urls: Option<List<Path>>,
    }
}

impl Limits {
    /// Reads the values of command-line options. A list is `off`, or items with commas between.
    ///
    /// ```
    /// use grantline::payment::{Limits, List};
    ///
    /// let limits = Limits::from_args("0.50", "5", Some("off"), None)?;
    /// assert_eq!((limits.providers, limits.paid_urls), (Some(List::Off), None));
    /// # Ok::<(), grantline::PolicyError>(())
    /// ```
    ///
    /// # Errors
    /// At the first value that cannot be read, with the name of its field.
    pub fn from_args(
        per_call: &str,
        per_day: &str,
        providers: Option<&str>,
        paid_urls: Option<&str>,
    ) -> Result<Self, PolicyError> {
        fn read<T: FromStr<Err = ValueError>>(field: &str, text: &str) -> Result<T, Problem> {
            let placed = |error| Problem::of_value(Place::default().key(field), error);
            text.parse().map_err(placed)
        }
        Ok(Self {
            per_call: read("per_call", per_call)?,
            per_day: read("per_day", per_day)?,
            providers: providers.map(|text| read("providers", text)).transpose()?,
            paid_urls: paid_urls.map(|text| read("paid_urls", text)).transpose()?,
        })
    }
}

/// An allow-list, or none. It is stored as a list or as `"off"`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum List<T> {
    /// Anything is allowed. It prints as `any`.
    Off,
    /// Only these are allowed.
    Only(Vec<T>),
}

impl<T> List<T> {
    /// Whether the list is off, or its items pass the test.
    pub(super) fn is_off_or(&self, test: impl FnOnce(&[T]) -> bool) -> bool {
        match self {
            Self::Off => true,
            Self::Only(items) => test(items),
        }
    }
}

impl<T: FromStr<Err = ValueError>> FromStr for List<T> {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        if text.trim() == OFF {
            return Ok(Self::Off);
        }
        // An empty path means `/`, which a stray comma must not allow.
        let items = text.split(',').map(str::trim).filter(|s| !s.is_empty());
        let items: Vec<T> = items.map(str::parse).collect::<Result<_, _>>()?;
        if items.is_empty() {
            let help = "give items with commas between them, or off to allow any";
            return Err(ValueError::new("the list is empty", help));
        }
        Ok(Self::Only(items))
    }
}

impl<T: fmt::Display> fmt::Display for List<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Off => f.write_str("any"),
            Self::Only(items) if items.is_empty() => f.write_str("none"),
            Self::Only(items) => f.write_str(&join(items, ", ")),
        }
    }
}

impl<T: Serialize> Serialize for List<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Off => to.serialize_str(OFF),
            Self::Only(items) => items.serialize(to),
        }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(OffOrItems(PhantomData))
    }
}

struct OffOrItems<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> de::Visitor<'de> for OffOrItems<T> {
    type Value = List<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a list, or {OFF:?}")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<List<T>, E> {
        if text == OFF {
            return Ok(List::Off);
        }
        let help = "put the items in a list, or write \"off\" to allow any";
        let message = format!("{} is not a list", Quoted(text));
        Err(E::custom(ValueError::new(message, help)))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<List<T>, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(items)).map(List::Only)
    }
}

#[cfg(feature = "schema")]
impl<T> schemars::JsonSchema for List<T> {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "List".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"anyOf": [{"const": OFF}, generator.subschema_for::<Vec<String>>()]})
    }
}
