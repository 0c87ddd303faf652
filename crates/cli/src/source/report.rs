//! Errors and warnings, with their file, line and text.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use grantline::{Place, PolicyError, Problem, limits};
use serde::Serialize;

use super::places::Places;
use super::{Format, Source, Span, cause, json, toml, yaml};
use crate::output::{self, Safe};

/// The characters shown before a fault, of it, and after it. A line can be a whole file.
const CONTEXT: usize = 72;

#[derive(Clone, Copy, PartialEq)]
pub enum Severity {
    Error,
    Warning,
}

/// A problem in a file.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Finding {
    pub path: Place,
    pub message: String,
    pub help: Option<String>,
    pub line: Option<usize>,
    /// In characters, from 1.
    pub column: Option<usize>,
    #[serde(skip)]
    pub(super) span: Option<Span>,
    /// Where the JSON parser stopped.
    #[serde(skip)]
    pub(super) position: Option<(usize, usize)>,
}

impl Finding {
    pub(super) fn new(message: impl AsRef<str>, help: &str, span: Option<Span>) -> Self {
        Self {
            // A parser may quote any amount of its input.
            message: message.as_ref().chars().take(300).collect(),
            help: Some(help.into()),
            span,
            ..Self::default()
        }
    }

    /// A parser's error. It gets its help when it is located.
    pub(super) fn syntax(language: &str, error: &str, span: Option<Span>) -> Self {
        let (message, help) = (format!("invalid {language}: {error}"), None);
        Self {
            help,
            ..Self::new(message, "", span)
        }
    }
}

impl From<&Problem> for Finding {
    fn from(problem: &Problem) -> Self {
        Self {
            path: problem.path.clone(),
            message: problem.message.clone(),
            help: problem.help.clone(),
            position: problem.position,
            ..Self::default()
        }
    }
}

/// The first findings, and a count of the rest.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub listed: Vec<Finding>,
    pub omitted: usize,
}

impl Findings {
    pub fn add(&mut self, finding: impl FnOnce() -> Finding) {
        match self.listed.len() < limits::PROBLEMS {
            true => self.listed.push(finding()),
            false => self.omitted += 1,
        }
    }

    pub fn count(&self) -> usize {
        self.listed.len() + self.omitted
    }

    pub(super) fn into_result(self) -> Result<(), Self> {
        self.listed.is_empty().ok_or(self)
    }

    /// Cuts off the place that a parser appends to its messages, since it is shown apart.
    pub(super) fn without_trailer(mut self, trailer: &str) -> Self {
        for finding in &mut self.listed {
            let help = (finding.help.as_mut()).filter(|help| help.contains(trailer));
            let last = help.unwrap_or(&mut finding.message);
            last.truncate(last.find(trailer).unwrap_or(last.len()));
        }
        self
    }
}

impl From<Finding> for Findings {
    fn from(finding: Finding) -> Self {
        Self {
            listed: vec![finding],
            omitted: 0,
        }
    }
}

impl From<PolicyError> for Findings {
    fn from(error: PolicyError) -> Self {
        Self {
            listed: error.problems().iter().map(Finding::from).collect(),
            omitted: error.omitted(),
        }
    }
}

impl Source {
    /// Gives the findings their lines, and puts them in the file's order.
    pub fn locate(&self, mut findings: Findings) -> Findings {
        let (text, listed) = (self.text.as_str(), &mut findings.listed);
        let mut places = Places::new(listed.iter().map(|finding| &finding.path));
        let mut well_formed = true;
        match self.format {
            _ if listed.iter().all(|finding| finding.span.is_some()) => {}
            Format::Json => well_formed = json::locate(text, &mut places),
            Format::Yaml => yaml::locate(text, &mut places),
            Format::Toml => toml::locate(text, &mut places),
        }
        for finding in listed.iter_mut().filter(|finding| finding.span.is_none()) {
            finding.span = places.nearest(&finding.path);
            let stopped = (finding.position).filter(|_| !well_formed || finding.span.is_none());
            if let Some(position) = stopped {
                let at = text.floor_char_boundary(json::offset(text, position));
                finding.span = Some(at..at);
            }
        }

        listed.sort_by_key(|finding| finding.span.as_ref().map(|span| span.start));
        let (mut counted, mut line, mut column) = (0, 1, 1);
        for finding in listed {
            let Some(span) = &mut finding.span else {
                continue;
            };
            // The end of the file is shown as the end of its last line.
            let start = text.floor_char_boundary(span.start.min(text.trim_end().len()));
            *span = start..text.floor_char_boundary(span.end.max(start));
            if finding.message.contains("recursion limit") || finding.message.contains("recurse") {
                finding.help = Some("it is nested too deeply; flatten it".into());
            } else if finding.help.is_none() {
                finding.help = cause::at(text, start, self.format).map(Into::into);
            }
            let passed = &text[counted..start];
            line += passed.matches('\n').count();
            column = match passed.rsplit_once('\n') {
                Some((_, begun)) => 1 + begun.chars().count(),
                None => column + passed.chars().count(),
            };
            (counted, finding.line, finding.column) = (start, Some(line), Some(column));
        }
        findings
    }

    /// Prints findings to standard error.
    pub fn show(&self, severity: Severity, findings: Findings) {
        let findings = self.locate(findings);
        for finding in &findings.listed {
            output::tell(format_args!("{}\n", self.render(severity, finding)));
        }
        if findings.omitted > 0 {
            output::note(format_args!("{} more are not shown", findings.omitted));
        }
    }

    fn render(&self, severity: Severity, finding: &Finding) -> String {
        let level = match severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let title = match finding.path.steps() {
            [] => Safe(&finding.message).to_string(),
            _ => format!("{}: {}", Safe(&finding.path), Safe(&finding.message)),
        };
        let (name, group) = (
            Safe(&self.name).to_string(),
            Group::with_title(level.primary_title(title)),
        );
        let help = (finding.help.iter()).map(|help| Level::HELP.message(Safe(help).to_string()));
        let renderer = Renderer::styled().term_width(usize::MAX / 2);
        let (Some(span), Some(line), Some(column)) = (&finding.span, finding.line, finding.column)
        else {
            return renderer.render(&[group.element(Origin::path(&name)).elements(help)]);
        };
        let (text, span) = excerpt(&self.text, span);
        // The renderer counts columns in the excerpt, and an editor counts them in the file.
        let at = |column| format!("{name}:{line}:{column}");
        let counted = at(text[..span.start].chars().count() + 1);
        let snippet = Snippet::source(text).path(&name).line_start(line);
        let group = group.element(snippet.annotation(AnnotationKind::Primary.span(span)));
        (renderer.render(&[group.elements(help)])).replacen(&counted, &at(column), 1)
    }
}

/// The part of one line around a span, safe to print, and the span within it.
fn excerpt(text: &str, span: &Span) -> (String, Span) {
    fn near(chars: impl Iterator<Item = char>) -> Vec<char> {
        let line = chars.take_while(|c| !matches!(c, '\n' | '\r'));
        let mut near = Vec::from_iter(line.take(CONTEXT + 1));
        near.iter_mut().skip(CONTEXT).for_each(|cut| *cut = '…');
        near
    }
    let shown = |chars: Vec<char>| Safe(String::from_iter(chars).replace('\t', " ")).to_string();
    let mut before = near(text[..span.start].chars().rev());
    before.reverse();
    let fault = near(text[span.clone()].chars());
    let whole = fault.len() <= CONTEXT && text[span.clone()].chars().nth(fault.len()).is_none();
    let after = near(text[span.end..].chars().take_while(|_| whole));
    let (before, fault) = (shown(before), shown(fault));
    let span = before.len()..before.len() + fault.len();
    (before + &fault + &shown(after), span)
}
