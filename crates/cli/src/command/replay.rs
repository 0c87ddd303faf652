//! `grantline replay`: the lines of the protocol that `grantline_replay` speaks.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;

use grantline_replay::{Replay, STEP_BYTES};

use super::{PolicyFile, clock};
use crate::failure::{Failure, Outcome};
use crate::output::Out;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    file: PolicyFile,
}

impl Args {
    pub fn run(self, out: &mut Out) -> Outcome {
        if self.file.policy == Path::new("-") {
            let message = "standard input holds the steps, so give the policy as a file";
            return Err(Failure::trouble(message));
        }
        let mut replay = Replay::new(self.file.load()?);
        let mut answer = Vec::new();
        let mut step = |line: &[u8], out: &mut Out| {
            answer.clear();
            replay.answer(line, clock, &mut answer);
            out.json_text().write_all(&answer)
        };

        let mut input = BufReader::with_capacity(64 << 10, io::stdin().lock());
        // The start of a line whose end has not come yet.
        let mut begun = Vec::new();
        loop {
            // All that was read is answered, and the other side may be waiting for it.
            out.flush()?;
            if out.is_closed() {
                return Ok(());
            }
            let chunk = match input.fill_buf() {
                Ok([]) => return Ok(step(&begun, out)?),
                Ok(chunk) => chunk,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Err(Failure::trouble(format!("cannot read steps: {error}"))),
            };
            let mut start = 0;
            for end in memchr::memchr_iter(b'\n', chunk) {
                if begun.is_empty() {
                    step(&chunk[start..end], out)?;
                } else {
                    keep(&mut begun, &chunk[start..end]);
                    step(&begun, out)?;
                    begun.clear();
                }
                start = end + 1;
            }
            keep(&mut begun, &chunk[start..]);
            let length = chunk.len();
            input.consume(length);
        }
    }
}

/// One byte past the limit is enough for the line to be refused.
fn keep(line: &mut Vec<u8>, more: &[u8]) {
    let room = STEP_BYTES + 1 - line.len();
    line.extend_from_slice(&more[..more.len().min(room)]);
}
