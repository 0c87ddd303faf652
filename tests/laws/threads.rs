//! Decisions that race with changes, and with each other.

use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;

use grantline::document::{Access, Agent};
use grantline::{Call, Caller, Edit, Engine, Section};
use serde_json::{Value, json};

use crate::checks::{load, names};
use crate::{SCOUT, at, scaled};

/// Runs `write` beside two threads that each call a reader of their own until it is done.
fn race<R: FnMut()>(reader: impl Fn() -> R + Sync, write: impl FnOnce()) {
    struct Finish<'a>(&'a AtomicBool);
    impl Drop for Finish<'_> {
        fn drop(&mut self) {
            self.0.store(true, SeqCst);
        }
    }
    let (is_done, start) = (AtomicBool::new(false), Barrier::new(3));
    thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                start.wait();
                let mut read = reader();
                while !is_done.load(SeqCst) {
                    read();
                }
                read();
            });
        }
        start.wait();
        // Also if it panics, or the readers would never end.
        let _finish = Finish(&is_done);
        write();
    });
}

fn engine_with(tools: &[String]) -> Engine {
    let tools = Value::from_iter(tools.iter().map(|tool| (tool, json!({}))));
    Engine::new(load(
        &json!({ "format": 1, "tools": tools, "agents": { "scout": {} } }),
    ))
}

fn scout_with(tools: &[String]) -> Edit {
    let access = Access::restricted(tools.iter().map(String::as_str));
    Edit::put(
        "scout",
        Agent {
            access,
            ..Default::default()
        },
    )
}

#[test]
fn no_decision_begun_after_a_revocation_returns_is_allowed() {
    let tools = Vec::from_iter((0..200).map(|n| format!("t{n}")));
    for _ in 0..scaled(1) {
        let (engine, revoked) = (&engine_with(&tools), &AtomicUsize::new(0));
        let reader = || {
            let (mut session, tools) = (engine.session(SCOUT, "/", None).unwrap(), &tools);
            move || {
                if let Some(latest) = tools[..revoked.load(SeqCst)].last() {
                    assert!(session.decide(&**latest).is_err());
                    assert!(engine.decide(SCOUT, "/", &**latest).is_err());
                }
                assert!(session.decide("t199").is_ok());
            }
        };
        race(reader, || {
            for count in 1..tools.len() {
                engine.apply(scout_with(&tools[count..])).unwrap();
                revoked.store(count, SeqCst);
            }
        });
    }
}

#[test]
fn readers_never_see_half_a_batch() {
    let engine = &engine_with(&["t0".into()]);
    let reader = || {
        let mut session = engine.session(SCOUT, "/", None).unwrap();
        move || {
            assert_eq!(names(&session.callable(None).unwrap()).len(), 1);
            let policy = engine.policy();
            let tool = format!("t{}", policy.revision());
            assert_eq!(policy.who_can(&tool, None).unwrap().len(), 1);
        }
    };
    race(reader, || {
        for n in 0..scaled(300) {
            let next = format!("t{}", n + 1);
            let batch = [
                Edit::remove(Section::Tools, format!("t{n}")),
                Edit::put(&*next, grantline::document::Tool::default()),
                scout_with(&[next]),
            ];
            engine.apply(batch).unwrap();
        }
    });
}

/// The sum of what each of eight threads returns.
fn eight(work: impl Fn(usize) -> usize + Sync) -> usize {
    let start = Barrier::new(8);
    thread::scope(|scope| {
        let (start, work) = (&start, &work);
        let threads = [0, 1, 2, 3, 4, 5, 6, 7].map(|n| {
            scope.spawn(move || {
                start.wait();
                work(n)
            })
        });
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .sum()
    })
}

#[test]
fn eight_racing_threads_get_exactly_the_limit() {
    let engine = Engine::new(load(&json!({
        "format": 1,
        "orgs": { "default": { "calls_per_hour": 20_000 } },
        "tools": { "t": {} },
        "agents": { "scout": {} },
        "credentials": { "key": { "agent": "scout", "calls_per_hour": 1000 } },
    })));
    let call = Call::new("t").at(at(0));
    let permitted = eight(|n| {
        // What the credential's limit refuses must not count against the org's.
        let caller = [SCOUT, Caller::Credential("key")][n % 2];
        let mut session = engine.session(caller, "/", None).unwrap();
        let decide = |_: &u32| match n < 4 {
            true => session.decide(call).is_ok(),
            false => engine.decide(caller, "/", call).is_ok(),
        };
        (0..6000).filter(decide).count()
    });
    assert_eq!(permitted, 20_000);
}

#[test]
fn racing_writers_lose_no_change() {
    let engine = engine_with(&[]);
    let applied = eight(|n| {
        let put = |i| engine.apply(Edit::put(format!("{n}-{i}"), Agent::default()));
        (0..25).filter_map(|i| put(i).ok()).count()
    });
    let policy = engine.policy();
    assert_eq!((applied, policy.revision()), (200, 200));
    assert_eq!(policy.to_document().agents.len(), 201);
}
