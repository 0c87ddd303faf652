//! Asking the host whether a person approves a call.

use std::fmt;

use rmcp::RoleServer;
use rmcp::model::{CallToolRequestParams, InputRequiredResult, InputResponses, JsonObject};
use rmcp::service::RequestContext;

use crate::{BoxFuture, Identity};

/// Starts the `requestState` of the hook's questions, to tell them from the inner server's.
const OURS: &str = "grantline:";

pub(crate) type Hook = dyn Fn(Pending) -> BoxFuture<'static, Verdict> + Send + Sync;

/// A call that lacks only a person's approval, for the hook of [`Gate::approving`].
///
/// ```
/// use grantline_rmcp::{Gate, Pending, Verdict};
/// # let engine = grantline::Engine::new(grantline::Policy::from_json(r#"{"format": 1}"#)?);
/// # async fn on_call_person_agrees(_: String) -> bool { false }
///
/// let gate = Gate::new(engine).approving(|call: Pending| async move {
///     let question = format!("May {} run {} with {:?}?", call.caller, call.tool, call.arguments);
///     match on_call_person_agrees(question).await {
///         true => Verdict::Approved,
///         false => Verdict::Refused,
///     }
/// });
/// # Ok::<(), grantline::PolicyError>(())
/// ```
///
/// [`Gate::approving`]: crate::Gate::approving
#[non_exhaustive]
pub struct Pending {
    /// Who calls.
    pub caller: Identity,
    /// The tool that would run, never `run_tool` or `read_tool`.
    pub tool: String,
    /// The arguments that it would get.
    pub arguments: JsonObject,
    /// What the client sent back after a [`Verdict::Ask`]. A client can make this up.
    pub responses: Option<InputResponses>,
    /// The `request_state` of that question, as the client sent it back.
    pub state: Option<String>,
    /// The request, whose peer can be asked under protocols before 2026-07-28.
    pub context: RequestContext<RoleServer>,
}

/// Shows no arguments or headers, which may be secrets.
impl fmt::Debug for Pending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending")
            .field("caller", &self.caller)
            .field("tool", &self.tool)
            .finish_non_exhaustive()
    }
}

/// The host's answer to a [`Pending`] call.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Verdict {
    /// A person approved this one call.
    Approved,
    /// The call is refused with `APPROVAL_REQUIRED`.
    Refused,
    /// Answers `input_required`, so that the client asks its user and calls again. It needs
    /// protocol 2026-07-28; an older client is refused.
    Ask(InputRequiredResult),
}

/// The client's reply to a question of the hook's.
#[derive(Default)]
pub(crate) struct Reply {
    pub responses: Option<InputResponses>,
    pub state: Option<String>,
}

impl Reply {
    /// Takes it out of the request, since the inner server did not ask.
    pub fn take(request: &mut CallToolRequestParams) -> Self {
        match (request.request_state).take_if(|state| state.starts_with(OURS)) {
            Some(state) => Self {
                responses: request.input_responses.take(),
                state: Some(state[OURS.len()..].to_owned()).filter(|state| !state.is_empty()),
            },
            None => Self::default(),
        }
    }
}

pub(crate) fn marked(mut question: InputRequiredResult) -> InputRequiredResult {
    (question.request_state.get_or_insert_default()).insert_str(0, OURS);
    question
}
