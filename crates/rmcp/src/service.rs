//! Streamable HTTP, with every request authenticated before rmcp sees it.

use std::convert::Infallible;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};
use std::{fmt, io};

use grantline::Denial;
use http::request::Parts;
use http::uri::PathAndQuery;
use http::{HeaderMap, HeaderName, HeaderValue, Request};
use rmcp::ServerHandler;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use crate::link::Link;
use crate::refusal::{self, Response};
use crate::sessions::Sessions;
use crate::{Authenticate, BoxFuture, Gate, Guarded, Identity};

static SESSION_ID: HeaderName = HeaderName::from_static("mcp-session-id");

/// A tower service that speaks MCP's streamable HTTP. It is made by [`Gate::http`].
pub struct HttpService<H, A>(Arc<Shared<H, A>>);

struct Shared<H, A> {
    gate: Arc<Gate>,
    authenticate: A,
    sessions: Arc<Sessions>,
    rmcp: StreamableHttpService<Guarded<H>, LocalSessionManager>,
}

impl<H: ServerHandler, A: Authenticate> HttpService<H, A> {
    pub(crate) fn new(
        gate: &Gate,
        config: StreamableHttpServerConfig,
        server: impl Fn() -> io::Result<H> + Send + Sync + 'static,
        authenticate: A,
    ) -> Self {
        let (gate, sessions) = (Arc::new(gate.clone()), Arc::<Sessions>::default());
        // MCP requires it, and rmcp skips it by default while no origin is listed.
        let config = config.enforce_origin_validation();
        let shared = Arc::clone(&gate);
        let guarded = move || Ok(Guarded::new(shared.clone(), server()?, OnceLock::new()));
        Self(Arc::new(Shared {
            rmcp: StreamableHttpService::new(guarded, sessions.manager.clone(), config),
            gate,
            authenticate,
            sessions,
        }))
    }
}

impl<H: ServerHandler, A: Authenticate> Shared<H, A> {
    async fn handle<B>(self: Arc<Self>, request: Request<B>) -> Result<Response, Infallible>
    where
        B: http_body::Body<Error: fmt::Display> + Send + 'static,
    {
        let (mut parts, body) = request.into_parts();
        let Some(identity) = self.authenticate.authenticate(&parts).await else {
            tracing::info!("refused a request without a caller");
            return Ok(refusal::response(&Denial::UnknownCaller));
        };
        let target = parts.uri.path_and_query().cloned();
        let url = target.as_ref().map_or("/", PathAndQuery::as_str);
        let link = match self.link(&mut parts, &identity, url) {
            Ok(link) => link,
            Err(denial) => {
                refusal::log(&identity, None, &denial);
                return Ok(refusal::response(&denial));
            }
        };
        drop_argument_copies(&mut parts.headers);
        parts.extensions.insert(Arc::clone(&link));
        let response = self.rmcp.handle(Request::from_parts(parts, body)).await;
        if let Some(Ok(id)) = response.headers().get(&SESSION_ID).map(HeaderValue::to_str) {
            self.sessions.seat(id, &link, url);
        }
        Ok(response)
    }

    fn link(&self, request: &mut Parts, who: &Identity, url: &str) -> Result<Arc<Link>, Denial> {
        let engine = &self.gate.engine;
        if let Some(named) = request.headers.get(&SESSION_ID) {
            let id = named.to_str().unwrap_or_default();
            if let Some(link) = self.sessions.find(engine, id, who, url) {
                return Ok(link);
            }
            tracing::info!(caller = %who, "a request names no session of its caller and URL");
            // No session has this id, so another's session is answered just as a missing one is.
            let none = HeaderValue::from_static("none");
            request.headers.insert(&SESSION_ID, none);
        }
        Link::open(engine, who.clone(), url.into())
    }
}

/// `Mcp-Param-*` headers repeat arguments, and rmcp compares them only for a tool that `get_tool`
/// shows. An inner server that read one would act on a value that no condition has checked.
fn drop_argument_copies(headers: &mut HeaderMap) {
    let is_copy = |name: &&HeaderName| name.as_str().starts_with("mcp-param-");
    for name in Vec::from_iter(headers.keys().filter(is_copy).cloned()) {
        headers.remove(name);
    }
}

impl<H, A, B> tower_service::Service<Request<B>> for HttpService<H, A>
where
    H: ServerHandler,
    A: Authenticate,
    B: http_body::Body<Data: Send, Error: fmt::Display> + Send + 'static,
{
    type Response = Response;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        // Each `async` block around it would copy rmcp's future of several kilobytes again.
        Box::pin(Arc::clone(&self.0).handle(request))
    }
}

impl<H, A> Clone for HttpService<H, A> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<H, A> fmt::Debug for HttpService<H, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("HttpService").field(&self.0.gate).finish()
    }
}
