//! From the checks' verdict to a permit or a denial.

use super::arguments::closest_failure;
use super::providers::Choice;
use super::recorder::Recorder;
use super::ticket::Ticket;
use super::{Call, Cause, Denial, Found, Hold, Permit, Refusal, Rejections, Scope, Withheld};

/// Whether a decision counts in the engine's own meter.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Metering {
    Own,
    Hosts,
}

/// An answer that lacks only its hold on the snapshot, which cannot be moved while it is read.
pub(crate) struct Outcome {
    ticket: Ticket,
    permitted: bool,
}

impl Scope<'_> {
    /// Checks 2 to 10.
    #[inline(always)]
    pub fn decide(
        &self,
        found: Option<Found<'_>>,
        call: &Call<'_>,
        metering: Metering,
        recorder: &mut impl Recorder,
    ) -> Result<Outcome, Denial> {
        let not_served = |cause| Denial::ToolNotInToolset {
            similar: Box::default(),
            cause: Withheld(cause),
        };
        let Some(found) = found else {
            return Err(not_served(Cause::UnknownTool));
        };
        let (choice, permitted) = match self.check(found, call, recorder) {
            Ok(choice) => (choice, true),
            Err(Refusal::NoneMatches { fell_back }) => (
                Choice {
                    fell_back,
                    ..Choice::NONE
                },
                false,
            ),
            Err(Refusal::NotAllowed(by, cause)) => {
                return Err(Denial::ToolNotAllowed {
                    by,
                    cause: Withheld(cause),
                });
            }
            Err(Refusal::NotServed(cause)) => return Err(not_served(cause)),
            Err(Refusal::NotReadOnly) => return Err(Denial::ToolNotReadOnly),
            Err(Refusal::NoneLive) => return Err(Denial::NoProviderAvailable),
            Err(Refusal::Approval(by)) => return Err(Denial::ApprovalRequired { by }),
            Err(Refusal::Argument(by, position)) => {
                let failure = self
                    .layer(by)
                    .and_then(|layer| closest_failure(layer, position, call.arguments));
                let failure = failure.expect("a condition that failed has a rule that did");
                return Err(Denial::ArgumentNotAllowed { by, failure });
            }
        };
        if permitted && metering == Metering::Own {
            self.count()?;
        }
        Ok(Outcome {
            ticket: self.ticket(found, call.door, choice),
            permitted,
        })
    }
}

impl Outcome {
    /// A denial outlives its session, so it may need another hold than a permit does.
    #[inline(always)]
    pub fn holding<'a>(
        self,
        hold: Hold<'a>,
        for_denial: impl FnOnce(Hold<'a>) -> Hold<'static>,
    ) -> Result<Permit<'a>, Denial> {
        let Self { ticket, permitted } = self;
        match permitted {
            true => Ok(Permit::new(hold, ticket)),
            false => Err(Denial::NoProviderMatchesRules {
                rejected: Rejections {
                    policy: for_denial(hold),
                    ticket,
                },
            }),
        }
    }
}
