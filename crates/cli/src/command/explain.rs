//! `grantline explain`.

use std::io;

use grantline::analyze::{Explanation, OfferReport};
use grantline::{Approval, Call, Door, Engine};
use serde_json::{Map, Value};

use super::{Request, Review};
use crate::failure::{Failure, Outcome};
use crate::output::{BAD, BOLD, GOOD, Out, PLAIN, join};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    request: Request,
    /// The tool's name
    tool: String,
    /// The call's arguments, as a JSON object
    #[arg(long, value_name = "JSON")]
    arguments: Option<String>,
    /// Call it through the read_tool meta tool
    #[arg(long)]
    read_tool: bool,
    /// Suppose that a person has approved the call
    #[arg(long)]
    approved: bool,
    #[command(flatten)]
    review: Review,
}

impl Args {
    pub fn run(self, out: &mut Out) -> Outcome {
        let arguments: Option<Map<String, Value>> =
            serde_json::from_str(self.arguments.as_deref().unwrap_or("null")).map_err(|error| {
                Failure::trouble(format_args!("--arguments is not a JSON object: {error}"))
            })?;
        let mut call = Call::new(&self.tool)
            .arguments(arguments.as_ref())
            .at(self.review.now()?);
        if self.read_tool {
            call = call.through(Door::ReadTool);
        }
        if self.approved {
            call = call.approval(Approval::Given);
        }
        let engine = Engine::new(self.request.file.load()?);
        let explanation = engine.explain(self.request.caller(), self.request.url.as_str(), call);
        match self.review.json {
            true => Ok(out.json(&explanation)?),
            false => Ok(show(&explanation, out)?),
        }
    }
}

fn show(explanation: &Explanation, out: &mut Out) -> io::Result<()> {
    let Explanation {
        caller, tool, url, ..
    } = explanation;
    match &explanation.denial {
        None => out.styled(
            GOOD,
            format_args!("Permitted: {caller} calls {tool} on {url}"),
        )?,
        Some(denial) => {
            let code = &denial.code;
            out.styled(
                BAD,
                format_args!("Denied with {code}: {caller} calls {tool} on {url}"),
            )?;
        }
    }

    out.line("")?;
    out.table(&Vec::from_iter(explanation.findings.iter().map(
        |finding| {
            let (style, mark) = if finding.passed {
                (PLAIN, "  ok")
            } else {
                (BAD, "  FAIL")
            };
            let source = finding.source.map(|source| format!(" {source}"));
            let check = format!("{}{}", finding.check, source.unwrap_or_default());
            let path = finding.path.clone().unwrap_or_default();
            (style, [mark.into(), check, finding.reason.clone(), path])
        },
    )))?;

    if !explanation.offers.is_empty() {
        let head = ["  PROVIDER", "PRICE", "TIER", "QUALITY", "RULES"].map(String::from);
        let offers = explanation.offers.iter().map(|offer| (PLAIN, cells(offer)));
        out.line("")?;
        out.table(&Vec::from_iter([(BOLD, head)].into_iter().chain(offers)))?;
    }

    let providers = Some(join(&explanation.providers)).filter(|names| !names.is_empty());
    let closing = [
        ("Providers, best first", &providers),
        ("The agent is told", &explanation.message),
        ("To permit it", &explanation.fix),
    ];
    let closing = closing
        .iter()
        .filter_map(|&(label, text)| Some((label, text.as_ref()?)));
    for (i, (label, text)) in closing.enumerate() {
        if i == 0 {
            out.line("")?;
        }
        out.line(format_args!("{label}: {text}"))?;
    }
    Ok(())
}

fn cells(offer: &OfferReport) -> [String; 5] {
    let dead = (!offer.live).then(|| "not live".to_owned());
    let fails = (offer.fails.iter()).map(|(source, reason)| format!("{reason} by {source}"));
    let obstacles = join(dead.into_iter().chain(fails));
    [
        format!("  {}", offer.provider),
        offer.price.to_string(),
        offer.tier.to_string(),
        (offer.quality).map_or("-".into(), |quality| quality.to_string()),
        if obstacles.is_empty() {
            "all met".into()
        } else {
            obstacles
        },
    ]
}
