//! The required behaviour as the plainest code that shows it, to test the engine against.
//!
//! It shares nothing with the crate, so that one mistake cannot hide in both. It has no index and
//! no cache: a decision reads the parsed document, and an edit parses the whole of it again.

// Each test and fuzz target that includes this module uses a different part of it.
#![allow(dead_code)]

mod analyze;
mod condition;
mod decide;
mod discover;
mod edit;
pub mod generate;
mod json;
mod meter;
mod payment;
mod policy;
mod url;
mod validate;
pub mod value;

use serde_json::{Value, json};

use decide::{Call, Caller, Denial, Door, Session};
use meter::Meter;
use payment::Guard;
use policy::Policy;

/// The time at which a run starts, on the hour.
pub const START: i64 = 1_800_000_000;

/// The last second of the year 9999.
const END_OF_TIME: i64 = 253_402_300_799;

/// A live policy with its meter and payment guard, which answers the steps of `replay`.
#[derive(Clone)]
pub struct Model {
    document: Value,
    policy: Policy,
    meter: Meter,
    guard: Guard,
    clock: i64,
}

impl Model {
    /// Gives `None` if the document is invalid.
    pub fn new(policy: &Value) -> Option<Model> {
        Some(Model {
            policy: Policy::parse(policy).filter(Policy::is_valid)?,
            document: policy.clone(),
            meter: Meter::default(),
            guard: Guard::default(),
            clock: START,
        })
    }

    /// The document after every edit so far, in the spellings that it was given.
    pub fn document(&self) -> &Value {
        &self.document
    }

    /// Every path that some caller could find, without a query.
    pub fn urls(&self) -> Vec<String> {
        self.policy.urls()
    }

    /// The latest time that a step has named, and at least [`START`]. A step without `now` uses it.
    pub fn clock(&self) -> i64 {
        self.clock
    }

    /// Takes one step, and gives only the keys that are worth comparing: see [`covers`].
    ///
    /// A step that it cannot read gets `{"error"}`, and so does a ranked search.
    pub fn answer(&mut self, step: &Value) -> Value {
        self.try_answer(step)
            .unwrap_or_else(|| json!({ "error": "not a step" }))
    }

    fn try_answer(&mut self, step: &Value) -> Option<Value> {
        let known = "agent credential url now call door arguments approved list search toolset \
                     offset limit edit who_can diff limits pay amount payee release";
        json::Fields::of(step, known)?;
        let now = step.get("now").map_or(Some(self.clock), Value::as_i64)?;
        if !(0..=END_OF_TIME).contains(&now) {
            return None;
        }
        self.clock = self.clock.max(now);
        let url = step.get("url").map_or(Some("/"), Value::as_str)?;

        if let Some(edits) = step.get("edit") {
            let result = edit::apply(&self.document, &self.policy, edits.as_array()?);
            let ok = result.is_some();
            if let Some(after) = result {
                (self.document, self.policy) = after;
            }
            Some(json!({ "ok": ok }))
        } else if let Some(edits) = step.get("diff") {
            let Some((_, after)) = edit::apply(&self.document, &self.policy, edits.as_array()?)
            else {
                return Some(json!({ "ok": false }));
            };
            Some(json!({ "ok": true, "changes": analyze::diff(&self.policy, &after, now) }))
        } else if let Some(tool) = step.get("who_can") {
            Some(analyze::who_can(&self.policy, tool.as_str()?, now))
        } else if let Some(limits) = step.get("limits") {
            Some(json!({ "ok": self.guard.set_limits(limits).is_some() }))
        } else if let Some(id) = step.get("pay") {
            let (amount, payee) = (value::price(&step["amount"])?, step["payee"].as_str()?);
            let verdict = self.guard.pay(id.as_str()?, amount, payee, url, now);
            Some(verdict.unwrap_or_else(|code| json!({ "allow": false, "code": code })))
        } else if let Some(id) = step.get("release") {
            self.guard.release(id.as_str()?);
            Some(json!({ "ok": true }))
        } else {
            self.request(step, url, now)
        }
    }

    fn request(&mut self, step: &Value, url: &str, now: i64) -> Option<Value> {
        let caller = match (step.get("agent"), step.get("credential")) {
            (Some(name), None) => Caller::Agent(name.as_str()?),
            (None, Some(name)) => Caller::Credential(name.as_str()?),
            _ => return None,
        };
        let session = match Session::open(&self.policy, caller, url, now) {
            Ok(session) => session,
            Err(denial) => return Some(denied(denial)),
        };
        if let Some(tool) = step.get("call") {
            let call = Call {
                tool: tool.as_str()?,
                door: match step["door"].as_str() {
                    None | Some("run_tool") => Door::Direct,
                    Some("read_tool") => Door::ReadTool,
                    Some(_) => return None,
                },
                arguments: &step["arguments"],
                approved: step["approved"] == true,
            };
            let answer = session.decide(&call).and_then(|permit| {
                self.meter.count(&session.layers, now)?;
                Ok(json!({
                    "allow": true, "providers": permit.providers, "fallback": permit.fallback
                }))
            });
            Some(answer.unwrap_or_else(denied))
        } else if step["list"] == "callable" {
            Some(json!({ "tools": session.callable() }))
        } else if step["list"] == "advertised" {
            Some(json!({ "tools": session.advertised() }))
        } else if step["search"].as_str()?.trim().is_empty() {
            let (offset, limit) = (step["offset"].as_u64(), step["limit"].as_u64());
            Some(session.browse(step["toolset"].as_str(), offset, limit))
        } else {
            None
        }
    }
}

fn denied(denial: Denial) -> Value {
    match denial {
        Denial::Plain(code) => json!({ "allow": false, "code": code }),
        Denial::By(code, source) => json!({ "allow": false, "code": code, "source": source }),
        Denial::NoProviderMatches(rejected) => {
            let rejected: Vec<Value> = rejected
                .iter()
                .map(|(provider, reason, source)| {
                    json!({ "provider": provider, "reason": reason, "source": source })
                })
                .collect();
            json!({ "allow": false, "code": "NO_PROVIDER_MATCHES_RULES", "rejected": rejected })
        }
        Denial::RateLimited(source, wait) => {
            json!({ "allow": false, "code": "RATE_LIMITED", "source": source, "retry_after": wait })
        }
    }
}

/// Whether `got` has everything that `want` has; it may have more keys.
///
/// `rejected` and `changes` may come in any order, and any text matches an `error`.
pub fn covers(got: &Value, want: &Value) -> bool {
    let Some(want) = want.as_object() else {
        return got == want;
    };
    let field_covers = |key: &str, got: &Value, want: &Value| match (key, got, want) {
        ("rejected" | "changes", Value::Array(got), Value::Array(want)) => {
            got.len() == want.len() && want.iter().all(|w| got.iter().any(|g| covers(g, w)))
        }
        ("error", ..) => got.is_string(),
        _ => covers(got, want),
    };
    got.is_object()
        && want
            .iter()
            .all(|(key, want)| got.get(key).is_some_and(|got| field_covers(key, got, want)))
}
