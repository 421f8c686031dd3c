//! The command line of `driveby audit`.

use std::path::PathBuf;

use driveby_engine::commands::{Audit, AuditRule};
use driveby_engine::{Command, Error};

use crate::render::{Render, sarif};
use crate::session::Session;
use crate::terminal::Terminal;

#[derive(Debug, clap::Args)]
pub(crate) struct AuditArgs {
    /// Only these files or directories [default: the whole repository, or else this directory]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only this rule, and exit 1 on its warnings too; may be given several times
    #[arg(long = "rule", value_name = "RULE", value_delimiter = ',')]
    rules: Vec<AuditRule>,
    /// Print SARIF 2.1.0
    #[arg(long)]
    sarif: bool,
    /// Do not run shellcheck and ruff
    #[arg(long)]
    no_linters: bool,
    /// Nominate the errors and warnings that a rule can prove fixed
    #[arg(long)]
    nominate: bool,
}

pub(crate) fn run(args: AuditArgs, session: &Session<'_>) -> Result<bool, Error> {
    let AuditArgs { paths, rules, no_linters, nominate, .. } = args;
    let audited =
        Audit { paths, rules, no_linters, nominate }.execute(&session.engine, &session.caller)?;
    match args.sarif {
        true => Terminal::new(true).answer(&sarif(&audited), String::new),
        false => session.terminal.answer(&audited.findings, || audited.render()),
    }
    Ok(audited.is_yes())
}
