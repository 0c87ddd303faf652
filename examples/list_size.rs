//! Measures what `tools/list` would put into a model's context, in each discovery mode.
//!
//! Run it on a server's own `tools/list` result: `cargo run --example list_size < tools.json`.

use std::error::Error;

use grantline::document::Agent;
use grantline::import::{Catalog, Hints};
use grantline::{Caller, DiscoveryMode, Edit, Engine, View};

#[allow(clippy::disallowed_methods, reason = "only the library is pure")]
fn main() -> Result<(), Box<dyn Error>> {
    report(&std::io::read_to_string(std::io::stdin())?)
}

/// Prints the list's size for an agent that may call every tool.
pub fn report(listing: &str) -> Result<(), Box<dyn Error>> {
    let engine = Engine::new(Catalog::from_json(listing, "", Hints::Trusted)?.to_policy()?);
    engine.apply(Edit::put("anyone", Agent::default()))?;

    for mode in [DiscoveryMode::Full, DiscoveryMode::Search] {
        let view = View::default().discovery(mode);
        let mut session = engine.session(Caller::Agent("anyone"), &view, None)?;
        let list = session.advertised(None)?;
        let bytes = serde_json::to_vec(&list)?.len();
        println!("{mode}: {} tools in {bytes} bytes", list.tools().len());
    }
    Ok(())
}
