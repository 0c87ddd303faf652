//! The `grantline` command: files and terminals around the library, which holds every rule.
#![forbid(unsafe_code)]

mod command;
mod failure;
mod output;
mod source;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use grantline::document::Document;

use command::{PolicyFile, check, diff, explain, import, limits, replay, tools, who_can};
use failure::Outcome;
use output::{Out, Safe};

/// Checks, imports, explains and compares policies for AI agents' tools.
#[derive(Parser)]
#[command(name = "grantline", version, after_help = EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXIT_CODES: &str = "Exit codes: 0 for success; 1 for invalid input or a failed check; \
                          2 for a wrong call or an unreadable file.";

#[derive(Subcommand)]
enum Command {
    /// Validate a policy, and warn of what is likely a mistake
    Check(check::Args),
    /// Show why a call is permitted or denied
    Explain(explain::Args),
    /// List what a caller can call
    Tools(tools::Args),
    /// List the callers that can call a tool
    WhoCan(who_can::Args),
    /// Show what a change of policy opens up and takes away
    Diff(diff::Args),
    /// Turn an MCP server's tools/list result into a policy, or sync one with it
    Import(import::Args),
    /// Print a policy as JSON, which the library loads
    Export(PolicyFile),
    /// Answer JSON steps from standard input, one to a line
    Replay(replay::Args),
    /// Show or change the payment guard's profile
    Limits(limits::Args),
    /// Print the JSON Schema of a policy, for editors
    Schema,
    /// Print a shell's completion script
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

impl Command {
    fn run(self, out: &mut Out) -> Outcome {
        match self {
            Self::Check(args) => args.run(out),
            Self::Explain(args) => args.run(out),
            Self::Tools(args) => args.run(out),
            Self::WhoCan(args) => args.run(out),
            Self::Diff(args) => args.run(out),
            Self::Import(args) => args.run(out),
            Self::Export(file) => Ok(out.json(&file.load()?.to_document())?),
            Self::Replay(args) => args.run(out),
            Self::Limits(args) => args.run(out),
            Self::Schema => Ok(out.json(&schemars::schema_for!(Document))?),
            Self::Completions { shell } => {
                // The generator panics if its writer fails.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "grantline", &mut script);
                Ok(out.verbatim(&script)?)
            }
        }
    }
}

fn main() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| {
        // clap quotes a wrong argument as it is, so it gets to quote an escaped one.
        let escaped = std::env::args_os().map(|word| Safe(word.display()).to_string());
        Cli::try_parse_from(escaped).err().unwrap_or(error).exit()
    });
    let mut out = Out::new();
    let outcome = cli.command.run(&mut out);
    match out.flush().map_err(Into::into).and(outcome) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.exit(),
    }
}
