//! Some of an object's fields, to be laid over it.

use std::{fmt, marker::PhantomData};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::record::{Fields, Nulls, Record, members, read_fields};

/// New values for some top-level fields of an org, provider, tool, agent or credential.
///
/// It has one method for each field. The others keep their values, so a price feed that
/// patches `offers` cannot undo an operator's `enabled: false`.
///
/// ```
/// use grantline::document::{Patch, Tool};
///
/// let patch = Patch::<Tool>::default().enabled(false);
/// assert_eq!(serde_json::to_string(&patch)?, r#"{"enabled":false}"#);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Patch<T> {
    values: T,
    given: u32,
}

impl<T: Record> Patch<T> {
    pub(super) fn set(mut self, field: &str, set: impl FnOnce(&mut T)) -> Self {
        set(&mut self.values);
        let position = T::NAMES.iter().position(|&name| name == field);
        self.given |= position.map_or(0, |position| 1 << position);
        self
    }

    pub(crate) fn apply_to(mut self, target: &mut T) {
        members(self.given).for_each(|field| target.swap(field, &mut self.values));
    }

    /// A field that code set to `None`. Written out it would be a `null`, which no replica reads.
    pub(crate) fn cleared(&self) -> Option<String> {
        let defaults = Fields(&self.values, self.given & !self.values.changed());
        let written = serde_json::to_value(defaults).ok()?;
        let (field, _) = written.as_object()?.iter().find(|(_, v)| v.is_null())?;
        Some(field.clone())
    }
}

/// As [`record!`](super::record::record), and gives the type's [`Patch`] a method for each field.
macro_rules! patchable {
    (
        $(#[doc = $doc:literal])*
        pub struct $name:ident as $what:literal {
            $($(#[doc = $about:literal])* $presence:ident $field:ident: $type:ty $(= $default:expr)? $(=> $reader:path)?,)*
        }
    ) => {
        record! {
            $(#[doc = $doc])*
            pub struct $name as $what { $($(#[doc = $about])* $presence $field: $type $(= $default)? $(=> $reader)?,)* }
        }

        impl $crate::document::Patch<$name> {
            $(
                #[doc = concat!("Replaces [`", stringify!($name), "::", stringify!($field), "`].")]
                #[must_use]
                pub fn $field(self, value: impl Into<$type>) -> Self {
                    self.set(stringify!($field), |values| values.$field = value.into())
                }
            )*
        }
    };
}
pub(crate) use patchable;

impl<T: Record> Serialize for Patch<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Fields(&self.values, self.given).serialize(to)
    }
}

impl<'de, T: Record> Deserialize<'de> for Patch<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_map(Visitor(PhantomData))
    }
}

struct Visitor<T>(PhantomData<T>);

impl<'de, T: Record> de::Visitor<'de> for Visitor<T> {
    type Value = Patch<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "some fields of {}, as an object", T::WHAT)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Patch<T>, A::Error> {
        let mut values = T::default();
        let given = read_fields(&mut values, map, Nulls::Refused)?;
        Ok(Patch { values, given })
    }
}
