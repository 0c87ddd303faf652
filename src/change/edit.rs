//! Edits, and their serde form.

use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::document::buffer::Buffered;
use crate::document::record::{Key, members};
use crate::document::{Agent, Credential, Entries, Org, Patch, Provider, Tool, read};
use crate::problem::{Place, PolicyError, Step};
use crate::value::{Name, Section, ValueError, Version};

/// One step of a [`Change`](super::Change). In a toolset's name, a bare slug means the org `default`.
///
/// ```
/// use grantline::Edit;
/// use grantline::document::{Patch, Tool};
///
/// let edit = Edit::patch("get_weather", Patch::<Tool>::default().enabled(false));
/// let json = r#"[{"patch": "tools", "name": "get_weather", "value": {"enabled": false}}]"#;
/// assert_eq!(Edit::list_from_json(json)?, [edit]);
/// # Ok::<(), grantline::PolicyError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Edit {
    /// Adds or replaces an item. It cannot move an agent or a credential to another owner.
    Put {
        /// The item's name.
        name: Name,
        /// All of it.
        value: Item,
    },
    /// Replaces some fields of an item that exists.
    Patch {
        /// The item's name.
        name: Name,
        /// The fields.
        value: Fields,
    },
    /// Removes an item if it is there, and what belongs to it.
    Remove {
        /// Where it is.
        section: Section,
        /// Its name.
        name: Name,
    },
    /// Replaces a toolset's draft. A new toolset starts private.
    Draft {
        /// The toolset.
        toolset: Name,
        /// The new draft.
        tools: Entries,
    },
    /// Copies the draft to a version that does not exist yet.
    Publish {
        /// The toolset.
        toolset: Name,
        /// The new version.
        version: Version,
        /// Whether the version is public.
        public: bool,
    },
    /// Sets `public` on a toolset or one of its versions.
    Share {
        /// The toolset.
        toolset: Name,
        /// The version, or `None` for the toolset itself.
        version: Option<Version>,
        /// The new setting.
        public: bool,
    },
}

macro_rules! values {
    ($($type:ident in $section:ident,)*) => {
        /// What [`Edit::Put`] puts. Each of the document's types converts to it.
        #[derive(Clone, Debug, PartialEq, Serialize)]
        #[serde(untagged)]
        #[non_exhaustive]
        pub enum Item {
            $(#[doc = concat!("For [`Section::", stringify!($section), "`].")] $type(Box<$type>),)*
        }

        /// What [`Edit::Patch`] changes. Each [`Patch`] converts to it.
        #[derive(Clone, Debug, PartialEq, Serialize)]
        #[serde(untagged)]
        #[non_exhaustive]
        pub enum Fields {
            $(#[doc = concat!("For [`Section::", stringify!($section), "`].")] $type(Box<Patch<$type>>),)*
        }

        $(
            impl From<$type> for Item {
                fn from(value: $type) -> Self {
                    Self::$type(value.into())
                }
            }

            impl From<Patch<$type>> for Fields {
                fn from(patch: Patch<$type>) -> Self {
                    Self::$type(patch.into())
                }
            }
        )*

        impl Edit {
            /// The section that the edit changes.
            pub fn section(&self) -> Section {
                match self {
                    $(Self::Put { value: Item::$type(_), .. }
                    | Self::Patch { value: Fields::$type(_), .. } => Section::$section,)*
                    Self::Remove { section, .. } => *section,
                    _ => Section::Toolsets,
                }
            }
        }

        impl<'de> DeserializeSeed<'de> for ValueOf {
            type Value = Value;

            fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Value, D::Error> {
                match (self.verb, self.section) {
                    $(
                        (PUT, Section::$section) => $type::deserialize(from).map(|v| Value::Item(v.into())),
                        (_, Section::$section) => Patch::<$type>::deserialize(from).map(|v| Value::Fields(v.into())),
                    )*
                    (_, other) => Err(de::Error::custom(ValueError::new(
                        format!("{other} cannot be put or patched"),
                        "change a toolset with draft, publish and share, and a setting with a reload",
                    ))),
                }
            }
        }
    };
}

values! {
    Org in Orgs,
    Provider in Providers,
    Tool in Tools,
    Agent in Agents,
    Credential in Credentials,
}

impl Edit {
    /// An [`Edit::Put`].
    pub fn put(name: impl Into<Name>, value: impl Into<Item>) -> Self {
        Self::Put {
            name: name.into(),
            value: value.into(),
        }
    }

    /// An [`Edit::Patch`].
    pub fn patch(name: impl Into<Name>, value: impl Into<Fields>) -> Self {
        Self::Patch {
            name: name.into(),
            value: value.into(),
        }
    }

    /// An [`Edit::Remove`].
    pub fn remove(section: Section, name: impl Into<Name>) -> Self {
        Self::Remove {
            section,
            name: name.into(),
        }
    }

    /// An [`Edit::Draft`].
    pub fn draft(toolset: impl Into<Name>, tools: Entries) -> Self {
        Self::Draft {
            toolset: toolset.into(),
            tools,
        }
    }

    /// An [`Edit::Publish`] of a public version.
    pub fn publish(toolset: impl Into<Name>, version: Version) -> Self {
        Self::Publish {
            toolset: toolset.into(),
            version,
            public: true,
        }
    }

    /// Reads a JSON list of edits.
    ///
    /// # Errors
    /// At the first fault. One inside a value has the path that it would have in the document.
    pub fn list_from_json(json: &str) -> Result<Vec<Self>, PolicyError> {
        read::from_json(json).map_err(|mut error| {
            let problem = &mut error.problems_mut()[0];
            if let Some(place) = place_in_document(json, &problem.path) {
                problem.path = place;
            }
            error
        })
    }
}

fn place_in_document(json: &str, path: &Place) -> Option<Place> {
    let [Step::Index(position), Step::Key(key), rest @ ..] = path.steps() else {
        return None;
    };
    let edits: serde_json::Value = read::from_json(json).ok()?;
    let text = |key: &str| edits[position][key].as_str();
    let item = match key.as_str() {
        "value" => Place::of(text("put").or(text("patch"))?.parse().ok()?, text("name")?),
        "tools" => Place::of(Section::Toolsets, text("draft")?).key("draft"),
        _ => return None,
    };
    Some(item.steps().iter().chain(rest).cloned().collect())
}

impl Serialize for Edit {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut map = to.serialize_map(None)?;
        macro_rules! entries {
            ($($key:ident: $value:expr),*) => {{ $(map.serialize_entry(KEYS[$key], $value)?;)* }};
        }
        match self {
            Self::Put { name, value } => entries!(PUT: &self.section(), NAME: name, VALUE: value),
            Self::Patch { name, value } => {
                entries!(PATCH: &self.section(), NAME: name, VALUE: value)
            }
            Self::Remove { section, name } => entries!(REMOVE: section, NAME: name),
            Self::Draft { toolset, tools } => entries!(DRAFT: toolset, TOOLS: tools),
            Self::Publish {
                toolset,
                version,
                public,
            } => entries!(PUBLISH: toolset, VERSION: version, PUBLIC: public),
            Self::Share {
                toolset,
                version: Some(version),
                public,
            } => entries!(SHARE: toolset, VERSION: version, PUBLIC: public),
            Self::Share {
                toolset,
                version: None,
                public,
            } => entries!(SHARE: toolset, PUBLIC: public),
        }
        map.end()
    }
}

const KEYS: &[&str] = &[
    "put", "patch", "remove", "draft", "publish", "share", "name", "value", "tools", "version",
    "public",
];
const PUT: usize = 0;
const PATCH: usize = 1;
const REMOVE: usize = 2;
const DRAFT: usize = 3;
const PUBLISH: usize = 4;
const SHARE: usize = 5;
const NAME: usize = 6;
const VALUE: usize = 7;
const TOOLS: usize = 8;
const VERSION: usize = 9;
const PUBLIC: usize = 10;

/// Reads the value of a put or a patch.
struct ValueOf {
    verb: usize,
    section: Section,
}

enum Value {
    Item(Item),
    Fields(Fields),
    /// It came before the key that tells its type.
    Early(Buffered),
}

impl<'de> Deserialize<'de> for Edit {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_map(Visitor)
    }
}

struct Visitor;

impl<'de> de::Visitor<'de> for Visitor {
    type Value = Edit;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an edit, as an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Edit, A::Error> {
        let (mut given, mut target, mut name, mut value) = (0, None, None, None);
        let (mut tools, mut version, mut public) = (None, None, None);
        while let Some(key) = map.next_key_seed(Key {
            names: || KEYS,
            given,
        })? {
            given |= 1 << key;
            match (key, target) {
                (PUT | PATCH | REMOVE, _) => target = Some((key, map.next_value()?)),
                (VALUE, Some((verb, section))) => {
                    value = Some(map.next_value_seed(ValueOf { verb, section })?)
                }
                (VALUE, None) => value = Some(Value::Early(map.next_value()?)),
                (TOOLS, _) => tools = Some(map.next_value()?),
                (VERSION, _) => version = map.next_value()?,
                (PUBLIC, _) => public = map.next_value()?,
                _ => name = Some(map.next_value()?),
            }
        }
        if let Some((verb, section)) = target
            && let Some(Value::Early(Buffered(early))) = value
        {
            value = Some(
                ValueOf { verb, section }
                    .deserialize(early)
                    .map_err(de::Error::custom)?,
            );
        }

        let within = |keys: &[usize]| members(given).all(|key| keys.contains(&key));
        Ok(match (name, target, value, tools, version, public) {
            (Some(name), _, Some(Value::Item(value)), ..) if within(&[PUT, NAME, VALUE]) => {
                Edit::Put { name, value }
            }
            (Some(name), _, Some(Value::Fields(value)), ..) if within(&[PATCH, NAME, VALUE]) => {
                Edit::Patch { name, value }
            }
            (Some(name), Some((_, section)), ..) if within(&[REMOVE, NAME]) => {
                Edit::Remove { section, name }
            }
            (Some(toolset), _, _, Some(tools), ..) if within(&[DRAFT, TOOLS]) => {
                Edit::Draft { toolset, tools }
            }
            (Some(toolset), .., Some(version), public) if within(&[PUBLISH, VERSION, PUBLIC]) => {
                Edit::Publish {
                    toolset,
                    version,
                    public: public.unwrap_or(true),
                }
            }
            (Some(toolset), .., version, Some(public)) if within(&[SHARE, VERSION, PUBLIC]) => {
                Edit::Share {
                    toolset,
                    version,
                    public,
                }
            }
            _ => {
                return Err(de::Error::custom(ValueError::new(
                    "these keys do not make an edit",
                    "write {put, name, value}, {patch, name, value}, {remove, name}, {draft, tools}, \
                     {publish, version, public?} or {share, public, version?}",
                )));
            }
        })
    }
}
