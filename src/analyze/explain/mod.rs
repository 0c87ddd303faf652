//! Putting the decision's own notes into words. Nothing here decides.

mod access;
mod advice;
mod case;
mod checks;
mod providers;

use super::{Check, Explanation, Finding};
use crate::decide::{Call, Caller, Cause, Denial, Hold, Metering, Scope, Url};
use crate::policy::Policy;
use crate::problem::Place;
use crate::value::text::{Plain, Quoted, clip};
use crate::value::{Name, Source, Time};
use case::Case;

pub(crate) fn explain(
    policy: &Policy,
    caller: Caller<'_>,
    url: Url<'_>,
    call: &Call<'_>,
    skipped: &[Name],
) -> Explanation {
    let path = match url {
        Url::Text(text) => text.split('?').next().unwrap_or(text),
        Url::View(view) => view.path.as_str(),
    };
    let mut story = Story(Explanation {
        caller: clip(&caller.to_string(), 300).into(),
        url: Plain(clip(path, 300)).to_string(),
        tool: Plain(clip(call.tool, 300)).to_string(),
        door: call.door,
        revision: policy.revision(),
        ..Explanation::default()
    });
    match story.tell(policy, caller, url, call, skipped) {
        Ok(()) => story.0.allow = true,
        Err(denial) => {
            story.0.message = Some(denial.to_string());
            story.0.denial = Some(denial.detail());
        }
    }
    story.0
}

struct Story(Explanation);

/// What a finding is about.
type About = (Check, Option<Source>, Option<Place>);

impl Story {
    fn pass(&mut self, (check, source, place): About, reason: impl Into<String>) {
        let path = place.map(|place| place.to_string());
        self.0.findings.push(Finding {
            check,
            source,
            passed: true,
            reason: reason.into(),
            path,
        });
    }

    fn fail(&mut self, about: About, reason: impl Into<String>, fix: impl Into<String>) {
        self.pass(about, reason);
        self.0
            .findings
            .last_mut()
            .into_iter()
            .for_each(|last| last.passed = false);
        self.0.fix = Some(fix.into());
    }

    fn tell(
        &mut self,
        policy: &Policy,
        caller: Caller<'_>,
        url: Url<'_>,
        call: &Call<'_>,
        skipped: &[Name],
    ) -> Result<(), Denial> {
        let scope = Scope::of(&policy.0, caller, call.now);
        self.caller(policy, caller, call.now, scope.as_ref().err());
        let mut scope = scope?;
        let org = &policy.0.parties(Source::Org)[scope.who.org].name;
        scope.go_to(url, skipped).inspect_err(|denial| {
            let fix = match denial {
                Denial::UrlNotFound => advice::on_path(policy, org, &self.0.url),
                _ => "correct the URL's query".into(),
            };
            self.fail((Check::Url, None, None), denial.to_string(), fix);
        })?;
        let list = scope.list_place();
        self.pass(
            (Check::Url, None, list.clone()),
            if list.is_some() {
                "it serves a toolset"
            } else {
                "it serves every tool"
            },
        );

        let (found, mut notes) = (policy.0.find_tool(call.tool), Vec::new());
        let outcome = scope.decide(found, call, Metering::Hosts, &mut notes);
        let outcome = outcome.holding(Hold::owned(&policy.0), |hold| hold, call.arguments);
        let Some(found) = found else {
            self.fail(
                (Check::View, None, None),
                Cause::UnknownTool.to_string(),
                advice::on_tool(policy, call.tool),
            );
            return outcome.map(drop);
        };
        let case = Case {
            scope,
            found,
            call,
            notes,
        };
        self.checks(&case, outcome.as_ref().err());
        let permit = outcome?;
        self.limits(&scope)?;
        self.0.providers = permit
            .routes()
            .map(|route| route.provider().into())
            .collect();
        Ok(())
    }

    fn caller(&mut self, policy: &Policy, caller: Caller<'_>, now: Time, denial: Option<&Denial>) {
        let (source, name) = (caller.source(), caller.name());
        let place = Place::of(source.section(), name);
        match denial {
            None => self.pass(
                (Check::Caller, None, Some(place)),
                "it exists, and has not expired",
            ),
            Some(Denial::CallerExpired) if now == Time::UNKNOWN => self.fail(
                (Check::Caller, None, Some(place.key("expires_at"))),
                "it can expire, and the call has no time",
                "have the host pass the time in",
            ),
            Some(Denial::CallerExpired) => self.fail(
                (Check::Caller, None, Some(place.key("expires_at"))),
                "it has expired",
                "set a later expires_at, or issue a new credential",
            ),
            Some(_) => self.fail(
                (Check::Caller, None, None),
                format!("no {} is named {}", source.noun(), Quoted(name)),
                advice::on_caller(policy, caller),
            ),
        }
    }

    fn limits(&mut self, scope: &Scope<'_>) -> Result<(), Denial> {
        let verdict = scope.has_room();
        for (limit, _) in scope.who.limits(scope.policy) {
            let place = Place::of(limit.source.section(), limit.name).key("calls_per_hour");
            let about = (Check::Limits, Some(limit.source), Some(place));
            match verdict {
                Err(Denial::RateLimited { by, retry_after }) if by == limit.source => {
                    let reason = format!("all {} calls of the hour are used", limit.calls_per_hour);
                    self.fail(
                        about,
                        reason,
                        format!("wait {retry_after} seconds, or raise the limit"),
                    );
                }
                Err(_) if scope.now == Time::UNKNOWN => self.fail(
                    about,
                    "the call has no time",
                    "have the host pass the time in",
                ),
                _ => {
                    self.pass(
                        about,
                        format!("its {} calls an hour are not used up", limit.calls_per_hour),
                    );
                    continue;
                }
            }
            break;
        }
        verdict
    }
}
