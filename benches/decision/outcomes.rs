//! Each way in which a decision can end.

use criterion::Criterion;
use grantline::{Call, Caller, Door};
use serde_json::{Value, json};

use crate::case::Case;
use crate::support::{self, now};

fn document() -> Value {
    let offers = json!([
        {"provider": "cheapwx", "price": "0.004 USD"},
        {"provider": "skycast", "price": "0.02 USD"},
    ]);
    let three_rules = json!({
        "owner": {"one_of": ["acme", "acme-labs"]},
        "branch": {"matches": ["release/*"]},
        "count": {"min": 1, "max": 100},
    });
    json!({
        "format": 1,
        "providers": {"cheapwx": {}, "skycast": {"tier": "TRUSTED"}},
        "tools": {
            "list_domains": {"kind": "read"},
            "delete_domain": {},
            "get_weather": {"kind": "read", "offers": offers},
            "get_tides": {"kind": "read", "offers": []},
        },
        "toolsets": {
            "thrifty": {"draft": {"get_weather": {"max_price": "0.001 USD", "on_empty": "FALLBACK_BEST"}}},
        },
        "agents": {
            "scout": {"access": {"mode": "RESTRICTED", "tools": ["list_domains", "get_weather", "get_tides"]}},
            "miser": {"provider_rules": {"max_price": "0.001 USD"}},
            "admin": {},
        },
        "credentials": {
            "plain": {"agent": "scout"},
            "metered": {"agent": "scout", "calls_per_hour": u32::MAX},
            "spent": {"agent": "scout", "calls_per_hour": 0},
            "ruled": {"agent": "scout", "conditions": [{"tools": ["get_weather"], "arguments": three_rules}]},
            "watched": {"agent": "scout", "conditions": [{"approval": true}]},
            "expired": {"agent": "scout", "expires_at": "2020-01-01T00:00:00Z"},
            "miser": {"agent": "miser"},
            "admin": {"agent": "admin"},
        },
    })
}

pub fn bench(criterion: &mut Criterion) {
    let engine = &support::engine(&document());
    let good = json!({"owner": "acme", "branch": "release/2.4", "count": 20});
    let bad = json!({"owner": "acme", "branch": "main", "count": 20});
    let call = |tool| Call::new(tool).arguments(&good).at(now());
    let weather = call("get_weather");
    let case = |credential, url, call| Case {
        engine,
        caller: Caller::Credential(credential),
        url,
        call,
    };

    let mut group = criterion.benchmark_group("outcome");
    for (row, expected, case) in [
        ("permit", "routed", case("plain", "/", weather)),
        ("permit, metered", "routed", case("metered", "/", weather)),
        (
            "permit, three argument rules",
            "routed",
            case("ruled", "/", weather),
        ),
        (
            "permit, no offers",
            "local",
            case("plain", "/", call("list_domains")),
        ),
        (
            "permit, by fallback",
            "fallback",
            case("plain", "/my/thrifty", weather),
        ),
    ] {
        case.bench(&mut group, row, expected);
    }
    for (code, case) in [
        ("UNKNOWN_CALLER", case("stranger", "/", weather)),
        ("CALLER_EXPIRED", case("expired", "/", weather)),
        ("MCP_URL_INVALID", case("plain", "/?read_only=1", weather)),
        ("MCP_URL_NOT_FOUND", case("plain", "/my/missing", weather)),
        (
            "TOOL_NOT_IN_TOOLSET",
            case("plain", "/", call("get_wether")),
        ),
        (
            "TOOL_NOT_ALLOWED",
            case("plain", "/", call("delete_domain")),
        ),
        (
            "TOOL_NOT_READ_ONLY",
            case("admin", "/", call("delete_domain").through(Door::ReadTool)),
        ),
        (
            "ARGUMENT_NOT_ALLOWED",
            case("ruled", "/", weather.arguments(&bad)),
        ),
        (
            "NO_PROVIDER_AVAILABLE",
            case("plain", "/", call("get_tides")),
        ),
        ("NO_PROVIDER_MATCHES_RULES", case("miser", "/", weather)),
        ("APPROVAL_REQUIRED", case("watched", "/", weather)),
        ("RATE_LIMITED", case("spent", "/", weather)),
    ] {
        case.bench(&mut group, code, code);
    }
}
