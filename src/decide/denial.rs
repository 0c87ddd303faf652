//! Why a request is refused, as the agent may hear it.

use std::fmt;

use serde::{Serialize, Serializer};

use super::{ArgumentFailure, Rejections, Withheld};
use crate::limits::URL_BYTES;
use crate::value::text::{Quoted, join};
use crate::value::{Name, Source};

/// A refusal, with a stable [`code`](Self::code). It borrows nothing, so `?` works on it.
///
/// `Display`, `Debug` and `Serialize` give only what the agent may know. What the operator needs
/// comes from [`detail`](Self::detail) alone.
///
/// ```
/// use grantline::{Caller, Denial, Engine, Policy, Source};
///
/// let engine = Engine::new(Policy::from_json(r#"{
///     "format": 1,
///     "tools": {"wipe": {}},
///     "agents": {"scout": {"access": {"mode": "ALL", "deny": ["wipe"]}}}
/// }"#)?);
/// let denial = engine.decide(Caller::Agent("scout"), "/", "wipe").unwrap_err();
/// std::assert_matches!(denial, Denial::ToolNotAllowed { by: Source::Agent, .. });
/// assert_eq!(denial.detail().to_string(), "TOOL_NOT_ALLOWED by AGENT: a deny pattern matches the tool");
/// # Ok::<(), grantline::PolicyError>(())
/// ```
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Denial {
    /// There is no such agent or credential, or the session's caller was removed.
    #[error("This caller is not known. Ask the operator for a valid credential.")]
    UnknownCaller,

    /// The credential has expired, or can expire and the host gave no time.
    #[error("This credential has expired. Ask the operator for a new one.")]
    CallerExpired,

    /// The query has an unknown parameter or a bad value.
    #[error(
        "The URL's parameter {} is unknown or has a bad value. The URL may have tools=, category= and \
         toolsets= with lists, free= and readonly= with 1 or 0, and one discovery= of auto, full or search.",
        Quoted(parameter)
    )]
    #[non_exhaustive]
    UrlInvalid {
        /// The parameter's name, as it was written.
        parameter: Name,
    },

    /// The URL is longer than [`URL_BYTES`]. Its code is that of [`UrlInvalid`](Self::UrlInvalid).
    #[error("The URL is longer than {} KiB. Shorten its lists.", URL_BYTES >> 10)]
    UrlTooLong,

    /// The path is malformed, or its toolset or version is missing or hidden.
    #[error("Nothing is served at this URL. Check its toolset and version.")]
    UrlNotFound,

    /// The view does not serve the tool, or there is no such tool.
    #[error("No such tool is served at this URL. {}", Suggest(similar))]
    #[non_exhaustive]
    ToolNotInToolset {
        /// Callable tools with a similar name. Only a dispatch looks for them.
        similar: Box<[Name]>,
        /// Why, for [`detail`](Self::detail).
        cause: Withheld,
    },

    /// A layer does not allow the tool.
    #[error("You may not use this tool. Use another, or ask the operator for access.")]
    #[non_exhaustive]
    ToolNotAllowed {
        /// The first such layer.
        by: Source,
        /// Why, for [`detail`](Self::detail).
        cause: Withheld,
    },

    /// `read_tool` was asked to run a tool that is not a `read`.
    #[error("This tool is not read-only. Call it through run_tool.")]
    ToolNotReadOnly,

    /// The arguments fail a condition.
    #[error("{failure}")]
    #[non_exhaustive]
    ArgumentNotAllowed {
        /// The first layer with such a condition.
        by: Source,
        /// The argument, and what it may be.
        failure: ArgumentFailure,
    },

    /// The tool has no live offer.
    #[error("No provider can serve this tool now. Try again later, or use another tool.")]
    NoProviderAvailable,

    /// No live offer meets the provider rules.
    #[error("No provider of this tool meets the rules for this call. {}", rejected.advice())]
    #[non_exhaustive]
    NoProviderMatchesRules {
        /// What stands in the way, for [`detail`](Self::detail).
        rejected: Rejections,
    },

    /// The call would be permitted with a person's approval.
    #[error(
        "This call needs a person's approval, which was not given. Tell the user what you wanted to do."
    )]
    #[non_exhaustive]
    ApprovalRequired {
        /// The first layer that asks for it.
        by: Source,
    },

    /// An hourly limit is full.
    #[error("The hourly limit of calls is used up. Try again in {retry_after} seconds.")]
    #[non_exhaustive]
    RateLimited {
        /// The first layer whose limit is full.
        by: Source,
        /// The seconds until its hour ends.
        retry_after: u64,
    },

    /// The caller has an hourly limit, and the host's shared meter could not be reached.
    #[error(
        "The server cannot count this call against its limits now. Try again in a few seconds."
    )]
    MeterUnavailable,

    /// The caller has an hourly limit, and the host gave no time. See [`Call::at`](super::Call::at).
    #[error(
        "The server gave no time for this call, so its hourly limits cannot be kept. Tell the operator."
    )]
    TimeRequired,

    /// A meta tool was called wrongly.
    #[error("{message}")]
    #[non_exhaustive]
    InvalidArguments {
        /// What is wrong, and how to call it.
        message: Box<str>,
    },
}

impl Denial {
    /// The stable code, such as `TOOL_NOT_ALLOWED`.
    pub fn code(&self) -> &'static str {
        match self {
            Self::UnknownCaller => "UNKNOWN_CALLER",
            Self::CallerExpired => "CALLER_EXPIRED",
            Self::UrlInvalid { .. } | Self::UrlTooLong => "MCP_URL_INVALID",
            Self::UrlNotFound => "MCP_URL_NOT_FOUND",
            Self::ToolNotInToolset { .. } => "TOOL_NOT_IN_TOOLSET",
            Self::ToolNotAllowed { .. } => "TOOL_NOT_ALLOWED",
            Self::ToolNotReadOnly => "TOOL_NOT_READ_ONLY",
            Self::ArgumentNotAllowed { .. } => "ARGUMENT_NOT_ALLOWED",
            Self::NoProviderAvailable => "NO_PROVIDER_AVAILABLE",
            Self::NoProviderMatchesRules { .. } => "NO_PROVIDER_MATCHES_RULES",
            Self::ApprovalRequired { .. } => "APPROVAL_REQUIRED",
            Self::RateLimited { .. } => "RATE_LIMITED",
            Self::MeterUnavailable => "METER_UNAVAILABLE",
            Self::TimeRequired => "TIME_REQUIRED",
            Self::InvalidArguments { .. } => "INVALID_ARGUMENTS",
        }
    }

    /// The seconds after which the same call may pass, where that is known.
    pub fn retry_after(&self) -> Option<u64> {
        match self {
            Self::RateLimited { retry_after, .. } => Some(*retry_after),
            _ => None,
        }
    }
}

struct Suggest<'a>(&'a [Name]);

impl fmt::Display for Suggest<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [] => f.write_str("List or search the tools, and use one of their names."),
            names => write!(
                f,
                "Did you mean {}?",
                join(names.iter().map(|n| Quoted(n)), " or ")
            ),
        }
    }
}

/// The agent's form: `code`, `message`, and `retry_after` where there is one.
impl Serialize for Denial {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Denial<'a> {
            code: &'a str,
            message: fmt::Arguments<'a>,
            #[serde(skip_serializing_if = "Option::is_none")]
            retry_after: Option<u64>,
        }
        Denial {
            code: self.code(),
            message: format_args!("{self}"),
            retry_after: self.retry_after(),
        }
        .serialize(to)
    }
}
