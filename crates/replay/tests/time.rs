//! The time of a step.

use grantline::Policy;
use grantline_replay::Replay;

#[test]
fn now_may_have_a_fraction_and_stays_in_range() {
    let policy = r#"{
        "format": 1, "tools": {"find": {}}, "agents": {"scout": {}},
        "credentials": {"key": {"agent": "scout", "expires_at": "2027-01-15T08:00:00.5Z"}}
    }"#;
    let mut replay = Replay::new(Policy::from_json(policy).unwrap());
    let (allowed, expired, refused) = (r#""allow":true"#, "CALLER_EXPIRED", "1970 to 9999");
    for (now, expected) in [
        ("1800000000", allowed),
        ("1800000000.0", allowed),
        ("1.8e9", allowed),
        ("-0.0", allowed),
        ("1800000000.499", allowed),
        ("1800000000.5", expired),
        ("253402300799.9", expired),
        ("253402300800", refused),
        ("-0.5", refused),
        ("1e300", refused),
    ] {
        let step = format!(r#"{{"credential": "key", "call": "find", "now": {now}}}"#);
        let mut out = Vec::new();
        replay.answer(step.as_bytes(), || None, &mut out);
        let answer = String::from_utf8(out).unwrap();
        assert!(answer.contains(expected), "{now}: {answer}");
    }
}
