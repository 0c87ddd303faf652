//! Reading a step.

use std::time::{Duration, UNIX_EPOCH};
use std::{borrow::Cow, ops::Deref};

use grantline::{Caller, Door, Price, Time};
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use crate::Fault;

/// A string that is borrowed from the line unless it has escapes. serde does not borrow a `Cow`
/// that stands directly in an `Option`.
#[derive(Deserialize)]
pub struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum List {
    Callable,
    Advertised,
}

/// The keys of every kind of step. `null` counts as absent.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step<'a> {
    #[serde(borrow)]
    call: Option<Text<'a>>,
    list: Option<List>,
    search: Option<Text<'a>>,
    #[serde(borrow)]
    edit: Option<&'a RawValue>,
    who_can: Option<Text<'a>>,
    diff: Option<&'a RawValue>,
    limits: Option<&'a RawValue>,
    pay: Option<Text<'a>>,
    release: Option<Text<'a>>,

    agent: Option<Text<'a>>,
    credential: Option<Text<'a>>,
    pub url: Option<Text<'a>>,
    now: Option<f64>,
    pub door: Option<Door>,
    pub arguments: Option<Value>,
    pub approved: Option<bool>,
    pub toolset: Option<Text<'a>>,
    pub offset: Option<usize>,
    pub limit: Option<usize>,
    pub amount: Option<Price>,
    pub payee: Option<Text<'a>>,
}

/// What a step asks, with the value of the key that says so.
#[derive(Clone, Copy)]
pub enum Kind<'a> {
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

impl<'a> Step<'a> {
    pub fn read(line: &'a [u8]) -> Result<Self, Fault> {
        // serde would read a list as the keys' values in order.
        if !line.starts_with(b"{") {
            return Err("a step is a JSON object on one line".into());
        }
        Ok(serde_json::from_str(str::from_utf8(line)?)?)
    }

    /// Refuses a key that this kind of step would not use, since it would seem to be enforced.
    pub fn kind(&self) -> Result<Kind<'_>, Fault> {
        let kinds = [
            self.call.as_deref().map(Kind::Call),
            self.list.map(Kind::List),
            self.search.as_deref().map(Kind::Search),
            self.edit.map(|raw| Kind::Edit(raw.get())),
            self.who_can.as_deref().map(Kind::WhoCan),
            self.diff.map(|raw| Kind::Diff(raw.get())),
            self.limits.map(|raw| Kind::Limits(raw.get())),
            self.pay.as_deref().map(Kind::Pay),
            self.release.as_deref().map(Kind::Release),
        ];
        let mut given = kinds.iter().flatten();
        let (Some(&kind), None) = (given.next(), given.next()) else {
            return Err("a step has exactly one of call, list, search, edit, who_can, diff, limits, pay and release".into());
        };
        let (call, search, pay) = (
            self.call.is_some(),
            self.search.is_some(),
            self.pay.is_some(),
        );
        let has_caller = call || search || self.list.is_some();
        let keys = [
            ("agent", self.agent.is_some(), has_caller),
            ("credential", self.credential.is_some(), has_caller),
            ("url", self.url.is_some(), has_caller || pay),
            ("door", self.door.is_some(), call),
            ("arguments", self.arguments.is_some(), call),
            ("approved", self.approved.is_some(), call),
            ("toolset", self.toolset.is_some(), search),
            ("offset", self.offset.is_some(), search),
            ("limit", self.limit.is_some(), search),
            ("amount", self.amount.is_some(), pay),
            ("payee", self.payee.is_some(), pay),
        ];
        match keys.iter().find(|&&(_, given, used)| given && !used) {
            Some((key, ..)) => Err(format!("{key:?} does not belong in this kind of step").into()),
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
