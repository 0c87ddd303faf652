//! How every object of the document is read and written.
//!
//! serde's derive would read `[]` as an object with every default, which for an agent means
//! access to all tools. It also cannot suggest a field, or tell which `null`s are safe.

use std::{fmt, marker::PhantomData};

use serde::de::{self, DeserializeSeed, MapAccess};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::value::ValueError;
use crate::value::text::{Quoted, choices};

/// What it means to leave a field out, or to make it `null`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    /// Both are errors.
    Required,
    /// Both give the default.
    Optional,
    /// Left out, it restricts nothing. So `null` is an error, lest a YAML block with its lines
    /// commented out should lift a restriction.
    Restricting,
}

/// An object with fixed fields, which are addressed by their position. See [`record!`].
pub trait Record: Default {
    const WHAT: &str;
    const NAMES: &[&str];
    const PRESENCE: &[Presence];
    /// Whether a bare string may stand for the first field.
    const SHORTHAND: bool;

    fn read<'de, D: Deserializer<'de>>(&mut self, field: usize, from: D) -> Result<(), D::Error>;
    fn write<M: SerializeMap>(&self, field: usize, to: &mut M) -> Result<(), M::Error>;
    fn write_first<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error>;
    fn swap(&mut self, field: usize, other: &mut Self);
    /// The fields that differ from their defaults, as a set of bits.
    fn changed(&self) -> u32;
}

/// Defines a document type. Each field starts with its [`Presence`], and may end with `= default`
/// or `=> reader`.
macro_rules! record {
    (
        $(#[doc = $doc:literal])*
        pub struct $name:ident as $what:literal $(, $shorthand:ident)? {
            $($(#[doc = $about:literal])* $presence:ident $field:ident: $type:ty $(= $default:expr)? $(=> $reader:path)?,)*
        }
    ) => {
        $(#[doc = $doc])*
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name {
            $($(#[doc = $about])* pub $field: $type,)*
        }

        const _: () = {
            use serde::{Deserialize, Deserializer, Serialize, Serializer, ser::SerializeMap};
            use $crate::document::record::{self, Presence, Record};

            #[allow(non_camel_case_types)]
            enum Field { $($field),* }

            impl Default for $name {
                #[inline]
                fn default() -> Self {
                    Self { $($field: record!(@default $type $(, $default)?),)* }
                }
            }

            impl Record for $name {
                const WHAT: &str = $what;
                const NAMES: &[&str] = &[$(stringify!($field)),*];
                const PRESENCE: &[Presence] = &[$(Presence::$presence),*];
                const SHORTHAND: bool = record!(@given $($shorthand)?);

                #[inline]
                fn read<'de, D: Deserializer<'de>>(&mut self, field: usize, from: D) -> Result<(), D::Error> {
                    $(if field == Field::$field as usize {
                        return record!(@reader $($reader)?)(from).map(|value| self.$field = value);
                    })*
                    Ok(())
                }

                fn write<M: SerializeMap>(&self, field: usize, to: &mut M) -> Result<(), M::Error> {
                    $(if field == Field::$field as usize {
                        to.serialize_entry(stringify!($field), &self.$field)?;
                    })*
                    Ok(())
                }

                fn write_first<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                    ($(&self.$field,)*).0.serialize(to)
                }

                fn swap(&mut self, field: usize, other: &mut Self) {
                    $(if field == Field::$field as usize {
                        std::mem::swap(&mut self.$field, &mut other.$field);
                    })*
                }

                #[inline]
                fn changed(&self) -> u32 {
                    let default = Self::default();
                    0 $(| u32::from(self.$field != default.$field) << Field::$field as u32)*
                }
            }

            impl<'de> Deserialize<'de> for $name {
                fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                    record::deserialize(from)
                }
            }

            impl Serialize for $name {
                fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                    record::serialize(self, to)
                }
            }

            #[cfg(feature = "schema")]
            impl schemars::JsonSchema for $name {
                fn schema_name() -> std::borrow::Cow<'static, str> {
                    stringify!($name).into()
                }

                fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                    let fields = vec![$((concat!($($about),*), generator.subschema_for::<$type>())),*];
                    $crate::document::schema::of_record::<Self>(concat!($($doc, "\n"),*), fields)
                }
            }
        };
    };
    (@default $type:ty) => { <$type>::default() };
    (@default $type:ty, $default:expr) => { $default };
    (@reader) => { Deserialize::deserialize };
    (@reader $reader:path) => { $reader };
    (@given) => { false };
    (@given $word:ident) => { true };
}
pub(crate) use record;

pub(crate) fn required<T: Record>() -> u32 {
    let fields = T::PRESENCE.iter().enumerate();
    fields.fold(0, |set, (i, &presence)| {
        set | u32::from(presence == Presence::Required) << i
    })
}

pub(crate) fn members(set: u32) -> impl Iterator<Item = usize> {
    (0..set.bit_width() as usize).filter(move |i| set >> i & 1 == 1)
}

pub(crate) fn serialize<T: Record, S: Serializer>(record: &T, to: S) -> Result<S::Ok, S::Error> {
    match record.changed() | required::<T>() {
        1 if T::SHORTHAND => record.write_first(to),
        fields => Fields(record, fields).serialize(to),
    }
}

/// Some of a record's fields, to be written as a map.
pub(crate) struct Fields<'a, T>(pub &'a T, pub u32);

impl<T: Record> Serialize for Fields<'_, T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut map = to.serialize_map(Some(self.1.count_ones() as usize))?;
        members(self.1).try_for_each(|field| self.0.write(field, &mut map))?;
        map.end()
    }
}

pub(crate) fn deserialize<'de, T: Record, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
    match T::SHORTHAND {
        true => from.deserialize_any(Whole(PhantomData)),
        false => from.deserialize_map(Whole(PhantomData)),
    }
}

struct Whole<T>(PhantomData<T>);

impl<'de, T: Record> de::Visitor<'de> for Whole<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shape = if T::SHORTHAND {
            "a string or an object"
        } else {
            "an object"
        };
        write!(f, "{}, as {shape}", T::WHAT)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        if !T::SHORTHAND {
            return Err(E::invalid_type(de::Unexpected::Str(text), &self));
        }
        let mut record = T::default();
        record.read(0, de::value::StrDeserializer::<E>::new(text))?;
        Ok(record)
    }

    #[inline]
    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
        let mut record = T::default();
        let given = read_fields(&mut record, map, Nulls::AsDeclared)?;
        match members(required::<T>() & !given).next() {
            Some(field) => Err(de::Error::custom(missing::<T>(field))),
            None => Ok(record),
        }
    }
}

#[cold]
pub(crate) fn missing<T: Record>(field: usize) -> ValueError {
    let name = T::NAMES[field];
    let help = format!("{} needs {name:?}", T::WHAT);
    ValueError::new(format!("missing field {name:?}"), help)
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Nulls {
    AsDeclared,
    Refused,
}

/// Reads the fields that the map has, and returns which they are.
#[inline]
pub(crate) fn read_fields<'de, T: Record, A: MapAccess<'de>>(
    record: &mut T,
    mut map: A,
    nulls: Nulls,
) -> Result<u32, A::Error> {
    let mut given = 0;
    while let Some(field) = map.next_key_seed(Key {
        names: || T::NAMES,
        given,
    })? {
        given |= 1 << field;
        map.next_value_seed(Value {
            record,
            field,
            nulls,
        })?;
    }
    Ok(given)
}

/// Reads a key as its position among `names`. Raising errors here puts the key in their path.
pub(crate) struct Key<F> {
    /// A function, so that each set of names is compared as constants.
    pub names: F,
    pub given: u32,
}

impl<'de, F: Fn() -> &'static [&'static str]> DeserializeSeed<'de> for Key<F> {
    type Value = usize;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<usize, D::Error> {
        from.deserialize_str(self)
    }
}

impl<F: Fn() -> &'static [&'static str]> de::Visitor<'_> for Key<F> {
    type Value = usize;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a field")
    }

    #[inline]
    fn visit_str<E: de::Error>(self, key: &str) -> Result<usize, E> {
        let names = (self.names)();
        match names.iter().position(|&name| name == key) {
            Some(field) if self.given >> field & 1 == 0 => Ok(field),
            Some(_) => Err(E::custom(twice(key))),
            None => Err(E::custom(ValueError::new(
                format!("unknown field {}", Quoted(key)),
                choices(key, names),
            ))),
        }
    }
}

#[cold]
pub(crate) fn twice(key: &str) -> ValueError {
    let help = "keep one; a second never replaces the first, even in another spelling";
    ValueError::new(format!("{} stands twice", Quoted(key)), help)
}

struct Value<'a, T> {
    record: &'a mut T,
    field: usize,
    nulls: Nulls,
}

impl<'de, T: Record> DeserializeSeed<'de> for Value<'_, T> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        from.deserialize_option(self)
    }
}

impl<'de, T: Record> de::Visitor<'de> for Value<'_, T> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    #[inline]
    fn visit_some<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        self.record.read(self.field, from)
    }

    fn visit_none<E: de::Error>(self) -> Result<(), E> {
        let help = match T::PRESENCE[self.field] {
            _ if self.nulls == Nulls::Refused => NULL_IN_PATCH,
            Presence::Optional => return Ok(()),
            Presence::Required => "give it a value",
            Presence::Restricting => "give it a value, or remove the field to restrict nothing",
        };
        let message = format!("{:?} is null or empty", T::NAMES[self.field]);
        Err(E::custom(ValueError::new(message, help)))
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.visit_none()
    }
}

pub(crate) const NULL_IN_PATCH: &str =
    "a patch cannot clear a field; put the whole value without it";

/// The value of a name in a map, where `null` means `{}`.
pub(crate) struct OrEmpty<T>(pub T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OrEmpty<T> {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let empty = || de::value::MapDeserializer::new(std::iter::empty::<((), ())>());
        let value = Option::deserialize(from)?;
        value.map_or_else(|| T::deserialize(empty()), Ok).map(Self)
    }
}
