//! Who makes a request, as the host tells it.

use std::fmt;

use grantline::{Caller, Name};
use http::header::AUTHORIZATION;
use http::request::Parts;

/// An owned [`Caller`]. The inner handler finds it in the extensions of each request but `listen`,
/// whose context rmcp keeps closed.
///
/// ```
/// use grantline::Caller;
/// use grantline_rmcp::Identity;
///
/// assert_eq!(Identity::credential("scout-ci").caller(), Caller::Credential("scout-ci"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Identity {
    /// An agent, by its name.
    Agent(Name),
    /// A credential, by its name in the policy and never by its secret.
    Credential(Name),
}

impl Identity {
    /// The agent of this name.
    pub fn agent(name: impl AsRef<str>) -> Self {
        Self::Agent(name.as_ref().into())
    }

    /// The credential of this name.
    pub fn credential(name: impl AsRef<str>) -> Self {
        Self::Credential(name.as_ref().into())
    }

    /// The same caller, as the library takes it.
    pub fn caller(&self) -> Caller<'_> {
        match self {
            Self::Agent(name) => Caller::Agent(name),
            Self::Credential(name) => Caller::Credential(name),
        }
    }
}

impl From<Caller<'_>> for Identity {
    fn from(caller: Caller<'_>) -> Self {
        match caller {
            Caller::Agent(name) => Self::agent(name),
            Caller::Credential(name) => Self::credential(name),
        }
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.caller().fmt(f)
    }
}

/// The host's authentication, which is asked about every HTTP request.
///
/// Any `Fn(&Parts) -> Option<Identity>` is one. Implement it for a look-up that has to wait:
///
/// ```
/// use grantline_rmcp::{Authenticate, Identity, Parts, bearer};
///
/// struct Accounts;
/// # impl Accounts { async fn find(&self, _: &str) -> Option<String> { None } }
///
/// impl Authenticate for Accounts {
///     async fn authenticate(&self, request: &Parts) -> Option<Identity> {
///         self.find(bearer(request)?).await.map(Identity::credential)
///     }
/// }
/// ```
pub trait Authenticate: Send + Sync + 'static {
    /// Who makes the request. With `None` it is refused, before its body is read.
    fn authenticate(&self, request: &Parts) -> impl Future<Output = Option<Identity>> + Send;
}

impl<F: Fn(&Parts) -> Option<Identity> + Send + Sync + 'static> Authenticate for F {
    async fn authenticate(&self, request: &Parts) -> Option<Identity> {
        self(request)
    }
}

/// The secret in `Authorization: Bearer …`. Two such headers give none, since a proxy may have
/// read the other.
///
/// ```
/// let request = http::Request::builder().header("authorization", "bearer s3cret").body(())?;
/// assert_eq!(grantline_rmcp::bearer(&request.into_parts().0), Some("s3cret"));
/// # Ok::<(), http::Error>(())
/// ```
pub fn bearer(request: &Parts) -> Option<&str> {
    let mut values = request.headers.get_all(AUTHORIZATION).iter();
    let (Some(value), None) = (values.next(), values.next()) else {
        return None;
    };
    let (scheme, secret) = value.to_str().ok()?.trim_ascii().split_once(' ')?;
    scheme
        .eq_ignore_ascii_case("bearer")
        .then(|| secret.trim_ascii())
}
