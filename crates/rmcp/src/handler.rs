//! The `ServerHandler` that stands in front of the host's.

use std::borrow::Cow;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use grantline::Denial;
use grantline::discover::INSTRUCTIONS;
use http::request::Parts;
use rmcp::model::*;
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{RoleServer, ServerHandler};

use crate::call::Outcome;
use crate::changes::Watcher;
use crate::link::Link;
use crate::{Gate, refusal};

type Context = RequestContext<RoleServer>;
type Answer<T> = Result<T, ErrorData>;

/// A server behind a [`Gate`], for one caller and URL. It is made by [`Gate::wrap`].
///
/// ```no_run
/// use grantline::Caller;
/// use rmcp::{ServiceExt, transport::stdio};
/// # struct MyServer;
/// # impl rmcp::ServerHandler for MyServer {}
/// # async fn serve(gate: grantline_rmcp::Gate) -> Result<(), Box<dyn std::error::Error>> {
///
/// let guarded = gate.wrap(MyServer, Caller::Agent("scout"), "/?readonly=1")?;
/// guarded.serve(stdio()).await?.waiting().await?;
/// # Ok(()) }
/// ```
pub struct Guarded<H> {
    inner: H,
    gate: Arc<Gate>,
    /// Over HTTP, the first request sets it.
    link: OnceLock<Arc<Link>>,
    watcher: OnceLock<Watcher>,
    /// The policy's revision just before rmcp acknowledged the latest subscription.
    subscribed_at: AtomicU64,
}

impl<H> Guarded<H> {
    pub(crate) fn new(gate: Arc<Gate>, inner: H, link: OnceLock<Arc<Link>>) -> Self {
        Self {
            inner,
            gate,
            link,
            watcher: OnceLock::new(),
            subscribed_at: AtomicU64::new(0),
        }
    }

    /// An HTTP request must bring the very link that this handler serves.
    fn link(&self, extensions: &Extensions) -> Result<&Arc<Link>, Denial> {
        let link = match extensions.get::<Parts>() {
            None => self.link.get(),
            Some(request) => request.extensions.get::<Arc<Link>>().and_then(|brought| {
                let own = self.link.get_or_init(|| Arc::clone(brought));
                Arc::ptr_eq(own, brought).then_some(own)
            }),
        };
        link.ok_or_else(|| {
            tracing::error!("refused an HTTP request that did not come through Gate::http");
            Denial::UnknownCaller
        })
    }

    /// Check 1, for every method but `tools/call`.
    fn verify(&self, extensions: &Extensions) -> Answer<&Arc<Link>> {
        let link = self.link(extensions);
        let verified = link.and_then(|link| {
            let log = |denial: &Denial| refusal::log(&link.identity, None, denial);
            link.verify().inspect_err(log).map(|()| link)
        });
        verified.map_err(|denial| refusal::error(&denial))
    }

    /// Verifies a request, and tells the inner handler whose it is.
    fn admit(&self, extensions: &mut Extensions) -> Answer<&Arc<Link>> {
        let link = self.verify(extensions)?;
        extensions.insert(link.identity.clone());
        Ok(link)
    }
}

/// Adds what the gate offers to what the inner server says of itself.
fn announce(capabilities: &mut ServerCapabilities, instructions: &mut Option<String>) {
    capabilities.tools.get_or_insert_default().list_changed = Some(true);
    *instructions = Some(match instructions.take() {
        Some(own) => [&own, "\n\n", INSTRUCTIONS].concat(),
        None => INSTRUCTIONS.into(),
    });
}

fn announced(mut info: ServerConfig) -> ServerConfig {
    announce(&mut info.capabilities, &mut info.instructions);
    info
}

/// rmcp takes a method with misshapen parameters for a custom one, and an inner server that
/// forwards those would run a tool or give out a result that nothing has checked.
fn is_about_tools(method: &str) -> bool {
    let family = method.split('/').next().unwrap_or_default().trim();
    family.eq_ignore_ascii_case("tools") || family.eq_ignore_ascii_case("tasks")
}

macro_rules! pass_requests {
    ($($method:ident($($params:ident: $Params:ty)?) -> $Result:ty;)*) => {$(
        #[allow(deprecated, reason = "older clients still use them")]
        async fn $method(&self, $($params: $Params,)? mut context: Context) -> Answer<$Result> {
            self.admit(&mut context.extensions)?;
            self.inner.$method($($params,)? context).await
        }
    )*};
}

macro_rules! pass_own_tasks {
    ($($method:ident($Params:ty) -> $Result:ty;)*) => {$(
        async fn $method(&self, params: $Params, mut context: Context) -> Answer<$Result> {
            let link = self.admit(&mut context.extensions)?;
            self.gate.tasks.claim(&link.identity, &params.task_id)?;
            self.inner.$method(params, context).await
        }
    )*};
}

macro_rules! pass_notifications {
    ($($method:ident($($params:ident: $Params:ty)?);)*) => {$(
        async fn $method(&self, $($params: $Params,)? mut context: NotificationContext<RoleServer>) {
            if self.admit(&mut context.extensions).is_ok() {
                self.inner.$method($($params,)? context).await;
            }
        }
    )*};
}

// A method that a later rmcp adds would otherwise go to its default, and not to the inner server.
#[warn(clippy::missing_trait_methods)]
impl<H: ServerHandler> ServerHandler for Guarded<H> {
    async fn call_tool(
        &self,
        mut request: CallToolRequestParams,
        mut context: Context,
    ) -> Answer<CallToolResponse> {
        let link = match self.link(&context.extensions) {
            Ok(link) => link,
            Err(denial) => return Ok(refusal::result(&denial).into()),
        };
        match self.gate.decide(link, &mut request, &context).await {
            Outcome::Answer(response) => return Ok(*response),
            Outcome::Run(permit) => context.extensions.insert(permit),
        };
        context.extensions.insert(link.identity.clone());
        let response = self.inner.call_tool(request, context).await;
        if let Ok(CallToolResponse::Task(created)) = &response {
            self.gate.tasks.record(&link.identity, &created.task);
        }
        response
    }

    async fn list_tools(
        &self,
        request: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Answer<ListToolsResult> {
        let cursor = request.and_then(|request| request.cursor);
        (self.gate).list(self.verify(&context.extensions)?, cursor.as_deref())
    }

    /// It has no caller, and rmcp's answer to a request's headers would show what it returned.
    fn get_tool(&self, _: &str) -> Option<Tool> {
        None
    }

    fn get_info(&self) -> ServerConfig {
        announced(self.inner.get_info())
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        self.inner.supported_protocol_versions()
    }

    fn negotiate_initialize(&self, request: &InitializeRequestParams) -> Answer<InitializeResult> {
        self.inner.negotiate_initialize(request).map(announced)
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        mut context: Context,
    ) -> Answer<InitializeResult> {
        let (link, client) = (self.admit(&mut context.extensions)?, context.peer.clone());
        let info = self.inner.initialize(request, context).await?;
        (self.watcher).get_or_init(|| self.gate.changes.watch(link).spawn(client));
        Ok(announced(info))
    }

    async fn discover(&self, mut context: Context) -> Answer<DiscoverResult> {
        self.admit(&mut context.extensions)?;
        let mut info = self.inner.discover(context).await?;
        announce(&mut info.capabilities, &mut info.instructions);
        Ok(info)
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        (self.subscribed_at).store(self.gate.engine.policy().revision(), Relaxed);
        let inner = self.inner.accepted_subscription_filter(requested);
        let mut accepted = inner.unwrap_or_default();
        accepted.tools_list_changed = requested.tools_list_changed;
        Some(accepted)
    }

    async fn listen(&self, context: SubscriptionContext) -> Answer<()> {
        let link = self.verify(&context.request_context().extensions)?;
        let (watch, sink) = (self.gate.changes.watch(link), context.sink().clone());
        // The sink refuses it unless the client asked for it.
        let tell = || sink.notify_tool_list_changed();
        // An edit may have come between the acknowledgement and the watch's first look.
        if self.subscribed_at.load(Relaxed) != self.gate.engine.policy().revision() {
            Box::pin(tell()).await.ok();
        }
        let cancelled = context.request_context().ct.clone();
        let mut others = context.accepted().clone();
        others.tools_list_changed = None;
        let inner = async {
            if others == SubscriptionFilter::default() {
                cancelled.cancelled().await;
                return Ok(());
            }
            self.inner.listen(context).await
        };
        tokio::select! {
            // Boxed, since rmcp's future for every request is as large as the largest method's.
            ended = Box::pin(inner) => ended,
            () = Box::pin(watch.run(tell)) => Ok(()),
        }
    }

    async fn on_custom_request(
        &self,
        request: CustomRequest,
        mut context: Context,
    ) -> Answer<CustomResult> {
        self.admit(&mut context.extensions)?;
        match request.method.as_str() {
            "tools/call" | "tools/list" | "tasks/get" | "tasks/update" | "tasks/cancel" => {
                let message = format!("The parameters of {} are misshapen.", request.method);
                Err(ErrorData::invalid_params(message, None))
            }
            method if is_about_tools(method) => Err(ErrorData::new(
                ErrorCode::METHOD_NOT_FOUND,
                request.method,
                None,
            )),
            _ => self.inner.on_custom_request(request, context).await,
        }
    }

    async fn on_custom_notification(
        &self,
        notification: CustomNotification,
        mut context: NotificationContext<RoleServer>,
    ) {
        if !is_about_tools(&notification.method) && self.admit(&mut context.extensions).is_ok() {
            (self.inner.on_custom_notification(notification, context)).await;
        }
    }

    pass_own_tasks! {
        get_task(GetTaskParams) -> GetTaskResult;
        update_task(UpdateTaskParams) -> ();
        cancel_task(CancelTaskParams) -> ();
    }

    pass_requests! {
        ping() -> ();
        complete(params: CompleteRequestParams) -> CompleteResult;
        set_level(params: SetLevelRequestParams) -> ();
        get_prompt(params: GetPromptRequestParams) -> GetPromptResponse;
        list_prompts(params: Option<PaginatedRequestParams>) -> ListPromptsResult;
        list_resources(params: Option<PaginatedRequestParams>) -> ListResourcesResult;
        list_resource_templates(params: Option<PaginatedRequestParams>) -> ListResourceTemplatesResult;
        read_resource(params: ReadResourceRequestParams) -> ReadResourceResponse;
        read_resource_directory(params: ReadResourceDirectoryRequestParams) -> ReadResourceDirectoryResult;
        subscribe(params: SubscribeRequestParams) -> ();
        unsubscribe(params: UnsubscribeRequestParams) -> ();
        list_skills(params: Option<PaginatedRequestParams>) -> ListSkillsResult;
        get_skill(params: GetSkillRequestParams) -> GetSkillResult;
    }

    pass_notifications! {
        on_initialized();
        on_cancelled(params: CancelledNotificationParam);
        on_progress(params: ProgressNotificationParam);
        on_roots_list_changed();
    }
}

impl<H> fmt::Debug for Guarded<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Guarded")
            .field("caller", &self.link.get().map(|link| &link.identity))
            .finish_non_exhaustive()
    }
}
