//! The Redis meter on a real server, which each test starts. Run them with `--ignored`.

use std::net::{SocketAddr, TcpListener};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use grantline::meter::Tally;
use grantline::{Call, Caller, Denial, Engine, Policy, Time};
use grantline_rmcp::{RedisMeter, SharedMeter};
use redis::FromRedisValue;
use serde_json::json;

const START: i64 = 1_800_000_000;

struct Store {
    process: Child,
    address: SocketAddr,
}

impl Store {
    fn start() -> Self {
        let free = TcpListener::bind("127.0.0.1:0").unwrap().local_addr();
        Self::start_at(free.unwrap())
    }

    fn start_at(address: SocketAddr) -> Self {
        let program = env::var_os("STORE_SERVER").unwrap_or("redis-server".into());
        let mut command = Command::new(program);
        command.args([
            "--bind",
            "127.0.0.1",
            "--save",
            "",
            "--port",
            &address.port().to_string(),
        ]);
        command.current_dir(env::temp_dir()).stdout(Stdio::null());
        let process = command
            .spawn()
            .expect("install redis-server, or set STORE_SERVER");
        let mut store = Self { process, address };
        while store.client().get_connection().is_err() {
            assert_eq!(store.process.try_wait().unwrap(), None);
            thread::sleep(Duration::from_millis(10));
        }
        store
    }

    fn client(&self) -> redis::Client {
        redis::Client::open(format!("redis://{}", self.address)).unwrap()
    }

    fn meter(&self) -> RedisMeter {
        RedisMeter::from(self.client()).with_timeout(Duration::from_secs(90))
    }

    fn run<T: FromRedisValue>(&self, words: &[&str]) -> T {
        redis::Cmd::new()
            .arg(words)
            .query(&mut self.client())
            .unwrap()
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

const CREDENTIALS: [&str; 5] = ["a", "a:b", "a%3Ab", "{ü} *", "none"];

/// An org, an agent and a credential share the name `a`, and other names differ by an escape.
fn engine() -> Engine {
    let policy = json!({
        "format": 1,
        "tools": {"t": {}},
        "orgs": {"a": {"calls_per_hour": 12}},
        "agents": {"a": {"org": "a", "calls_per_hour": 6}, "b": {"org": "a"}},
        "credentials": {
            "a": {"agent": "a", "calls_per_hour": 3},
            "a:b": {"agent": "a", "calls_per_hour": 4},
            "a%3Ab": {"agent": "b", "calls_per_hour": 2},
            "{ü} *": {"agent": "b", "calls_per_hour": u32::MAX},
            "none": {"agent": "b", "calls_per_hour": 0},
        },
    });
    Engine::new(Policy::from_json(&policy.to_string()).unwrap())
}

async fn count(meter: &RedisMeter, engine: &Engine, credential: &str, seconds: i64) -> Tally {
    let now = Time::from_unix(seconds).unwrap();
    let call = engine.decide_unmetered(Caller::Credential(credential), "/", Call::new("t").at(now));
    meter
        .count(&Vec::from_iter(call.unwrap().limits()), now)
        .await
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn it_gives_the_answers_of_the_meter_in_memory() {
    let (store, engine) = (Store::start(), engine());
    let (meter, mut dice) = (store.meter(), fastrand::Rng::with_seed(1));
    let (mut now, mut seen) = (START, std::collections::HashSet::new());
    for _ in 0..5000 {
        now += match dice.u8(..100) {
            0 => -dice.i64(0..7200),
            1..=3 => 3600 - now % 3600 - dice.i64(0..2),
            _ => dice.i64(0..120),
        };
        let credential = dice.choice(CREDENTIALS).unwrap();
        let call = Call::new("t").at(Time::from_unix(now).unwrap());
        let expected = match engine.decide(Caller::Credential(credential), "/", call) {
            Ok(_) => Tally::Counted,
            Err(Denial::RateLimited {
                by, retry_after, ..
            }) => {
                seen.insert(by);
                Tally::Full { by, retry_after }
            }
            Err(denial) => panic!("{denial}"),
        };
        assert_eq!(count(&meter, &engine, credential, now).await, expected);
    }
    assert_eq!(seen.len(), 3, "each layer's limit was full at some time");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn three_limits_take_one_round_trip_and_their_keys_expire() {
    let (store, engine) = (Store::start(), engine());
    let meter = store.meter().with_prefix("shop");
    count(&meter, &engine, "a:b", START).await;

    let mut watcher = store.client().get_connection().unwrap();
    let mut reads = || {
        let info: redis::InfoDict = redis::cmd("INFO").arg("stats").query(&mut watcher).unwrap();
        info.get::<u64>("total_reads_processed").unwrap()
    };
    let before = reads();
    assert_eq!(count(&meter, &engine, "a:b", START).await, Tally::Counted);
    assert_eq!(reads() - before, 2, "the call, and the second INFO");

    let mut keys: Vec<String> = store.run(&["KEYS", "*"]);
    keys.sort();
    assert_eq!(
        keys,
        ["shop:1:AGENT:a", "shop:1:CREDENTIAL:a%3Ab", "shop:1:ORG:a"]
    );
    for key in &keys {
        let week = 7 * 24 * 3600;
        assert!((week..=week + 3600).contains(&store.run::<i64>(&["TTL", key])));
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn it_recovers_from_a_stall_a_stop_and_an_unnoticed_restart() {
    let (store, engine) = (Store::start(), engine());
    let (meter, address) = (store.meter(), store.address);
    let call = async |meter: &RedisMeter| count(meter, &engine, "{ü} *", START).await;

    store.run::<()>(&["CLIENT", "PAUSE", "600000", "WRITE"]);
    let meter = meter.with_timeout(Duration::from_millis(50));
    assert_eq!(call(&meter).await, Tally::Unavailable);
    store.run::<()>(&["CLIENT", "UNPAUSE"]);
    let meter = meter.with_timeout(Duration::from_secs(90));
    assert_eq!(call(&meter).await, Tally::Counted);

    drop(store);
    assert_eq!(call(&meter).await, Tally::Unavailable);
    for _ in 0..2 {
        let _store = Store::start_at(address);
        assert_eq!(call(&meter).await, Tally::Counted);
    }
}
