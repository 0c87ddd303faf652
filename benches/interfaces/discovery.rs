//! Search, the meta tools, the advertised list and the import.

use std::hint::black_box;
use std::sync::LazyLock;

use criterion::{BatchSize, BenchmarkId, Criterion, SamplingMode, Throughput};
use grantline::discover::Dispatch;
use grantline::{Call, Caller, DiscoveryMode, Engine, Session};
use serde_json::{Value, json};

use crate::corpus::{AGENTS, Corpus};
use crate::support::{self, REFERENCES, Reference};

static CORPUS: LazyLock<Corpus> = LazyLock::new(|| Corpus::new(support::seed::seed()));
static DOCUMENT: LazyLock<Value> = LazyLock::new(|| CORPUS.document());
static ENGINE: LazyLock<Engine> = LazyLock::new(|| support::engine(&DOCUMENT));

pub fn bench(criterion: &mut Criterion) {
    for (agent, tools) in AGENTS {
        searches(criterion, agent);
        first_searches(criterion, agent);
        meta_tools(criterion, agent, tools);
    }
    short_list(criterion);
    let mut group = criterion.benchmark_group("import");
    group.sampling_mode(SamplingMode::Flat);
    group.bench_function("tools and toolsets to a policy", |b| {
        b.iter_batched(|| &*CORPUS, Corpus::import, BatchSize::PerIteration);
    });
}

fn open(engine: &Engine, agent: &str, url: &str) -> Session {
    engine.session(Caller::Agent(agent), url, None).unwrap()
}

fn matches(session: &mut Session, query: &str) -> usize {
    black_box(session.search(query, None).unwrap()).total
}

fn answer(session: &mut Session, tool: &str, arguments: &Value) -> Value {
    match session.dispatch(Call::new(tool).arguments(arguments)) {
        Ok(Dispatch::Answer(answer)) => answer,
        other => panic!("{tool} gave {other:?}"),
    }
}

/// A tool that both agents may call.
fn granted_tool() -> &'static str {
    DOCUMENT["agents"][AGENTS[1].0]["access"]["tools"][25]
        .as_str()
        .unwrap()
}

/// Each figure is the mean over the queries.
fn searches(criterion: &mut Criterion, agent: &str) {
    let mut group = criterion.benchmark_group("discovery");
    group.sampling_mode(SamplingMode::Flat);
    group.throughput(Throughput::Elements(crate::corpus::QUERIES as u64));
    let mut row = |row, search: &dyn Fn(&mut Session, &str) -> usize| {
        group.bench_function(BenchmarkId::new(row, agent), |b| {
            let mut session = open(&ENGINE, agent, "/");
            let mut all = || {
                CORPUS
                    .queries
                    .iter()
                    .map(|query| search(&mut session, query))
                    .sum::<usize>()
            };
            assert!(all() > CORPUS.queries.len());
            b.iter(all);
        });
    };
    row("search", &matches);
    row("search, on a new session", &|_, query| {
        matches(&mut open(&ENGINE, agent, "/"), query)
    });
    row("search_tools, as JSON", &|session, query| {
        let answer = answer(session, "search_tools", &json!({"query": query}));
        answer["total"].as_u64().unwrap() as usize
    });
}

fn first_searches(criterion: &mut Criterion, agent: &str) {
    let mut group = criterion.benchmark_group("discovery");
    group.sampling_mode(SamplingMode::Flat);
    let search = |engine: Engine| {
        assert!(matches(&mut open(&engine, agent, "/"), granted_tool()) > 0);
        engine
    };
    group.bench_function(BenchmarkId::new("first search after a load", agent), |b| {
        b.iter_batched(
            || support::engine(&DOCUMENT),
            search,
            BatchSize::PerIteration,
        );
    });
    let mut after = |row, edit: &dyn Fn(u64) -> Value| {
        group.bench_function(BenchmarkId::new(row, agent), |b| {
            let engine = search(Engine::new(ENGINE.policy()));
            let edited = || {
                engine
                    .apply(support::edit(edit(engine.policy().revision())))
                    .unwrap();
                engine.clone()
            };
            b.iter_batched(edited, search, BatchSize::PerIteration);
        });
    };
    after(
        "first search after an agent's edit",
        &|revision| json!({"put": "agents", "name": "other", "value": {"calls_per_hour": revision}}),
    );
    after(
        "first search after a description's edit",
        &|revision| json!({"patch": "tools", "name": granted_tool(), "value": {"description": revision.to_string()}}),
    );
}

/// Each opens a session, as a stateless host does.
fn meta_tools(criterion: &mut Criterion, agent: &str, tools: usize) {
    let mut group = criterion.benchmark_group("discovery");
    let named = |row| BenchmarkId::new(row, agent);
    let open = || open(&ENGINE, agent, "/?discovery=full");

    group.bench_function(named("describe_tool"), |b| {
        let arguments = json!({"name": granted_tool()});
        b.iter(|| {
            assert_eq!(
                answer(&mut open(), "describe_tool", &arguments)["name"],
                arguments["name"]
            )
        });
    });
    group.bench_function(named("a mistyped name, with suggestions"), |b| {
        let typed = format!("{}x", granted_tool());
        assert!(
            open()
                .dispatch(&*typed)
                .unwrap_err()
                .to_string()
                .contains(granted_tool())
        );
        b.iter(|| open().dispatch(&*typed).unwrap_err());
    });
    group.bench_function(named("list_toolsets"), |b| {
        b.iter(|| {
            assert_eq!(
                answer(&mut open(), "list_toolsets", &Value::Null)["total_tools"],
                tools
            )
        });
    });
    group.bench_function(named("full list, serialised"), |b| {
        assert_eq!(open().advertised(None).unwrap().tools().len(), tools);
        b.iter(|| serde_json::to_vec(&open().advertised(None).unwrap()).unwrap());
    });
}

/// The list is the same bytes on every policy.
fn short_list(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("advertised");
    let list = |engine: &Engine, agent: &str| {
        let mut session = open(engine, agent, "/");
        let list = session.advertised(None).unwrap();
        assert_eq!(list.mode(), DiscoveryMode::Search);
        serde_json::to_vec(&list).unwrap()
    };
    let mut row = |row, agent: fn(&Reference) -> (&str, &Value)| {
        for (size, reference) in &REFERENCES {
            group.bench_function(BenchmarkId::new(row, size), |b| {
                let (engine, agent) = (reference.engine(), agent(reference).0);
                assert_eq!(list(&engine, agent), list(&ENGINE, AGENTS[0].0));
                b.iter(|| list(&engine, agent));
            });
        }
    };
    row("short list, serialised, ALL", Reference::unrestricted_agent);
    row(
        "short list, serialised, RESTRICTED",
        Reference::restricted_agent,
    );
}
