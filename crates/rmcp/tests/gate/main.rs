//! The gate as a client meets it, in one process. Only the ignored tests need a store.

mod approval;
mod calls;
mod changes;
mod client;
mod import;
mod inner;
mod lists;
mod meter;
mod sessions;
mod stdio;
mod store;

use std::cell::RefCell;
use std::io;
use std::sync::Once;
use std::time::{Duration, SystemTime};

use axum::Router;
use grantline::{Edit, Engine, Policy, Time};
use grantline_rmcp::{Gate, Identity, Parts, bearer};
use serde_json::{Value, json};
use tracing::Level;
use tracing_subscriber::{filter::Targets, prelude::*};

use client::Client;
use inner::Inner;

const CURRENT: &str = "2026-07-28";
const PREVIOUS: &str = "2025-11-25";
const VERSIONS: [&str; 2] = [CURRENT, PREVIOUS];

/// The example's catalog, behind a gate at `/mcp`. The secret `NAME-secret` is credential `NAME`.
struct Site {
    engine: Engine,
    inner: Inner,
    app: Router,
}

impl Site {
    fn new() -> Self {
        Self::with(|gate| gate)
    }

    fn with(configure: impl FnOnce(Gate) -> Gate) -> Self {
        let (engine, inner) = (engine(), Inner::default());
        let server = inner.clone();
        let gate = configure(Gate::new(engine.clone()));
        let service = gate.http(move || Ok(server.clone()), authenticate);
        let app = Router::new().nest_service("/mcp", service);
        Self { engine, inner, app }
    }

    async fn client(&self, credential: &str, version: &'static str) -> Client {
        let client = Client::new(&self.app, "/mcp", credential, version);
        client.connect().await
    }

    fn edit(&self, edit: Value) {
        let edits = Edit::list_from_json(&json!([edit]).to_string());
        self.engine.apply(edits.unwrap()).unwrap();
    }

    fn patch(&self, credential: &str, fields: Value) {
        self.edit(json!({"patch": "credentials", "name": credential, "value": fields}));
    }
}

fn engine() -> Engine {
    static LOGGING: Once = Once::new();
    LOGGING.call_once(|| {
        let levels = Targets::new().with_default(Level::TRACE);
        let log = tracing_subscriber::fmt::layer().with_writer(|| Log);
        let log = log.with_filter(levels.with_target("rmcp", Level::DEBUG));
        tracing_subscriber::registry().with(log).init();
    });
    let policy = Policy::from_json(include_str!("../../examples/catalog.json"));
    Engine::new(policy.unwrap()).skipping(["trace"])
}

fn authenticate(request: &Parts) -> Option<Identity> {
    let name = bearer(request)?.strip_suffix("-secret");
    name.map(Identity::credential)
}

/// The code of a refused call.
#[track_caller]
fn code(result: &Value) -> String {
    assert_eq!(result["isError"], true, "{result}");
    let denial: Value = result["content"][0]["text"]
        .as_str()
        .unwrap()
        .parse()
        .unwrap();
    assert!(denial["message"].is_string());
    denial["code"].as_str().unwrap().into()
}

#[expect(clippy::disallowed_methods)]
fn in_seconds(seconds: u64) -> Time {
    (SystemTime::now() + Duration::from_secs(seconds))
        .try_into()
        .unwrap()
}

/// Waits out the end of an hour, at which counts would start again.
async fn within_one_hour() {
    let left = 3600 - in_seconds(0).unix_seconds().unsigned_abs() % 3600;
    if left < 20 {
        tokio::time::sleep(Duration::from_secs(left)).await;
    }
}

/// Fails a test that would otherwise hang.
async fn soon<T>(future: impl Future<Output = T>) -> T {
    let outcome = tokio::time::timeout(Duration::from_secs(90), future).await;
    outcome.expect("it never happened")
}

thread_local! {
    /// Each test runs its server on its own thread.
    static LOG: RefCell<String> = const { RefCell::new(String::new()) };
}

struct Log;

impl io::Write for Log {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        LOG.with_borrow_mut(|log| log.push_str(&String::from_utf8_lossy(line)));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
