//! From a `tools/call` to an answer, or to leave to run a tool.

use std::ops::Deref;
use std::sync::Arc;

use grantline::discover::Dispatch;
use grantline::meter::Tally;
use grantline::{Approval, Call, Denial, Permit, Unmetered};
use rmcp::RoleServer;
use rmcp::model::{CallToolRequestParams, CallToolResponse, CallToolResult, ProtocolVersion};
use rmcp::service::RequestContext;

use crate::approval::{Reply, marked};
use crate::link::Link;
use crate::meter::AnyMeter;
use crate::{Gate, Pending, Verdict, now, refusal};

/// The [`Permit`] of a call, in the extensions of the request that the inner handler gets.
///
/// ```
/// use grantline_rmcp::Permitted;
/// use rmcp::{RoleServer, service::RequestContext};
///
/// fn providers(context: &RequestContext<RoleServer>) -> Vec<&str> {
///     let permit = context.extensions.get::<Permitted>();
///     permit.iter().flat_map(|permit| permit.routes()).map(|route| route.provider()).collect()
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Permitted(Arc<Permit<'static>>);

impl Deref for Permitted {
    type Target = Permit<'static>;

    fn deref(&self) -> &Permit<'static> {
        &self.0
    }
}

pub(crate) enum Outcome {
    Answer(Box<CallToolResponse>),
    Run(Permitted),
}

impl Outcome {
    fn answer(response: impl Into<CallToolResponse>) -> Self {
        Self::Answer(Box::new(response.into()))
    }
}

fn call_of(request: &CallToolRequestParams) -> Call<'_> {
    Call::new(&request.name).arguments(request.arguments.as_ref())
}

impl Gate {
    /// If the tool is to run, the request then holds the name and arguments that were checked.
    pub(crate) async fn decide(
        &self,
        link: &Link,
        request: &mut CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Outcome {
        let reply = Reply::take(request);
        let mut decided = self.dispatch(link, request, Approval::Absent).await;
        if let Err(Denial::ApprovalRequired { .. }) = decided {
            let can_ask = context.protocol_version() >= Some(ProtocolVersion::V_2026_07_28);
            // Boxed, so that other calls do not carry its state.
            match Box::pin(self.ask(link, request, reply, context)).await {
                // The policy, the time and the counts have moved on during the wait.
                Verdict::Approved => decided = self.dispatch(link, request, Approval::Given).await,
                Verdict::Ask(question) if can_ask => return Outcome::answer(marked(question)),
                Verdict::Ask(_) | Verdict::Refused => {}
            }
        }
        decided.unwrap_or_else(|denial| {
            let tool = (call_of(request).target()).map_or(&*request.name, |(tool, _)| tool);
            refusal::log(&link.identity, Some(tool), &denial);
            Outcome::answer(refusal::result(&denial))
        })
    }

    async fn dispatch(
        &self,
        link: &Link,
        request: &mut CallToolRequestParams,
        approval: Approval,
    ) -> Result<Outcome, Denial> {
        let call = call_of(request).approval(approval).at(now());
        let answer = |value| Ok(Outcome::answer(CallToolResult::structured(value)));
        let (permit, arguments) = match &self.meter {
            None => match link.session().dispatch(call)? {
                Dispatch::Answer(value) => return answer(value),
                Dispatch::Run { permit, arguments } => (permit.into_owned(), arguments),
            },
            Some(meter) => {
                let (unmetered, arguments) = match link.session().dispatch_unmetered(call)? {
                    Dispatch::Answer(value) => return answer(value),
                    Dispatch::Run { permit, arguments } => (permit.into_owned(), arguments),
                };
                (count(&**meter, unmetered).await?, arguments)
            }
        };
        let tool = permit.tool().name();
        tracing::debug!(caller = %link.identity, tool, ?approval, "permitted");
        // The names differ exactly when the call came through a meta tool.
        if request.name != tool {
            request.arguments = arguments.cloned();
            request.name = tool.to_owned().into();
        }
        Ok(Outcome::Run(Permitted(Arc::new(permit))))
    }

    async fn ask(
        &self,
        link: &Link,
        request: &CallToolRequestParams,
        Reply { responses, state }: Reply,
        context: &RequestContext<RoleServer>,
    ) -> Verdict {
        let (Some(hook), Some((tool, arguments))) = (&self.hook, call_of(request).target()) else {
            return Verdict::Refused;
        };
        let verdict = hook(Pending {
            caller: link.identity.clone(),
            tool: tool.into(),
            arguments: arguments.cloned().unwrap_or_default(),
            responses,
            state,
            context: context.clone(),
        });
        tokio::select! {
            biased;
            () = context.ct.cancelled() => Verdict::Refused,
            verdict = verdict => verdict,
        }
    }
}

async fn count(meter: &dyn AnyMeter, call: Unmetered<'static>) -> Result<Permit<'static>, Denial> {
    let limits = Vec::from_iter(call.limits());
    let tally = match limits.is_empty() {
        true => Tally::Counted,
        false => (meter.count(&limits, now().ok_or(Denial::TimeRequired)?)).await,
    };
    call.settle(tally)
}
