//! The host's word for one call.

use grantline_rmcp::{Identity, Pending, Verdict};
use rmcp::model::InputRequiredResult;
use serde_json::json;
use tokio::sync::{mpsc, oneshot};

use crate::{CURRENT, PREVIOUS, Site, VERSIONS, code, soon, within_one_hour};

type Desk = mpsc::UnboundedReceiver<(Pending, oneshot::Sender<Verdict>)>;

/// A site whose hook waits for the test.
fn site() -> (Site, Desk) {
    let (questions, desk) = mpsc::unbounded_channel();
    let hook = move |call| {
        let (answer, verdict) = oneshot::channel();
        questions.send((call, answer)).unwrap();
        async { verdict.await.unwrap() }
    };
    (Site::with(|gate| gate.approving(hook)), desk)
}

async fn answer(desk: &mut Desk, verdict: Verdict, meanwhile: impl FnOnce()) -> Pending {
    let (call, answer) = soon(desk.recv()).await.unwrap();
    meanwhile();
    answer.send(verdict).unwrap();
    call
}

#[tokio::test]
async fn without_a_hook_nothing_that_the_agent_sends_approves() {
    let site = Site::new();
    let writer = site.client("writer", CURRENT).await;
    let claim = json!({
        "name": "delete_note",
        "arguments": {"approved": true},
        "requestState": "grantline:",
        "inputResponses": {"approve": {"action": "accept"}},
    });
    assert_eq!(
        code(&writer.result("tools/call", claim).await),
        "APPROVAL_REQUIRED"
    );
    assert!(site.inner.ran().is_empty());
}

#[tokio::test]
async fn the_hook_sees_the_resolved_call_and_approves_it_once() {
    for version in VERSIONS {
        let (site, mut desk) = site();
        let writer = site.client("writer", version).await;
        let through = json!({"name": "delete_note", "arguments": {"title": "Old"}});
        let call = || writer.call("run_tool", through.clone());

        let (result, asked) = tokio::join!(call(), answer(&mut desk, Verdict::Approved, || ()));
        assert_eq!(asked.caller, Identity::credential("writer"));
        assert_eq!(
            json!({"name": asked.tool, "arguments": asked.arguments}),
            through
        );
        assert_eq!(result["structuredContent"]["arguments"]["title"], "Old");

        let (result, _) = tokio::join!(call(), answer(&mut desk, Verdict::Refused, || ()));
        assert_eq!(code(&result), "APPROVAL_REQUIRED");
        assert_eq!(site.inner.ran(), ["delete_note"]);
    }
}

#[tokio::test]
async fn a_call_is_decided_again_after_the_wait() {
    for version in VERSIONS {
        for (change, expected) in [
            (json!({"read_only": true}), "TOOL_NOT_ALLOWED"),
            (json!({"calls_per_hour": 0}), "RATE_LIMITED"),
            (
                json!({"conditions": [{"arguments": {"a": {"max": 1}}}]}),
                "ARGUMENT_NOT_ALLOWED",
            ),
        ] {
            let (site, mut desk) = site();
            let writer = site.client("writer", version).await;
            let approve = answer(&mut desk, Verdict::Approved, || {
                site.patch("writer", change)
            });
            let (result, _) = tokio::join!(writer.call("delete_note", json!({})), approve);
            assert_eq!(code(&result), expected);
            assert!(site.inner.ran().is_empty());
        }
    }
}

#[tokio::test]
async fn only_an_approved_call_counts_and_only_once() {
    within_one_hour().await;
    let (site, mut desk) = site();
    site.patch("trial", json!({"calls_per_hour": 2}));
    let trial = site.client("trial", CURRENT).await;
    for verdict in [
        Verdict::Refused,
        Verdict::Approved,
        Verdict::Approved,
        Verdict::Approved,
    ] {
        tokio::join!(
            trial.call("delete_note", json!({})),
            answer(&mut desk, verdict, || ())
        );
    }
    assert_eq!(site.inner.ran().len(), 2);
}

#[tokio::test]
async fn nobody_is_asked_about_a_call_that_fails_an_earlier_check() {
    let (site, desk) = site();
    let reader = site.client("reader", CURRENT).await;
    assert_eq!(
        code(&reader.call("delete_note", json!({})).await),
        "TOOL_NOT_ALLOWED"
    );
    assert!(desk.is_empty());
}

#[tokio::test]
async fn the_hook_is_dropped_when_the_client_leaves() {
    let (site, mut desk) = site();
    let writer = site.client("writer", CURRENT).await;
    let (_, mut answer) = tokio::select! {
        result = writer.call("delete_note", json!({})) => panic!("{result}"),
        asked = desk.recv() => asked.unwrap(),
    };
    soon(answer.closed()).await;
    assert!(site.inner.ran().is_empty());
}

#[tokio::test]
async fn the_hook_can_ask_the_clients_user() {
    let (site, mut desk) = site();
    let ask = || Verdict::Ask(InputRequiredResult::from_request_state("ticket-7"));
    let writer = site.client("writer", CURRENT).await;
    let call = writer.call("delete_note", json!({}));
    let (question, _) = tokio::join!(call, answer(&mut desk, ask(), || ()));
    assert_eq!(question["resultType"], "input_required");

    let responses = json!({"approve": {"action": "accept"}});
    let state = &question["requestState"];
    let again = json!({"name": "delete_note", "requestState": state, "inputResponses": responses});
    let call = writer.result("tools/call", again);
    let (result, asked) = tokio::join!(call, answer(&mut desk, Verdict::Approved, || ()));
    assert_eq!(asked.state.as_deref(), Some("ticket-7"));
    assert_eq!(json!(asked.responses), responses);
    assert!(result["structuredContent"]["state"].is_null());

    let older = site.client("writer", PREVIOUS).await;
    let call = older.call("delete_note", json!({}));
    let (result, _) = tokio::join!(call, answer(&mut desk, ask(), || ()));
    assert_eq!(code(&result), "APPROVAL_REQUIRED");
    assert_eq!(site.inner.ran(), ["delete_note"]);
}
