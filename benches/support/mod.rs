//! What the benches share. A bench is named `table/row/column`, after docs/performance.md.
#![allow(dead_code, reason = "no bench uses all of it")]

pub mod seed;
pub mod workload;

use std::collections::HashMap;
use std::hint::black_box;
use std::sync::LazyLock;
use std::time::Duration;

use criterion::Criterion;
use grantline::{Caller, Denial, Edit, Engine, Permit, Policy, Session, Time};
use serde_json::Value;
use workload::{Size, Step, Workload};

pub const CALLS: usize = 100_000;

/// Each is made on first use, so that a filtered run pays only for what it times.
pub static REFERENCES: [(&str, LazyLock<Reference>); 2] = [
    ("small", LazyLock::new(|| Reference::new(Size::SMALL))),
    ("large", LazyLock::new(|| Reference::new(Size::LARGE))),
];

/// Short runs. The command line overrides each setting.
pub fn criterion() -> Criterion {
    Criterion::default()
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(300))
        .sample_size(10)
        .nresamples(1_001)
        .configure_from_args()
}

pub fn now() -> Time {
    Time::from_unix(1_800_000_000).unwrap()
}

pub fn engine(document: &Value) -> Engine {
    Engine::new(Policy::from_json(&document.to_string()).unwrap())
}

pub fn edit(edit: Value) -> Edit {
    serde_json::from_value(edit).unwrap()
}

/// A host that holds a permit goes on to read its best provider.
#[inline]
pub fn permitted(answer: Result<Permit<'_>, Denial>) -> bool {
    let best = |permit: &Permit<'_>| {
        black_box(permit.best().map(|route| route.provider()));
    };
    black_box(&answer).as_ref().map(best).is_ok()
}

/// The reference workload at one size.
pub struct Reference {
    pub document: Value,
    pub json: String,
    pub policy: Policy,
    pub steps: Vec<Step>,
}

impl Reference {
    fn new(size: Size) -> Self {
        let Workload { policy, steps } = Workload::new(size, seed::seed(), CALLS);
        let json = policy.to_string();
        Self {
            policy: Policy::from_json(&json).unwrap(),
            document: policy,
            json,
            steps,
        }
    }

    pub fn engine(&self) -> Engine {
        Engine::new(self.policy.clone())
    }

    /// The name and value of the first item of a section that passes a test.
    pub fn find(&self, section: &str, test: impl Fn(&Value) -> bool) -> (&str, &Value) {
        let mut items = self.document[section].as_object().unwrap().iter();
        let (name, value) = items.find(|(_, value)| test(value)).unwrap();
        (name, value)
    }

    pub fn unrestricted_agent(&self) -> (&str, &Value) {
        self.find("agents", |agent| agent["access"].is_null())
    }

    pub fn restricted_agent(&self) -> (&str, &Value) {
        self.find("agents", |agent| agent["access"].is_object())
    }

    pub fn tool_with_offers(&self) -> (&str, &Value) {
        self.find("tools", |tool| tool["offers"][2].is_object())
    }

    /// Decides every call from its three strings, and counts the permits.
    pub fn decide_all(&self, engine: &Engine) -> usize {
        let decide = |step: &&Step| {
            let caller = Caller::Credential(&step.credential);
            permitted(engine.decide(caller, &*step.url, &*step.call))
        };
        self.steps.iter().filter(decide).count()
    }
}

/// The reference calls, each on the session of its credential and URL.
pub struct Connections<'a> {
    sessions: Vec<Session>,
    calls: Vec<(usize, &'a str)>,
}

impl<'a> Connections<'a> {
    pub fn open(engine: &Engine, steps: &'a [Step]) -> Self {
        let (mut numbers, mut sessions) = (HashMap::new(), Vec::new());
        let calls = Vec::from_iter(steps.iter().map(|step| {
            let number = numbers.entry((&step.credential, &step.url));
            let number = number.or_insert_with(|| {
                let caller = Caller::Credential(&step.credential);
                sessions.push(engine.session(caller, &*step.url, None).unwrap());
                sessions.len() - 1
            });
            (*number, &*step.call)
        }));
        Self { sessions, calls }
    }

    /// Decides every call, and counts the permits.
    pub fn decide_all(&mut self) -> usize {
        let decide =
            |&&(number, tool): &&(usize, &str)| permitted(self.sessions[number].decide(tool));
        self.calls.iter().filter(decide).count()
    }
}
