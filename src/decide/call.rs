//! What a host asks about.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::value::{Source, Time};

/// Who makes a request. The host authenticates; Grantline takes its word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Caller<'a> {
    /// An agent, by its name.
    Agent(&'a str),
    /// A credential, by its name in the policy and never by its secret.
    Credential(&'a str),
}

impl<'a> Caller<'a> {
    /// The agent's or the credential's name.
    pub fn name(self) -> &'a str {
        match self {
            Self::Agent(name) | Self::Credential(name) => name,
        }
    }

    pub(crate) fn source(self) -> Source {
        match self {
            Self::Agent(_) => Source::Agent,
            Self::Credential(_) => Source::Credential,
        }
    }
}

/// As in `agent scout`.
impl fmt::Display for Caller<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = crate::value::text::Plain(self.name());
        match self {
            Self::Agent(_) => write!(f, "agent {name}"),
            Self::Credential(_) => write!(f, "credential {name}"),
        }
    }
}

/// The way by which a call reaches its tool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Door {
    /// By the tool's own name.
    #[default]
    Direct,
    /// Through `read_tool`, which runs only free reads.
    ReadTool,
    /// Through `run_tool`, under exactly the checks of a direct call.
    RunTool,
}

/// The host's word that a person approved one call. Nothing that an agent sends can give it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Approval {
    /// Nobody has approved the call.
    #[default]
    Absent,
    /// A person approved this tool with these arguments.
    Given,
}

/// A call's arguments, borrowed as the host parsed them. Made from a JSON value or object.
#[derive(Clone, Copy, Default)]
pub struct Arguments<'a>(pub(crate) Given<'a>);

#[derive(Clone, Copy, Default)]
pub(crate) enum Given<'a> {
    #[default]
    Nothing,
    Object(&'a Map<String, Value>),
    /// A value that has no keys, and so fails every rule.
    Other,
}

impl<'a> Arguments<'a> {
    /// The object, unless the arguments were absent, `null` or something else.
    pub fn as_object(self) -> Option<&'a Map<String, Value>> {
        match self.0 {
            Given::Object(object) => Some(object),
            _ => None,
        }
    }
}

impl<'a> From<&'a Map<String, Value>> for Arguments<'a> {
    fn from(object: &'a Map<String, Value>) -> Self {
        Self(Given::Object(object))
    }
}

impl<'a> From<&'a Value> for Arguments<'a> {
    fn from(value: &'a Value) -> Self {
        match value {
            Value::Null => Self(Given::Nothing),
            Value::Object(object) => object.into(),
            _ => Self(Given::Other),
        }
    }
}

impl<'a, T> From<Option<&'a T>> for Arguments<'a>
where
    &'a T: Into<Self>,
{
    fn from(arguments: Option<&'a T>) -> Self {
        arguments.map_or_default(Into::into)
    }
}

/// Shows no values, which may be secrets.
impl fmt::Debug for Arguments<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Arguments").finish_non_exhaustive()
    }
}

/// One call of one tool. A tool's name alone converts to one.
///
/// ```
/// use grantline::{Call, Time};
///
/// let arguments = serde_json::json!({"city": "Oslo"});
/// let call = Call::new("get_weather").arguments(&arguments).at(Time::from_unix(1_800_000_000)?);
/// # Ok::<(), grantline::ValueError>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Call<'a> {
    pub(crate) tool: &'a str,
    pub(crate) arguments: Arguments<'a>,
    pub(crate) now: Time,
    pub(crate) door: Door,
    pub(crate) approval: Approval,
}

impl<'a> Call<'a> {
    /// A direct call, without arguments, approval or a time.
    #[inline]
    pub fn new(tool: &'a str) -> Self {
        Self {
            tool,
            arguments: Arguments::default(),
            now: Time::UNKNOWN,
            door: Door::Direct,
            approval: Approval::Absent,
        }
    }

    /// Sets the arguments that conditions test. Run the tool with these very ones.
    #[inline]
    pub fn arguments(self, arguments: impl Into<Arguments<'a>>) -> Self {
        Self {
            arguments: arguments.into(),
            ..self
        }
    }

    /// Sets the time. Without one, whatever can expire has expired, and a caller with an hourly
    /// limit is refused.
    #[inline]
    pub fn at(self, now: impl Into<Option<Time>>) -> Self {
        Self {
            now: Time::or_unknown(now),
            ..self
        }
    }

    /// Sets the door. [`Session::dispatch`](crate::Session::dispatch) does this by itself.
    #[inline]
    pub fn through(self, door: Door) -> Self {
        Self { door, ..self }
    }

    /// States whether a person approved this call.
    #[inline]
    pub fn approval(self, approval: Approval) -> Self {
        Self { approval, ..self }
    }
}

impl<'a> From<&'a str> for Call<'a> {
    #[inline]
    fn from(tool: &'a str) -> Self {
        Self::new(tool)
    }
}

impl<'a> From<&'a String> for Call<'a> {
    #[inline]
    fn from(tool: &'a String) -> Self {
        Self::new(tool)
    }
}
