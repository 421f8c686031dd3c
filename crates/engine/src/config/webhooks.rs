//! `[webhooks.SENDER]`: where each sender's secret comes from.

use std::collections::BTreeMap;

use driveby_forge::Secret;
use driveby_sandbox::run_credential_command;
use serde::Deserialize;

use super::environment::variable;
use super::values::Script;
use crate::webhooks::Sender;
use crate::{Code, Error, Result};

const SECRET_VARIABLE: &str = "DRIVEBY_WEBHOOK_SECRET";

#[derive(Debug, Default, Deserialize)]
pub(crate) struct WebhooksTable(BTreeMap<Sender, SecretSource>);

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SecretSource {
    secret_env: Option<String>,
    secret_command: Option<Script>,
}

impl WebhooksTable {
    /// `None` if that sender's webhooks are off.
    pub(crate) fn secret(&self, sender: Sender) -> Result<Option<Secret>> {
        let lacking = |why: String| {
            let hint = format!("mend or remove `[webhooks.{}]` in config.toml", sender.name());
            Error::new(Code::BadConfig, why, hint)
        };
        let source = self.0.get(&sender);
        if let Some(Script(command)) = source.and_then(|it| it.secret_command.as_ref()) {
            let printed = run_credential_command(command)
                .map_err(|cause| lacking(format!("the webhook secret's command failed: {cause}")));
            return printed.map(|secret| Some(Secret::new(secret)));
        }
        let named = source.and_then(|it| it.secret_env.as_deref());
        match (variable(named.unwrap_or(SECRET_VARIABLE)), named) {
            (None, None) => Ok(None),
            (None, Some(name)) => Err(lacking(format!("there is no webhook secret in {name}"))),
            (Some(secret), _) => Ok(Some(Secret::new(secret))),
        }
    }
}
