//! Which grant or rule settled a layer's access.

use super::{Case, Check, Story};
use crate::decide::Cause;
use crate::decide::recorder::{GrantAt, Lapse, Note};
use crate::problem::Place;
use crate::value::Source;
use crate::value::text::Quoted;

impl Story {
    pub(super) fn access(&mut self, case: &Case<'_>, source: Source, verdict: Result<(), Cause>) {
        let Some(layer) = case.layer_place(source) else {
            return;
        };
        let about = |place| (Check::Access, Some(source), Some(place));
        let access = layer.clone().key("access");
        let grants = case.notes.iter().filter_map(|note| match *note {
            Note::Grant(of, GrantAt::Tools(i), lapse) if of == source => {
                Some((access.clone().key("tools").index(i), lapse))
            }
            Note::Grant(of, GrantAt::Toolsets(i), lapse) if of == source => {
                Some((access.clone().key("toolsets").index(i), lapse))
            }
            _ => None,
        });
        match (verdict, grants.min_by_key(|(_, lapse)| lapse.is_some())) {
            (Ok(()), Some((grant, _))) => self.pass(about(grant), "this grant allows the tool"),
            (Ok(()), None) => self.pass(
                about(layer),
                format!("the {} needs no grant", source.noun()),
            ),
            (Err(Cause::KindNotAllowed), _) => {
                let kind = case.found.tool.kind;
                self.fail(
                    about(access.key("kinds")),
                    format!("the kind {kind} is not allowed"),
                    format!("add \"{kind}\" to kinds"),
                );
            }
            (Err(cause @ Cause::Denied), _) => {
                let position = case.notes.iter().find_map(|note| match *note {
                    Note::Denied(position) => Some(position),
                    _ => None,
                });
                let place = position.into_iter().fold(access.key("deny"), Place::index);
                self.fail(
                    about(place),
                    cause.to_string(),
                    "remove or narrow this pattern; a deny beats every grant",
                );
            }
            (Err(_), Some((grant, Some(lapse)))) => {
                let (reason, fix) = match lapse {
                    Lapse::Expired => ("has expired", "set a later expires_at".into()),
                    Lapse::NotPublic => (
                        "is on a toolset or version that is not public",
                        "have its owner share it".into(),
                    ),
                    Lapse::OtherUrl => ("holds only on its toolset's URL", case.other_url()),
                    Lapse::OtherEntry => (
                        "is on a version whose entry differs from this URL's",
                        case.other_url(),
                    ),
                };
                self.fail(
                    about(grant),
                    format!("the grant that names the tool {reason}"),
                    fix,
                );
            }
            (Err(cause), _) => {
                let fix = format!(
                    "add {} to {}, or grant a toolset that holds it",
                    Quoted(&case.found.tool.name),
                    access.clone().key("tools")
                );
                self.fail(about(access), cause.to_string(), fix);
            }
        }
    }
}
