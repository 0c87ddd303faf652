//! Putting the decision's own notes into words. Nothing here decides.

use super::{Check, Explanation, Finding, OfferReport};
use crate::decide::providers::{Choice, is_live};
use crate::decide::recorder::{GrantAt, Lapse, Note};
use crate::decide::{
    Approval, Call, Caller, Cause, Denial, Door, Found, Hold, Metering, Scope, Url,
};
use crate::policy::{Location, Policy, Traits};
use crate::problem::Place;
use crate::value::text::{Plain, Quoted, clip, did_you_mean, join};
use crate::value::{Name, Section, Source, Time};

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
        self.caller(policy, caller, scope.as_ref().err());
        let mut scope = scope?;
        scope.go_to(url, skipped).inspect_err(|denial| {
            let fix = match denial {
                Denial::UrlNotFound => "use /, /my/SLUG for a toolset of the caller's org, or /@ORG/SLUG for one that is public and has a public version",
                _ => "correct the URL's query",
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
            let guess = did_you_mean(call.tool, policy.0.tools.names());
            self.fail(
                (Check::View, None, None),
                Cause::UnknownTool.to_string(),
                guess.unwrap_or("add the tool to the policy".into()),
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

    fn caller(&mut self, policy: &Policy, caller: Caller<'_>, denial: Option<&Denial>) {
        let (source, name) = (caller.source(), caller.name());
        let place = Place::of(source.section(), name);
        match denial {
            None => self.pass(
                (Check::Caller, None, Some(place)),
                "it exists, and has not expired",
            ),
            Some(Denial::CallerExpired) => self.fail(
                (Check::Caller, None, Some(place.key("expires_at"))),
                "it has expired, or no time was given",
                "set a later expires_at, or issue a new credential",
            ),
            Some(_) => self.fail(
                (Check::Caller, None, None),
                format!("no {} is named {}", source.noun(), Quoted(name)),
                did_you_mean(name, policy.0.parties(source).names())
                    .unwrap_or(format!("add the {}", source.noun())),
            ),
        }
    }

    /// Checks 2 to 9.
    fn checks(&mut self, case: &Case<'_>, denial: Option<&Denial>) {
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

    fn access(&mut self, case: &Case<'_>, source: Source, verdict: Result<(), Cause>) {
        let Some(layer) = case.layer_place(source) else {
            return;
        };
        let about = |place| (Check::Access, Some(source), Some(place));
        let access = layer.clone().key("access");
        let grants = case.notes.iter().filter_map(|note| match *note {
            Note::Grant(of, GrantAt::Tools(i), lapse) if of == source => {
                Some((access.clone().key("tools").index(i), lapse))
            }
            Note::Grant(of, GrantAt::Toolsets(i), lapse) if of == source => {
                Some((access.clone().key("toolsets").index(i), lapse))
            }
            _ => None,
        });
        match (verdict, grants.min_by_key(|(_, lapse)| lapse.is_some())) {
            (Ok(()), Some((grant, _))) => self.pass(about(grant), "this grant allows the tool"),
            (Ok(()), None) => self.pass(
                about(layer),
                format!("the {} needs no grant", source.noun()),
            ),
            (Err(Cause::KindNotAllowed), _) => {
                let kind = case.found.tool.kind;
                self.fail(
                    about(access.key("kinds")),
                    format!("the kind {kind} is not allowed"),
                    format!("add \"{kind}\" to kinds"),
                );
            }
            (Err(cause @ Cause::Denied), _) => {
                let position = case.notes.iter().find_map(|note| match *note {
                    Note::Denied(position) => Some(position),
                    _ => None,
                });
                let place = position.into_iter().fold(access.key("deny"), Place::index);
                self.fail(
                    about(place),
                    cause.to_string(),
                    "remove or narrow this pattern; a deny beats every grant",
                );
            }
            (Err(_), Some((grant, Some(lapse)))) => {
                let (reason, fix) = match lapse {
                    Lapse::Expired => ("has expired", "set a later expires_at".into()),
                    Lapse::NotPublic => (
                        "is on a toolset or version that is not public",
                        "have its owner share it".into(),
                    ),
                    Lapse::OtherUrl => ("holds only on its toolset's URL", case.other_url()),
                    Lapse::OtherEntry => (
                        "is on a version whose entry differs from this URL's",
                        case.other_url(),
                    ),
                };
                self.fail(
                    about(grant),
                    format!("the grant that names the tool {reason}"),
                    fix,
                );
            }
            (Err(cause), _) => {
                let fix = format!(
                    "add {} to {}, or grant a toolset that holds it",
                    Quoted(&case.found.tool.name),
                    access.clone().key("tools")
                );
                self.fail(about(access), cause.to_string(), fix);
            }
        }
    }

    fn providers(&mut self, case: &Case<'_>, denial: Option<&Denial>) {
        let (policy, tool) = (case.scope.policy, case.found.tool);
        let asked = case.scope.ticket(case.found, case.call.door, Choice::NONE);
        let (offers, rules) = (
            Place::of(Section::Tools, &tool.name).key("offers"),
            asked.rules(policy),
        );
        for offer in tool.offers() {
            let provider = &policy.providers[offer.provider];
            let fails = Source::ALL.iter().zip(rules.obstacles(offer, provider));
            self.0.offers.push(OfferReport {
                provider: provider.name.clone(),
                price: offer.price.clone(),
                tier: provider.standing.tier,
                quality: provider.standing.quality(),
                live: is_live(offer, provider),
                fails: fails
                    .flat_map(|(&source, reasons)| reasons.map(move |reason| (source, reason)))
                    .collect(),
                path: offers.clone().index(offer.position()).to_string(),
            });
        }

        let about = |place| (Check::Providers, None, place);
        match denial {
            _ if tool.offers.is_none() => self.pass(about(None), "the server runs the tool itself"),
            Some(Denial::NoProviderAvailable) => {
                self.fail(
                    about(Some(offers)),
                    "no offer is live",
                    "add an offer, make one available, or enable its provider",
                );
            }
            Some(denial @ Denial::NoProviderMatchesRules { .. }) => {
                let rejected = denial.detail().rejected;
                let by_provider = rejected.chunk_by(|a, b| a.provider == b.provider);
                let Some(nearest) = by_provider.min_by_key(|rejections| rejections.len()) else {
                    return;
                };
                let rules = nearest.iter().map(|r| match case.rules_place(r.source) {
                    Some(place) => format!("{place} ({})", r.reason),
                    None => "the request's demand for a free offer".into(),
                });
                let fix = format!(
                    "to let {} serve it, loosen {}",
                    Quoted(&nearest[0].provider),
                    join(rules, " and ")
                );
                let source = nearest[0].source;
                self.fail(
                    (Check::Providers, Some(source), case.rules_place(source)),
                    "no live offer meets the rules",
                    fix,
                );
            }
            _ if self.0.fallback => self.pass(
                about(case.rules_place(Source::Toolset)),
                "the entry's rules left no offer, and were dropped",
            ),
            _ => self.pass(about(Some(offers)), "a live offer meets the rules"),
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

/// A call to a tool that exists, with what the decision noted.
struct Case<'a> {
    scope: Scope<'a>,
    found: Found<'a>,
    call: &'a Call<'a>,
    notes: Vec<Note>,
}

impl Case<'_> {
    fn layer_place(&self, source: Source) -> Option<Place> {
        let mut parties = Source::LAYERS
            .into_iter()
            .zip(self.scope.who.parties(self.scope.policy));
        let party = parties.find(|&(layer, _)| layer == source)?.1?;
        Some(Place::of(source.section(), &party.name))
    }

    fn condition_place(&self, source: Source, position: usize) -> Option<Place> {
        Some(self.layer_place(source)?.key("conditions").index(position))
    }

    fn rules_place(&self, source: Source) -> Option<Place> {
        let read_only = self.scope.traits.has(Traits::READ_ONLY);
        let own_rules = self
            .scope
            .layer(source)
            .is_some_and(|layer| layer.sieve.is_some());
        match source {
            Source::Toolset => Some(self.scope.list_place()?.key(&self.found.tool.name)),
            Source::Credential if read_only && own_rules => self.layer_place(source),
            Source::Credential if read_only => Some(self.layer_place(source)?.key("read_only")),
            _ => Some(self.layer_place(source)?.key("provider_rules")),
        }
    }

    fn other_url(&self) -> String {
        let anywhere = Scope {
            at: Location::ROOT,
            ..self.scope
        };
        match anywhere
            .reach(self.found)
            .and_then(|(at, _)| anywhere.path_to(at))
        {
            Some(path) => format!("call it on {path}, or drop via_url_only"),
            None => "call it on the granted version's URL, or drop via_url_only".into(),
        }
    }
}

impl Scope<'_> {
    /// The place of the draft or version that the URL serves.
    fn list_place(&self) -> Option<Place> {
        Some(
            self.policy
                .toolsets
                .get(self.at.toolset)?
                .place(self.at.slot),
        )
    }
}
