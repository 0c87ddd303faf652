//! Who gets in over HTTP, where, and on whose session.

use axum::Router;
use grantline_rmcp::Gate;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::json;

use crate::client::{Client, text};
use crate::{CURRENT, Inner, PREVIOUS, Site, VERSIONS, authenticate, code, engine};

#[tokio::test]
async fn no_caller_means_no_access() {
    let site = Site::new();
    let expired = json!({"agent": "scout", "expires_at": "2020-01-01T00:00:00Z"});
    site.edit(json!({"put": "credentials", "name": "old", "value": expired}));
    for version in VERSIONS {
        // Under the previous version these name a live session, which is no proof of a caller.
        let writer = site.client("writer", version).await;
        let (mut none, mut two) = (writer.clone(), writer.clone());
        none.headers.remove("authorization");
        (two.headers).append("authorization", "Bearer reader-secret".parse().unwrap());
        let wrong = [
            "Bearer",
            "Bearer x",
            "Basic writer-secret",
            "Bearer x-secret",
            "Bearer old-secret",
        ];
        let wrong = wrong.map(|value| writer.with("authorization", value));
        for client in wrong.into_iter().chain([none, two]) {
            assert_eq!(client.status().await, 401);
            for method in [
                "initialize",
                "server/discover",
                "tools/list",
                "prompts/list",
            ] {
                assert_eq!(client.post(method, json!({})).await.status(), 401);
            }
            for verb in ["GET", "DELETE"] {
                let response = client.send(verb, "").await;
                assert_eq!(response.headers()["www-authenticate"], "Bearer");
            }
        }
    }
    assert!(site.inner.ran().is_empty());
}

#[tokio::test]
async fn anothers_session_is_answered_as_a_missing_one() {
    let site = Site::new();
    let writer = site.client("writer", PREVIOUS).await;
    let other = writer.with("authorization", "Bearer reader-secret");
    let missing = other.with("mcp-session-id", "0b0e6a3c-0000-4000-8000-000000000000");
    let answers = async |client: Client| {
        let mut answers = Vec::new();
        for response in [
            client
                .post("tools/call", json!({"name": "create_note"}))
                .await,
            client
                .send("POST", r#"{"jsonrpc": "2.0", "id": 1, "result": {}}"#)
                .await,
            client.send("GET", "").await,
            client.with("last-event-id", "0/0").send("GET", "").await,
            client.send("DELETE", "").await,
        ] {
            assert_eq!(response.status(), 404);
            answers.push(text(response).await);
        }
        answers
    };
    assert_eq!(answers(other).await, answers(missing).await);
    assert!(site.inner.ran().is_empty());
    assert_eq!(writer.status().await, 200);
}

#[tokio::test]
async fn a_session_id_lends_no_rights_to_a_request_that_needs_none() {
    let site = Site::new();
    let writer = site.client("writer", PREVIOUS).await;
    let id = writer.headers["mcp-session-id"].to_str().unwrap();
    let reader = site
        .client("reader", CURRENT)
        .await
        .with("mcp-session-id", id);
    assert_eq!(
        code(&reader.call("create_note", json!({})).await),
        "TOOL_NOT_ALLOWED"
    );
}

#[tokio::test]
async fn a_session_keeps_its_url_view() {
    let site = Site::new();
    let narrow = Client::new(&site.app, "/mcp/my/notes?readonly=1", "writer", PREVIOUS);
    let narrow = narrow.connect().await;
    for other in [
        "/mcp",
        "/mcp/my/notes",
        "/mcp?readonly=1",
        "/mcp/my/notes?readonly=0",
    ] {
        assert_eq!(narrow.at(other).status().await, 404, "{other}");
    }
    assert!(site.inner.ran().is_empty());
    // Another spelling, and a parameter of the host's own, are the same view.
    let same = narrow.at("/mcp/my/notes?trace=7&readonly=true");
    assert_eq!(same.tools().await, ["get_note", "list_notes"]);
}

#[tokio::test]
async fn a_session_ends_for_good_with_its_caller() {
    let site = Site::new();
    let before = site.client("writer", PREVIOUS).await;
    site.edit(json!({"remove": "credentials", "name": "writer"}));
    assert_eq!(before.status().await, 401);
    site.edit(json!({"put": "credentials", "name": "writer", "value": {"agent": "scout"}}));
    assert_eq!(before.status().await, 404);
    assert_eq!(site.client("writer", PREVIOUS).await.status().await, 200);
}

#[tokio::test]
async fn a_closed_session_frees_its_server() {
    let held = std::sync::Arc::new(Inner::default());
    let server = std::sync::Arc::downgrade(&held);
    let service = Gate::new(engine()).http(move || Ok(server.upgrade().unwrap()), authenticate);
    let app = Router::new().fallback_service(service);
    let client = Client::new(&app, "/", "writer", PREVIOUS).connect().await;
    assert_eq!(std::sync::Arc::strong_count(&held), 2);
    assert!(client.send("DELETE", "").await.status().is_success());
    crate::soon(async {
        while std::sync::Arc::strong_count(&held) > 1 {
            tokio::task::yield_now().await;
        }
    })
    .await;
    assert_eq!(client.status().await, 404);
}

#[tokio::test]
async fn the_view_is_what_follows_any_mount_point() {
    let service = Gate::new(engine()).http(|| Ok(Inner::default()), authenticate);
    let tenant = Router::new().nest_service("/tools", service.clone());
    let app = Router::new()
        .nest_service("/api/v1/mcp", service.clone())
        .nest("/t/{tenant}", tenant)
        .fallback_service(service);
    for version in VERSIONS {
        for mount in ["/api/v1/mcp", "/t/acme/tools", ""] {
            for (view, tools) in [
                ("/", 5),
                ("?readonly=1", 2),
                ("/my/no%74es/", 3),
                ("/my/notes?tools=get_note%2Cget_weather", 1),
            ] {
                let url = format!("{mount}{view}");
                let url = if url.starts_with('?') {
                    format!("/{url}")
                } else {
                    url
                };
                let client = Client::new(&app, &url, "writer", version).connect().await;
                assert_eq!(client.tools().await.len(), tools, "{url}");
            }
        }
    }
}

#[tokio::test]
async fn a_bad_url_is_refused_with_its_code() {
    let site = Site::new();
    for (url, status, code) in [
        ("/mcp?read_only=1", 400, "MCP_URL_INVALID"),
        ("/mcp/my/nothing", 404, "MCP_URL_NOT_FOUND"),
    ] {
        let client = Client::new(&site.app, url, "writer", CURRENT);
        assert_eq!(client.status().await, status);
        let answer = client.request("tools/list", json!({})).await;
        assert_eq!(answer["error"]["data"]["code"], code);
    }
}

#[tokio::test]
async fn only_listed_hosts_and_origins_pass() {
    let writer = Site::new().client("writer", CURRENT).await;
    assert_eq!(writer.with("host", "mcp.example").status().await, 403);
    assert_eq!(
        writer.with("origin", "https://page.example").status().await,
        403
    );

    let config = StreamableHttpServerConfig::default().with_allowed_hosts(["mcp.example"]);
    let service = Gate::new(engine()).http_with(config, || Ok(Inner::default()), authenticate);
    let app = Router::new().fallback_service(service.unwrap());
    let writer = Client::new(&app, "/", "writer", CURRENT).with("host", "mcp.example");
    assert_eq!(writer.status().await, 200);
    assert_eq!(
        writer.with("origin", "https://page.example").status().await,
        403
    );
}

#[tokio::test]
async fn a_server_with_a_fixed_caller_refuses_http() {
    let (gate, inner) = (Gate::new(engine()), Inner::default());
    let (server, caller) = (inner.clone(), grantline::Caller::Credential("writer"));
    let guarded = move || Ok(gate.wrap(server.clone(), caller, "/").unwrap());
    let sessions = LocalSessionManager::default().into();
    let service = StreamableHttpService::new(guarded, sessions, Default::default());
    let client = Client::new(&Router::new().fallback_service(service), "/", "x", CURRENT);
    assert_eq!(
        code(&client.call("list_notes", json!({})).await),
        "UNKNOWN_CALLER"
    );
    assert!(inner.ran().is_empty());
}
