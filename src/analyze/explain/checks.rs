//! The findings on a call to a tool that exists, in the order of the decision's notes.

use super::{Case, Check, Story};
use crate::decide::recorder::Note;
use crate::decide::{Approval, Cause, Denial, Door};
use crate::policy::Traits;
use crate::problem::Place;
use crate::value::{Section, Source};

impl Story {
    /// Checks 2 to 9.
    pub(super) fn checks(&mut self, case: &Case<'_>, denial: Option<&Denial>) {
        let tool = Place::of(Section::Tools, &case.found.tool.name);
        let mut approval = None;
        for note in &case.notes {
            match *note {
                Note::Served => self.pass(
                    (Check::View, None, Some(tool.clone())),
                    "the URL serves the tool",
                ),
                Note::Access(source, verdict) => self.access(case, source, verdict),
                Note::Kind => {
                    if case.scope.traits.has(Traits::READ_ONLY) {
                        let place = case
                            .layer_place(Source::Credential)
                            .map(|p| p.key("read_only"));
                        self.pass(
                            (Check::ReadOnly, Some(Source::Credential), place),
                            "the tool is a read",
                        );
                    }
                    if case.call.door == Door::ReadTool
                        && !matches!(denial, Some(Denial::ToolNotReadOnly))
                    {
                        self.pass(
                            (Check::Door, None, Some(tool.clone().key("kind"))),
                            "the tool is a read",
                        );
                    }
                }
                Note::Arguments(source, position) => {
                    let about = (
                        Check::Arguments,
                        Some(source),
                        case.condition_place(source, position),
                    );
                    self.pass(about, "the arguments meet the condition");
                }
                Note::Approval(source, position) => {
                    approval.get_or_insert((source, case.condition_place(source, position)));
                }
                Note::Routed(fell_back) => {
                    self.0.fallback = fell_back;
                    self.providers(case, denial);
                }
                Note::Denied(..) | Note::Grant(..) => {}
            }
        }
        let approval = approval.map(|(source, place)| {
            (
                Check::Approval,
                Some(source),
                place.map(|p| p.key("approval")),
            )
        });
        match (denial, approval) {
            (Some(Denial::ToolNotInToolset { cause, .. }), _) => {
                let (place, fix) = match cause.0 {
                    Cause::PrivateToAnotherOrg => (
                        Some(tool.key("private_to")),
                        "remove private_to, or call from that org",
                    ),
                    Cause::Disabled => (Some(tool.key("enabled")), "enable the tool"),
                    Cause::NotInVersion => (
                        case.scope.list_place(),
                        "add the tool to the toolset, or use another URL",
                    ),
                    _ => (None, "widen or drop the URL's filter"),
                };
                self.fail((Check::View, None, place), cause.0.to_string(), fix);
            }
            (Some(Denial::ToolNotAllowed { by, cause }), _) if cause.0 == Cause::ReadOnly => self
                .fail(
                    (
                        Check::ReadOnly,
                        Some(*by),
                        case.layer_place(*by).map(|p| p.key("read_only")),
                    ),
                    format!(
                        "the credential is read-only, and the tool's kind is {}",
                        case.found.tool.kind
                    ),
                    "use a credential that is not read-only, or correct the tool's kind",
                ),
            (Some(Denial::ArgumentNotAllowed { by, failure }), _) => {
                let condition = case
                    .scope
                    .layer(*by)
                    .map(|layer| &layer.written.conditions[failure.condition()]);
                let place = case
                    .condition_place(*by, failure.condition())
                    .zip(condition.and_then(|c| c.arguments.as_ref()));
                let place = place.map(|(at, rules)| {
                    rules
                        .place(at, failure.alternative())
                        .key(failure.argument())
                });
                self.fail(
                    (Check::Arguments, Some(*by), place),
                    failure.to_string(),
                    "change the argument, or widen this rule",
                );
            }
            (Some(Denial::ToolNotReadOnly), _) => self.fail(
                (Check::Door, None, Some(tool.key("kind"))),
                format!(
                    "read_tool runs only reads, and the tool's kind is {}",
                    case.found.tool.kind
                ),
                "call it through run_tool",
            ),
            (Some(Denial::ApprovalRequired { .. }), Some(about)) => {
                self.fail(
                    about,
                    "a condition asks for approval, which was not given",
                    "have the host ask a person, or except the tool from the condition",
                );
            }
            (None, Some(about)) if case.call.approval == Approval::Given => {
                self.pass(about, "the host gave its approval")
            }
            _ => {}
        }
    }
}
