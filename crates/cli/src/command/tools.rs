//! `grantline tools`.

use grantline::discover::Description;
use grantline::{Call, Denial, Engine, Time};
use serde_json::json;

use super::{Request, Review};
use crate::failure::{Failure, Outcome};
use crate::output::{BOLD, Out, PLAIN, count, note};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    request: Request,
    #[command(flatten)]
    review: Review,
}

impl Args {
    pub fn run(self, out: &mut Out) -> Outcome {
        let (engine, now) = (Engine::new(self.request.file.load()?), self.review.now()?);
        let (caller, url) = (self.request.caller(), self.request.url.as_str());
        if self.review.json {
            let tools = self.each(&engine, now, |tool| {
                json!({
                    "name": tool.name,
                    "kind": tool.kind,
                    "best_price": tool.best_price,
                    "conditions": tool.conditions,
                    "needs_approval": tool.needs_approval,
                })
            })?;
            return Ok(out.json(&json!({"tools": tools}))?);
        }
        let mut rows = self.each(&engine, now, |tool| (PLAIN, cells(&tool)))?;
        let tools = count(rows.len(), "tool");
        if !rows.is_empty() {
            let head = ["TOOL", "KIND", "BEST PRICE", "CONDITIONS"];
            rows.insert(0, (BOLD, head.map(String::from)));
            out.table(&rows)?;
            out.line("")?;
        }
        Ok(out.line(format_args!("{caller} can call {tools} on {url}"))?)
    }

    fn each<T>(
        &self,
        engine: &Engine,
        now: Time,
        row: impl Fn(Description<'_>) -> T,
    ) -> Outcome<Vec<T>> {
        let (caller, url) = (self.request.caller(), self.request.url.as_str());
        let rows = engine.session(caller, url, now).and_then(|mut session| {
            let callable = session.callable(now)?;
            let names = Vec::from_iter(callable.iter().map(|tool| tool.name().to_owned()));
            (names
                .iter()
                .map(|name| session.describe(name, now).map(&row)))
            .collect()
        });
        rows.map_err(|denial: Denial| {
            // A denial's own words are for the agent. The operator may know more.
            let explanation = engine.explain(caller, url, Call::new("").at(now));
            let reason = explanation.findings.last().map_or("", |last| &last.reason);
            let failure = Failure::no(format_args!("{}: {reason}", denial.code()));
            explanation.fix.iter().for_each(note);
            failure
        })
    }
}

fn cells(tool: &Description<'_>) -> [String; 4] {
    let arguments = tool.conditions.iter().map(|condition| &*condition.summary);
    let conditions = arguments.chain(tool.needs_approval.then_some("needs approval"));
    [
        tool.name.into(),
        tool.kind.to_string(),
        tool.best_price.map_or("-".into(), ToString::to_string),
        Vec::from_iter(conditions).join("; "),
    ]
}
