//! A session's side of discovery.

use super::{Metering, Session};
use crate::decide::{Call, Cause, Denial, Door, Permit, Scope, ToolInfo, Unmetered};
use crate::discover::catalog::Catalog;
use crate::discover::dispatch::Request;
use crate::discover::{Advertised, Description, Dispatch, Search};
use crate::paging::Paged;
use crate::value::Time;
use crate::value::name::META_TOOLS;

impl Session {
    /// The answer to `tools/list`. A tool that it leaves out is no less protected.
    ///
    /// # Errors
    /// If check 1 fails.
    pub fn advertised(&mut self, now: impl Into<Option<Time>>) -> Result<Advertised<'_>, Denial> {
        self.catch_up();
        Ok(self
            .scope(Time::or_unknown(now))?
            .advertised(&self.identity.view))
    }

    /// The callable tools that match a query, best first. An exact name ranks its tool first.
    ///
    /// # Errors
    /// If check 1 fails, or the query is over [`limits::QUERY_BYTES`](crate::limits::QUERY_BYTES).
    pub fn search<'a>(
        &mut self,
        search: impl Into<Search<'a>>,
        now: impl Into<Option<Time>>,
    ) -> Result<Paged<ToolInfo<'_>>, Denial> {
        let scope = self
            .ready(Time::or_unknown(now))
            .and_then(|now| self.scope(now))?;
        let found = scope.search(
            self.catalog(&scope),
            search.into(),
            self.identity.scorer.as_deref(),
        )?;
        Ok(found.map(|found| ToolInfo(found.tool)))
    }

    /// A callable tool, with this caller's price and conditions.
    ///
    /// # Errors
    /// If check 1 fails. A tool that is not callable gets the denial of one that does not exist.
    pub fn describe(
        &mut self,
        tool: &str,
        now: impl Into<Option<Time>>,
    ) -> Result<Description<'_>, Denial> {
        let scope = self
            .ready(Time::or_unknown(now))
            .and_then(|now| self.scope(now))?;
        self.description(&scope, tool)
    }

    /// Handles any `tools/call`: answers a meta tool, or decides and counts the call that it makes.
    ///
    /// # Errors
    /// As [`decide`](Self::decide), and [`Denial::InvalidArguments`].
    pub fn dispatch<'a>(
        &mut self,
        call: impl Into<Call<'a>>,
    ) -> Result<Dispatch<'a, Permit<'_>>, Denial> {
        self.handle(call.into(), Metering::Own, |permit| permit)
    }

    /// As [`dispatch`](Self::dispatch), but leaves the counting to the host's own meter.
    ///
    /// # Errors
    /// As [`dispatch`](Self::dispatch).
    pub fn dispatch_unmetered<'a>(
        &mut self,
        call: impl Into<Call<'a>>,
    ) -> Result<Dispatch<'a, Unmetered<'_>>, Denial> {
        self.handle(call.into(), Metering::Hosts, Unmetered)
    }

    fn handle<'s, 'a, P>(
        &'s mut self,
        call: Call<'a>,
        metering: Metering,
        wrap: fn(Permit<'s>) -> P,
    ) -> Result<Dispatch<'a, P>, Denial> {
        let scope = self.ready(call.now).and_then(|now| self.scope(now))?;
        let answer = match Request::of(call)? {
            Request::ListToolsets => scope.list_toolsets(self.catalog(&scope)),
            Request::Search(search, fields) => {
                let scorer = self.identity.scorer.as_deref();
                scope.search_tools(self.catalog(&scope), search, fields.as_deref(), scorer)?
            }
            Request::Describe(tool) => serde_json::json!(self.description(&scope, tool)?),
            Request::Run(call) => {
                return match self.check(&call, metering) {
                    Ok(permit) => Ok(Dispatch::Run {
                        permit: wrap(permit),
                        arguments: call.arguments.as_object(),
                    }),
                    Err(Denial::ToolNotInToolset { cause, .. }) => {
                        let also = if call.door == Door::Direct {
                            &META_TOOLS[..]
                        } else {
                            &[]
                        };
                        Err(scope.no_such_tool(self.catalog(&scope), call.tool, cause.0, also))
                    }
                    Err(denial) => Err(denial),
                };
            }
        };
        Ok(Dispatch::Answer(answer))
    }

    fn description<'s>(&'s self, scope: &Scope<'s>, tool: &str) -> Result<Description<'s>, Denial> {
        let unknown = || scope.no_such_tool(self.catalog(scope), tool, Cause::NotCallable, &[]);
        scope.describe(tool).ok_or_else(unknown)
    }

    /// Catches up, and drops a catalog that an expiry has outdated.
    fn ready(&mut self, now: Time) -> Result<Time, Denial> {
        self.catch_up();
        if let Some(catalog) = self.identity.catalog.get()
            && !catalog.still_holds(&self.scope(now)?)
        {
            self.identity.catalog.take();
        }
        Ok(now)
    }

    fn catalog(&self, scope: &Scope<'_>) -> &Catalog {
        self.identity
            .catalog
            .get_or_init(|| Catalog::new(scope).into())
    }
}
