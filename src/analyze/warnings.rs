//! What is valid, and probably not what its author meant.

use std::ops::ControlFlow;

use foldhash::HashMap;
use serde_json::{Map, Value};

use crate::decide::{Cause, Found, Refusal, Resolved, Scope};
use crate::policy::condition::Rule;
use crate::policy::{Condition, Layer, Matcher, Offer, Policy, Sieve, Snapshot, Toolset};
use crate::problem::{Place, Problem};
use crate::store::Id;
use crate::value::text::{Quoted, did_you_mean};
use crate::value::{Pattern, Section, Source, Time};

impl Policy {
    /// What is valid but probably a mistake, in the order of the paths. With a time, grants that
    /// have expired by then are reported too.
    ///
    /// ```
    /// let policy = grantline::Policy::from_json(
    ///     r#"{"format": 1, "agents": {"scout": {"access": {"mode": "ALL", "deny": ["delte_*"]}}}}"#,
    /// )?;
    /// assert_eq!(policy.warnings(None)[0].path.to_string(), "agents.scout.access.deny[0]");
    /// # Ok::<(), grantline::PolicyError>(())
    /// ```
    pub fn warnings(&self, now: impl Into<Option<Time>>) -> Vec<Problem> {
        let policy = &*self.0;
        let mut review = Review {
            policy,
            now: now.into().unwrap_or(Time::DAWN),
            found: Vec::new(),
            matched: HashMap::default(),
            met: HashMap::default(),
        };
        for (source, party, layer) in policy.layers() {
            if let Some(scope) = Scope::up_to(policy, source, &party.name) {
                review.layer(
                    &scope,
                    source,
                    layer,
                    &Place::of(source.section(), &party.name),
                );
            }
        }
        policy
            .toolsets
            .iter()
            .for_each(|(_, toolset)| review.toolset(toolset));
        for (id, tool) in policy
            .tools
            .iter()
            .take_while(|_| policy.toolsets.len() > 0)
        {
            if tool.enabled && policy.members(id).is_empty() {
                let help = "add it to one, or no toolset's URL or grant will serve it";
                review.warn(
                    Place::of(Section::Tools, &tool.name),
                    "this tool is in no toolset",
                    help,
                );
            }
        }
        review.found.sort_by(|a, b| a.path.cmp(&b.path));
        review.found
    }
}

struct Review<'a> {
    policy: &'a Snapshot,
    now: Time,
    found: Vec<Problem>,
    /// Many layers repeat a pattern or a set of rules, and a miss reads the whole catalog.
    matched: HashMap<(&'a Pattern, Id), bool>,
    met: HashMap<Vec<&'a Sieve>, bool>,
}

impl<'a> Review<'a> {
    fn warn(&mut self, place: Place, message: impl Into<String>, help: impl Into<String>) {
        self.found
            .push(Problem::new(place, message, Some(help.into())));
    }

    fn layer(&mut self, scope: &Scope<'a>, source: Source, layer: &'a Layer, at: &Place) {
        if let Some(access) = &layer.access {
            let at = |field| at.clone().key("access").key(field);
            access
                .deny
                .iter()
                .for_each(|deny| self.patterns(scope, deny, &at("deny")));
            self.patterns(scope, &access.tools, &at("tools"));
            for (position, grant) in layer.written.access.tool_grants().iter().enumerate() {
                let (pattern, at) = (Pattern::new(&grant.tool), at("tools").index(position));
                let expiry = grant.expires_at.unwrap_or(Time::NEVER);
                self.grant(
                    scope,
                    source,
                    expiry,
                    self.policy.matching(&pattern, scope.who.org),
                    at,
                );
            }
            for position in 0..access.toolsets.len() {
                let resolved = scope.resolve(layer, position);
                self.toolset_grant(scope, source, resolved, at("toolsets").index(position));
            }
        }
        if layer.sieve.is_some() {
            let sieves: Vec<_> = scope
                .each_layer()
                .filter_map(|(_, l)| l.sieve.as_ref())
                .collect();
            // If the layers above leave nothing, it is they that get the warning.
            if !self.can_be_met(&sieves) && self.can_be_met(&sieves[..sieves.len() - 1]) {
                let message = "no offer meets these rules and those of the layers above";
                self.warn(
                    at.clone().key("provider_rules"),
                    message,
                    "loosen them, or add an offer that does",
                );
            }
        }
        for (position, condition) in layer.conditions.iter().enumerate() {
            let at = at.clone().key("conditions").index(position);
            condition
                .tools
                .iter()
                .for_each(|tools| self.patterns(scope, tools, &at.clone().key("tools")));
            self.patterns(scope, &condition.except, &at.clone().key("except"));
            if let Some(written) = &layer.written.conditions[position].arguments {
                self.arguments(scope, condition, &|alternative| {
                    written.place(at.clone(), alternative)
                });
            }
        }
    }

    fn patterns(&mut self, scope: &Scope<'a>, matcher: &'a Matcher, at: &Place) {
        let (policy, org) = (self.policy, scope.who.org);
        for (pattern, position) in matcher.patterns() {
            let matches = || policy.matching(pattern, org).next().is_some();
            if !*self.matched.entry((pattern, org)).or_insert_with(matches) {
                let help = "check its spelling; names are case-sensitive, and only * is special";
                self.warn(
                    at.clone().index(*position),
                    "this pattern matches no tool",
                    help,
                );
            }
        }
    }

    fn toolset_grant(
        &mut self,
        scope: &Scope<'a>,
        source: Source,
        grant: Option<Resolved<'a>>,
        at: Place,
    ) {
        let Some(Resolved {
            list,
            grant,
            at: target,
            ..
        }) = grant.filter(|g| g.is_in_force() && !g.list.entries.is_empty())
        else {
            let help = "its toolset or version is missing, empty, unpublished or not public";
            return self.warn(at, "this grant resolves to no tools", help);
        };
        let toolset = &self.policy.toolsets[target.toolset];
        let has_rules = |entry| {
            toolset
                .entry(entry)
                .is_some_and(|e| e.sieve != Sieve::default())
        };
        let ruled = list
            .entries
            .iter()
            .filter(|&&(_, entry)| !grant.via_url_only && has_rules(entry));
        if let Some(tool) = ruled.map(|&(tool, _)| &self.policy.tools[tool].name).min() {
            let message = format!(
                "this grant does not bind the entry's provider rules for {}",
                Quoted(tool)
            );
            self.warn(
                at.clone(),
                message,
                "they apply only on the toolset's URL; set \"via_url_only\": true",
            );
        }
        let policy = self.policy;
        self.grant(
            scope,
            source,
            grant.expires_at,
            list.tools().map(|id| policy.known_tool(id)),
            at,
        );
    }

    fn grant<'t>(
        &mut self,
        scope: &Scope<'a>,
        source: Source,
        expiry: Time,
        tools: impl Iterator<Item = Found<'t>>,
        at: Place,
    ) {
        if !self.now.is_before(expiry) {
            return self.warn(
                at,
                format!("this grant expired at {expiry}"),
                "remove it, or extend it",
            );
        }
        let mut obstacle = None;
        for found in tools {
            if scope
                .each_admission(found, |_, _, _| ControlFlow::Break(()))
                .is_break()
            {
                return;
            }
            // A tool that is switched off is so on purpose, and may come back.
            match scope.admit(found, &mut ()) {
                Err(Refusal::NotAllowed(by, cause)) => obstacle = obstacle.or(Some((by, cause))),
                Err(Refusal::NotServed(cause @ Cause::PrivateToAnotherOrg)) => {
                    obstacle = obstacle.or(Some((source, cause)))
                }
                _ => return,
            }
        }
        if let Some((by, cause)) = obstacle {
            let message = format!(
                "this grant is cancelled: in the {} layer, {cause}",
                by.noun()
            );
            self.warn(
                at,
                message,
                "remove the grant, or what cancels it; layers only narrow",
            );
        }
    }

    /// Outages are not considered, and with no offers at all there is nothing to meet.
    fn can_be_met(&mut self, sieves: &[&'a Sieve]) -> bool {
        let policy = self.policy;
        *self.met.entry(sieves.to_vec()).or_insert_with(|| {
            let mut offers = policy
                .tools
                .iter()
                .flat_map(|(_, tool)| tool.offers())
                .peekable();
            offers.peek().is_none()
                || offers.any(|offer| sieves.iter().all(|s| passes(policy, s, offer)))
        })
    }

    fn toolset(&mut self, toolset: &Toolset) {
        let policy = self.policy;
        for slot in toolset.slots() {
            for &(tool, entry) in toolset.list(slot).entries.iter() {
                let (tool, entry) = (&policy.tools[tool], toolset.entry(entry));
                let unmet = |sieve| !tool.offers().any(|offer| passes(policy, sieve, offer));
                if tool.offers().next().is_some() && entry.is_some_and(|entry| unmet(&entry.sieve))
                {
                    let message = "no offer for this tool meets the entry's rules";
                    self.warn(
                        toolset.place(slot).key(&tool.name),
                        message,
                        "loosen them, or add an offer that does",
                    );
                }
            }
        }
    }

    /// A rule is suspect if no tool under it has its argument, or if some tool could never pass.
    fn arguments(&mut self, scope: &Scope<'a>, condition: &Condition, at: &dyn Fn(usize) -> Place) {
        let (policy, Some(alternatives)) = (self.policy, &condition.arguments) else {
            return;
        };
        let named = condition
            .tools
            .as_ref()
            .filter(|tools| tools.patterns().is_empty());
        let ids: Vec<Id> = match named {
            Some(tools) => tools.exact().map(|(tool, _)| tool).collect(),
            None => scope.candidates_by(Resolved::is_in_force).collect(),
        };
        let mut tools: Vec<_> = (ids.into_iter().filter_map(|id| policy.tool_at(id)))
            .filter(|&found| {
                found.tool.about().input_schema.is_some() && condition.applies_to(found)
            })
            .filter(|&found| {
                named.is_some()
                    || scope
                        .each_admission(found, |_, _, _| ControlFlow::Break(()))
                        .is_break()
            })
            .collect();
        tools.sort_unstable_by_key(|found| &found.tool.name);

        let lacks =
            |found: &Found<'a>, rule| missing_key(found.tool.about().input_schema.as_ref()?, rule);
        let blocks =
            |found: &Found<'a>, rule| lacks(found, rule).is_some() && !Rule::is_optional(rule);
        let is_stuck = |found: &&Found<'a>| {
            alternatives
                .iter()
                .all(|all| all.iter().any(|r| blocks(found, r)))
        };
        let stuck: Vec<_> = tools.iter().filter(is_stuck).collect();
        for (alternative, rule) in alternatives
            .iter()
            .enumerate()
            .flat_map(|(i, all)| all.iter().map(move |r| (i, r)))
        {
            let everywhere = tools
                .first()
                .filter(|_| tools.iter().all(|found| lacks(found, rule).is_some()));
            let Some(found) = stuck
                .iter()
                .copied()
                .find(|found| blocks(found, rule))
                .or(everywhere)
            else {
                continue;
            };
            let guess = lacks(found, rule)
                .and_then(|(key, known)| did_you_mean(key, known.keys().map(String::as_str)));
            self.warn(
                at(alternative).key(&rule.key),
                format!(
                    "the schema of {} has no argument {}",
                    Quoted(&found.tool.name),
                    Quoted(&rule.key)
                ),
                guess.unwrap_or(
                    "name an argument that it has, or leave the tool out of the condition".into(),
                ),
            );
        }
    }
}

fn passes(policy: &Snapshot, sieve: &Sieve, offer: &Offer) -> bool {
    let standing = policy.providers[offer.provider].standing;
    !sieve.test(false, offer.provider, standing, &offer.price, false)
}

/// The first key of a rule's path that the schema leaves out, with the properties that it has.
/// A schema that lists none, or that combines others, may take any key.
fn missing_key<'s, 'r>(
    mut schema: &'s Map<String, Value>,
    rule: &'r Rule,
) -> Option<(&'r str, &'s Map<String, Value>)> {
    for key in &rule.path {
        let combines = ["anyOf", "oneOf", "allOf", "$ref"]
            .iter()
            .any(|&word| schema.contains_key(word));
        let properties = schema
            .get("properties")?
            .as_object()
            .filter(|_| !combines)?;
        match properties.get(&**key) {
            Some(inner) => schema = inner.as_object()?,
            None => return Some((key, properties)),
        }
    }
    None
}
