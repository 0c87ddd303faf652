//! An authenticated caller on one URL.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use grantline::{Denial, Engine, Session, Url};

use crate::sessions::Seat;
use crate::{Identity, lock, now};

/// It lasts for a connection or an MCP session, or else for one request.
pub(crate) struct Link {
    pub identity: Identity,
    session: Mutex<Session>,
    /// Set once rmcp has opened an HTTP session for it.
    pub seat: OnceLock<Seat>,
}

impl Link {
    pub fn open(engine: &Engine, identity: Identity, url: Url<'_>) -> Result<Arc<Self>, Denial> {
        Ok(Arc::new(Self {
            session: engine.session(identity.caller(), url, now())?.into(),
            identity,
            seat: OnceLock::new(),
        }))
    }

    pub fn session(&self) -> MutexGuard<'_, Session> {
        lock(&self.session)
    }

    pub fn verify(&self) -> Result<(), Denial> {
        self.session().verify(now())
    }

    /// Whether the caller was removed or has expired. A URL that is gone does not end it.
    pub fn has_ended(&self) -> bool {
        matches!(
            self.verify(),
            Err(Denial::UnknownCaller | Denial::CallerExpired)
        )
    }
}
