//! Grantline's replay protocol: one JSON step in, one JSON answer out.
//!
//! It has no I/O of its own, so the command line, the tests and the fuzzers share it.
//!
//! ```
//! use grantline::Policy;
//! use grantline_replay::Replay;
//!
//! let policy = Policy::from_json(r#"{"format": 1, "tools": {"find": {}}, "agents": {"scout": {}}}"#)?;
//! let mut out = Vec::new();
//! Replay::new(policy).answer(br#"{"agent": "scout", "list": "callable"}"#, || None, &mut out);
//! assert_eq!(out, b"{\"tools\":[\"find\"]}\n");
//! # Ok::<(), grantline::PolicyError>(())
//! ```
#![forbid(unsafe_code)]

mod answer;
mod step;

use grantline::discover::Search;
use grantline::paging::Page;
use grantline::payment::{Guard, Limits, Pass, Payment};
use grantline::{Approval, Call, Caller, Edit, Engine, Policy, Time};
use serde_json::json;

use answer::{Denied, Failed, Tools, write, write_permit};
use step::{Kind, List, Step};

/// The most bytes in one step.
pub const STEP_BYTES: usize = 16 << 20;

/// An engine and a payment guard, which steps ask and change.
#[derive(Debug)]
pub struct Replay {
    engine: Engine,
    guard: Guard,
}

type Fault = Box<dyn std::error::Error>;

impl Replay {
    /// Starts from a policy and the default payment limits.
    pub fn new(policy: Policy) -> Self {
        Self {
            engine: Engine::new(policy),
            guard: Guard::default(),
        }
    }

    /// The engine, as the steps so far have left it.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// Appends the answer to one line, with its line feed. A blank line has none, and any other
    /// that is not a step gets `{"error": …}`. `clock` is read if the step has no `now`.
    pub fn answer(&mut self, line: &[u8], clock: impl FnOnce() -> Option<Time>, out: &mut Vec<u8>) {
        let outcome = match line.trim_prefix("\u{feff}".as_bytes()).trim_ascii() {
            _ if line.len() > STEP_BYTES => {
                Err(format!("the step is over {} MiB", STEP_BYTES >> 20).into())
            }
            [] => return,
            line => {
                let mut step = Step::default();
                (step.read(line)).and_then(|()| self.run(&step, step.now()?.or_else(clock), out))
            }
        };
        if let Err(fault) = outcome {
            write(out, &json!({"error": fault.to_string()}));
        }
    }

    fn run(&self, step: &Step<'_>, now: Option<Time>, out: &mut Vec<u8>) -> Result<(), Fault> {
        let (engine, url) = (&self.engine, step.url.as_deref().unwrap_or("/"));
        match step.kind()? {
            Kind::Call(tool) => {
                let approval = if step.approved == Some(true) {
                    Approval::Given
                } else {
                    Approval::Absent
                };
                let call = Call::new(tool).arguments(step.arguments.as_ref()).at(now);
                let call = call
                    .through(step.door.unwrap_or_default())
                    .approval(approval);
                match engine.decide(step.caller()?, url, call) {
                    Ok(permit) => write_permit(out, &permit),
                    Err(denial) => write(out, &Denied(&denial)),
                }
            }
            kind @ (Kind::List(_) | Kind::Search(_)) => {
                let shown = engine
                    .session(step.caller()?, url, now)
                    .and_then(|mut session| {
                        let (tools, total) = match kind {
                            Kind::List(List::Advertised) => (
                                session
                                    .advertised(now)?
                                    .tools()
                                    .iter()
                                    .map(|t| t.name())
                                    .collect(),
                                None,
                            ),
                            Kind::Search(query) => {
                                let search = Search::new(query).toolset(step.toolset.as_deref());
                                let found = session
                                    .search(search.page(Page::new(step.offset, step.limit)), now)?;
                                (
                                    found.rows.iter().map(|tool| tool.name()).collect(),
                                    Some(found.total),
                                )
                            }
                            _ => (
                                session
                                    .callable(now)?
                                    .iter()
                                    .map(|tool| tool.name())
                                    .collect(),
                                None,
                            ),
                        };
                        write(out, &Tools { tools, total });
                        Ok(())
                    });
                shown.unwrap_or_else(|denial| write(out, &Denied(&denial)));
            }
            Kind::Edit(edits) => {
                match Edit::list_from_json(edits).and_then(|edits| engine.apply(edits)) {
                    Ok(applied) => write(
                        out,
                        &json!({"ok": true, "revision": applied.revision(), "removed": applied.removed()}),
                    ),
                    Err(error) => write(out, &Failed::from(&error)),
                }
            }
            Kind::WhoCan(tool) => {
                let (policy, mut agents, mut credentials) =
                    (engine.policy(), Vec::new(), Vec::new());
                for reach in policy.who_can(tool, now).unwrap_or_default() {
                    match reach.caller {
                        Caller::Agent(name) => agents.push(name),
                        Caller::Credential(name) => credentials.push(name),
                    }
                }
                write(out, &json!({"agents": agents, "credentials": credentials}));
            }
            Kind::Diff(edits) => {
                let old = engine.policy();
                match Edit::list_from_json(edits).and_then(|edits| old.preview(edits)) {
                    Ok(applied) => write(out, &answer::Changes(&old.diff(applied.policy(), now))),
                    Err(error) => write(out, &Failed::from(&error)),
                }
            }
            Kind::Limits(limits) => {
                let limits = serde_json::from_str::<Limits>(limits).map_err(Fault::from);
                match limits.and_then(|limits| Ok(self.guard.set_limits(&limits)?)) {
                    Ok(()) => write(out, &json!({"ok": true})),
                    Err(fault) => write(out, &json!({"ok": false, "message": fault.to_string()})),
                }
            }
            Kind::Pay(id) => {
                let (Some(amount), Some(payee)) = (step.amount.clone(), step.payee.as_deref())
                else {
                    return Err("a payment needs \"amount\" and \"payee\"".into());
                };
                let now = now.ok_or("a payment needs \"now\"")?;
                match self.guard.check(
                    &Payment {
                        id,
                        amount,
                        payee,
                        url,
                    },
                    now,
                ) {
                    Ok(pass) => write(
                        out,
                        &json!({"allow": true, "repeat": matches!(pass, Pass::Repeat)}),
                    ),
                    Err(refusal) => write(
                        out,
                        &json!({"allow": false, "code": refusal.code(), "message": refusal.to_string()}),
                    ),
                }
            }
            Kind::Release(id) => write(
                out,
                &json!({"ok": true, "released": self.guard.release(id)}),
            ),
        }
        Ok(())
    }
}
