//! Times Grantline's search beside tantivy's, in interleaved rounds. See docs/performance.md.
//!
//! Each gives the names of the best 25 tools and the number of matches. tantivy has the same
//! fields, weights and stop words, and one segment in memory. It is timed with two ways to filter.

#[path = "../../../support/corpus.rs"]
mod corpus;
#[path = "../../../support/seed.rs"]
mod seed;
#[path = "../../../../src/index/stop_words.rs"]
mod stop_words;

use std::collections::{BTreeMap, HashSet};
use std::error::Error;
use std::hint::black_box;
use std::sync::Arc;
use std::time::{Duration, Instant};

use corpus::{AGENTS, Corpus};
use grantline::{Caller, Engine, Policy, Session};
use serde_json::Value;
use tantivy::collector::{Count, FilterCollector, TopDocs};
use tantivy::query::{BooleanQuery, BoostQuery, ConstScoreQuery, Occur, Query, TermQuery};
use tantivy::schema::{
    FAST, Field, IndexRecordOption, STRING, Schema, TextFieldIndexing, TextOptions,
};
use tantivy::tokenizer::{
    Language, LowerCaser, SimpleTokenizer, Stemmer, StopWordFilter, TextAnalyzer,
};
use tantivy::{Index, Searcher, TantivyDocument, Term};

const ROUNDS: usize = 7;
const ROWS: usize = 25;
/// The generated and the real tools have no category.
const FIELDS: [(&str, f32); 6] = [
    ("name", 2.0),
    ("description", 1.0),
    ("toolset", 2.0),
    ("parameter_name", 1.0),
    ("parameter_description", 0.5),
    ("enum_value", 2.0),
];

type Answer = (Vec<String>, usize);
type Way<'a> = &'a mut dyn FnMut(&str) -> Answer;

#[derive(Clone, Copy)]
enum Filter {
    /// The query requires a term that each callable tool was indexed with.
    IndexedTerm,
    /// The collector tests each match in a table of callable tools.
    Collector,
}

struct Tantivy {
    searcher: Searcher,
    analyzer: TextAnalyzer,
    fields: [(Field, f32); FIELDS.len()],
    agent: Field,
    /// By document.
    names: Vec<String>,
    callable: BTreeMap<&'static str, Arc<[bool]>>,
}

/// Emits the texts of a JSON Schema, each with its field's name.
fn schema_texts(schema: &Value, emit: &mut impl FnMut(&str, &str)) {
    let elements = |key| schema[key].as_array().into_iter().flatten();
    let members = |key| schema[key].as_object().into_iter().flatten();
    elements("enum")
        .filter_map(Value::as_str)
        .for_each(|text| emit("enum_value", text));
    members("properties").for_each(|(name, _)| emit("parameter_name", name));
    let named = ["properties", "$defs", "definitions"]
        .into_iter()
        .flat_map(members);
    let branches = ["anyOf", "oneOf", "allOf"].into_iter().flat_map(elements);
    for inner in named
        .map(|(_, inner)| inner)
        .chain(branches)
        .chain(schema.get("items"))
    {
        emit(
            "parameter_description",
            inner["description"].as_str().unwrap_or_default(),
        );
        schema_texts(inner, emit);
    }
}

impl Tantivy {
    fn new(corpus: &Corpus, engine: &Engine) -> Result<Self, Box<dyn Error>> {
        let analyzer = TextAnalyzer::builder(SimpleTokenizer::default())
            .filter(LowerCaser)
            .filter(StopWordFilter::new(Language::English).ok_or("no stop words")?)
            .filter(Stemmer::new(Language::English))
            .build();
        let indexing = TextFieldIndexing::default().set_tokenizer("english");
        let text = TextOptions::default()
            .set_indexing_options(indexing.set_index_option(IndexRecordOption::WithFreqs));
        let mut schema = Schema::builder();
        let fields =
            FIELDS.map(|(name, weight)| (schema.add_text_field(name, text.clone()), weight));
        let (agent, number) = (
            schema.add_text_field("agent", STRING),
            schema.add_u64_field("number", FAST),
        );
        let schema = schema.build();
        let index = Index::create_in_ram(schema.clone());
        index.tokenizers().register("english", analyzer.clone());

        let listing: Value = serde_json::from_str(&corpus.listing)?;
        let tools = listing["tools"].as_array().ok_or("no tools")?;
        let names = Vec::from_iter(
            tools
                .iter()
                .filter_map(|tool| tool["name"].as_str().map(String::from)),
        );
        let toolsets: BTreeMap<String, HashSet<String>> = serde_json::from_str(&corpus.toolsets)?;
        let callable = BTreeMap::from(AGENTS.map(|(agent, _)| {
            let allowed = |name: &String| engine.decide(Caller::Agent(agent), "/", &**name).is_ok();
            (agent, names.iter().map(allowed).collect::<Arc<[bool]>>())
        }));

        // One thread and room for all, so that the documents stay in order, in one segment.
        let mut writer = index.writer_with_num_threads(1, 200 << 20)?;
        for (position, (name, tool)) in names.iter().zip(tools).enumerate() {
            let mut document = TantivyDocument::new();
            let mut add =
                |field: &str, text: &str| document.add_text(schema.get_field(field).unwrap(), text);
            add("name", name);
            add(
                "description",
                tool["description"].as_str().unwrap_or_default(),
            );
            schema_texts(&tool["inputSchema"], &mut add);
            let homes = toolsets
                .iter()
                .filter(|(_, members)| members.contains(name));
            homes.for_each(|(slug, _)| add("toolset", slug));
            let agents = callable.iter().filter(|(_, allowed)| allowed[position]);
            agents.for_each(|(agent, _)| add("agent", agent));
            document.add_u64(number, position as u64);
            writer.add_document(document)?;
        }
        writer.commit()?;
        let searcher = index.reader()?.searcher();
        assert_eq!(searcher.segment_readers().len(), 1);
        Ok(Self {
            searcher,
            analyzer,
            fields,
            agent,
            names,
            callable,
        })
    }

    /// Built from terms: the query parser would be slower, and would refuse some punctuation.
    fn any_word(&self, text: &str) -> BooleanQuery {
        let mut words = Vec::new();
        let mut analyzer = self.analyzer.clone();
        analyzer.token_stream(text).process(&mut |token| {
            // Its own list is shorter, and each common word would cost it many matches.
            let word = text[token.offset_from..token.offset_to].to_lowercase();
            if !stop_words::is_grammar(&word) && !stop_words::is_filler(&word) {
                words.push(token.text.clone());
            }
        });
        words.sort_unstable();
        words.dedup();
        let clauses = words.iter().flat_map(|word| {
            self.fields.map(|(field, weight)| {
                let term = TermQuery::new(
                    Term::from_field_text(field, word),
                    IndexRecordOption::WithFreqs,
                );
                Box::new(BoostQuery::new(Box::new(term), weight)) as Box<dyn Query>
            })
        });
        BooleanQuery::union(clauses.collect())
    }

    fn search(&self, agent: &str, filter: Filter, text: &str) -> Answer {
        let (words, collector) = (
            self.any_word(text),
            (TopDocs::with_limit(ROWS).order_by_score(), Count),
        );
        let found = match filter {
            Filter::IndexedTerm => {
                let term = TermQuery::new(
                    Term::from_field_text(self.agent, agent),
                    IndexRecordOption::Basic,
                );
                let allowed = ConstScoreQuery::new(Box::new(term), 0.0);
                let both = BooleanQuery::new(vec![
                    (Occur::Must, Box::new(allowed)),
                    (Occur::Must, Box::new(words)),
                ]);
                self.searcher.search(&both, &collector)
            }
            Filter::Collector => {
                let callable = Arc::clone(&self.callable[agent]);
                let allowed = move |number: u64| callable[number as usize];
                self.searcher.search(
                    &words,
                    &FilterCollector::new("number".into(), allowed, collector),
                )
            }
        };
        let (best, total) = found.unwrap();
        let names = best
            .iter()
            .map(|(_, address)| self.names[address.doc_id as usize].clone());
        (names.collect(), total)
    }
}

fn search(session: &mut Session, text: &str) -> Answer {
    let found = session.search(text, None).unwrap();
    (
        found.rows.iter().map(|tool| tool.name().into()).collect(),
        found.total,
    )
}

fn main() -> Result<(), Box<dyn Error>> {
    let corpus = Corpus::new(seed::seed());
    let engine = Engine::new(Policy::from_json(&corpus.document().to_string())?);
    let tantivy = Tantivy::new(&corpus, &engine)?;
    let queries = &corpus.queries;

    for (agent, _) in AGENTS {
        let open = || engine.session(Caller::Agent(agent), "/", None).unwrap();
        let mut session = open();
        let mut ways: [(_, Way<'_>); 4] = [
            ("grantline, one session", &mut |text| {
                search(&mut session, text)
            }),
            ("grantline, a session each", &mut |text| {
                search(&mut open(), text)
            }),
            ("tantivy, indexed term", &mut |text| {
                tantivy.search(agent, Filter::IndexedTerm, text)
            }),
            ("tantivy, filter collector", &mut |text| {
                tantivy.search(agent, Filter::Collector, text)
            }),
        ];
        let mut best = [Duration::MAX; 4];
        for _ in 0..ROUNDS {
            for ((_, way), best) in ways.iter_mut().zip(&mut best) {
                let start = Instant::now();
                queries.iter().for_each(|text| drop(black_box(way(text))));
                *best = start.elapsed().min(*best);
            }
        }
        for ((name, way), best) in ways.iter_mut().zip(best) {
            let answers = Vec::from_iter(queries.iter().map(|text| way(text)));
            let allowed = |name: &String| engine.decide(Caller::Agent(agent), "/", &**name).is_ok();
            assert!(
                answers.iter().flat_map(|(names, _)| names).all(allowed),
                "{name}"
            );
            let matches = answers.iter().map(|(_, total)| total).sum::<usize>() / queries.len();
            assert!(matches > 0, "{name}");
            let micros = best.as_secs_f64() * 1e6 / queries.len() as f64;
            println!("{agent} tools, {name}\t{micros:.1} us\t{matches} matches");
        }
    }
    Ok(())
}
