//! What the library takes from the heap: nothing for a decision, and no more as time goes on.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::BTreeSet;
use std::hint::black_box;

use grantline::payment::{Guard, Payment};
use grantline::{Approval, Call, Caller, Denial, Door, Edit, Engine, Permit, Policy, Time, View};
use serde_json::{Value, json};

// Per thread, so that tests which run side by side do not count each other's memory.
thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
    static LIVE_BYTES: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: each request goes to `System` unchanged, and the counters never allocate.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        LIVE_BYTES.set(LIVE_BYTES.get() + layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE_BYTES.set(LIVE_BYTES.get() - layout.size() as isize);
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The result of some work, and how often it allocated.
fn counted<T>(work: impl FnOnce() -> T) -> (T, usize) {
    let before = ALLOCATIONS.get();
    let result = black_box(work());
    (result, ALLOCATIONS.get() - before)
}

/// The most bytes that are live after any of these rounds.
fn peak(rounds: std::ops::Range<i64>, mut round: impl FnMut(i64)) -> isize {
    let live = rounds.map(|n| {
        round(n);
        LIVE_BYTES.get()
    });
    live.max().unwrap()
}

/// Asserts that rounds hold no more memory than the first thousand did, give or take a page.
fn assert_level(rounds: i64, mut round: impl FnMut(i64)) {
    let (early, late) = (peak(0..1000, &mut round), peak(1000..rounds, &mut round));
    assert!(late - early < 4096, "grew by {} bytes", late - early);
}

const ADMIN: Caller<'_> = Caller::Agent("admin");
const SCOUT: Caller<'_> = Caller::Agent("scout");
const SURVEYOR: Caller<'_> = Caller::Agent("surveyor");
const SCOUT_CI: Caller<'_> = Caller::Credential("scout-ci");
const HOUR: i64 = 3600;

fn at(seconds: i64) -> Time {
    Time::from_unix(1_800_000_000 + seconds).unwrap()
}

fn apply(engine: &Engine, edits: Value) {
    let edits = Edit::list_from_json(&edits.to_string()).unwrap();
    engine.apply(edits).unwrap();
}

/// The stored policy, with a tool that nobody serves, one with many offers at one price, an agent
/// with three argument rules, and one whose limit is always full.
fn sample() -> Engine {
    let engine = Engine::new(Policy::from_json(include_str!("stored/policy.json")).unwrap());
    let put = |section, name: &str, value| json!({ "put": section, "name": name, "value": value });
    let providers = Vec::from_iter((0..100).map(|n| format!("p{n}")));
    let offers = Vec::from_iter((providers.iter()).map(|p| json!({ "provider": p, "price": 1 })));
    let rules = json!({
        "repo": { "one_of": ["api"] },
        "branch": { "matches": ["rel*/*.0"] },
        "/size/files": { "min": 0.5, "max": 20 },
    });
    let conditions = json!([{ "tools": ["push_*"], "arguments": rules }]);
    let edits = providers.iter().map(|p| put("providers", p, json!({})));
    let edits = edits.chain([
        put("tools", "unserved", json!({ "offers": [] })),
        put("tools", "crowded", json!({ "offers": offers })),
        put("agents", "careful", json!({ "conditions": conditions })),
        put("agents", "spent", json!({ "calls_per_hour": 0 })),
    ]);
    apply(&engine, edits.collect());
    engine
}

/// Reads a decision as a host does, and drops it.
fn outcome(decision: Result<Permit<'_>, Denial>) -> &'static str {
    match decision.map(Permit::into_owned) {
        Ok(permit) => {
            black_box((permit.tool().name(), permit.best().map(|r| r.price())));
            if permit.fell_back() {
                "fallback"
            } else {
                "permit"
            }
        }
        Err(denial) => denial.code(),
    }
}

/// Hands over a request for each outcome, with the outcome's name.
fn each_outcome(mut check: impl FnMut(Caller<'_>, &str, Call<'_>, &str)) {
    let push = |files| json!({ "repo": "api", "branch": "release/2.0", "size": { "files": files }, "Ünrelated": 1 });
    let (few, many) = (push(json!([1, 2.5])), push(json!(21)));
    let mut wordy = few.clone();
    (0..50).for_each(|n| wordy[format!("extra{n}")] = n.into());
    let call = |tool| Call::new(tool).at(at(0));
    let (careful, spent) = (Caller::Agent("careful"), Caller::Agent("spent"));
    let filtered = "/?tools=ledger%2Cget%5Fweather&category=Weather&free=1";
    #[rustfmt::skip]
    let cases = [
        (ADMIN, "/", call("list_domains"), "permit"),
        (ADMIN, "/", call("crowded"), "permit"),
        (ADMIN, filtered, call("get_weather"), "permit"),
        (ADMIN, "/%40HUB/Code@1/", call("push_files").through(Door::RunTool), "permit"),
        (SCOUT, "/my/research@1.0.0", call("get_weather"), "permit"),
        (SCOUT, "/", call("delete_repo").approval(Approval::Given), "permit"),
        (careful, "/", call("push_files").arguments(&few), "permit"),
        (careful, "/", call("push_files").arguments(&wordy), "permit"),
        (SURVEYOR, "/my/research", call("get_weather"), "fallback"),
        (Caller::Agent("nobody"), "/", call("ledger"), "UNKNOWN_CALLER"),
        (SCOUT_CI, "/", call("ledger").at(at(9 * HOUR)), "CALLER_EXPIRED"),
        (ADMIN, "/?read_only=1", call("ledger"), "MCP_URL_INVALID"),
        (ADMIN, "/my/research", call("ledger"), "MCP_URL_NOT_FOUND"),
        (ADMIN, "/", call("no_such_tool"), "TOOL_NOT_IN_TOOLSET"),
        (ADMIN, filtered, call("list_domains"), "TOOL_NOT_IN_TOOLSET"),
        (SCOUT, "/", call("wipe_disk"), "TOOL_NOT_ALLOWED"),
        (SCOUT_CI, "/", call("push_files"), "TOOL_NOT_ALLOWED"),
        (ADMIN, "/", call("push_files").through(Door::ReadTool), "TOOL_NOT_READ_ONLY"),
        (careful, "/", call("push_files").arguments(&many), "ARGUMENT_NOT_ALLOWED"),
        (ADMIN, "/", call("unserved"), "NO_PROVIDER_AVAILABLE"),
        (SCOUT, "/my/research@1?free", call("get_weather"), "NO_PROVIDER_MATCHES_RULES"),
        (SCOUT, "/", call("delete_repo"), "APPROVAL_REQUIRED"),
        (spent, "/", call("list_domains"), "RATE_LIMITED"),
        (SURVEYOR, "/", Call::new("list_domains"), "TIME_REQUIRED"),
    ];
    for (caller, url, call, want) in cases {
        check(caller, url, call, want);
    }
}

#[test]
fn the_allocator_counts() {
    let before = LIVE_BYTES.get();
    let (block, allocations) = counted(|| vec![0_u8; 100]);
    assert_eq!((allocations, LIVE_BYTES.get() - before), (1, 100));
    drop(block);
    assert_eq!(LIVE_BYTES.get(), before);
}

#[test]
fn a_decision_from_strings_allocates_nothing_even_as_the_first_after_an_edit() {
    each_outcome(|caller, url, call, want| {
        let engine = sample();
        for _ in 0..2 {
            let got = counted(|| outcome(engine.decide(caller, url, call)));
            assert_eq!(got, (want, 0), "{caller} {url} {call:?}");
        }
        if let Ok(view) = url.parse::<View>() {
            let got = counted(|| outcome(engine.decide(caller, &view, call)));
            assert_eq!(got, (want, 0), "{caller} {view:?} {call:?}");
        }
    });
}

#[test]
fn a_decision_on_a_session_allocates_nothing_even_as_the_first_after_an_edit() {
    let mut unopened = BTreeSet::new();
    each_outcome(|caller, url, call, want| {
        let engine = sample();
        let Ok(mut session) = engine.session(caller, url, at(0)) else {
            unopened.insert(want.to_owned());
            return;
        };
        let edit =
            json!([{ "patch": "providers", "name": "cheapwx", "value": { "quality": 0.5 } }]);
        for is_edited in [false, false, true] {
            if is_edited {
                apply(&engine, edit.clone());
            }
            let got = counted(|| outcome(session.decide(call)));
            assert_eq!(got, (want, 0), "{caller} {url} {call:?}");
        }
        let section = match caller {
            Caller::Agent(_) => "agents",
            Caller::Credential(_) => "credentials",
        };
        apply(
            &engine,
            json!([{ "remove": section, "name": caller.name() }]),
        );
        let got = counted(|| outcome(session.decide(call)));
        assert_eq!(got, ("UNKNOWN_CALLER", 0));
    });
    let expected = ["MCP_URL_INVALID", "MCP_URL_NOT_FOUND", "UNKNOWN_CALLER"];
    assert_eq!(Vec::from_iter(unopened), expected);
}

#[test]
fn a_decision_for_the_hosts_own_meter_allocates_nothing() {
    let engine = sample();
    let call = Call::new("list_domains").at(at(0));
    let got = counted(|| {
        let unmetered = engine.decide_unmetered(SCOUT_CI, "/", call).unwrap();
        let limits = unmetered.limits().count();
        let tally = grantline::meter::Tally::Counted;
        (limits, outcome(unmetered.settle(tally)))
    });
    assert_eq!(got, ((3, "permit"), 0));
}

/// Each cycle brings new names of every kind, uses them, and removes them an hour later.
fn cycles_do_not_grow_the_heap(cycles: i64) {
    let engine = sample();
    let mut watcher = engine.session(ADMIN, "/", None).unwrap();
    assert_level(cycles, |n| {
        let (name, now) = (format!("a-name-too-long-to-be-inline-{n:09}"), at(n * HOUR));
        let put = |section, value| json!({ "put": section, "name": name, "value": value });
        let offers = json!([{ "provider": name, "price": format!("{n} ASSET{n}") }]);
        let access =
            json!({ "mode": "RESTRICTED", "toolsets": ["kit"], "tools": [format!("{n}*")] });
        let kit = format!("{name}/kit");
        let puts = json!([
            put("orgs", json!({})),
            put("providers", json!({})),
            put("tools", json!({ "private_to": name, "description": name, "category": name, "offers": offers })),
            { "draft": kit, "tools": { &name: { "only": [name] } } },
            { "publish": kit, "version": n },
            put("agents", json!({ "org": name, "access": access })),
            put("credentials", json!({ "agent": name, "calls_per_hour": n + 1 })),
        ]);
        apply(&engine, puts);
        let decision = engine.decide(Caller::Credential(&name), "/", Call::new(&name).at(now));
        assert_eq!(outcome(decision), "permit");
        if n % 10 == 0 {
            assert_eq!(watcher.search("weather", now).unwrap().total, 1);
        }
        let remove = |section| json!({ "remove": section, "name": name });
        apply(&engine, json!([remove("orgs"), remove("providers")]));
    });
}

#[test]
fn put_and_remove_cycles_do_not_grow_the_heap() {
    cycles_do_not_grow_the_heap(2500);
}

/// Run it with `cargo test --release --test allocation -- --ignored`.
#[test]
#[ignore = "takes minutes"]
fn a_million_put_and_remove_cycles_do_not_grow_the_heap() {
    cycles_do_not_grow_the_heap(1_000_000);
}

#[test]
fn limits_that_never_counted_a_call_leave_nothing_behind() {
    let engine = sample();
    assert_level(2000, |n| {
        let name = format!("agent-{n:04}");
        let put = json!({ "put": "agents", "name": name, "value": { "calls_per_hour": 1 } });
        apply(&engine, json!([put]));
        apply(&engine, json!([{ "remove": "agents", "name": name }]));
    });
}

/// Asserts that ten times the count takes about ten times the allocations.
fn assert_linear(work: impl Fn(usize) -> usize) {
    let (small, large) = (work(50), work(500));
    assert!(large < 15 * small, "{small} and {large} allocations");
}

/// Names that take an allocation each time that they are copied.
fn long_names(count: usize) -> impl Iterator<Item = String> + Clone {
    (0..count).map(|n| format!("a-name-too-long-to-be-inline-{n}"))
}

#[test]
fn a_batch_of_removals_is_linear_even_if_one_agent_is_granted_every_toolset() {
    assert_linear(|count| {
        let (engine, names) = (sample(), long_names(count));
        let access = json!({ "mode": "RESTRICTED", "toolsets": Vec::from_iter(names.clone()) });
        let agent = json!({ "put": "agents", "name": "keen", "value": { "access": access } });
        let drafts = names
            .clone()
            .map(|name| json!({ "draft": name, "tools": [] }));
        apply(&engine, drafts.chain([agent]).collect());
        let removals = names.map(|name| json!({ "remove": "toolsets", "name": name }));
        counted(|| apply(&engine, removals.collect())).1
    });
}

#[test]
fn a_batch_of_removals_is_linear_even_if_one_agent_keeps_coming_back() {
    assert_linear(|count| {
        let edits = long_names(count).flat_map(|name| {
            [
                json!({ "put": "agents", "name": "brief", "value": {} }),
                json!({ "put": "credentials", "name": name, "value": { "agent": "brief" } }),
                json!({ "remove": "agents", "name": "brief" }),
            ]
        });
        let engine = sample();
        counted(|| apply(&engine, edits.collect())).1
    });
}

#[test]
fn a_batch_of_removals_is_linear_even_if_every_org_has_the_same_slug() {
    assert_linear(|count| {
        let (engine, orgs) = (sample(), (0..count).map(|n| format!("org{n}")));
        let access = json!({ "mode": "RESTRICTED", "toolsets": ["kit"] });
        let puts = orgs.clone().flat_map(|org| {
            [
                json!({ "put": "orgs", "name": org, "value": {} }),
                json!({ "draft": format!("{org}/kit"), "tools": [] }),
                json!({ "put": "agents", "name": org, "value": { "org": org, "access": access } }),
            ]
        });
        apply(&engine, puts.collect());
        let removals = orgs.map(|org| json!({ "remove": "toolsets", "name": org + "/kit" }));
        counted(|| apply(&engine, removals.collect())).1
    });
}

#[test]
fn an_idle_session_keeps_at_most_one_old_snapshot() {
    const SIZE: isize = 1 << 20;
    let engine = sample();
    let grow = || {
        let value = json!({ "description": "x".repeat(SIZE as usize) });
        apply(
            &engine,
            json!([{ "put": "tools", "name": "large", "value": value }]),
        );
    };
    let start = LIVE_BYTES.get();
    let copies = || (LIVE_BYTES.get() - start + SIZE / 2) / SIZE;
    grow();
    let mut session = engine.session(ADMIN, "/", None).unwrap();
    assert_eq!(session.search("weather", None).unwrap().total, 1);
    assert_eq!(copies(), 1);
    (0..5).for_each(|_| grow());
    assert_eq!(copies(), 2, "the session's and the engine's");
    assert_eq!(outcome(session.decide("large")), "permit");
    assert_eq!(copies(), 1);
}

#[test]
fn names_and_arguments_that_a_caller_chooses_grow_no_memory() {
    let (engine, guard, now) = (sample(), Guard::default(), at(0));
    let mut session = engine.session(SCOUT, "/", now).unwrap();
    assert_level(2000, |n| {
        let name = format!("a-name-too-long-to-be-inline-{n:09}");
        for caller in [Caller::Agent(&name), Caller::Credential(&name)] {
            assert!(engine.decide(caller, "/", "list_domains").is_err());
        }
        for start in ["/my/", "/?", "/?tools=", "/?category="] {
            let url = format!("{start}{name}");
            assert!(engine.decide(ADMIN, &url, "list_domains").is_err());
            let tools = engine.session(ADMIN, &url, now);
            assert!(tools.is_err() || tools.unwrap().callable(now).unwrap().is_empty());
        }
        for (tool, arguments) in [
            (&*name, json!({})),
            ("push_files", json!({ "repo": name, &name: name })),
            ("run_tool", json!({ "name": name })),
            ("describe_tool", json!({ "name": name })),
            ("search_tools", json!({ "query": name, "fields": [name] })),
        ] {
            let call = Call::new(tool).arguments(&arguments).at(now);
            assert!(session.dispatch(call).is_err());
        }
        assert_eq!(session.search(&*format!("w{n}"), now).unwrap().total, 0);
        let payment = Payment {
            id: &name,
            amount: "0.01".parse().unwrap(),
            payee: &name,
            url: &name,
        };
        assert!(guard.check(&payment, now).is_err());
    });
}
