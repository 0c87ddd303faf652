//! Taking the inner server's tools at start.

use std::assert_matches;

use grantline::document::Document;
use grantline::import::Hints;
use grantline_rmcp::{Error, import};
use rmcp::model::{ListToolsResult, PaginatedRequestParams};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};

use crate::Inner;
use crate::inner::typed;

async fn imported(server: impl ServerHandler, rules: Value, hints: Hints) -> Result<Value, Error> {
    let rules = Document::from_json(&rules.to_string()).unwrap();
    let policy = import(server, rules, hints).await?;
    Ok(json!(policy.to_document().tools))
}

#[tokio::test]
async fn every_page_is_imported_and_declared_settings_stay() {
    let rules = json!({
        "format": 1,
        "tools": {"get_weather": {"kind": "spend"}, "gone": {}},
        "agents": {"scout": {"access": {"mode": "ALL", "deny": ["wipe"]}}},
    });
    for (hints, reads) in [(Hints::Trusted, true), (Hints::Untrusted, false)] {
        let tools = imported(Inner::default(), rules.clone(), hints)
            .await
            .unwrap();
        assert_eq!(tools["list_notes"]["kind"] == "read", reads);
        assert_eq!(tools["get_weather"]["kind"], "spend");
        assert_eq!(tools["get_weather"]["description"], "Its own.");
        assert_eq!(tools["gone"]["enabled"], false);
    }
}

#[tokio::test]
async fn a_rule_on_a_tool_that_the_server_lacks_is_an_error() {
    let rules =
        json!({"format": 1, "agents": {"a": {"access": {"mode": "ALL", "deny": ["wpie"]}}}});
    let error = imported(Inner::default(), rules, Hints::Trusted)
        .await
        .unwrap_err();
    assert!(
        error.to_string().contains("agents.a.access.deny[0]"),
        "{error}"
    );
}

#[tokio::test]
async fn a_server_that_cannot_list_its_tools_is_an_error() {
    struct Toolless;
    impl ServerHandler for Toolless {}

    struct Endless;
    impl ServerHandler for Endless {
        async fn list_tools(
            &self,
            _: Option<PaginatedRequestParams>,
            _: RequestContext<RoleServer>,
        ) -> Result<ListToolsResult, ErrorData> {
            Ok(typed(json!({"tools": [], "nextCursor": "again"})))
        }
    }

    let toolless = imported(Toolless, json!({"format": 1}), Hints::Trusted).await;
    assert_matches!(toolless, Err(Error::Listing(_)));
    let endless = imported(Endless, json!({"format": 1}), Hints::Trusted).await;
    assert!(endless.unwrap_err().to_string().contains("never end"));
}
