//! A shared meter that cannot count.

use std::time::Duration;

use grantline_rmcp::RedisMeter;
use serde_json::json;
use tokio::net::{TcpListener, TcpSocket};

use crate::{CURRENT, LOG, Site, code};

#[tokio::test]
async fn a_store_that_is_down_or_silent_refuses_only_limited_calls() {
    let down = TcpSocket::new_v4().unwrap();
    down.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    for address in [down.local_addr().unwrap(), silent.local_addr().unwrap()] {
        let meter = RedisMeter::new(&format!("redis://:hunter2@{address}")).unwrap();
        let meter = meter.with_timeout(Duration::from_millis(50));
        let site = Site::with(|gate| gate.counting_in(meter));

        let trial = site.client("trial", CURRENT).await;
        let refused = trial.call("create_note", json!({})).await;
        assert_eq!(code(&refused), "METER_UNAVAILABLE");
        assert!(refused.to_string().contains("Try again"));
        assert_eq!(
            trial.call("search_tools", json!({})).await["isError"],
            false
        );
        site.client("writer", CURRENT)
            .await
            .call("list_notes", json!({}))
            .await;
        assert_eq!(site.inner.ran(), ["list_notes"]);

        let log = LOG.take();
        assert!(
            log.contains("could not count") && !log.contains("hunter2"),
            "{log}"
        );
    }
}

#[test]
fn a_stores_password_is_never_shown() {
    for url in [
        "http://:hunter2@localhost",
        "redis://:hunter2@localhost:port",
        "hunter2",
    ] {
        let error = RedisMeter::new(url).unwrap_err().to_string();
        assert!(
            error.contains("redis://") && !error.contains("hunter2"),
            "{error}"
        );
    }
    let meter = RedisMeter::new("redis://:hunter2@localhost").unwrap();
    assert!(!format!("{meter:?}").contains("hunter2"));
}
