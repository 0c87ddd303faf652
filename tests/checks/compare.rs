//! The model against the engine: from strings, through typed views, and through open sessions.

use std::collections::BTreeSet;

use grantline::{Caller, Edit, Engine, Section, Session, Url, View};
use grantline_replay::Replay;
use serde_json::Value;

use super::{Request, denied, load, replayed, verdict};
use crate::model::generate::{self, Dice};
use crate::model::{Model, covers};

/// What the comparisons have met.
#[derive(Default)]
pub struct Seen {
    /// Calls, each of which was decided in all three ways.
    pub decisions: u64,
    /// Codes, alone and with their sources, and reasons with theirs.
    pub outcomes: BTreeSet<String>,
    pub most_routes: usize,
}

impl Seen {
    fn note(&mut self, answer: &Value) {
        for found in [answer].into_iter().chain(list(&answer["rejected"])) {
            let words = ["code", "reason", "source"].map(|key| found[key].as_str());
            let words = Vec::from_iter(words.into_iter().flatten());
            self.outcomes.extend(words.first().map(|w| w.to_string()));
            self.outcomes.insert(words.join(" "));
        }
        if answer["fallback"] == true {
            self.outcomes.insert("fallback".into());
        }
        self.most_routes = self.most_routes.max(list(&answer["providers"]).len());
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Three engines, since each counts calls in a meter of its own.
pub struct Comparison {
    model: Model,
    strings: Replay,
    views: Engine,
    sessions: Engine,
    /// Each with the request that opened it.
    open: Vec<(Request, Session)>,
}

impl Comparison {
    pub fn new(document: &Value) -> Self {
        let policy = load(document);
        Self {
            model: Model::new(document).expect("the document is valid"),
            strings: Replay::new(policy.clone()),
            views: Engine::new(policy.clone()),
            sessions: Engine::new(policy),
            open: Vec::new(),
        }
    }

    /// Takes a step of any kind, and then asks an earlier request again on its open session.
    pub fn step(&mut self, dice: &mut Dice, seen: &mut Seen) {
        self.take(generate::step(dice, &self.model), seen);
        if !self.open.is_empty() {
            let mut again = self.open[dice.below(self.open.len())].0.0.clone();
            again["now"] = self.model.clock().into();
            self.take(again, seen);
        }
    }

    pub fn request(&mut self, dice: &mut Dice, seen: &mut Seen) {
        self.take(generate::request(dice, &self.model), seen);
    }

    pub fn take(&mut self, step: Value, seen: &mut Seen) {
        let want = self.model.answer(&step);
        let mut answers = vec![("strings", replayed(&mut self.strings, &step))];
        let request = Request(step);
        if request
            .0
            .get("agent")
            .or(request.0.get("credential"))
            .is_some()
        {
            answers.push(("a view", self.through_view(&request)));
            answers.push(("a session", self.through_session(&request)));
        }
        for (way, got) in answers {
            let (step, document) = (&request.0, self.model.document());
            assert!(
                covers(&got, &want),
                "through {way}: {step}\n got {got}\nwant {want}\non {document}"
            );
        }
        if let Some(batch) = request.0.get("edit").filter(|_| want["ok"] == true) {
            self.edit(batch);
        }
        seen.decisions += u64::from(request.is_call());
        seen.note(&want);
    }

    fn edit(&mut self, batch: &Value) {
        let edits = Edit::list_from_json(&batch.to_string()).unwrap();
        self.views.apply(edits.clone()).unwrap();
        let applied = self.sessions.apply(edits).unwrap();
        // The model knows names alone, and a removed caller's name may come back.
        self.open.retain_mut(|(request, session)| {
            let key = match request.caller() {
                Caller::Agent(name) => (Section::Agents, name.into()),
                Caller::Credential(name) => (Section::Credentials, name.into()),
            };
            let has_ended = applied.removed().contains(&key);
            if has_ended {
                assert_eq!(request.ask_session(session)["code"], "UNKNOWN_CALLER");
            }
            !has_ended
        });
    }

    fn through_view(&self, request: &Request) -> Value {
        let view = request.url().parse::<View>();
        let url = view.as_ref().map_or(Url::Text(request.url()), Url::View);
        if request.is_call() {
            return verdict(self.views.decide(request.caller(), url, request.call()));
        }
        match self.views.session(request.caller(), url, request.now()) {
            Ok(mut session) => request.ask_session(&mut session),
            Err(denial) => denied(&denial),
        }
    }

    fn through_session(&mut self, request: &Request) -> Value {
        let is_same = |(first, _): &(Request, _)| {
            (first.caller(), first.url()) == (request.caller(), request.url())
        };
        if let Some(position) = self.open.iter().position(is_same) {
            return request.ask_session(&mut self.open[position].1);
        }
        match request.session(&self.sessions) {
            Ok(mut session) => {
                let answer = request.ask_session(&mut session);
                self.open.truncate(31);
                self.open.push((request.clone(), session));
                answer
            }
            Err(denial) => denied(&denial),
        }
    }
}

pub fn the_engine_answers_as_the_model(dice: &mut Dice) {
    let mut comparison = Comparison::new(&generate::policy(dice));
    let mut seen = Seen::default();
    (0..40).for_each(|_| comparison.step(dice, &mut seen));
}
