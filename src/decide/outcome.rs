//! From the checks' verdict to a permit or a denial.

use std::hint::cold_path;

use super::arguments::closest_failure;
use super::providers::Choice;
use super::recorder::Recorder;
use super::ticket::Ticket;
use super::{Arguments, Call, Cause, Denial, Found, Hold, Permit, Refusal, Rejections};
use super::{Scope, Withheld};
use crate::meter::Uncounted;
use crate::policy::Traits;
use crate::store::NONE;

/// Whether a decision counts in the engine's own meter.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Metering {
    Own,
    Hosts,
}

/// An answer that lacks only its hold on the snapshot, which cannot be moved while it is read.
///
/// It is plain numbers, which stay in registers. A `Denial` here would be copied byte by byte.
#[derive(Clone, Copy)]
pub(crate) struct Outcome {
    ticket: Ticket,
    checked: Result<(), Refusal>,
    counted: Result<(), Uncounted>,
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
    ) -> Outcome {
        let checked = match found {
            Some(found) => self.check(found, call, recorder),
            None => Err(Refusal::NotServed(Cause::UnknownTool)),
        };
        let tool = found.map_or(NONE, |found| found.id);
        Outcome {
            ticket: self.ticket_for(tool, call.door, checked.unwrap_or(Choice::NONE)),
            checked: checked.map(drop),
            counted: match checked {
                Ok(_) if metering == Metering::Own => self.meter(1),
                _ => Ok(()),
            },
        }
    }

    /// Check 10, without counting.
    pub fn has_room(&self) -> Result<(), Denial> {
        self.meter(0).map_err(Uncounted::denial)
    }

    /// Check 10, in the engine's own meter.
    #[inline(always)]
    fn meter(&self, calls: u64) -> Result<(), Uncounted> {
        if !self.traits.has(Traits::LIMITS) {
            return Ok(());
        }
        cold_path();
        let quotas = self.read_layers().map(|layer| layer?.quota.as_ref());
        (self.policy.meter).count(self.who.org, quotas, self.now, calls)
    }
}

impl Uncounted {
    #[cold]
    fn denial(self) -> Denial {
        match self {
            Self::NoTime => Denial::TimeRequired,
            Self::Full { by, retry_after } => Denial::RateLimited { by, retry_after },
        }
    }
}

impl Outcome {
    /// A denial outlives its session, so it may need another hold than a permit does.
    #[inline(always)]
    pub fn holding<'a>(
        self,
        hold: Hold<'a>,
        for_denial: impl FnOnce(Hold<'a>) -> Hold<'static>,
        arguments: Arguments<'_>,
    ) -> Result<Permit<'a>, Denial> {
        let mut ticket = self.ticket;
        let Err(refusal) = self.checked else {
            return match self.counted {
                Ok(()) => Ok(Permit::new(hold, ticket)),
                Err(uncounted) => Err(uncounted.denial()),
            };
        };
        match refusal {
            Refusal::NotServed(cause) => Err(Denial::ToolNotInToolset {
                similar: Box::default(),
                cause: Withheld(cause),
            }),
            Refusal::NotAllowed(by, cause) => Err(Denial::ToolNotAllowed {
                by,
                cause: Withheld(cause),
            }),
            Refusal::NotReadOnly => Err(Denial::ToolNotReadOnly),
            Refusal::Argument(by) => {
                let (layer, found) = (ticket.who.layer(by, &hold), hold.known_tool(ticket.tool));
                let failure = layer.and_then(|layer| closest_failure(layer, found, arguments));
                let failure = failure.expect("a condition that failed has a rule that did");
                Err(Denial::ArgumentNotAllowed { by, failure })
            }
            Refusal::NoneLive => Err(Denial::NoProviderAvailable),
            Refusal::NoneMatches { fell_back } => {
                ticket.choice = Choice::NONE.after_fallback(fell_back);
                let policy = for_denial(hold);
                let rejected = Rejections { policy, ticket };
                Err(Denial::NoProviderMatchesRules { rejected })
            }
            Refusal::Approval(by) => Err(Denial::ApprovalRequired { by }),
        }
    }
}
