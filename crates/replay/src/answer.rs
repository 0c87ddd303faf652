//! The answers, written straight from what the engine returns.

use grantline::analyze::{CallerChanges, Diff};
use grantline::{Denial, Detail, Permit, PolicyError, Problem};
use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

pub fn write(out: &mut Vec<u8>, answer: &impl Serialize) {
    append(out, answer);
    out.push(b'\n');
}

fn append(out: &mut Vec<u8>, value: &impl Serialize) {
    serde_json::to_writer(out, value).expect("answers have string keys, and a Vec takes any bytes");
}

/// Serialises what an iterator yields as a list, without collecting it.
struct Each<F>(F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for Each<F> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(self.0())
    }
}

/// The commonest answer. Its keys are written as they are, which spares escaping them.
pub fn write_permit(out: &mut Vec<u8>, permit: &Permit<'_>) {
    out.extend_from_slice(br#"{"allow":true,"providers":"#);
    append(out, &Each(|| permit.routes().map(|route| route.provider())));
    match permit.fell_back() {
        true => out.extend_from_slice(b",\"fallback\":true}\n"),
        false => out.extend_from_slice(b",\"fallback\":false}\n"),
    }
}

/// A replay is the operator's, so its denials have the operator's detail.
pub struct Denied<'a>(pub &'a Denial);

impl Serialize for Denied<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Answer {
            allow: bool,
            #[serde(flatten)]
            detail: Detail,
        }
        Answer {
            allow: false,
            detail: self.0.detail(),
        }
        .serialize(to)
    }
}

#[derive(Serialize)]
pub struct Tools<'a> {
    pub tools: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total: Option<usize>,
}

#[derive(Serialize)]
pub struct Failed<'a> {
    ok: bool,
    errors: &'a [Problem],
}

impl<'a> From<&'a PolicyError> for Failed<'a> {
    fn from(error: &'a PolicyError) -> Self {
        Self {
            ok: false,
            errors: error.problems(),
        }
    }
}

pub struct Changes<'a>(pub &'a Diff<'a>);

impl Serialize for Changes<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let rows = || self.0.callers().flat_map(CallerChanges::into_rows);
        let mut answer = to.serialize_struct("Changes", 2)?;
        answer.serialize_field("ok", &true)?;
        answer.serialize_field("changes", &Each(rows))?;
        answer.end()
    }
}
