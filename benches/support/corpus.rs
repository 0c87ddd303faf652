//! Tools with text, and queries for them.
//!
//! They are the real ones in `$GRANTLINE_DATA` (by default `../shared/data`) if that folder exists,
//! and otherwise as many generated ones.
#![allow(clippy::disallowed_methods, reason = "it reads the data")]

use std::path::{Path, PathBuf};
use std::{env, fs};

use fastrand::Rng;
use grantline::Policy;
use grantline::import::{Catalog, Hints};
use serde_json::{Value, json};

pub const QUERIES: usize = 200;
/// Each agent, and how many tools it may call.
pub const AGENTS: [(&str, usize); 2] = [("all", 3_405), ("50", 50)];

pub struct Corpus {
    /// A `tools/list` result.
    pub listing: String,
    /// Slugs, with their tools.
    pub toolsets: String,
    pub queries: Vec<String>,
    seed: u64,
}

impl Corpus {
    pub fn new(seed: u64) -> Self {
        let data = env::var_os("GRANTLINE_DATA").map_or("../shared/data".into(), PathBuf::from);
        if data.exists() {
            return Self::real(&data, seed);
        }
        eprintln!("{} is missing, so the tools are generated", data.display());
        Self::generated(seed)
    }

    fn real(data: &Path, seed: u64) -> Self {
        let read = |file: &str| fs::read_to_string(data.join(file)).expect(file);
        let sets = ["bfcl-live", "livemcpbench", "metatool"];
        let lines = sets
            .map(|set| read(&format!("search/{set}/queries.jsonl")))
            .concat();
        let query = |line| {
            let labelled: Value = serde_json::from_str(line).unwrap();
            labelled["query"].as_str().unwrap().to_owned()
        };
        let chosen = Rng::with_seed(seed).choose_multiple(lines.lines(), QUERIES);
        Self {
            listing: read("large-catalog.json"),
            toolsets: read("large-toolsets.json"),
            queries: chosen.into_iter().map(query).collect(),
            seed,
        }
    }

    fn generated(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let word = |_| String::from_iter((0..rng.usize(3..10)).map(|_| rng.lowercase()));
        let words = Vec::from_iter((0..8_000).map(word));
        // As in prose, a word's frequency falls with its rank.
        let mut text = |count| {
            let mut rank = || (words.len() as f64).powf(rng.f64()) as usize - 1;
            Vec::from_iter((0..count).map(|_| &*words[rank()])).join(" ")
        };
        let (mut tools, mut toolsets) = (Vec::new(), json!({}));
        for number in 0..AGENTS[0].1 {
            let slug = format!("server-{}", number / 9);
            let name = format!("{slug}__{}_{number}", text(2).replace(' ', "_"));
            let parameter = |_| (text(1), json!({"type": "string", "description": text(6)}));
            let schema = json!({"properties": Value::from_iter((0..3).map(parameter))});
            tools.push(json!({"name": name, "description": text(20), "inputSchema": schema}));
            toolsets[&slug][&name] = json!({});
        }
        for members in toolsets.as_object_mut().unwrap().values_mut() {
            *members = members.as_object().unwrap().keys().cloned().collect();
        }
        Self {
            listing: json!({"tools": tools}).to_string(),
            toolsets: toolsets.to_string(),
            queries: (0..QUERIES).map(|_| text(10)).collect(),
            seed,
        }
    }

    pub fn import(&self) -> Policy {
        let catalog = Catalog::from_json(&self.listing, "", Hints::Trusted).unwrap();
        catalog
            .with_toolsets(&self.toolsets)
            .unwrap()
            .to_policy()
            .unwrap()
    }

    /// The imported policy with the [`AGENTS`]. The restricted one's tools are drawn at random.
    pub fn document(&self) -> Value {
        let mut document = json!(self.import().to_document());
        let [(all, _), (few, count)] = AGENTS;
        let names = document["tools"].as_object().unwrap().keys();
        let granted = Rng::with_seed(self.seed).choose_multiple(names, count);
        document["agents"] =
            json!({all: {}, few: {"access": {"mode": "RESTRICTED", "tools": granted}}});
        document
    }
}
