//! Who is told that a list has changed.

use serde_json::json;

use crate::{CURRENT, Site, VERSIONS, code, in_seconds};

#[tokio::test]
async fn an_edit_is_told_only_to_those_whose_list_it_changes() {
    for version in VERSIONS {
        let site = Site::new();
        let writer = site.client("writer", version).await;
        let mut writers = writer.listen().await;
        let mut readers = site.client("reader", version).await.listen().await;

        site.patch("writer", json!({"read_only": true}));
        writers.expect_change().await;
        readers.expect_silence().await;
        assert_eq!(writer.tools().await, ["get_note", "list_notes"]);
        assert_eq!(
            code(&writer.call("create_note", json!({})).await),
            "TOOL_NOT_ALLOWED"
        );

        site.patch("writer", json!({"calls_per_hour": 5}));
        site.edit(
            json!({"patch": "tools", "name": "create_note", "value": {"description": "New."}}),
        );
        writers.expect_silence().await;

        site.edit(json!({"patch": "tools", "name": "get_note", "value": {"description": "New."}}));
        writers.expect_change().await;
        readers.expect_change().await;
    }
}

#[tokio::test]
async fn an_expiry_is_told_only_to_those_whose_list_it_changes() {
    for version in VERSIONS {
        let site = Site::new();
        let writer = site.client("writer", version).await;
        let mut writers = writer.listen().await;
        let mut readers = site.client("reader", version).await.listen().await;

        // The reader's grant expires too, but it could never use it.
        let then = in_seconds(1);
        let grants =
            json!(["get_*", "list_*", "delete_*", {"tool": "create_note", "expires_at": then}]);
        let access = json!({"access": {"mode": "RESTRICTED", "tools": grants}});
        site.edit(json!({"patch": "agents", "name": "scout", "value": access}));
        writers.expect_change().await;
        assert!(in_seconds(0) >= then);
        readers.expect_silence().await;
        assert_eq!(writer.tools().await.len(), 4);
    }
}

#[tokio::test]
async fn a_stream_ends_when_its_caller_is_removed_or_expires() {
    for version in VERSIONS {
        let site = Site::new();
        let removed = site.client("writer", version).await.listen().await;
        let expired = site.client("reader", version).await.listen().await;
        site.edit(json!({"remove": "credentials", "name": "writer"}));
        site.patch("reader", json!({"expires_at": in_seconds(1)}));
        for mut stream in [removed, expired] {
            stream.expect_change().await;
            while let Some(last) = stream.next().await {
                assert!(last["result"].is_object(), "{last}");
            }
        }
    }
}

#[tokio::test]
async fn the_inner_servers_notifications_share_the_stream() {
    let site = Site::new();
    let writer = site.client("writer", CURRENT).await;
    let both = json!({"promptsListChanged": true, "toolsListChanged": true});
    let mut both = writer.subscribe(both).await;
    let mut prompts = writer.subscribe(json!({"promptsListChanged": true})).await;
    for stream in [&mut both, &mut prompts] {
        let method = &stream.next().await.unwrap()["method"];
        assert_eq!(method, "notifications/prompts/list_changed");
    }
    site.patch("writer", json!({"read_only": true}));
    both.expect_change().await;
    prompts.expect_silence().await;
}
