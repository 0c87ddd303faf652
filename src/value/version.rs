//! Versions of a toolset, and the ways to choose one.

use std::hash::{Hash, Hasher};
use std::{cmp::Ordering, fmt, marker::PhantomData, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::ValueError;
use super::text::Quoted;

/// A semantic version without build metadata. `2` and `2.1` are exactly 2.0.0 and 2.1.0.
///
/// ```
/// use grantline::Version;
///
/// assert_eq!("2.1".parse::<Version>()?, Version::new(2, 1, 0));
/// assert!("^2.1".parse::<Version>().is_err());
/// # Ok::<(), grantline::ValueError>(())
/// ```
#[derive(Clone)]
pub struct Version {
    number: semver::Version,
    /// The zeros that the author left out, so that an error names the key as it was written.
    left_out: &'static str,
}

impl Version {
    /// The release `major.minor.patch`.
    pub const fn new(major: u64, minor: u64, patch: u64) -> Self {
        Self {
            number: semver::Version::new(major, minor, patch),
            left_out: "",
        }
    }

    /// Whether this is a pre-release, which `latest` never means.
    pub fn is_prerelease(&self) -> bool {
        !self.number.pre.is_empty()
    }

    pub(crate) fn as_written(&self) -> String {
        let mut text = self.to_string();
        text.truncate(text.len() - self.left_out.len());
        text
    }

    /// What makes a short version a full one.
    pub(crate) fn padding(text: &[u8]) -> &'static str {
        let numeric = text.iter().all(|&b| b.is_ascii_digit() || b == b'.');
        match text.iter().filter(|&&b| b == b'.').count() {
            0 if numeric => ".0.0",
            1 if numeric => ".0",
            _ => "",
        }
    }
}

impl FromStr for Version {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let left_out = Self::padding(text.as_bytes());
        match semver::Version::parse(&[text, left_out].concat()) {
            Ok(number) if number.build.is_empty() && text.len() <= 128 => {
                Ok(Self { number, left_out })
            }
            _ => Err(ValueError::new(
                format!("{} is not a version", Quoted(text)),
                "write one exact version, such as \"1.4.0\" or \"2.0.0-rc.1\", \
                 with no range, leading v or +build",
            )),
        }
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number
    }
}

impl Eq for Version {}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        self.number.cmp(&other.number)
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Version {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.number.hash(state);
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number.fmt(f)
    }
}

impl fmt::Debug for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Version({self})")
    }
}

/// Which state of a toolset a grant or a URL means.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Selector {
    /// The draft, which only its own org can reach.
    Draft,
    /// The highest version that is not a pre-release.
    Latest,
    /// That version and no other.
    Exact(Version),
}

impl From<Version> for Selector {
    fn from(version: Version) -> Self {
        Self::Exact(version)
    }
}

impl FromStr for Selector {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        match text {
            _ if text.eq_ignore_ascii_case("draft") => Ok(Self::Draft),
            _ if text.eq_ignore_ascii_case("latest") => Ok(Self::Latest),
            _ => text.parse().map(Self::Exact).map_err(|error: ValueError| {
                ValueError::new(error.message, error.help + "; or \"draft\" or \"latest\"")
            }),
        }
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Draft => f.write_str("draft"),
            Self::Latest => f.write_str("latest"),
            Self::Exact(version) => version.fmt(f),
        }
    }
}

struct TextOrInteger<T>(PhantomData<T>);

impl<T: FromStr<Err = ValueError>> de::Visitor<'_> for TextOrInteger<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a version, such as \"1.4.0\"")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_u64<E: de::Error>(self, major: u64) -> Result<T, E> {
        self.visit_str(&major.to_string())
    }

    fn visit_i64<E: de::Error>(self, major: i64) -> Result<T, E> {
        self.visit_str(&major.to_string())
    }

    fn visit_f64<E: de::Error>(self, _: f64) -> Result<T, E> {
        Err(E::custom(ValueError::new(
            "a fractional number is not a version, because 1.10 would read as 1.1",
            "put the version in quotes",
        )))
    }
}

macro_rules! serde_as_text_or_integer {
    ($($type:ty),*) => {$(
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_any(TextOrInteger(PhantomData))
            }
        }
    )*};
}

serde_as_text_or_integer!(Version, Selector);
