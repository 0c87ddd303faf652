//! How a command fails, and the exit code that says so.

use std::{fmt, io, process::ExitCode};

use grantline::PolicyError;

use crate::output;

/// Why a command ends with another code than 0.
#[derive(Debug)]
pub enum Failure {
    /// The input is invalid, or the answer is no. The reason has been printed. Exit code 1.
    No,
    /// The call is wrong, or a file cannot be read or written. Exit code 2.
    Trouble(String),
}

pub type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    pub fn trouble(message: impl fmt::Display) -> Self {
        Self::Trouble(message.to_string())
    }

    /// The library refused the value of an option.
    pub fn of_option(error: PolicyError) -> Self {
        Self::Trouble(error.to_string().replace("\n  help:", ";"))
    }

    /// Prints the reason for a no.
    pub fn no(reason: impl fmt::Display) -> Self {
        output::error(reason);
        Self::No
    }

    pub fn exit(self) -> ExitCode {
        match self {
            Self::No => ExitCode::from(1),
            Self::Trouble(message) => {
                output::error(message);
                ExitCode::from(2)
            }
        }
    }
}

/// Reading gives its own message, with the file's name, so what is left is writing.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Trouble(format!("cannot write the output: {error}"))
    }
}
