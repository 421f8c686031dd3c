//! The protocol's side of the tools, for any transport.

use driveby_engine::{Code, Error};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::Serialize;
use serde_json::{Value, json};

use super::tools::{Arguments, Reach, TOOLS, Verb};

const LONGEST_NAME: usize = 64;

/// Codex shows a model only the start of this, so the first line stands by itself.
const INSTRUCTIONS: &str = "\
Never fix an unrelated defect in passing: `nominate` it with its line and a failing check. When \
something wastes your time, `gossip` one sentence. Ask `known` before debugging a tool. Then go on \
with your task.

- gossip {text}: a flaky test, a slow build, a misleading error. Name the thing and what happened. \
No diagnosis, no secrets, and once is enough.
- nominate {location: \"PATH:LINE\", claim, run or check}: a defect on the default branch that is \
outside your task. A typo or a dead link needs no check. driveby fixes it separately, with proof; \
if it bounces, you are told why in a later turn.
- known {text}: the status, issue and workaround of a trouble that has been heard of.
- next {}: up to five things worth doing, for when you are asked what to take up.";

pub(super) struct Call {
    pub verb: Verb,
    pub arguments: Arguments,
    /// These three are what the call itself says of its caller.
    pub client: Option<String>,
    pub is_codex: bool,
    pub session: Option<String>,
}

/// Where the tools do their work.
pub(super) trait Desk: Send + Sync + 'static {
    const REACH: Reach;

    fn answer(&self, call: Call) -> impl Future<Output = Result<Value, Error>> + Send;
}

pub(crate) struct Handler<D>(pub D);

impl<D: Desk> ServerHandler for Handler<D> {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("driveby", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(TOOLS.iter().map(|it| it.listed(D::REACH)).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = TOOLS.iter().find(|tool| tool.name == request.name) else {
            return Err(ErrorData::invalid_params(format!("no tool {:?}", request.name), None));
        };
        let meta = &context.meta;
        let answer = async {
            let thread = meta.get("threadId").and_then(Value::as_str);
            let call = Call {
                verb: tool.verb,
                arguments: tool.checked(request.arguments.unwrap_or_default(), D::REACH)?,
                client: meta.client_info().map(|client| agent_called(&client.name)),
                is_codex: meta.contains_key("x-codex-turn-metadata"),
                session: thread.map(|id| id.chars().take(LONGEST_NAME).collect()),
            };
            self.0.answer(call).await
        };
        let result = answer.await.map_or_else(
            |error| {
                let text = driveby_spool::redact(&format!("{error}\nHint: {}", error.hint));
                CallToolResult::error(vec![ContentBlock::text(text)])
            },
            CallToolResult::structured,
        );
        Ok(result.into())
    }
}

/// An agent's name, from the name of its MCP client. It is fit for a header.
pub(crate) fn agent_called(client: &str) -> String {
    let client = client.trim().to_lowercase();
    let name = client.trim_end_matches("-mcp-client").chars().take(LONGEST_NAME);
    let name: String = name.map(|it| if it.is_ascii_alphanumeric() { it } else { '-' }).collect();
    if name.is_empty() { "unknown".into() } else { name }
}

pub(super) fn as_json(response: impl Serialize) -> Result<Value, Error> {
    serde_json::to_value(response)
        .map_err(|cause| Error::new(Code::Fault, cause, "run `driveby doctor`"))
}

/// A tool's structured result has to be an object.
pub(super) fn actions(response: impl Serialize) -> Result<Value, Error> {
    Ok(json!({ "actions": as_json(response)? }))
}
