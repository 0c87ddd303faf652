//! The answer to `tools/list`, and what the server says of itself.

use std::time::Duration;

use serde_json::json;

use crate::client::{Client, names};
use crate::{CURRENT, PREVIOUS, Site, in_seconds};

#[tokio::test]
async fn a_list_is_private_and_never_outlives_an_expiry() {
    let site = Site::with(|gate| gate.caching_lists_for(Duration::from_secs(7200)));
    let writer = site.client("writer", CURRENT).await;
    let list = writer.result("tools/list", json!({})).await;
    assert_eq!(list["cacheScope"], "private");
    assert_eq!(list["ttlMs"], 7_200_000);

    site.patch("writer", json!({"expires_at": in_seconds(3600)}));
    let list = writer.result("tools/list", json!({})).await;
    assert!((3_000_000..=3_600_000).contains(&list["ttlMs"].as_u64().unwrap()));
}

#[tokio::test]
async fn search_mode_lists_the_meta_tools_first() {
    let url = "/mcp?discovery=search&toolsets=notes";
    let reader = Client::new(&Site::new().app, url, "reader", CURRENT);
    let meta = [
        "list_toolsets",
        "search_tools",
        "describe_tool",
        "read_tool",
        "run_tool",
    ];
    assert_eq!(
        reader.tools().await,
        [&meta[..], &["get_note", "list_notes"]].concat()
    );
}

#[tokio::test]
async fn only_a_very_long_list_is_paged() {
    let site = Site::new();
    let writer = site.client("writer", CURRENT).await;
    let all = writer.tools().await;
    for name in &all {
        let long = json!({"description": "word ".repeat(50_000)});
        site.edit(json!({"patch": "tools", "name": name, "value": long}));
    }
    let first = writer.result("tools/list", json!({})).await;
    let last = writer
        .result("tools/list", json!({"cursor": first["nextCursor"]}))
        .await;
    assert_eq!([names(&first), names(&last)], [&all[..3], &all[3..]]);
    assert!(last["nextCursor"].is_null());

    let reader = site.client("reader", CURRENT).await;
    for cursor in ["", "junk", "from:create_note"] {
        let answer = reader
            .request("tools/list", json!({"cursor": cursor}))
            .await;
        assert_eq!(answer["error"]["code"], -32602);
    }
}

#[tokio::test]
async fn a_misshapen_definition_costs_neither_the_tool_nor_the_list() {
    let site = Site::new();
    let odd = json!({
        "kind": "write",
        "input_schema": {"type": "dict", "required": true, "properties": {"a": true, "b": false}},
        "extra": {"title": "Odd", "icons": 7, "annotations": {"readOnlyHint": true, "title": 1}},
    });
    site.edit(json!({"put": "tools", "name": "a!&.b", "value": odd}));
    let writer = site.client("writer", CURRENT).await;
    let expected = json!({
        "name": "a!&.b",
        "title": "Odd",
        "inputSchema": {"type": "object", "properties": {"a": {}, "b": {"not": {}}}},
        "annotations": {"readOnlyHint": false, "destructiveHint": false},
    });
    assert_eq!(
        writer.result("tools/list", json!({})).await["tools"][0],
        expected
    );
}

#[tokio::test]
async fn the_server_announces_the_gates_tools_beside_its_own_features() {
    for (version, method) in [(CURRENT, "server/discover"), (PREVIOUS, "initialize")] {
        let client = Client::new(&Site::new().app, "/mcp", "reader", version);
        let info = client.result(method, json!({})).await;
        assert_eq!(info["capabilities"]["tools"]["listChanged"], true);
        assert_eq!(info["capabilities"]["prompts"]["listChanged"], true);
        let instructions = info["instructions"].as_str().unwrap();
        assert!(instructions.starts_with("Keep notes short."));
        assert!(instructions.ends_with(grantline::discover::INSTRUCTIONS));
    }
}
