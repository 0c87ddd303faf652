//! A fixed caller and URL, on the transport that rmcp puts over standard input and output.

use grantline::Caller;
use grantline_rmcp::Gate;
use rmcp::ServiceExt;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};

use crate::client::{message, names};
use crate::{CURRENT, Site, VERSIONS, code, soon};

struct Pipe(BufReader<DuplexStream>, &'static str);

impl Pipe {
    async fn next(&mut self) -> Value {
        let mut line = String::new();
        soon(self.0.read_line(&mut line)).await.unwrap();
        line.parse().unwrap()
    }

    async fn request(&mut self, method: &str, params: Value) -> Value {
        let line = format!("{}\n", message(self.1, method, params));
        self.0.write_all(line.as_bytes()).await.unwrap();
        self.next().await
    }

    /// The response, past any notifications.
    async fn answer(&mut self, method: &str, params: Value) -> Value {
        let mut message = self.request(method, params).await;
        while message["method"].is_string()
            || message["result"]["_meta"]
                .to_string()
                .contains("subscriptionId")
        {
            message = self.next().await;
        }
        message
    }

    async fn call(&mut self, tool: &str) -> Value {
        self.answer("tools/call", json!({"name": tool})).await["result"].take()
    }
}

#[tokio::test]
async fn a_fixed_caller_follows_the_policy_over_a_pipe() {
    for version in VERSIONS {
        let (site, (near, far)) = (Site::new(), tokio::io::duplex(1 << 16));
        let gate = Gate::new(site.engine.clone());
        let guarded = gate.wrap(
            site.inner.clone(),
            Caller::Credential("writer"),
            "/my/notes",
        );
        tokio::spawn(async { guarded.unwrap().serve(far).await.unwrap().waiting().await });

        let mut pipe = Pipe(BufReader::new(near), version);
        let opener = if version == CURRENT {
            "subscriptions/listen"
        } else {
            "initialize"
        };
        pipe.request(opener, json!({"notifications": {"toolsListChanged": true}}))
            .await;
        let list = pipe.answer("tools/list", json!({})).await;
        assert_eq!(
            names(&list["result"]),
            ["create_note", "get_note", "list_notes"]
        );
        assert_eq!(
            pipe.call("create_note").await["structuredContent"]["caller"],
            "writer"
        );
        assert_eq!(code(&pipe.call("get_weather").await), "TOOL_NOT_IN_TOOLSET");

        site.patch("writer", json!({"read_only": true}));
        assert_eq!(
            pipe.next().await["method"],
            "notifications/tools/list_changed"
        );
        assert_eq!(code(&pipe.call("create_note").await), "TOOL_NOT_ALLOWED");

        site.edit(json!({"remove": "credentials", "name": "writer"}));
        assert_eq!(code(&pipe.call("list_notes").await), "UNKNOWN_CALLER");
        let prompt = pipe.answer("prompts/get", json!({"name": "greet"})).await;
        assert_eq!(prompt["error"]["data"]["code"], "UNKNOWN_CALLER");
        assert_eq!(site.inner.ran(), ["create_note"]);
    }
}
