//! What reaches the inner server, and what the agent and the operator hear of the rest.

use serde_json::json;

use crate::{CURRENT, LOG, Site, VERSIONS, code, within_one_hour};

#[tokio::test]
async fn the_inner_server_gets_the_resolved_tool_its_arguments_and_its_providers() {
    let site = Site::new();
    for version in VERSIONS {
        let (writer, city) = (
            site.client("writer", version).await,
            json!({"city": "Oslo"}),
        );
        let through = json!({"name": "get_weather", "arguments": city});
        for (tool, arguments) in [("get_weather", city.clone()), ("run_tool", through)] {
            let echo = &writer.call(tool, arguments).await["structuredContent"];
            assert_eq!(echo["tool"], "get_weather");
            assert_eq!(echo["arguments"], city);
            assert_eq!(echo["providers"], json!(["cheapwx", "skycast"]));
            assert_eq!(echo["caller"], "writer");
        }
        let bare = writer
            .call("read_tool", json!({"name": "list_notes"}))
            .await;
        assert_eq!(bare["structuredContent"]["tool"], "list_notes");
        assert!(bare["structuredContent"]["arguments"].is_null());
    }
}

#[tokio::test]
async fn a_refused_call_never_reaches_the_inner_server() {
    let site = Site::new();
    for version in VERSIONS {
        let reader = site.client("reader", version).await;
        for (tool, expected) in [
            ("create_note", "TOOL_NOT_ALLOWED"),
            ("get_weather", "NO_PROVIDER_MATCHES_RULES"),
            // The inner server has it, and the policy does not.
            ("wipe", "TOOL_NOT_IN_TOOLSET"),
        ] {
            assert_eq!(code(&reader.call(tool, json!({})).await), expected);
            let through = reader.call("run_tool", json!({"name": tool})).await;
            assert_eq!(code(&through), expected);
        }
    }
    assert!(site.inner.ran().is_empty());
}

#[tokio::test]
async fn the_manual_shows_a_real_refusal() {
    let reader = Site::new().client("reader", CURRENT).await;
    let refusal = reader.call("create_note", json!({})).await;
    let text = refusal["content"][0]["text"].as_str().unwrap();
    assert!(
        include_str!("../../../../docs/rmcp.md").contains(text),
        "{text}"
    );
}

#[tokio::test]
async fn the_meta_tools_show_only_what_the_caller_may_call() {
    let site = Site::new();
    let reader = site.client("reader", CURRENT).await;
    let found = reader.call("search_tools", json!({"query": ""})).await;
    let found = crate::client::names(&found["structuredContent"]);
    assert_eq!(found, ["get_note", "list_notes"]);
    let sets = reader.call("list_toolsets", json!({})).await;
    assert_eq!(sets["structuredContent"]["toolsets"][0]["tools"], 2);
    let describe = |name: &str| reader.call("describe_tool", json!({"name": name}));
    assert_eq!(
        describe("get_note").await["structuredContent"]["kind"],
        "read"
    );
    assert_eq!(code(&describe("create_note").await), "TOOL_NOT_IN_TOOLSET");
    assert!(site.inner.ran().is_empty());
}

#[tokio::test]
async fn a_misshapen_call_is_not_handed_on_as_a_custom_request() {
    let site = Site::new();
    for version in VERSIONS {
        let reader = site.client("reader", version).await;
        for (method, arguments) in [("tools/call", json!([])), ("Tools/Call", json!({}))] {
            let params = json!({"name": "create_note", "arguments": arguments});
            assert!(reader.request(method, params).await["error"].is_object());
        }
    }
    assert!(site.inner.ran().is_empty());
}

#[tokio::test]
async fn a_header_cannot_stand_in_for_a_checked_argument() {
    let writer = Site::new().client("writer", CURRENT).await;
    let writer = writer.with("mcp-param-city", "Bergen");
    let result = writer.call("get_weather", json!({"city": "Oslo"})).await;
    assert_eq!(result["structuredContent"]["city_header"], false);
}

#[tokio::test]
async fn prompts_resources_and_the_rest_pass_through_uncounted() {
    within_one_hour().await;
    for version in VERSIONS {
        let site = Site::new();
        site.patch("trial", json!({"calls_per_hour": 1}));
        let trial = site.client("trial", version).await;
        for expected in [false, true] {
            let prompt = trial.result("prompts/get", json!({"name": "greet"})).await;
            assert_eq!(prompt["description"], "trial");
            let read = trial
                .result("resources/read", json!({"uri": "note:1"}))
                .await;
            assert_eq!(read["contents"][0]["text"], "trial");
            assert_eq!(trial.result("notes/sync", json!({})).await["custom"], true);
            assert_eq!(trial.tools().await.len(), 5);
            assert_eq!(
                trial.call("list_notes", json!({})).await["isError"],
                expected
            );
        }
        assert_eq!(
            code(&trial.call("list_notes", json!({})).await),
            "RATE_LIMITED"
        );
    }
}

#[tokio::test]
async fn a_task_answers_only_to_its_caller() {
    let site = Site::new();
    let writer = site.client("writer", CURRENT).await;
    let reader = site.client("reader", CURRENT).await;
    let task = json!({"taskId": "task-1"});
    let missing = reader.request("tasks/get", task.clone()).await;
    assert_eq!(missing["error"]["code"], -32602);

    writer.call("create_note", json!({"as_task": true})).await;
    assert_eq!(
        writer.result("tasks/get", task.clone()).await["status"],
        "working"
    );
    for method in ["tasks/get", "tasks/cancel"] {
        assert_eq!(
            reader.request(method, task.clone()).await["error"],
            missing["error"]
        );
    }
}

#[tokio::test]
async fn the_log_has_the_detail_and_no_argument_value_or_secret() {
    let site = Site::new();
    let only_oslo =
        json!([{"tools": ["get_weather"], "arguments": {"city": {"one_of": ["Oslo"]}}}]);
    site.patch("writer", json!({"conditions": only_oslo}));
    for version in VERSIONS {
        let writer = site.client("writer", version).await;
        let (writer, private) = (writer.at("/mcp?trace=private"), json!({"city": "private"}));
        for tool in [
            "get_weather",
            "create_note",
            "delete_note",
            "wipe",
            "search_tools",
        ] {
            writer.call(tool, private.clone()).await;
            writer
                .call("run_tool", json!({"name": tool, "arguments": private}))
                .await;
        }
        writer
            .call("search_tools", json!({"query": "private"}))
            .await;
        let misshapen = json!({"name": "get_note", "arguments": "private"});
        writer.request("tools/call", misshapen).await;
        assert_eq!(
            writer
                .with("authorization", "Bearer private")
                .status()
                .await,
            401
        );
        assert_eq!(writer.at("/mcp?free=private").status().await, 400);

        let reader = site.client("reader", version).await;
        let refused = reader.call("get_weather", private).await;
        assert!(!refused.to_string().contains("skycast"));
    }
    let log = LOG.take();
    for detail in [
        r#"ARGUMENT_NOT_ALLOWED by CREDENTIAL: "city""#,
        r#""skycast" ABOVE_MAX_PRICE by CREDENTIAL"#,
        "permitted",
        "writer",
    ] {
        assert!(log.contains(detail), "{detail} is not in:\n{log}");
    }
    assert!(
        !log.contains("private") && !log.contains("-secret"),
        "{log}"
    );
}
