//! The agents' tools, and `driveby mcp`, which offers them on standard input and output.

mod handler;
mod local;
mod served;
mod tools;
mod transport;

use std::path::PathBuf;

use driveby_engine::{Code, Error, STACK_BYTES};
pub(crate) use handler::{Handler, agent_called};
use local::Local;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use rmcp::transport::async_rw::AsyncRwTransport;
pub(crate) use served::Served;
use transport::RefusingUnknownMethods;

/// Serves until the client goes away.
pub(crate) fn serve(agent: Option<String>, dir: PathBuf) -> Result<(), Error> {
    let fault = |cause: &dyn std::fmt::Display| {
        let hint = "this command is for an agent to start; `driveby init` sets that up";
        Error::new(Code::Fault, format!("the MCP server stopped: {cause}"), hint)
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .thread_stack_size(STACK_BYTES)
        .build();
    let runtime = runtime.map_err(|cause| fault(&cause))?;
    let served = runtime.block_on(async {
        let (input, output) = rmcp::transport::stdio();
        let transport = RefusingUnknownMethods::new(AsyncRwTransport::new_server(input, output));
        match Handler(Local::new(agent, dir)).serve(transport).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|cause| fault(&cause)),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(fault(&cause)),
        }
    });
    // Dropping it would wait for a read of standard input that may never end.
    runtime.shutdown_background();
    served
}
