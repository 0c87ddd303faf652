//! Reading the inner server's tools.

use std::collections::HashSet;
use std::sync::Arc;

use grantline::Policy;
use grantline::document::Document;
use grantline::import::{Catalog, Hints};
use rmcp::model::{
    ClientConfig, ClientJsonRpcMessage, ClientRequest, JsonRpcMessage, ListToolsRequest,
    ListToolsResult, PaginatedRequestParams, RequestId, ServerResult,
};
use rmcp::transport::OneshotTransport;
use rmcp::{RoleServer, ServerHandler};

use crate::Error;

/// The most pages of tools that are read. A server with more is taken to have no last page.
const PAGES: usize = 100_000;

/// A policy from a document and the server's tools, which the document may name without
/// declaring them.
///
/// A tool that it does declare keeps its kind, offers and other settings, and takes the server's
/// description and schemas. If the server does not list it, it is switched off.
///
/// ```
/// use grantline::{document::Document, import::Hints};
/// # use rmcp::{ErrorData, RoleServer, model::*, service::RequestContext};
/// # struct MyServer;
/// # impl rmcp::ServerHandler for MyServer {
/// #     async fn list_tools(&self, _: Option<PaginatedRequestParams>, _: RequestContext<RoleServer>)
/// #     -> Result<ListToolsResult, ErrorData> {
/// #         Ok(ListToolsResult::with_all_items(vec![Tool::new("wipe", "", JsonObject::new())]))
/// #     }
/// # }
/// # #[tokio::main] async fn main() -> Result<(), grantline_rmcp::Error> {
///
/// let rules = Document::from_json(
///     r#"{"format": 1, "agents": {"scout": {"access": {"mode": "ALL", "deny": ["wipe"]}}}}"#,
/// )?;
/// let policy = grantline_rmcp::import(MyServer, rules, Hints::Trusted).await?;
/// assert_eq!(policy.to_document().tools.len(), 1);
/// # Ok(()) }
/// ```
///
/// # Errors
/// As [`catalog`], and if the result is not a valid policy.
pub async fn import(
    server: impl ServerHandler,
    mut document: Document,
    hints: Hints,
) -> Result<Policy, Error> {
    let catalog = catalog(server, hints).await?;
    for (name, tool) in catalog.tools() {
        if !document.tools.contains_key(name) {
            document.tools.insert(name.clone(), tool.clone());
        }
    }
    let policy = Policy::new(document)?;
    Ok(policy.preview(catalog.sync(&policy)?)?.policy().clone())
}

/// Every page of the server's `tools/list`, to [`sync`](Catalog::sync) a live policy with.
///
/// # Errors
/// If the server fails to list them, or a name is reserved, repeated or illegal.
pub async fn catalog(server: impl ServerHandler, hints: Hints) -> Result<Catalog, Error> {
    let server = Arc::new(server);
    let (mut tools, mut cursor, mut seen) = (Vec::new(), None, HashSet::new());
    loop {
        let page = page(Arc::clone(&server), cursor).await?;
        tools.extend(page.tools);
        cursor = page.next_cursor;
        match &cursor {
            None => return Ok(Catalog::from_value(serde_json::json!(tools), "", hints)?),
            Some(next) if seen.len() < PAGES && seen.insert(next.clone()) => {}
            Some(_) => return Err(Error::Listing("its pages never end".into())),
        }
    }
}

/// A handler takes a request only with a peer, and only a running service has one.
async fn page(
    server: impl ServerHandler,
    cursor: Option<String>,
) -> Result<ListToolsResult, Error> {
    let request =
        ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor));
    let request = ClientRequest::ListToolsRequest(request);
    let message = ClientJsonRpcMessage::request(request, RequestId::Number(0));
    let (transport, mut sent) = OneshotTransport::<RoleServer>::new(message);
    // A client of the latest protocol, since rmcp leaves some schemas out for an older one.
    let _running = rmcp::service::serve_directly(server, transport, Some(ClientConfig::default()));
    let fault = loop {
        match sent.recv().await {
            Some(JsonRpcMessage::Notification(_)) => {}
            Some(JsonRpcMessage::Response(response)) => match response.result {
                ServerResult::ListToolsResult(page) => return Ok(page),
                _ => break "it answered with something else".into(),
            },
            Some(JsonRpcMessage::Error(error)) => break error.error.to_string(),
            Some(JsonRpcMessage::Request(_)) => break "it needs a client to ask".into(),
            None => break "it did not answer".into(),
        }
    };
    Err(Error::Listing(fault))
}
