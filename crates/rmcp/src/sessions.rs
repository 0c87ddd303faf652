//! Whose each HTTP session is. rmcp gives a session to anyone who names it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use grantline::Engine;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{SessionId, SessionManager};

use crate::link::Link;
use crate::{Identity, lock, now};

/// A link is kept by its session's handler, so an entry goes when rmcp ends the session.
#[derive(Default)]
pub(crate) struct Sessions {
    pub manager: Arc<LocalSessionManager>,
    owners: Mutex<HashMap<SessionId, Weak<Link>>>,
}

/// A link's entry in [`Sessions`].
pub(crate) struct Seat {
    id: SessionId,
    url: Box<str>,
    sessions: Weak<Sessions>,
}

impl Sessions {
    pub fn seat(self: &Arc<Self>, id: &str, link: &Arc<Link>, url: &str) {
        let seat = link.seat.get_or_init(|| Seat {
            id: id.into(),
            url: url.into(),
            sessions: Arc::downgrade(self),
        });
        lock(&self.owners).insert(seat.id.clone(), Arc::downgrade(link));
    }

    /// The session's link, if it is this caller's and on this URL.
    pub fn find(&self, engine: &Engine, id: &str, who: &Identity, url: &str) -> Option<Arc<Link>> {
        let link = lock(&self.owners).get(id)?.upgrade()?;
        // The host's own parameters may differ from one request to the next.
        let same_view = || {
            let asked = engine.session(who.caller(), url, now());
            asked.is_ok_and(|asked| asked.view() == link.session().view())
        };
        let own = link.identity == *who && (*link.seat.get()?.url == *url || same_view());
        (own && !link.has_ended()).then_some(link)
    }
}

impl Seat {
    /// Ends the session and its open streams.
    pub async fn close(&self) {
        if let Some(sessions) = self.sessions.upgrade()
            && let Err(error) = sessions.manager.close_session(&self.id).await
        {
            tracing::debug!(%error, "a session had ended before it was closed");
        }
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        if let Some(sessions) = self.sessions.upgrade() {
            lock(&sessions.owners).remove(&self.id);
        }
    }
}
