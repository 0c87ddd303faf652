//! Reading the files that people write, and pointing into them.

mod cause;
mod json;
mod memory;
mod places;
mod report;
mod toml;
mod yaml;

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::process;

use clap::ValueEnum;
use grantline::document::Document;
use grantline::{Policy, PolicyError, limits};

pub use report::{Finding, Findings, Severity};

use crate::failure::{Failure, Outcome};
use crate::output;

/// The most memory that one file may take, with its text. It keeps a load under 2 GiB.
const LOAD_BYTES: usize = 1900 << 20;

/// A range of bytes in a file's text.
type Span = Range<usize>;

/// The language of a file.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Format {
    Json,
    #[value(alias = "yml")]
    Yaml,
    Toml,
}

impl Format {
    /// The format that the extension names, or else the one that the user gave.
    pub fn of(path: &Path, given: Option<Self>) -> Outcome<Self> {
        let extension = path.extension().and_then(|extension| extension.to_str());
        let named = extension.and_then(|extension| Self::from_str(extension, true).ok());
        named.or(given).ok_or_else(|| {
            Failure::trouble(format_args!(
                "cannot tell the format of {}: end its name in .json, .yaml, .yml or .toml, \
                 or give --format",
                path.display()
            ))
        })
    }

    /// To the byte, YAML takes more memory than JSON, and TOML far more.
    fn most_bytes(self) -> usize {
        match self {
            Self::Json => limits::DOCUMENT_BYTES,
            Self::Yaml => 128 << 20,
            Self::Toml => 32 << 20,
        }
    }
}

/// A file's text.
pub struct Source {
    name: String,
    format: Format,
    text: String,
    /// Why the bytes are no text to parse.
    flaw: Option<Finding>,
}

impl Source {
    pub fn open(path: &Path, format: Format) -> Outcome<Self> {
        let name = path.display().to_string();
        let unreadable = |error| Failure::trouble(format_args!("cannot read {name}: {error}"));
        let file = File::open(path).map_err(unreadable)?;
        let size = file.metadata().map_err(unreadable)?.len();
        Self::read(&name, file, size, format).map_err(unreadable)
    }

    /// As [`open`](Self::open), but `-` is standard input.
    pub fn open_or_stdin(path: &Path, format: Format) -> Outcome<Self> {
        if path != Path::new("-") {
            return Self::open(path, format);
        }
        Self::read("standard input", io::stdin(), 0, format)
            .map_err(|error| Failure::trouble(format_args!("cannot read standard input: {error}")))
    }

    /// A pipe's `size` is zero, so the limit holds while reading too.
    fn read(name: &str, from: impl Read, size: u64, format: Format) -> io::Result<Self> {
        let most = format.most_bytes() as u64;
        let mut bytes = Vec::new();
        if size <= most {
            bytes.reserve_exact(size as usize);
            from.take(most + 1).read_to_end(&mut bytes)?;
        }
        let (text, flaw) = if size.max(bytes.len() as u64) > most {
            let message = format!("the file is over {} MiB", most >> 20);
            let help = "shorten it; JSON has the highest limit";
            (String::new(), Some(Finding::new(message, help, None)))
        } else {
            decode(&bytes)
        };
        Ok(Self {
            name: name.into(),
            format,
            text,
            flaw,
        })
    }

    /// Gives the text to a parser of the library's.
    pub fn parse<T>(&self, by: impl FnOnce(&str) -> Result<T, PolicyError>) -> Result<T, Findings> {
        self.load(|text| Ok(by(text)?))
    }

    pub fn text(&self) -> Result<&str, Findings> {
        (self.flaw.clone()).map_or(Ok(&self.text), |flaw| Err(flaw.into()))
    }

    pub fn policy(&self) -> Result<Policy, Findings> {
        self.load(|text| {
            let document = match self.format {
                Format::Json => Document::from_json(text)?,
                Format::Yaml => yaml::read(text)?,
                Format::Toml => toml::read(text)?,
            };
            Ok(Policy::new(document)?)
        })
    }

    /// A parser cannot be stopped halfway, so a file that needs too much memory ends the process.
    pub fn load<T>(&self, by: impl FnOnce(&str) -> Result<T, Findings>) -> Result<T, Findings> {
        let text = self.text()?;
        let refuse = || {
            let (name, mib) = (&self.name, LOAD_BYTES >> 20);
            output::error(format_args!(
                "{name} needs over {mib} MiB of memory to load; shorten it, or split it between \
                 servers; JSON needs the least"
            ));
            process::exit(1)
        };
        memory::watch(LOAD_BYTES.saturating_sub(text.len()), refuse, || by(text))
    }

    /// Prints errors with their lines.
    pub fn refuse(&self, errors: impl Into<Findings>) -> Failure {
        self.show(Severity::Error, errors.into());
        Failure::No
    }
}

fn decode(bytes: &[u8]) -> (String, Option<Finding>) {
    // This follows a byte-order mark, of UTF-16 too.
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    let replaced = malformed.then(|| text.find(char::REPLACEMENT_CHARACTER));
    let flaw = if let Some(at) = replaced.flatten().or_else(|| text.find('\0')) {
        let message = "the file is neither UTF-8 text, nor UTF-16 with a byte-order mark";
        Some(Finding::new(message, "save it as UTF-8", Some(at..at)))
    } else if text.trim().is_empty() {
        let help = "if a command's output was sent to this file, the shell emptied it first";
        Some(Finding::new("the file is empty", help, None))
    } else {
        None
    };
    (text.into_owned(), flaw)
}
