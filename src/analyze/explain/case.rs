//! The call that is explained, and where in the document its rules stand.

use crate::decide::recorder::Note;
use crate::decide::{Call, Found, Scope};
use crate::policy::{Location, Traits};
use crate::problem::Place;
use crate::value::Source;

/// A call to a tool that exists, with what the decision noted.
pub(super) struct Case<'a> {
    pub scope: Scope<'a>,
    pub found: Found<'a>,
    pub call: &'a Call<'a>,
    pub notes: Vec<Note>,
}

impl Case<'_> {
    pub(super) fn layer_place(&self, source: Source) -> Option<Place> {
        let mut parties = Source::LAYERS
            .into_iter()
            .zip(self.scope.who.parties(self.scope.policy));
        let party = parties.find(|&(layer, _)| layer == source)?.1?;
        Some(Place::of(source.section(), &party.name))
    }

    pub(super) fn condition_place(&self, source: Source, position: usize) -> Option<Place> {
        Some(self.layer_place(source)?.key("conditions").index(position))
    }

    pub(super) fn rules_place(&self, source: Source) -> Option<Place> {
        let read_only = self.scope.traits.has(Traits::READ_ONLY);
        let own_rules = self
            .scope
            .layer(source)
            .is_some_and(|layer| layer.sieve.is_some());
        match source {
            Source::Toolset => Some(self.scope.list_place()?.key(&self.found.tool.name)),
            Source::Credential if read_only && own_rules => self.layer_place(source),
            Source::Credential if read_only => Some(self.layer_place(source)?.key("read_only")),
            _ => Some(self.layer_place(source)?.key("provider_rules")),
        }
    }

    pub(super) fn other_url(&self) -> String {
        let anywhere = Scope {
            at: Location::ROOT,
            ..self.scope
        };
        match anywhere
            .reach(self.found)
            .and_then(|(at, _)| anywhere.path_to(at))
        {
            Some(path) => format!("call it on {path}, or drop via_url_only"),
            None => "call it on the granted version's URL, or drop via_url_only".into(),
        }
    }
}

impl Scope<'_> {
    /// The place of the draft or version that the URL serves.
    pub(super) fn list_place(&self) -> Option<Place> {
        Some(
            self.policy
                .toolsets
                .get(self.at.toolset)?
                .place(self.at.slot),
        )
    }
}
