//! What can go wrong while a server is set up.

use std::fmt;

use grantline::PolicyError;

/// Why a server could not be set up.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The inner server did not answer `tools/list`.
    #[error("the server's tools could not be listed: {0}")]
    Listing(String),

    /// The inner server's tools, or the policy with them, are not valid.
    #[error(transparent)]
    Policy(#[from] PolicyError),

    /// The configuration has a `session_store`.
    #[error(
        "a session store does not record whose session it is, so anyone could resume one; \
         remove it, and route each session to one replica or turn legacy_session_mode off"
    )]
    SessionStore,

    /// The store's URL cannot be used. The message leaves it out, since it may hold a password.
    #[error(
        "the store's URL cannot be used ({0}); write it as redis://[:PASSWORD@]HOST[:PORT][/DB]"
    )]
    StoreUrl(String),
}

/// As `Display`, because this is what `?` in `main` shows to a person.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
