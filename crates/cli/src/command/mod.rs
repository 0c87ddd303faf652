//! One module to a command, and the arguments that they share.

pub mod check;
pub mod diff;
pub mod explain;
pub mod import;
pub mod limits;
pub mod replay;
pub mod tools;
pub mod who_can;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use clap::ValueHint;
use grantline::{Caller, Policy, Time};

use crate::failure::{Failure, Outcome};
use crate::source::{Format, Source};

#[derive(clap::Args)]
pub struct Reading {
    /// The format of a policy whose name does not end in .json, .yaml, .yml or .toml
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
}

impl Reading {
    fn open(&self, path: &Path) -> Outcome<Source> {
        Source::open_or_stdin(path, Format::of(path, self.format)?)
    }

    fn load(&self, path: &Path) -> Outcome<Policy> {
        let source = self.open(path)?;
        source.policy().map_err(|errors| source.refuse(errors))
    }
}

#[derive(clap::Args)]
pub struct PolicyFile {
    /// The policy, as JSON, YAML or TOML; - for standard input
    #[arg(value_hint = ValueHint::FilePath)]
    policy: PathBuf,
    #[command(flatten)]
    reading: Reading,
}

impl PolicyFile {
    pub fn load(&self) -> Outcome<Policy> {
        self.reading.load(&self.policy)
    }
}

#[derive(clap::Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("caller").required(true))]
pub struct Request {
    #[command(flatten)]
    file: PolicyFile,
    /// The agent that calls
    #[arg(long, value_name = "A", group = "caller")]
    agent: Option<String>,
    /// The credential that calls
    #[arg(long, value_name = "C", group = "caller")]
    credential: Option<String>,
    /// The path and query below the server's mount point
    #[arg(long, value_name = "U", default_value = "/")]
    url: String,
}

impl Request {
    fn caller(&self) -> Caller<'_> {
        match &self.agent {
            Some(agent) => Caller::Agent(agent),
            None => Caller::Credential(self.credential.as_deref().unwrap_or_default()),
        }
    }
}

#[derive(clap::Args)]
pub struct Review {
    /// The time, as RFC 3339 or Unix seconds [default: the clock]
    #[arg(long, value_name = "TIME", value_parser = time)]
    now: Option<Time>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Review {
    fn now(&self) -> Outcome<Time> {
        let unusable = || Failure::trouble("the clock is outside the years 1970 to 9999");
        self.now.or_else(clock).ok_or_else(unusable)
    }
}

fn clock() -> Option<Time> {
    Time::try_from(SystemTime::now()).ok()
}

fn time(text: &str) -> Result<Time, grantline::ValueError> {
    let time: Time = text
        .parse()
        .map_or_else(|_| text.parse(), Time::from_unix)?;
    // A document may hold a time before 1970, but the present is never one.
    Time::from_unix(time.unix_seconds()).map(|_| time)
}
