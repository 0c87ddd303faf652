//! A map in which a repeated key is an error.

use std::ops::{Deref, DerefMut};
use std::{fmt, hash::Hash, marker::PhantomData};

use indexmap::IndexMap;
use serde::de::{self, DeserializeSeed, MapAccess};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::record::{OrEmpty, twice};

type Inner<K, V> = IndexMap<K, V, foldhash::fast::RandomState>;

/// An [`IndexMap`] that refuses a repeated key when it is read, and reads a `null` value as `{}`.
///
/// ```
/// use grantline::document::{Document, Tool};
///
/// let mut document = Document::default();
/// document.tools.insert("get_weather".into(), Tool::default());
/// assert!(document.tools.contains_key("get_weather"));
/// ```
#[derive(Clone)]
pub struct Map<K, V>(Inner<K, V>);

impl<K, V> Default for Map<K, V> {
    fn default() -> Self {
        Self(Inner::default())
    }
}

impl<K: Hash + Eq, V: PartialEq> PartialEq for Map<K, V> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<K: fmt::Debug, V: fmt::Debug> fmt::Debug for Map<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<K, V> Deref for Map<K, V> {
    type Target = Inner<K, V>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<K, V> DerefMut for Map<K, V> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<K: Hash + Eq, V, Q: Into<K>> FromIterator<(Q, V)> for Map<K, V> {
    fn from_iter<I: IntoIterator<Item = (Q, V)>>(items: I) -> Self {
        Self(items.into_iter().map(|(k, v)| (k.into(), v)).collect())
    }
}

impl<K, V> IntoIterator for Map<K, V> {
    type Item = (K, V);
    type IntoIter = indexmap::map::IntoIter<K, V>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a, K, V> IntoIterator for &'a Map<K, V> {
    type Item = (&'a K, &'a V);
    type IntoIter = indexmap::map::Iter<'a, K, V>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl<K: Serialize, V: Serialize> Serialize for Map<K, V> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self)
    }
}

impl<'de, K, V> Deserialize<'de> for Map<K, V>
where
    K: Deserialize<'de> + Hash + Eq + fmt::Display,
    V: Deserialize<'de>,
{
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_map(Visitor(PhantomData))
    }
}

struct Visitor<K, V>(PhantomData<(K, V)>);

impl<'de, K, V> de::Visitor<'de> for Visitor<K, V>
where
    K: Deserialize<'de> + Hash + Eq + fmt::Display,
    V: Deserialize<'de>,
{
    type Value = Map<K, V>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map from names to objects")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut from: A) -> Result<Self::Value, A::Error> {
        let mut map = Map::default();
        while let Some(key) = from.next_key_seed(NewKey(&map))? {
            map.insert(key, from.next_value::<OrEmpty<V>>()?.0);
        }
        Ok(map)
    }
}

struct NewKey<'a, K, V>(&'a Map<K, V>);

impl<'de, K: Deserialize<'de> + Hash + Eq + fmt::Display, V> DeserializeSeed<'de>
    for NewKey<'_, K, V>
{
    type Value = K;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<K, D::Error> {
        let key = K::deserialize(from)?;
        match self.0.contains_key(&key) {
            true => Err(de::Error::custom(twice(&key.to_string()))),
            false => Ok(key),
        }
    }
}
