//! Reach, found by trying every caller on every path. A query only narrows, so none is tried.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::decide::{Caller, Session};
use super::policy::Policy;

impl Policy {
    pub fn callers(&self) -> impl Iterator<Item = Caller<'_>> {
        let agents = self.agents.keys().map(|name| Caller::Agent(name));
        agents.chain(self.credentials.keys().map(|name| Caller::Credential(name)))
    }
}

/// The providers for each kind of caller, caller and tool that has reach.
type Reach<'a> = BTreeMap<(&'static str, &'a str, &'a str), BTreeSet<&'a str>>;

fn reach(policy: &Policy, now: i64, is_wanted: impl Fn(&str) -> bool) -> Reach<'_> {
    let mut reach = Reach::new();
    for url in policy.urls() {
        for caller in policy.callers() {
            let Ok(session) = Session::open(policy, caller, &url, now) else {
                continue;
            };
            let (key, name) = caller.field();
            for tool in session.held().into_iter().filter(|tool| is_wanted(tool)) {
                if let Some(permit) = session.permit(tool) {
                    reach
                        .entry((key, name, tool))
                        .or_default()
                        .extend(permit.providers);
                }
            }
        }
    }
    reach
}

pub fn who_can(policy: &Policy, tool: &str, now: i64) -> Value {
    let reach = reach(policy, now, |other| other == tool);
    let names = |wanted: &str| -> Vec<&str> {
        let callers = reach.keys().filter(|(key, ..)| *key == wanted);
        callers.map(|(_, name, _)| *name).collect()
    };
    json!({ "agents": names("agent"), "credentials": names("credential") })
}

pub fn diff(before: &Policy, after: &Policy, now: i64) -> Vec<Value> {
    let (before, after) = (reach(before, now, |_| true), reach(after, now, |_| true));
    let mut changes = Vec::new();
    for pair in BTreeSet::from_iter(before.keys().chain(after.keys())) {
        let ((key, name, tool), old, new) = (*pair, before.get(pair), after.get(pair));
        if old != new {
            changes.push(json!({ key: name, "tool": tool, "before": old, "after": new }));
        }
    }
    changes
}
