//! `driveby init`: its options, and its two questions.

use std::io::{IsTerminal, Write, stderr, stdin};

use driveby_engine::commands::{Client, Init};
use driveby_engine::{Command, Error};

use crate::session::Session;

#[derive(Debug, clap::Args)]
pub(crate) struct InitArgs {
    /// claude-code or codex; may be given twice [default: those that are found]
    #[arg(long = "agent", value_name = "NAME", value_delimiter = ',', value_parser = client)]
    agents: Vec<Client>,
    /// Let agents call gossip, nominate, known and next without asking you
    #[arg(long, conflicts_with = "undo")]
    approve_tools: bool,
    /// Keep the engine running, as a systemd or launchd service of yours
    #[arg(long)]
    service: bool,
    /// Ask nothing; what has no flag is a no
    #[arg(long)]
    no_input: bool,
    /// Show the changes, and make none
    #[arg(long)]
    dry_run: bool,
    /// Take it all out again, or only what --agent and --service name
    #[arg(long)]
    undo: bool,
}

fn client(name: &str) -> Result<Client, String> {
    match name.trim().to_lowercase().as_str() {
        "claude-code" | "claude" => Ok(Client::ClaudeCode),
        "codex" => Ok(Client::Codex),
        _ => Err("the agents are claude-code and codex".into()),
    }
}

pub(crate) fn run(args: InitArgs, session: &Session<'_>) -> Result<bool, Error> {
    let InitArgs { agents, approve_tools, service, no_input, dry_run, undo } = args;
    let mut init = Init { agents, approve_tools, service, dry_run, undo };
    let may_ask = !(no_input || session.terminal.is_json() || dry_run || undo);
    if may_ask && stdin().is_terminal() && stderr().is_terminal() {
        let plan = Init { dry_run: true, ..init.clone() };
        let plan = plan.execute(&session.engine, &session.caller)?;
        init.approve_tools |= !plan.tools_approved
            && agrees("Let agents call gossip, nominate, known and next without asking you?");
        init.service |= !plan.service
            && !session.engine.is_a_client()
            && agrees("Keep the engine running, as a user service?");
    }
    session.call(init)
}

fn agrees(question: &str) -> bool {
    let _ = write!(stderr(), "{question} [y/N] ");
    let mut answer = String::new();
    let _ = stdin().read_line(&mut answer);
    matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}
