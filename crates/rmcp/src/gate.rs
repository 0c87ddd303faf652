//! What all of a server's connections share.

use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use grantline::{Caller, Denial, Engine, Url};
use rmcp::ServerHandler;
use rmcp::transport::StreamableHttpServerConfig;

use crate::approval::Hook;
use crate::changes::Changes;
use crate::link::Link;
use crate::meter::AnyMeter;
use crate::tasks::Tasks;
use crate::{Authenticate, Error, Guarded, HttpService, Pending, SharedMeter, Verdict};

/// Puts an engine's policy in front of rmcp servers. Keep a clone of the engine to edit it.
///
/// ```
/// use grantline::{Caller, Engine, Policy};
/// # struct MyServer;
/// # impl rmcp::ServerHandler for MyServer {}
///
/// let engine = Engine::new(Policy::from_json(r#"{"format": 1, "agents": {"scout": {}}}"#)?);
/// let gate = grantline_rmcp::Gate::new(engine);
/// assert!(gate.wrap(MyServer, Caller::Agent("scout"), "/?readonly=1").is_ok());
/// assert!(gate.wrap(MyServer, Caller::Agent("stranger"), "/").is_err());
/// # Ok::<(), grantline::PolicyError>(())
/// ```
#[derive(Clone)]
pub struct Gate {
    pub(crate) engine: Engine,
    pub(crate) hook: Option<Arc<Hook>>,
    pub(crate) meter: Option<Arc<dyn AnyMeter>>,
    pub(crate) list_ttl: Duration,
    pub(crate) changes: Arc<Changes>,
    pub(crate) tasks: Arc<Tasks>,
}

impl Gate {
    /// A gate that counts in the engine's memory, and refuses calls that need approval.
    pub fn new(engine: Engine) -> Self {
        Self {
            changes: Arc::new(Changes::of(&engine)),
            engine,
            hook: None,
            meter: None,
            list_ttl: Duration::from_mins(1),
            tasks: Arc::default(),
        }
    }

    /// Asks `hook` about each call that lacks only an approval, and then decides the call again.
    ///
    /// The hook may take as long as a person does. It is dropped if the client cancels the call.
    #[must_use]
    pub fn approving<F>(self, hook: impl Fn(Pending) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Verdict> + Send + 'static,
    {
        Self {
            hook: Some(Arc::new(move |pending| Box::pin(hook(pending)))),
            ..self
        }
    }

    /// Counts hourly limits in a store that replicas share, and not in the engine.
    #[must_use]
    pub fn counting_in(self, meter: impl SharedMeter) -> Self {
        Self {
            meter: Some(Arc::new(meter)),
            ..self
        }
    }

    /// Sets how long a client may keep its list of tools, short of an expiry. It is a minute.
    #[must_use]
    pub fn caching_lists_for(self, list_ttl: Duration) -> Self {
        Self { list_ttl, ..self }
    }

    /// Wraps a server for one fixed caller and URL, as over stdio.
    ///
    /// The result refuses requests that come over HTTP, where [`http`](Self::http) belongs.
    ///
    /// # Errors
    /// If the caller is unknown or has expired, or the URL is invalid or not found.
    pub fn wrap<'a, H: ServerHandler>(
        &self,
        server: H,
        caller: Caller<'_>,
        url: impl Into<Url<'a>>,
    ) -> Result<Guarded<H>, Denial> {
        let link = Link::open(&self.engine, caller.into(), url.into())?;
        Ok(Guarded::new(Arc::new(self.clone()), server, link.into()))
    }

    /// Serves streamable HTTP. Mount it with axum's `nest_service`, which leaves the URL view.
    ///
    /// `server` is called for each session, and for each request that has none. Only loopback
    /// names pass as the `Host`, and no `Origin` does: see [`http_with`](Self::http_with).
    pub fn http<H: ServerHandler, A: Authenticate>(
        &self,
        server: impl Fn() -> io::Result<H> + Send + Sync + 'static,
        authenticate: A,
    ) -> HttpService<H, A> {
        HttpService::new(self, Default::default(), server, authenticate)
    }

    /// As [`http`](Self::http), with rmcp's settings, such as the allowed hosts and origins.
    /// An `Origin` passes only if they list it.
    ///
    /// # Errors
    /// If they name a `session_store`.
    pub fn http_with<H: ServerHandler, A: Authenticate>(
        &self,
        config: StreamableHttpServerConfig,
        server: impl Fn() -> io::Result<H> + Send + Sync + 'static,
        authenticate: A,
    ) -> Result<HttpService<H, A>, Error> {
        match config.session_store {
            Some(_) => Err(Error::SessionStore),
            None => Ok(HttpService::new(self, config, server, authenticate)),
        }
    }
}

impl fmt::Debug for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gate")
            .field("engine", &self.engine)
            .finish_non_exhaustive()
    }
}
