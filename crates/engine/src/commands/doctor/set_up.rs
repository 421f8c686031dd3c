//! Whether what `driveby init` installs is in place.

use super::Prerequisite;
use crate::install::{Client, HookTrust, Program, Service};
use crate::{Code, Error, Result};

/// Only warnings, since driveby works without any of it.
pub(super) fn diagnose() -> Vec<Prerequisite> {
    let Ok(program) = Program::running() else { return Vec::new() };
    let mut checks = Vec::new();
    for client in Client::ALL.into_iter().filter(|client| client.is_found()) {
        let found = set_up_of(client, &program);
        let asks_codex = found.is_ok() && client == Client::Codex;
        checks.push(match found {
            Ok(detail) => Prerequisite::of(client.name(), Ok(detail)),
            Err(error) => Prerequisite::warning(client.name(), &error.message, error.hint),
        });
        if asks_codex {
            checks.push(match HookTrust::in_codex(&program).trouble() {
                None => Prerequisite::of("codex hooks", Ok("trusted".into())),
                Some((what, remedy)) => Prerequisite::warning("codex hooks", what, remedy.into()),
            });
        }
    }
    if Service::HERE.target(&program).and_then(|service| service.has_our_part()) == Ok(true) {
        checks.push(match Service::HERE.check() {
            Ok(()) => Prerequisite::of("service", Ok("the engine runs as a user service".into())),
            Err(_) => Prerequisite::warning(
                "service",
                "it is installed, and is not running",
                "run `driveby init --service`".into(),
            ),
        });
    }
    checks
}

fn set_up_of(client: Client, program: &Program) -> Result<String> {
    let targets = client.targets(program, false)?;
    let mut lacking = Vec::new();
    for target in &targets {
        lacking.extend(target.installing()?.is_needed().then_some(target.what));
    }
    if !lacking.is_empty() {
        let message = format!("missing or out of date: {}", lacking.join(", "));
        return Err(Error::new(Code::NotFound, message, "run `driveby init`"));
    }
    let approval = if client.approves_our_tools(&targets)? { "are" } else { "are not" };
    Ok(format!("MCP server, hooks and skill; the tools {approval} pre-approved"))
}
