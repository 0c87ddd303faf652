//! Grantline, through its public API and live engine, as a host would call it.

use std::hint::black_box;

use grantline::document::Agent;
use grantline::{Caller, Denial, Edit, Permit, Policy};

use crate::engine::{Call, Engine};

pub struct Grantline(pub grantline::Engine);

/// A host that holds a permit goes on to read its best provider.
#[inline]
fn read(answer: Result<Permit<'_>, Denial>) -> bool {
    match black_box(&answer) {
        Ok(permit) => {
            black_box(permit.best().map(|route| route.provider()));
            true
        }
        Err(_) => false,
    }
}

impl Engine for Grantline {
    fn load(policy_json: &str) -> Self {
        Self(grantline::Engine::new(
            Policy::from_json(policy_json).expect("a valid policy"),
        ))
    }

    fn allows(&self, call: &Call) -> bool {
        read(
            self.0
                .decide(Caller::Credential(call.credential), call.url, call.tool),
        )
    }

    fn session(&self, credential: &str, url: &str) -> Option<impl FnMut(&str) -> bool> {
        let mut session = self
            .0
            .session(Caller::Credential(credential), url, None)
            .ok()?;
        Some(move |tool: &str| read(session.decide(tool)))
    }

    fn list<R>(&self, credential: &str, read: impl FnOnce(&[&str]) -> R) -> Option<R> {
        let mut session = self
            .0
            .session(Caller::Credential(credential), "/", None)
            .ok()?;
        let tools = session.callable(None).ok()?;
        Some(read(&Vec::from_iter(tools.iter().map(|tool| tool.name()))))
    }

    fn put_agent(&mut self, name: &str, agent_json: &str) -> Option<()> {
        let agent: Agent = serde_json::from_str(agent_json).expect("an agent");
        self.0.apply(Edit::put(name, agent)).expect("a valid agent");
        Some(())
    }
}
