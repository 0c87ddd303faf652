//! The calls a second that a wrapped server keeps, of a bare one's, over loopback HTTP.
//!
//! Both run on one thread and take turns in short rounds, so that noise meets them alike. The tool
//! does no work and the client parses no JSON, so nothing hides the wrapper's cost.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::serve::ListenerExt;
use grantline::{Engine, Policy};
use grantline_rmcp::{Gate, Identity, Parts, bearer};
use rmcp::model::{CallToolRequestParams, CallToolResponse, CallToolResult};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Map, Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

const CONNECTIONS: usize = 8;
const CALLS_A_ROUND: usize = 25;
const ROUNDS: usize = 300;
const CURRENT: &str = "2026-07-28";

struct Done;

impl ServerHandler for Done {
    async fn call_tool(
        &self,
        _: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        Ok(CallToolResult::structured(json!({"done": true})).into())
    }
}

/// Each call passes a grant, a deny list, a condition, provider rules and an hourly limit.
fn engine() -> Engine {
    let tool = json!({"kind": "read", "offers": [{"provider": "sky", "price": "0.01"}]});
    let tools = Map::from_iter((0..200).map(|i| (format!("tool_{i}"), tool.clone())));
    let policy = json!({
        "format": 1, "providers": {"sky": {}}, "tools": tools,
        "agents": {"scout": {
            "access": {"mode": "RESTRICTED", "tools": ["tool_*"], "deny": ["tool_9*"]},
            "conditions": [{"arguments": {"city": {"one_of": ["Oslo"]}}}],
            "provider_rules": {"max_price": "0.05"},
        }},
        "credentials": {"ci": {"agent": "scout", "calls_per_hour": 1_000_000_000}},
    });
    Engine::new(Policy::from_json(&policy.to_string()).unwrap())
}

/// Serves both on a thread of their own, under mount points of equal length.
fn serve(listener: std::net::TcpListener) {
    let config = StreamableHttpServerConfig::default().enforce_origin_validation();
    let sessions = Arc::new(LocalSessionManager::default());
    let bare = StreamableHttpService::new(|| Ok(Done), sessions, config);
    let authenticate =
        |request: &Parts| (bearer(request)? == "secret").then(|| Identity::credential("ci"));
    let app = axum::Router::new()
        .nest_service("/bare", bare)
        .nest_service("/gate", Gate::new(engine()).http(|| Ok(Done), authenticate));
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().build().unwrap().block_on(async {
        let listener = TcpListener::from_std(listener).unwrap();
        let listener = listener.tap_io(|stream| stream.set_nodelay(true).unwrap());
        axum::serve(listener, app).await.unwrap();
    });
}

struct Client {
    stream: TcpStream,
    version: &'static str,
    /// All of a request's head after the verb, but for the session and the length.
    head: String,
    /// The header line, if it has a session.
    session: String,
    params: Value,
    id: u64,
}

impl Client {
    async fn connect(address: std::net::SocketAddr, mount: &str, version: &'static str) -> Self {
        let mut client = Self {
            stream: TcpStream::connect(address).await.unwrap(),
            version,
            head: format!(
                "{mount} HTTP/1.1\r\nhost: {address}\r\nauthorization: Bearer secret\r\n\
                 accept: application/json, text/event-stream\r\ncontent-type: application/json\r\n\
                 mcp-protocol-version: {version}\r\n"
            ),
            session: String::new(),
            params: json!({"name": "tool_42", "arguments": {"city": "Oslo"}}),
            id: 0,
        };
        if version == CURRENT {
            client.head += "mcp-method: tools/call\r\nmcp-name: tool_42\r\n";
            client.params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": version,
                "io.modelcontextprotocol/clientCapabilities": {},
            });
        }
        client
    }

    /// rmcp scans a session's last minute of calls on each one, which would soon hide all else.
    async fn renew_session(&mut self) {
        if !self.session.is_empty() {
            self.send("DELETE", "", b"\r\n\r\n").await;
            self.session.clear();
        }
        let info = json!({"name": "bench", "version": "1"});
        let hello =
            json!({"protocolVersion": self.version, "capabilities": {}, "clientInfo": info});
        let answer = self.post("initialize", &hello.to_string()).await;
        let session = answer.lines().find(|l| l.starts_with("mcp-session-id"));
        self.session = format!("{}\r\n", session.unwrap());
    }

    async fn post(&mut self, method: &str, params: &str) -> String {
        self.id += 1;
        let id = self.id;
        let body =
            format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{params}}}"#);
        self.send("POST", &body, b"\r\n0\r\n\r\n").await
    }

    async fn send(&mut self, verb: &str, body: &str, end: &[u8]) -> String {
        let (head, session, length) = (&self.head, &self.session, body.len());
        let request = format!("{verb} {head}{session}content-length: {length}\r\n\r\n{body}");
        self.stream.write_all(request.as_bytes()).await.unwrap();
        let mut answer = Vec::with_capacity(2048);
        while !answer.ends_with(end) {
            assert!(self.stream.read_buf(&mut answer).await.unwrap() > 0);
            assert!(answer.starts_with(b"HTTP/1.1 20"));
        }
        String::from_utf8(answer).unwrap()
    }
}

async fn round(clients: &mut Vec<Client>) -> Duration {
    for client in clients.iter_mut().filter(|c| c.version != CURRENT) {
        client.renew_session().await;
    }
    let start = Instant::now();
    let calls = clients.drain(..).map(|mut client| async move {
        let params = client.params.to_string();
        for _ in 0..CALLS_A_ROUND {
            let answer = client.post("tools/call", &params).await;
            assert!(answer.contains(r#""done":true"#), "{answer}");
        }
        client
    });
    *clients = JoinSet::from_iter(calls).join_all().await;
    start.elapsed()
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    // `cargo test --all-targets` runs this too, without the flag.
    let measures = std::env::args().any(|argument| argument == "--bench");
    let rounds = if measures { ROUNDS } else { 1 };
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(|| serve(listener));

    println!("protocol    bare calls/s  wrapped calls/s  kept in all  kept in the median round");
    for version in [CURRENT, "2025-11-25"] {
        let mut sides = [Vec::new(), Vec::new()];
        for (clients, mount) in sides.iter_mut().zip(["/bare", "/gate"]) {
            for _ in 0..CONNECTIONS {
                clients.push(Client::connect(address, mount, version).await);
            }
            round(clients).await;
        }
        let mut times = vec![[0.0; 2]; rounds];
        for (i, time) in times.iter_mut().enumerate() {
            for side in [i % 2, 1 - i % 2] {
                time[side] = round(&mut sides[side]).await.as_secs_f64();
            }
        }
        let calls = (rounds * CONNECTIONS * CALLS_A_ROUND) as f64;
        let [bare, wrapped] = [0, 1].map(|side| calls / times.iter().map(|t| t[side]).sum::<f64>());
        let mut kept = Vec::from_iter(times.iter().map(|[bare, wrapped]| 100.0 * bare / wrapped));
        kept.sort_by(f64::total_cmp);
        let (all, median) = (100.0 * wrapped / bare, kept[rounds / 2]);
        println!("{version}  {bare:12.0}  {wrapped:15.0}  {all:10.1}%  {median:23.1}%");
    }
}
