//! Laws over random input. The tests roll their dice from seeds, and the fuzzers from their bytes.

pub mod compare;
pub mod document;
pub mod edits;
pub mod merge;
pub mod meta_tools;
pub mod url;
pub mod values;

use grantline::discover::Search;
use grantline::paging::Page;
use grantline::{
    Applied, Approval, Call, Caller, Denial, Edit, Engine, Permit, Policy, Session, Time, ToolInfo,
    meter::Tally,
};
use grantline_replay::Replay;
use serde_json::{Value, from_value, json};

use crate::model::Model;
use crate::model::generate::{self, Dice};

/// A stored policy that uses every field.
pub const SAMPLE: &str = include_str!("../stored/policy.json");

pub fn load(document: &Value) -> Policy {
    Policy::from_json(&document.to_string()).unwrap_or_else(|error| panic!("{error}\n{document}"))
}

pub fn export(policy: &Policy) -> String {
    serde_json::to_string(&policy.to_document()).unwrap()
}

pub fn time(seconds: i64) -> Time {
    Time::from_unix(seconds).unwrap()
}

/// The keys of an object, if it is one.
pub fn keys(object: &Value) -> impl Iterator<Item = &str> {
    let entries = object.as_object().into_iter().flatten();
    entries.map(|(key, _)| key.as_str())
}

pub fn replayed(replay: &mut Replay, step: &Value) -> Value {
    let mut out = Vec::new();
    replay.answer(step.to_string().as_bytes(), || None, &mut out);
    serde_json::from_slice(&out).unwrap()
}

/// An engine, and the model that keeps step with it so that the generators know what exists.
pub struct World {
    pub model: Model,
    pub engine: Engine,
}

impl World {
    pub fn of(document: &Value) -> Self {
        Self {
            model: Model::new(document).expect("the document is valid"),
            engine: Engine::new(load(document)),
        }
    }

    pub fn small(dice: &mut Dice) -> Self {
        Self::of(&generate::small_policy(dice))
    }

    pub fn request(&self, dice: &mut Dice) -> Request {
        Request(generate::request(dice, &self.model))
    }

    /// A request that is a call.
    pub fn call(&self, dice: &mut Dice) -> Request {
        let mut requests = std::iter::repeat_with(|| self.request(dice));
        requests.find(Request::is_call).unwrap()
    }

    /// Applies a batch to both. `None` if they refuse it.
    pub fn apply(&mut self, batch: &Value) -> Option<(Vec<Edit>, Applied)> {
        let outcome = Edit::list_from_json(&batch.to_string())
            .and_then(|edits| Ok((edits.clone(), self.engine.apply(edits)?)));
        let want = self.model.answer(&json!({ "edit": batch }));
        assert_eq!(want["ok"], outcome.is_ok(), "{batch}: {outcome:?}");
        outcome.ok()
    }

    pub fn edit(&mut self, dice: &mut Dice) -> Option<(Vec<Edit>, Applied)> {
        self.apply(&generate::edits(dice, &self.model))
    }

    /// Asserts that another engine answers some requests as this one does.
    pub fn assert_alike(&self, dice: &mut Dice, other: &Engine, requests: usize) {
        for _ in 0..requests {
            let request = self.request(dice);
            let (want, got) = (request.ask(&self.engine), request.ask(other));
            assert_eq!(got, want, "{request:?} on {}", self.model.document());
        }
    }
}

/// A `call`, `list` or `search` step, as the library's own types.
#[derive(Clone, Debug)]
pub struct Request(pub Value);

impl Request {
    pub fn caller(&self) -> Caller<'_> {
        match self.0["agent"].as_str() {
            Some(agent) => Caller::Agent(agent),
            None => Caller::Credential(self.0["credential"].as_str().unwrap()),
        }
    }

    pub fn url(&self) -> &str {
        self.0["url"].as_str().unwrap_or("/")
    }

    pub fn now(&self) -> Time {
        time(self.0["now"].as_i64().unwrap())
    }

    pub fn is_call(&self) -> bool {
        self.0["call"].is_string()
    }

    pub fn call(&self) -> Call<'_> {
        let call = Call::new(self.0["call"].as_str().unwrap());
        call.arguments(&self.0["arguments"])
            .at(self.now())
            .through(from_value(self.0["door"].clone()).unwrap_or_default())
            .approval(match self.0["approved"] == true {
                true => Approval::Given,
                false => Approval::Absent,
            })
    }

    pub fn session(&self, engine: &Engine) -> Result<Session, Denial> {
        engine.session(self.caller(), self.url(), self.now())
    }

    /// The answer from strings. It counts nothing, so asking changes no later answer.
    pub fn ask(&self, engine: &Engine) -> Value {
        if self.is_call() {
            let call = engine.decide_unmetered(self.caller(), self.url(), self.call());
            return verdict(call.and_then(|call| call.settle(Tally::Counted)));
        }
        match self.session(engine) {
            Ok(mut session) => self.ask_session(&mut session),
            Err(denial) => denied(&denial),
        }
    }

    /// The answer of a session, which counts a call.
    pub fn ask_session(&self, session: &mut Session) -> Value {
        if self.is_call() {
            return verdict(session.decide(self.call()));
        }
        let (step, now) = (&self.0, self.now());
        let count = |key: &str| step[key].as_u64().map(|count| count as usize);
        let answer = if let Some(query) = step["search"].as_str() {
            let search = Search::new(query).toolset(step["toolset"].as_str());
            let found =
                session.search(search.page(Page::new(count("offset"), count("limit"))), now);
            found.map(|found| json!({ "tools": names(&found.rows), "total": found.total }))
        } else if step["list"] == "callable" {
            (session.callable(now)).map(|tools| json!({ "tools": names(&tools) }))
        } else {
            session.advertised(now).map(
                |list| json!({ "tools": Vec::from_iter(list.tools().iter().map(|t| t.name())) }),
            )
        };
        answer.unwrap_or_else(|denial| denied(&denial))
    }
}

pub fn names<'a>(tools: &[ToolInfo<'a>]) -> Vec<&'a str> {
    tools.iter().map(|tool| tool.name()).collect()
}

/// A decision, as a replay writes it.
pub fn verdict(decision: Result<Permit<'_>, Denial>) -> Value {
    match decision {
        Ok(permit) => {
            let providers = Vec::from_iter(permit.routes().map(|route| route.provider()));
            let best = permit.best().map(|route| route.provider());
            assert_eq!(best, providers.first().copied(), "the best comes first");
            json!({ "allow": true, "providers": providers, "fallback": permit.fell_back() })
        }
        Err(denial) => denied(&denial),
    }
}

pub fn denied(denial: &Denial) -> Value {
    let mut detail = denial.detail();
    detail.rejected.sort();
    let mut answer = json!(detail);
    answer["allow"] = false.into();
    answer
}

/// Asserts that a message is short, and safe to print.
pub fn assert_tame(message: &str) {
    let is_wild = |c: char| c.is_control() && c != '\n';
    assert!(!message.contains(is_wild), "{message:?}");
    assert!((1..20_000).contains(&message.len()), "{message:?}");
}

/// Text made of these pieces, and now and then of any character.
pub fn text(dice: &mut Dice, pieces: &[&str], most: usize) -> String {
    let piece = |dice: &mut Dice| match dice.below(16) {
        0..14 => dice.pick(pieces).to_owned(),
        14 => char::from(dice.below(128) as u8).into(),
        _ => char::from_u32(dice.below(0x3100) as u32).unwrap().into(),
    };
    dice.several(0, most, piece).concat()
}
