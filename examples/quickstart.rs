//! Loads a policy, decides some calls, and revokes a credential while a session is open.
//!
//! Run it with `cargo run --example quickstart`, or copy it to the `src/main.rs` of a project that
//! depends on `grantline` and `serde_json`.

use grantline::{Call, Caller, Denial, Edit, Engine, Permit, Policy, Section};
use serde_json::json;

const POLICY: &str = r#"{
  "format": 1,
  "providers": {"skycast": {"tier": "TRUSTED"}, "cheapwx": {}},
  "tools": {
    "list_issues": {"kind": "read"},
    "create_issue": {"kind": "write"},
    "delete_repo": {"kind": "destructive"},
    "get_weather": {"kind": "read", "offers": [
      {"provider": "skycast", "price": "0.02 USD"},
      {"provider": "cheapwx", "price": "0.004 USD"}
    ]}
  },
  "agents": {
    "scout": {
      "access": {"mode": "RESTRICTED", "tools": ["list_*", "create_issue", "get_weather"]},
      "conditions": [{"tools": ["create_issue"], "arguments": {"repo": {"one_of": ["api"]}}}]
    }
  },
  "credentials": {
    "scout-ci": {"agent": "scout", "read_only": true}
  }
}"#;

/// Prints each decision.
pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let engine = Engine::new(Policy::from_json(POLICY)?);

    // A request is a caller, the URL that it connected to, and a tool.
    let scout = Caller::Agent("scout");
    println!("{scout}");
    for tool in ["list_issues", "get_weather", "delete_repo"] {
        show(tool, engine.decide(scout, "/", tool));
    }

    // Conditions read the call's arguments.
    for repo in ["api", "billing"] {
        let arguments = json!({"repo": repo, "title": "The build is red"});
        let call = Call::new("create_issue").arguments(&arguments);
        let label = format!("create_issue in {repo}");
        show(&label, engine.decide(scout, "/", call));
    }

    // A session resolves a caller and a URL once. A credential only narrows what its agent may do.
    let ci = Caller::Credential("scout-ci");
    let mut session = engine.session(ci, "/", None)?;
    let callable = Vec::from_iter(session.callable(None)?.iter().map(|tool| tool.name()));
    println!("\n{ci}, which can call {callable:?}");
    for tool in ["list_issues", "create_issue", "get_weather"] {
        show(tool, session.decide(tool));
    }

    // A change holds from the next call on, in open sessions too.
    engine.apply(Edit::remove(Section::Credentials, "scout-ci"))?;
    println!("\n{ci}, once it is revoked");
    show("list_issues", session.decide("list_issues"));
    Ok(())
}

fn show(call: &str, decision: Result<Permit<'_>, Denial>) {
    match decision {
        Ok(permit) => {
            println!("  permit  {call}");
            // Best first. A tool that the server runs itself has no routes.
            for route in permit.routes() {
                println!("          try {} at {}", route.provider(), route.price());
            }
        }
        Err(denial) => {
            println!("  deny    {call}");
            println!("          for the log:   {}", denial.detail());
            println!("          for the agent: {denial}");
        }
    }
}
