//! Instants. The host reads the clock; the library only compares.

use std::time::{SystemTime, UNIX_EPOCH};
use std::{fmt, str::FromStr};

use chrono::{DateTime, FixedOffset, SecondsFormat};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::ValueError;
use super::text::Quoted;

const MICROS: i64 = 1_000_000;
/// The last second of the year 9999.
const LAST_SECOND: i64 = 253_402_300_799;
/// The first second of the year 0.
const FIRST_SECOND: i64 = -62_167_219_200;

/// An instant, to the microsecond. In a document it is RFC 3339 with an offset.
///
/// ```
/// use grantline::Time;
///
/// let now = Time::try_from(std::time::SystemTime::now())?;
/// assert!(now > "2020-01-01T09:00:00+01:00".parse()?);
/// assert!(Time::from_unix(1_800_000_000_000).is_err(), "milliseconds are not seconds");
/// # Ok::<(), grantline::ValueError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

impl Time {
    /// The expiry of what does not expire.
    pub(crate) const NEVER: Self = Self(i64::MAX);
    /// Before every expiry.
    pub(crate) const DAWN: Self = Self(i64::MIN);
    /// The time of a call that came without one: later than every expiry but `NEVER`.
    pub(crate) const UNKNOWN: Self = Self(i64::MAX - 1);

    /// The instant that many seconds after 1970 began.
    ///
    /// # Errors
    /// If it is outside the years 1970 to 9999.
    #[inline]
    pub fn from_unix(seconds: i64) -> Result<Self, ValueError> {
        match seconds {
            0..=LAST_SECOND => Ok(Self(seconds * MICROS)),
            _ => Err(out_of_range()),
        }
    }

    #[inline(always)]
    pub(crate) fn or_unknown(now: impl Into<Option<Self>>) -> Self {
        now.into().unwrap_or(Self::UNKNOWN)
    }

    /// Whether something that expires then still holds now.
    #[inline(always)]
    pub(crate) fn is_before(self, expiry: Self) -> bool {
        self.0 < expiry.0
    }

    /// Whole seconds since 1970 began.
    #[inline]
    pub fn unix_seconds(self) -> i64 {
        self.0.div_euclid(MICROS)
    }

    /// How long after `earlier` this is, or zero if it is not after it.
    pub fn duration_since(self, earlier: Self) -> std::time::Duration {
        let micros = u64::try_from(self.0.saturating_sub(earlier.0));
        std::time::Duration::from_micros(micros.unwrap_or(0))
    }
}

#[cold]
fn out_of_range() -> ValueError {
    ValueError::new(
        "the time is outside the years 1970 to 9999",
        "give Unix time in seconds, not milliseconds",
    )
}

impl TryFrom<SystemTime> for Time {
    type Error = ValueError;

    fn try_from(time: SystemTime) -> Result<Self, ValueError> {
        let since = time
            .duration_since(UNIX_EPOCH)
            .map_err(|_| out_of_range())?;
        let whole = Self::from_unix(since.as_secs().try_into().unwrap_or(i64::MAX))?;
        Ok(Self(whole.0 + i64::from(since.subsec_micros())))
    }
}

impl FromStr for Time {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let time = DateTime::parse_from_rfc3339(text).map_err(|_| {
            ValueError::new(
                format!("{} is not an RFC 3339 time with an offset", Quoted(text)),
                "write the date, the time and Z or an offset, as in \"2027-01-15T08:00:00Z\"",
            )
        })?;
        // Rounded up, so that nothing expires before its time. It stays within its second, as a
        // leap second does too, since the year 9999 has no next one to write.
        let micros = i64::from(time.timestamp_subsec_nanos().div_ceil(1000));
        Ok(Self(time.timestamp() * MICROS + micros.min(MICROS - 1)))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // An offset can put an instant outside UTC's four-digit years, and it must read back.
        let east = match self.unix_seconds() {
            ..FIRST_SECOND => 86_340,
            FIRST_SECOND..=LAST_SECOND => 0,
            _ => -86_340,
        };
        let time = DateTime::from_timestamp_micros(self.0).zip(FixedOffset::east_opt(east));
        match time.map(|(time, offset)| time.with_timezone(&offset)) {
            Some(time) => f.write_str(&time.to_rfc3339_opts(SecondsFormat::AutoSi, true)),
            None => f.write_str("unknown"),
        }
    }
}

impl fmt::Debug for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Time({self})")
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Written)
    }
}

struct Written;

impl<'de> de::Visitor<'de> for Written {
    type Value = Time;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a time with an offset, such as \"2027-01-15T08:00:00Z\"")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Time, E> {
        text.parse().map_err(E::custom)
    }

    /// The `toml` crate hands over its own date-times as a map with one marked key.
    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Time, A::Error> {
        match map.next_key::<String>()? {
            Some(key) if key.starts_with("$__toml") => self.visit_str(&map.next_value::<String>()?),
            _ => Err(de::Error::invalid_type(de::Unexpected::Map, &self)),
        }
    }
}
