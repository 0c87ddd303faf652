//! `grantline who-can`.

use serde_json::json;

use super::{PolicyFile, Review};
use crate::failure::{Failure, Outcome};
use crate::output::{BOLD, Out, PLAIN, count, join};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    file: PolicyFile,
    /// The tool's name
    tool: String,
    #[command(flatten)]
    review: Review,
}

impl Args {
    pub fn run(self, out: &mut Out) -> Outcome {
        let (policy, tool) = (self.file.load()?, self.tool.as_str());
        let callers = policy.who_can(tool, self.review.now()?);
        let callers = callers.map_err(Failure::no)?;
        if self.review.json {
            return Ok(out.json(&json!({"tool": tool, "callers": callers}))?);
        }
        if !callers.is_empty() {
            let head = (BOLD, ["CALLER", "URL", "PROVIDERS"].map(String::from));
            let rows = callers.iter().map(|reach| {
                let providers = match reach.providers.is_empty() {
                    true => "-".into(),
                    false => join(&reach.providers),
                };
                (
                    PLAIN,
                    [reach.caller.to_string(), reach.url.to_string(), providers],
                )
            });
            out.table(&Vec::from_iter([head].into_iter().chain(rows)))?;
            out.line("")?;
        }
        let callers = count(callers.len(), "caller");
        Ok(out.line(format_args!("{callers} can call {tool}"))?)
    }
}
