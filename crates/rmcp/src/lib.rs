//! Puts a Grantline policy in front of any [`rmcp`] server.
//!
//! A [`Gate`] wraps a `ServerHandler`. It answers `tools/list` and the five meta tools, decides
//! every `tools/call`, and hands the inner handler the resolved tool and arguments, with a
//! [`Permitted`] in the request's extensions.
//!
//! Prompts, resources and the rest pass through uncounted, for any caller that the policy knows:
//! **the policy does not cover them**.
//!
//! ```
//! use grantline::{Engine, document::Document, import::Hints};
//! use grantline_rmcp::{Gate, Identity, Parts, bearer, import};
//! # struct MyServer;
//! # impl rmcp::ServerHandler for MyServer {}
//! # fn credential_of(secret: &str) -> Option<String> { None }
//! # async fn serve() -> Result<(), Box<dyn std::error::Error>> {
//!
//! let rules = Document::from_json(&std::fs::read_to_string("policy.json")?)?;
//! let engine = Engine::new(import(MyServer, rules, Hints::Trusted).await?);
//! let authenticate = |request: &Parts| credential_of(bearer(request)?).map(Identity::credential);
//! let service = Gate::new(engine).http(|| Ok(MyServer), authenticate);
//! let app = axum::Router::new().nest_service("/mcp", service);
//! axum::serve(tokio::net::TcpListener::bind("127.0.0.1:8000").await?, app).await?;
//! # Ok(()) }
//! ```
//!
//! `MyServer` is your handler, and `credential_of` looks up the name of a secret's credential.
//! [`Gate::wrap`] serves stdio, [`Gate::approving`] asks a person, and [`Gate::counting_in`] shares
//! hourly limits between replicas.
#![forbid(unsafe_code)]

mod approval;
mod call;
mod changes;
mod error;
mod gate;
mod handler;
mod identity;
mod import;
mod link;
mod list;
mod meter;
#[cfg(feature = "redis")]
mod redis_meter;
mod refusal;
mod service;
mod sessions;
mod tasks;

use std::pin::Pin;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use grantline::Time;

pub use approval::{Pending, Verdict};
pub use call::Permitted;
pub use error::Error;
pub use gate::Gate;
pub use handler::Guarded;
#[doc(no_inline)]
pub use http::request::Parts;
pub use identity::{Authenticate, Identity, bearer};
pub use import::{catalog, import};
pub use meter::SharedMeter;
#[cfg(feature = "redis")]
pub use redis_meter::RedisMeter;
pub use service::HttpService;

type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// `None` if the clock is absurd, for which the library refuses whatever depends on the time.
#[expect(clippy::disallowed_methods)]
fn now() -> Option<Time> {
    SystemTime::now().try_into().ok()
}

/// No lock here guards a state that a panic could leave half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rmcp.md")]
struct Manual;

#[cfg(all(doctest, feature = "redis"))]
#[doc = include_str!("../../../docs/replicas.md")]
struct Replicas;
