//! Hourly counts in Redis or Valkey.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use grantline::Time;
use grantline::meter::{Limit, Tally};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Client, Cmd, RedisResult};
use tokio::sync::OnceCell;

use crate::{Error, SharedMeter, lock};

/// The number of the keys' format, which is part of each key.
const FORMAT: u32 = 1;
/// With `:` escaped, no name can spell another's key, whatever the prefixes.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// A connection that is made by the first call that needs it.
type Line = Arc<OnceCell<MultiplexedConnection>>;

/// Counts hourly limits in Redis or Valkey, in one atomic round trip for each call.
///
/// It gives the answers of the engine's own meter. It connects when it is first needed and again
/// after any failure, so a server starts and recovers whatever state the store is in.
///
/// ```
/// use grantline_rmcp::{Gate, RedisMeter};
/// # let engine = grantline::Engine::new(grantline::Policy::from_json(r#"{"format": 1}"#)?);
///
/// let gate = Gate::new(engine).counting_in(RedisMeter::new("redis://127.0.0.1:6379")?);
/// # Ok::<(), grantline_rmcp::Error>(())
/// ```
pub struct RedisMeter {
    client: Client,
    line: Mutex<Line>,
    prefix: String,
    timeout: Duration,
}

impl RedisMeter {
    /// A meter on the store at this URL. For `rediss://`, turn on a TLS feature of `redis`.
    ///
    /// # Errors
    /// If the URL is malformed.
    pub fn new(url: &str) -> Result<Self, Error> {
        let client = Client::open(url).map_err(|error| Error::StoreUrl(error.to_string()))?;
        Ok(client.into())
    }

    /// Starts each key with this in place of `grantline`, to keep policies apart in one store.
    #[must_use]
    pub fn with_prefix(self, prefix: impl Into<String>) -> Self {
        let prefix = prefix.into();
        Self { prefix, ..self }
    }

    /// Sets the longest that a call waits for the store, connecting included. It is two seconds.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    fn command(&self, limits: &[Limit<'_>], now: Time) -> Cmd {
        // Not EVALSHA, which takes more round trips whenever the store has lost its scripts.
        let mut command = redis::cmd("EVAL");
        command.arg(include_str!("count.lua")).arg(limits.len());
        for Limit { source, name, .. } in limits {
            let name = utf8_percent_encode(name, ESCAPED);
            command.arg(format!("{}:{FORMAT}:{source}:{name}", self.prefix));
        }
        command.arg(now.unix_seconds());
        for limit in limits {
            command.arg(limit.calls_per_hour);
        }
        command
    }

    async fn ask(&self, line: &mut Line, command: &Cmd) -> RedisResult<(usize, u64)> {
        let was_open = line.initialized();
        match self.send(line, command).await {
            // The store may have restarted while the line was idle. At worst the call counts
            // twice, as it would if the agent tried again.
            Err(error) if was_open && error.is_connection_dropped() => {
                *line = self.replace(line);
                self.send(line, command).await
            }
            answer => answer,
        }
    }

    async fn send(&self, line: &Line, command: &Cmd) -> RedisResult<(usize, u64)> {
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(None)
            .set_response_timeout(None);
        let connect = || (self.client).get_multiplexed_async_connection_with_config(&config);
        let mut connection = line.get_or_try_init(connect).await?.clone();
        command.query_async(&mut connection).await
    }

    /// The calls that fail on one line all move to the same new one.
    fn replace(&self, failed: &Line) -> Line {
        let mut line = lock(&self.line);
        if Arc::ptr_eq(&line, failed) {
            *line = Line::default();
        }
        Arc::clone(&line)
    }
}

/// For a client with settings that a URL cannot hold, such as certificates.
impl From<Client> for RedisMeter {
    fn from(client: Client) -> Self {
        Self {
            client,
            line: Mutex::default(),
            prefix: "grantline".into(),
            timeout: Duration::from_secs(2),
        }
    }
}

impl SharedMeter for RedisMeter {
    async fn count(&self, limits: &[Limit<'_>], now: Time) -> Tally {
        let command = self.command(limits, now);
        let mut line = Arc::clone(&lock(&self.line));
        let fault = match tokio::time::timeout(self.timeout, self.ask(&mut line, &command)).await {
            Ok(Ok((0, _))) => return Tally::Counted,
            Ok(Ok((place, retry_after))) if place <= limits.len() => {
                let by = limits[place - 1].source;
                return Tally::Full { by, retry_after };
            }
            Ok(Ok(_)) => "its answer names no limit".into(),
            Ok(Err(error)) => error.to_string(),
            Err(_) => format!("no answer in {:?}", self.timeout),
        };
        tracing::warn!(fault, "the store could not count a call");
        // A silent peer, or a primary that was demoted, never closes the line by itself.
        self.replace(&line);
        Tally::Unavailable
    }
}

/// Leaves the client out, whose address may hold a password.
impl fmt::Debug for RedisMeter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RedisMeter")
            .field("prefix", &self.prefix)
            .field("timeout", &self.timeout)
            .finish_non_exhaustive()
    }
}
