//! Serves a JSON policy's tools under `/mcp`. Each echoes its name, arguments and provider.
//!
//! ```text
//! cargo run -p grantline-rmcp --example server -- POLICY TOKENS_JSON ADDRESS [--redis URL]
//! ```
//!
//! `TOKENS_JSON` is a file that maps bearer secrets to credential names. The policy is reloaded
//! when its file changes. `catalog.json` and `tokens.json`, beside this file, are a pair to try.

use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;
use std::{env, fs, io, mem, thread};

use axum::serve::ListenerExt;
use grantline::document::{Document, Map};
use grantline::{Change, Denial, Engine, Name, Policy};
use grantline_rmcp::{Gate, Identity, Parts, Permitted, RedisMeter, bearer};
use rmcp::model::{CallToolRequestParams, CallToolResponse, CallToolResult};
use rmcp::service::RequestContext;
use rmcp::transport::StreamableHttpServerConfig;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::json;
use tracing::Level;
use tracing_subscriber::{filter::Targets, prelude::*};

const USAGE: &str = "usage: server POLICY TOKENS_JSON ADDRESS [--redis URL]";
const TOKENS: &str = r#"write {"SECRET": "CREDENTIAL"}, each secret once"#;

type Outcome<T> = Result<T, Box<dyn Error>>;

struct Echo;

impl ServerHandler for Echo {
    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let permit = context.extensions.get::<Permitted>();
        let echo = json!({
            "tool": request.name,
            "arguments": request.arguments.unwrap_or_default(),
            "provider": permit.and_then(|permit| Some(permit.best()?.provider())),
        });
        Ok(CallToolResult::structured(echo).into())
    }
}

#[tokio::main]
async fn main() -> ExitCode {
    let levels = Targets::new().with_default(Level::INFO);
    let log = tracing_subscriber::fmt::layer().with_writer(io::stderr);
    let log = log.with_filter(levels.with_target("rmcp", Level::WARN));
    tracing_subscriber::registry().with(log).init();

    let arguments = Vec::from_iter(env::args_os().skip(1).map(|a| a.display().to_string()));
    let served = match &arguments[..] {
        [policy, tokens, address] => serve(policy, tokens, address, None).await,
        [policy, tokens, address, flag, url] | [flag, url, policy, tokens, address]
            if flag == "--redis" =>
        {
            serve(policy, tokens, address, Some(url)).await
        }
        _ => Err(USAGE.into()),
    };
    served.map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

async fn serve(policy: &str, tokens: &str, address: &str, redis: Option<&str>) -> Outcome<()> {
    let mut file = PolicyFile::open(policy)?;
    let (path, tokens) = (tokens, parse(tokens, &read(tokens), parse_tokens)?);
    for entry in strangers(&tokens, &file.engine) {
        tracing::warn!("{path}: entry {entry} names no credential of the policy; {TOKENS}");
    }
    let mut gate = Gate::new(file.engine.clone());
    if let Some(url) = redis {
        gate = gate.counting_in(RedisMeter::new(url)?);
    }

    let listener = tokio::net::TcpListener::bind(address).await;
    let listener = listener.map_err(|error| format!("cannot listen on {address}: {error}"))?;
    let bound = listener.local_addr()?;
    let mut config = StreamableHttpServerConfig::default();
    (config.allowed_hosts).extend([address.into(), bound.to_string()]);

    let authenticate = move |request: &Parts| tokens.get(bearer(request)?).cloned();
    let service = gate.http_with(config, || Ok(Echo), authenticate)?;
    let app = axum::Router::new().nest_service("/mcp", service);

    // Polling also sees a file that is renamed into place, or is behind a swapped link.
    thread::spawn(move || {
        loop {
            thread::sleep(Duration::from_millis(100));
            match file.reload() {
                Ok(None) => {}
                Ok(Some(revision)) => tracing::info!(revision, "reloaded the policy"),
                Err(error) => tracing::error!("kept the old policy: {error}"),
            }
        }
    });

    println!("listening on http://{bound}/mcp");
    // An answer is several small writes, each of which would wait for an acknowledgement.
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    Ok(axum::serve(listener, app).await?)
}

/// A file's text, or why it has none.
type Text = Result<String, String>;

fn read(path: &str) -> Text {
    fs::read_to_string(path).map_err(|error| error.to_string())
}

fn parse<T>(path: &str, text: &Text, parse: impl FnOnce(&str) -> Outcome<T>) -> Outcome<T> {
    let text = text.as_ref().map_err(|error| error.as_str().into());
    let parsed = text.and_then(|text| parse(text.trim_start_matches('\u{feff}')));
    parsed.map_err(|error| format!("{path}: {error}").into())
}

fn parse_tokens(json: &str) -> Outcome<Map<Name, Identity>> {
    let names: Map<Name, Name> = serde_json::from_str(json).map_err(|error| {
        let (line, column) = (error.line(), error.column());
        match error.is_data() {
            // The parser's own message may quote a secret.
            true => format!("line {line}, column {column}: {TOKENS}"),
            false => format!("invalid JSON: {error}; {TOKENS}"),
        }
    })?;
    let entry = |(secret, name): (Name, Name)| (secret, Identity::Credential(name));
    Ok(names.into_iter().map(entry).collect())
}

/// The entries that name nobody, by number: in a map that is the wrong way round, a name is a secret.
fn strangers(tokens: &Map<Name, Identity>, engine: &Engine) -> Vec<usize> {
    let session = |who: &Identity| engine.session(who.caller(), "/", None);
    let numbered = (1..).zip(tokens.values());
    let unknown = numbered.filter(|(_, who)| matches!(session(who), Err(Denial::UnknownCaller)));
    unknown.map(|(entry, _)| entry).collect()
}

struct PolicyFile {
    path: String,
    /// Compared whole, since a time and a size can stay the same across a change.
    seen: Text,
    engine: Engine,
}

impl PolicyFile {
    fn open(path: &str) -> Outcome<Self> {
        let seen = read(path);
        let policy = parse(path, &seen, |json| Ok(Policy::from_json(json)?))?;
        Ok(Self {
            path: path.into(),
            seen,
            engine: Engine::new(policy),
        })
    }

    /// The new revision, if the file has changed. A bad file is reported once, and changes nothing.
    fn reload(&mut self) -> Outcome<Option<u64>> {
        if mem::replace(&mut self.seen, read(&self.path)) == self.seen {
            return Ok(None);
        }
        parse(&self.path, &self.seen, |json| {
            let change = Change::reload(Document::from_json(json)?);
            Ok(Some(self.engine.apply(change)?.revision()))
        })
    }
}

#[cfg(test)]
mod tests {
    use grantline::Caller;

    use super::*;

    #[test]
    fn only_a_valid_file_replaces_the_policy() {
        let policy = |tool: &str| {
            let access = json!({"mode": "RESTRICTED", "tools": [tool]});
            json!({"format": 1, "tools": {"a": {}, "b": {}}, "agents": {"x": {"access": access}}})
        };
        let path = env::temp_dir().join(format!("grantline-{}.json", fastrand::u64(..)));
        fs::write(&path, policy("a").to_string()).unwrap();
        let mut file = PolicyFile::open(path.to_str().unwrap()).unwrap();
        let engine = file.engine.clone();
        let allowed = || ["a", "b"].map(|t| engine.decide(Caller::Agent("x"), "/", t).is_ok());
        assert_eq!(file.reload().unwrap(), None);

        for bad in [&policy("c").to_string(), r#"{"format": 1, "to"#, ""] {
            fs::write(&path, bad).unwrap();
            assert!(file.reload().unwrap_err().to_string().contains(&file.path));
            assert_eq!(file.reload().unwrap(), None);
            assert_eq!(allowed(), [true, false]);
        }
        fs::write(&path, policy("b").to_string()).unwrap();
        assert!(file.reload().unwrap().is_some());
        assert_eq!(allowed(), [false, true]);

        fs::remove_file(&path).unwrap();
        assert!(file.reload().is_err());
        assert_eq!(allowed(), [false, true]);
    }

    #[test]
    fn a_token_that_names_no_credential_is_found() {
        let engine = Engine::new(Policy::from_json(include_str!("catalog.json")).unwrap());
        let tokens = parse_tokens(r#"{"a": "reader", "b": "Reader", "writer": "c"}"#).unwrap();
        assert_eq!(strangers(&tokens, &engine), [2, 3]);
        let sample = parse_tokens(include_str!("tokens.json")).unwrap();
        assert_eq!(sample["reader-secret"], Identity::credential("reader"));
        assert!(strangers(&sample, &engine).is_empty());
    }

    #[test]
    fn a_bad_token_file_is_refused_without_quoting_a_secret() {
        for bad in [
            r#"{"s3cret": "a", "s3cret": "b"}"#,
            r#""s3cret""#,
            r#"{"s3cret": "a",}"#,
        ] {
            let error = parse_tokens(bad).unwrap_err().to_string();
            assert!(error.contains("line 1") && !error.contains("s3cret"));
        }
        let secret = "aB+/= ".repeat(200);
        let tokens = parse_tokens(&json!({&secret: "ci"}).to_string()).unwrap();
        assert_eq!(tokens[&*secret], Identity::credential("ci"));
    }
}
