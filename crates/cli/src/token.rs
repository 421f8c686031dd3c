//! `driveby token`.

use clap::Subcommand;
use driveby_core::{TokenName, TokenRole};
use driveby_engine::Error;
use driveby_engine::commands::{CreateToken, ListTokens, RevokeToken};

use crate::session::Session;

#[derive(Debug, Subcommand)]
pub(crate) enum TokenAction {
    /// Make a token, and print it this once
    Create {
        /// Whom it is for; limits and the audit log go by this name
        name: TokenName,
        /// nominator, operator or worker
        #[arg(long, value_parser = role)]
        role: TokenRole,
        /// Only HOST/OWNER/NAME, or HOST/OWNER/*; may be given several times [default: all]
        #[arg(long = "repo", value_name = "IDENTITY")]
        repos: Vec<String>,
    },
    /// List the tokens that are in force, without their secrets
    List,
    /// End a token; every server refuses it within a second
    Revoke { name: TokenName },
}

fn role(name: &str) -> Result<TokenRole, String> {
    let found = TokenRole::ALL.into_iter().find(|it| it.name().eq_ignore_ascii_case(name.trim()));
    found.ok_or_else(|| format!("the roles are {}", TokenRole::ALL.map(TokenRole::name).join(", ")))
}

pub(crate) fn run(action: Option<TokenAction>, session: &Session<'_>) -> Result<bool, Error> {
    match action.unwrap_or(TokenAction::List) {
        TokenAction::Create { name, role, repos } => {
            let created = session.call(CreateToken { name, role, repos })?;
            if !session.terminal.is_json() {
                let note = "It is not shown again. Its holder sets it as DRIVEBY_TOKEN.\n";
                session.terminal.aside(note);
            }
            Ok(created)
        }
        TokenAction::List => session.call(ListTokens),
        TokenAction::Revoke { name } => session.call(RevokeToken { name }),
    }
}
