//! A client that shows the wire, and sends what an SDK would not.

use std::time::Duration;

use axum::{Router, body::Body};
use http::{HeaderMap, HeaderName, Request, Response, StatusCode};
use http_body_util::BodyExt;
use serde_json::{Value, json};
use tower_service::Service;

use crate::{CURRENT, soon};

#[derive(Clone)]
pub struct Client {
    app: Router,
    pub url: String,
    pub headers: HeaderMap,
    version: &'static str,
}

/// The parameters as a request of this version carries them.
pub fn message(version: &str, method: &str, mut params: Value) -> Value {
    let capabilities = json!({"extensions": {"io.modelcontextprotocol/tasks": {}}});
    if method == "initialize" {
        let info = json!({"name": "test", "version": "1"});
        params = json!({"protocolVersion": version, "capabilities": {}, "clientInfo": info});
    } else if version == CURRENT {
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": version,
            "io.modelcontextprotocol/clientCapabilities": capabilities,
        });
    }
    json!({"jsonrpc": "2.0", "id": fastrand::u32(..), "method": method, "params": params})
}

impl Client {
    pub fn new(app: &Router, url: &str, credential: &str, version: &'static str) -> Self {
        let client = Self {
            app: app.clone(),
            url: url.into(),
            headers: HeaderMap::new(),
            version,
        };
        client
            .with("host", "localhost")
            .with("accept", "application/json, text/event-stream")
            .with("content-type", "application/json")
            .with("mcp-protocol-version", version)
            .with("authorization", &format!("Bearer {credential}-secret"))
    }

    pub fn with(&self, header: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        (client.headers).insert(HeaderName::from_static(header), value.parse().unwrap());
        client
    }

    pub fn at(&self, url: &str) -> Self {
        let url = url.into();
        Self {
            url,
            ..self.clone()
        }
    }

    /// Opens a session, if the version has them.
    pub async fn connect(self) -> Self {
        if self.version == CURRENT {
            return self;
        }
        let response = self.post("initialize", json!({})).await;
        assert_eq!(response.status(), 200);
        let id = response.headers()["mcp-session-id"].to_str().unwrap();
        let client = self.with("mcp-session-id", id);
        let ready = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
        assert_eq!(client.send("POST", ready.to_string()).await.status(), 202);
        client
    }

    pub async fn send(&self, verb: &str, body: impl Into<Body>) -> Response<Body> {
        let request = Request::builder().method(verb).uri(&self.url);
        let mut request = request.body(body.into()).unwrap();
        *request.headers_mut() = self.headers.clone();
        soon(self.app.clone().call(request)).await.unwrap()
    }

    pub async fn post(&self, method: &str, params: Value) -> Response<Body> {
        let mut client = self.with("mcp-method", method);
        if let Some(name) = ["name", "uri", "taskId"]
            .iter()
            .find_map(|key| params[key].as_str())
        {
            client = client.with("mcp-name", name);
        }
        let body = message(self.version, method, params).to_string();
        client.send("POST", body).await
    }

    /// The status of a call that every credential may make.
    pub async fn status(&self) -> StatusCode {
        let response = self.post("tools/call", json!({"name": "list_notes"})).await;
        let status = response.status();
        text(response).await;
        status
    }

    /// The JSON-RPC response.
    pub async fn request(&self, method: &str, params: Value) -> Value {
        let response = self.post(method, params).await;
        match response.headers()["content-type"] == "application/json" {
            true => text(response).await.parse().unwrap(),
            false => Events::of(response).next().await.unwrap(),
        }
    }

    pub async fn result(&self, method: &str, params: Value) -> Value {
        let mut response = self.request(method, params).await;
        assert!(response["error"].is_null(), "{response}");
        response["result"].take()
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Value {
        let params = json!({"name": tool, "arguments": arguments});
        self.result("tools/call", params).await
    }

    pub async fn tools(&self) -> Vec<String> {
        names(&self.result("tools/list", json!({})).await)
    }

    /// The stream on which it hears that its list has changed.
    pub async fn listen(&self) -> Events {
        if self.version != CURRENT {
            return Events::of(self.send("GET", "").await);
        }
        self.subscribe(json!({"toolsListChanged": true})).await
    }

    pub async fn subscribe(&self, filter: Value) -> Events {
        let params = json!({"notifications": filter});
        let mut events = Events::of(self.post("subscriptions/listen", params).await);
        let acknowledged = events.next().await.unwrap();
        assert_eq!(acknowledged["params"]["notifications"], filter);
        events
    }
}

pub fn names(list: &Value) -> Vec<String> {
    let tools = list["tools"].as_array().unwrap().iter();
    Vec::from_iter(tools.map(|tool| tool["name"].as_str().unwrap().into()))
}

pub async fn text(response: Response<Body>) -> String {
    let body = soon(response.into_body().collect()).await.unwrap();
    String::from_utf8(body.to_bytes().into()).unwrap()
}

pub struct Events(Body);

impl Events {
    fn of(response: Response<Body>) -> Self {
        assert_eq!(response.status(), 200);
        Self(response.into_body())
    }

    /// The next message, or `None` once the stream has ended. rmcp writes one event a frame.
    pub async fn next(&mut self) -> Option<Value> {
        soon(async {
            loop {
                let frame = self.0.frame().await?.unwrap().into_data().unwrap();
                let mut lines = str::from_utf8(&frame).unwrap().lines();
                if let Some(json) = lines.find_map(|line| line.strip_prefix("data: {")) {
                    return Some(format!("{{{json}").parse().unwrap());
                }
            }
        })
        .await
    }

    pub async fn expect_change(&mut self) {
        let message = self.next().await.expect("the stream has ended");
        assert_eq!(message["method"], "notifications/tools/list_changed");
    }

    /// The server shares this thread, so it has done all that it was going to by then.
    pub async fn expect_silence(&mut self) {
        let heard = tokio::time::timeout(Duration::from_millis(100), self.next()).await;
        assert!(heard.is_err(), "{heard:?}");
    }
}
