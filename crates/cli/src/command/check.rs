//! `grantline check`.

use serde_json::json;

use super::{PolicyFile, Review};
use crate::failure::{Failure, Outcome};
use crate::output::{BAD, GOOD, Out, count};
use crate::source::{Findings, Severity};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    file: PolicyFile,
    /// Exit with 1 if there is a warning
    #[arg(long)]
    deny_warnings: bool,
    #[command(flatten)]
    review: Review,
}

impl Args {
    pub fn run(self, out: &mut Out) -> Outcome {
        let (path, now) = (&self.file.policy, self.review.now()?);
        let source = self.file.reading.open(path)?;
        let (mut errors, mut warnings) = (Findings::default(), Findings::default());
        // Warnings can take more memory than the policy, so they count towards its ceiling.
        match source.load(|_| Ok(source.policy()?.warnings(now))) {
            Ok(found) => found.iter().for_each(|w| warnings.add(|| w.into())),
            Err(found) => errors = found,
        }
        let (wrong, doubtful) = (errors.count(), warnings.count());
        let ok = wrong == 0 && !(self.deny_warnings && doubtful > 0);

        if self.review.json {
            out.json(&json!({
                "ok": ok,
                "omitted": errors.omitted + warnings.omitted,
                "errors": source.locate(errors).listed,
                "warnings": source.locate(warnings).listed,
            }))?;
        } else {
            source.show(Severity::Error, errors);
            source.show(Severity::Warning, warnings);
            let verdict = match (wrong, doubtful) {
                (0, 0) => "is valid".into(),
                (0, _) if ok => format!("is valid, with {}", count(doubtful, "warning")),
                (0, _) => format!("fails --deny-warnings with {}", count(doubtful, "warning")),
                _ => format!("has {}", count(wrong, "error")),
            };
            let style = if ok { GOOD } else { BAD };
            out.styled(style, format_args!("{} {verdict}", path.display()))?;
        }
        ok.ok_or(Failure::No)
    }
}
