//! Noticing when one caller's list of tools changes.

use std::sync::Arc;
use std::time::Duration;

use grantline::{Engine, Subscription};
use rmcp::{Peer, RoleServer};
use tokio::sync::watch;
use tokio::task::JoinHandle;

use crate::link::Link;
use crate::now;

/// A timer does not follow the wall clock, which can jump, so none is trusted for longer.
const LONGEST_SLEEP: Duration = Duration::from_secs(30);

/// Wakes every [`Watch`] after an edit. A burst of edits wakes each once.
pub(crate) struct Changes {
    edited: watch::Sender<()>,
    _subscription: Subscription,
}

impl Changes {
    pub fn of(engine: &Engine) -> Self {
        let edited = watch::Sender::new(());
        let sender = edited.clone();
        Self {
            edited,
            _subscription: engine.on_change(move |_| sender.send_replace(())),
        }
    }

    /// Watches for changes from now on.
    pub fn watch(&self, link: &Arc<Link>) -> Watch {
        Watch {
            edited: self.edited.subscribe(),
            seen: Sight::of(link),
            link: Arc::clone(link),
        }
    }
}

struct Sight {
    /// The list's fingerprint, or the code that refuses it.
    list: Result<u64, &'static str>,
    expires: Option<grantline::Time>,
}

impl Sight {
    fn of(link: &Link) -> Self {
        let (now, mut session) = (now(), link.session());
        let list = session.advertised(now);
        Self {
            list: (list.map(|list| list.fingerprint())).map_err(|denial| denial.code()),
            expires: now.and_then(|now| session.next_expiry(now).ok()?),
        }
    }
}

pub(crate) struct Watch {
    link: Arc<Link>,
    edited: watch::Receiver<()>,
    seen: Sight,
}

impl Watch {
    /// Calls `tell` whenever the list changes, until the caller is removed or expires.
    pub async fn run<F: Future>(mut self, tell: impl Fn() -> F) {
        loop {
            // Asked before the last look, so that the client hears of the loss of its tools.
            let ended = self.link.has_ended();
            if !ended && !self.wake().await {
                return;
            }
            let before = std::mem::replace(&mut self.seen, Sight::of(&self.link));
            if self.seen.list != before.list {
                // A client that is gone ends the watch by other means.
                tell().await;
            }
            if ended {
                return;
            }
        }
    }

    /// Waits for an edit or an expiry. It is false once the gate is gone.
    async fn wake(&mut self) -> bool {
        let left = (self.seen.expires.zip(now())).map(|(then, now)| then.duration_since(now));
        // While the URL is gone no expiry is known, yet the caller's must end the watch.
        let left = left.or(self.seen.list.is_err().then_some(LONGEST_SLEEP));
        let sleep = tokio::time::sleep(left.unwrap_or_default().min(LONGEST_SLEEP));
        tokio::select! {
            edited = self.edited.changed() => edited.is_ok(),
            () = sleep, if left.is_some() => true,
        }
    }

    /// Tells the client of a session that began with `initialize`, and ends it with its caller.
    pub fn spawn(self, client: Peer<RoleServer>) -> Watcher {
        Watcher(tokio::spawn(async move {
            let link = Arc::clone(&self.link);
            // A client that has stopped reading must not keep its session by that.
            let tell = || tokio::time::timeout(LONGEST_SLEEP, client.notify_tool_list_changed());
            self.run(tell).await;
            if let Some(seat) = link.seat.get() {
                seat.close().await;
            }
        }))
    }
}

/// Stops its task when the session's handler is dropped.
pub(crate) struct Watcher(JoinHandle<()>);

impl Drop for Watcher {
    fn drop(&mut self) {
        self.0.abort();
    }
}
