//! What is wrong with a document, and where.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::limits;
use crate::value::text::{Plain, clip};
use crate::value::{HELP, Name, ValueError};

/// A place in a document. It prints as in `agents.scout.access.deny[0]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place(Vec<Step>);

/// One step on the way to a [`Place`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    /// A field, or a key of a map.
    Key(Name),
    /// A position in a list.
    Index(usize),
}

impl Place {
    /// The steps from the top of the document.
    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    /// The keys, up to the first position in a list.
    pub(crate) fn keys(&self) -> Vec<&str> {
        let keys = self.0.iter().map_while(|step| match step {
            Step::Key(key) => Some(key.as_str()),
            Step::Index(_) => None,
        });
        keys.collect()
    }

    pub(crate) fn key(mut self, key: &str) -> Self {
        self.0.push(Step::Key(key.into()));
        self
    }

    pub(crate) fn index(mut self, index: usize) -> Self {
        self.0.push(Step::Index(index));
        self
    }

    /// The place of a named item in a section.
    pub(crate) fn of(section: crate::value::Section, name: &str) -> Self {
        Self::default().key(section.as_str()).key(name)
    }
}

impl FromIterator<Step> for Place {
    fn from_iter<I: IntoIterator<Item = Step>>(steps: I) -> Self {
        Self(steps.into_iter().collect())
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .enumerate()
            .try_for_each(|(i, step)| match step {
                Step::Key(key) => {
                    let dot = if i == 0 { "" } else { "." };
                    write!(f, "{dot}{}", Plain(clip(key, 200)))
                }
                Step::Index(index) => write!(f, "[{index}]"),
            })
    }
}

impl Serialize for Place {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// One error or warning: the place, the fault and the fix. Its text holds no control characters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Problem {
    /// Where it is. Empty for the document as a whole.
    pub path: Place,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// The line and the column in bytes, both from 1, at which JSON text could not be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<(usize, usize)>,
}

impl Problem {
    pub(crate) fn new(path: Place, message: impl Into<String>, help: Option<String>) -> Self {
        Self {
            path,
            message: message.into(),
            help,
            position: None,
        }
    }

    pub(crate) fn of_value(path: Place, error: ValueError) -> Self {
        Self::new(path, error.message, Some(error.help))
    }

    /// Takes apart a deserializer's message, which may quote any amount of the input.
    pub(crate) fn of_serde(path: &serde_path_to_error::Path, error: &str) -> Self {
        use serde_path_to_error::Segment;
        let steps = path.iter().filter_map(|segment| match segment {
            Segment::Seq { index } => Some(Step::Index(*index)),
            Segment::Map { key } => Some(Step::Key(key.as_str().into())),
            Segment::Enum { .. } | Segment::Unknown => None,
        });
        let tidy = |text: &str| Plain(clip(text.trim_end(), 1000)).to_string();
        if let Some((message, help)) = crate::wording::of_mismatch(error) {
            return Self::new(steps.collect(), tidy(&message), help.map(Into::into));
        }
        match error.rsplit_once(HELP) {
            Some((message, help)) => Self::new(steps.collect(), tidy(message), Some(tidy(help))),
            None => Self::new(steps.collect(), tidy(error), None),
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.0.is_empty() {
            write!(f, "{}: ", self.path)?;
        }
        f.write_str(&self.message)?;
        if let Some((line, column)) = self.position {
            write!(f, " (line {line}, column {column})")?;
        }
        match &self.help {
            Some(help) => write!(f, "\n  help: {help}"),
            None => Ok(()),
        }
    }
}

/// Why a document or a change was refused.
///
/// ```
/// let json = r#"{"format": 1, "agents": {"scout": {"org": "defualt"}}}"#;
/// let error = grantline::Policy::from_json(json).unwrap_err();
/// assert_eq!(
///     error.to_string(),
///     "agents.scout.org: no org is named \"defualt\"\n  help: did you mean \"default\"?",
/// );
/// ```
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
pub struct PolicyError {
    problems: Vec<Problem>,
    omitted: usize,
    stale: bool,
}

impl PolicyError {
    /// At least one problem, and at most [`limits::PROBLEMS`].
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// How many more problems there are.
    pub fn omitted(&self) -> usize {
        self.omitted
    }

    /// Whether a change failed because the policy had moved on from the revision that it named.
    pub fn is_stale(&self) -> bool {
        self.stale
    }

    pub(crate) fn stale(named: u64, current: u64) -> Self {
        let message = format!("made against revision {named}, but the policy is at {current}");
        let help = "read the current policy, and make the change again".to_owned();
        let problem = Problem::new(Place::default(), message, Some(help));
        Self {
            stale: true,
            ..problem.into()
        }
    }

    pub(crate) fn problems_mut(&mut self) -> &mut [Problem] {
        &mut self.problems
    }
}

impl From<Problem> for PolicyError {
    fn from(problem: Problem) -> Self {
        Self {
            problems: vec![problem],
            omitted: 0,
            stale: false,
        }
    }
}

impl fmt::Display for PolicyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&crate::value::text::join(&self.problems, "\n"))?;
        match self.omitted {
            0 => Ok(()),
            more => write!(f, "\nand {more} more"),
        }
    }
}

/// As `Display`, because this is what `?` in `main` and `unwrap` show to a person.
impl fmt::Debug for PolicyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Gathers problems up to the limit, and counts the rest without building them.
#[derive(Debug, Default)]
pub(crate) struct Problems {
    found: Vec<Problem>,
    omitted: usize,
}

impl Problems {
    #[cold]
    pub fn add(&mut self, problem: impl FnOnce() -> Problem) {
        match self.found.len() < limits::PROBLEMS {
            true => self.found.push(problem()),
            false => self.omitted += 1,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    pub fn finish(self) -> Result<(), PolicyError> {
        if self.is_empty() {
            return Ok(());
        }
        Err(PolicyError {
            problems: self.found,
            omitted: self.omitted,
            stale: false,
        })
    }
}
