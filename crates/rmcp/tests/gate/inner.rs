//! A server that checks nothing, and records what reaches it.

use std::sync::{Arc, Mutex};

use grantline_rmcp::{Identity, Parts, Permitted};
use rmcp::model::*;
use rmcp::service::{RequestContext, SubscriptionContext};
use rmcp::{RoleServer, ServerHandler};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

type Context = RequestContext<RoleServer>;
type Answer<T> = Result<T, ErrorData>;

#[derive(Clone, Default)]
pub struct Inner {
    ran: Arc<Mutex<Vec<String>>>,
}

impl Inner {
    /// The tools and custom methods that it has run.
    pub fn ran(&self) -> Vec<String> {
        self.ran.lock().unwrap().clone()
    }
}

pub fn typed<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

fn caller(context: &Context) -> String {
    let identity = context.extensions.get::<Identity>();
    identity.unwrap().caller().name().into()
}

fn task() -> Task {
    let time = "2027-01-01T00:00:00Z";
    Task::new("task-1", TaskStatus::Working, time, time)
}

impl ServerHandler for Inner {
    fn get_info(&self) -> ServerConfig {
        let mut info = ServerConfig::default();
        info.instructions = Some("Keep notes short.".into());
        info.capabilities = typed(json!({
            "prompts": {"listChanged": true},
            "resources": {},
            "extensions": {"io.modelcontextprotocol/tasks": {}},
        }));
        info
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: Context,
    ) -> Answer<CallToolResponse> {
        self.ran.lock().unwrap().push(call.name.to_string());
        if call.arguments.iter().any(|all| all.contains_key("as_task")) {
            return Ok(CallToolResponse::Task(CreateTaskResult::new(task())));
        }
        let permit = context.extensions.get::<Permitted>().unwrap();
        let headers = context.extensions.get::<Parts>().map(|http| &http.headers);
        let echo = json!({
            "tool": call.name,
            "arguments": call.arguments,
            "providers": Vec::from_iter(permit.routes().map(|route| route.provider())),
            "caller": caller(&context),
            "city_header": headers.is_some_and(|all| all.contains_key("mcp-param-city")),
            "state": call.request_state,
        });
        Ok(CallToolResult::structured(echo).into())
    }

    /// Two pages, of which the second holds a tool that the example's policy lacks.
    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Answer<ListToolsResult> {
        let tool = |name: &str, reads: bool| {
            let (schema, hints) = (json!({"type": "object"}), json!({"readOnlyHint": reads}));
            json!({"name": name, "description": "Its own.", "inputSchema": schema, "annotations": hints})
        };
        Ok(typed(match page.and_then(|page| page.cursor) {
            None => json!({"tools": [tool("list_notes", true)], "nextCursor": "2"}),
            Some(_) => json!({"tools": [tool("get_weather", false), tool("wipe", false)]}),
        }))
    }

    async fn get_prompt(
        &self,
        _: GetPromptRequestParams,
        context: Context,
    ) -> Answer<GetPromptResponse> {
        let prompt = json!({"description": caller(&context), "messages": []});
        Ok(typed::<GetPromptResult>(prompt).into())
    }

    async fn read_resource(
        &self,
        read: ReadResourceRequestParams,
        context: Context,
    ) -> Answer<ReadResourceResponse> {
        let resource = json!({"contents": [{"uri": read.uri, "text": caller(&context)}]});
        Ok(typed::<ReadResourceResult>(resource).into())
    }

    async fn get_task(&self, _: GetTaskParams, _: Context) -> Answer<GetTaskResult> {
        Ok(GetTaskResult::new(DetailedTask::new(
            task(),
            TaskPayload::Working,
        )))
    }

    async fn on_custom_request(&self, request: CustomRequest, _: Context) -> Answer<CustomResult> {
        self.ran.lock().unwrap().push(request.method);
        Ok(CustomResult(json!({"custom": true})))
    }

    fn accepted_subscription_filter(
        &self,
        asked: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        Some(asked.clone())
    }

    async fn listen(&self, context: SubscriptionContext) -> Answer<()> {
        context.sink().notify_prompt_list_changed().await.unwrap();
        context.cancelled().await;
        Ok(())
    }
}
