//! Reading a step.

use std::time::{Duration, UNIX_EPOCH};
use std::{borrow::Cow, fmt, ops::Deref};

use grantline::{Caller, Door, Price, Time};
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Value, value::RawValue};

use crate::Fault;

/// A string that is borrowed from the line unless it has escapes. serde does not borrow a `Cow`
/// that stands directly in an `Option`.
#[derive(Deserialize)]
pub(crate) struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum List {
    Callable,
    Advertised,
}

/// Declares a step's keys, and reads them in place: a step is large, and a derived `Deserialize`
/// moves it several times.
macro_rules! step {
    ($($key:ident: $type:ty,)*) => {
        /// The keys of every kind of step. `null` counts as absent.
        #[derive(Default)]
        pub(crate) struct Step<'a> {
            $(pub $key: Option<$type>,)*
            given: Keys,
        }

        #[derive(Clone, Copy, Deserialize)]
        #[serde(field_identifier)]
        #[expect(non_camel_case_types, reason = "they are spelled as in JSON")]
        enum Key {
            $($key,)*
        }

        const KEYS: &[&str] = &[$(stringify!($key)),*];

        impl<'a> Step<'a> {
            /// Returns whether the value is other than `null`.
            fn set<A: MapAccess<'a>>(&mut self, key: Key, map: &mut A) -> Result<bool, A::Error> {
                match key {
                    $(Key::$key => {
                        self.$key = map.next_value()?;
                        Ok(self.$key.is_some())
                    })*
                }
            }
        }
    };
}

step! {
    call: Text<'a>,
    list: List,
    search: Text<'a>,
    edit: &'a RawValue,
    who_can: Text<'a>,
    diff: &'a RawValue,
    limits: &'a RawValue,
    pay: Text<'a>,
    release: Text<'a>,

    agent: Text<'a>,
    credential: Text<'a>,
    url: Text<'a>,
    now: f64,
    door: Door,
    arguments: Value,
    approved: bool,
    toolset: Text<'a>,
    offset: usize,
    limit: usize,
    amount: Price,
    payee: Text<'a>,
}

/// A bit for each [`Key`].
type Keys = u32;

macro_rules! keys {
    ($($key:ident)*) => { 0 $(| 1 << Key::$key as Keys)* };
}

impl<'a> Visitor<'a> for &mut Step<'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a step, as a JSON object on one line")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        let mut seen: Keys = 0;
        while let Some(key) = map.next_key::<Key>()? {
            let bit = 1 << key as Keys;
            if seen & bit != 0 {
                return Err(de::Error::duplicate_field(KEYS[key as usize]));
            }
            seen |= bit;
            if self.set(key, &mut map)? {
                self.given |= bit;
            }
        }
        Ok(())
    }
}

/// What a step asks, with the value of the key that says so.
#[derive(Clone, Copy)]
pub(crate) enum Kind<'a> {
    Call(&'a str),
    List(List),
    Search(&'a str),
    Edit(&'a str),
    WhoCan(&'a str),
    Diff(&'a str),
    Limits(&'a str),
    Pay(&'a str),
    Release(&'a str),
}

/// serde_json counts the lines of one step, and names Rust's types.
#[cold]
fn in_plain_words(error: serde_json::Error) -> Fault {
    let said = error.to_string().replace(" at line 1 column", " at column");
    said.replace("expected f64", "expected Unix seconds")
        .replace("expected usize", "expected a whole number, 0 or more")
        .replace("trailing characters", "more after the step, before any LF")
        .into()
}

impl<'a> Step<'a> {
    pub fn read(&mut self, line: &'a [u8]) -> Result<(), Fault> {
        if !line.starts_with(b"{") {
            return Err("a step is a JSON object on one line, in UTF-8".into());
        }
        let mut json = serde_json::Deserializer::from_str(str::from_utf8(line)?);
        let read = json.deserialize_map(self).and_then(|()| json.end());
        read.map_err(in_plain_words)
    }

    /// Refuses a key that this kind of step would not use, since it would seem to be enforced.
    pub fn kind(&self) -> Result<Kind<'_>, Fault> {
        const KINDS: Keys = keys!(call list search edit who_can diff limits pay release);
        const CALLER: Keys = keys!(agent credential url);
        let one = (self.given & KINDS).is_power_of_two();
        let (kind, uses) = match one.then_some(self) {
            Some(Self { call: Some(tool), .. }) => (Kind::Call(tool), CALLER | keys!(door arguments approved)),
            Some(Self { list: Some(list), .. }) => (Kind::List(*list), CALLER),
            Some(Self { search: Some(query), .. }) => (Kind::Search(query), CALLER | keys!(toolset offset limit)),
            Some(Self { edit: Some(edits), .. }) => (Kind::Edit(edits.get()), 0),
            Some(Self { who_can: Some(tool), .. }) => (Kind::WhoCan(tool), 0),
            Some(Self { diff: Some(edits), .. }) => (Kind::Diff(edits.get()), 0),
            Some(Self { limits: Some(limits), .. }) => (Kind::Limits(limits.get()), 0),
            Some(Self { pay: Some(id), .. }) => (Kind::Pay(id), keys!(url amount payee)),
            Some(Self { release: Some(id), .. }) => (Kind::Release(id), 0),
            _ => return Err("a step has exactly one of call, list, search, edit, who_can, diff, limits, pay and release".into()),
        };
        let unused = self.given & !(KINDS | keys!(now) | uses);
        match KEYS.get(unused.trailing_zeros() as usize) {
            Some(key) => Err(format!("{key:?} does not belong in this kind of step").into()),
            None => Ok(kind),
        }
    }

    /// Unix seconds, which may have a fraction, as many languages' clocks give them.
    pub fn now(&self) -> Result<Option<Time>, Fault> {
        let Some(seconds) = self.now else {
            return Ok(None);
        };
        // This checks the range, outside which a `Duration` would panic.
        let whole = Time::from_unix(if seconds < 0.0 { -1 } else { seconds as i64 })?;
        Ok(Some(match whole.unix_seconds() as f64 == seconds {
            true => whole,
            false => (UNIX_EPOCH + Duration::from_secs_f64(seconds)).try_into()?,
        }))
    }

    pub fn caller(&self) -> Result<Caller<'_>, Fault> {
        match (&self.agent, &self.credential) {
            (Some(agent), None) => Ok(Caller::Agent(agent)),
            (None, Some(credential)) => Ok(Caller::Credential(credential)),
            _ => Err("name the caller as either \"agent\" or \"credential\"".into()),
        }
    }
}
