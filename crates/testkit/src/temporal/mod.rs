//! A real Temporal on a loopback port.

use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::keeper::{Keeper, on_a_free_port, program};

pub struct Temporal {
    address: String,
    keeper: Keeper,
}

impl Temporal {
    /// With the namespace `default`. It ends when it is dropped, or with the process.
    pub fn start() -> Self {
        let started = on_a_free_port(Self::try_start);
        started.expect("Temporal did not start; the end of its log is above")
    }

    /// `HOST:PORT`
    pub fn address(&self) -> &str {
        &self.address
    }

    /// As a crash would.
    pub fn stop(&mut self) {
        assert!(self.order("stop"), "Temporal did not stop");
    }

    /// On the same port, with the same workflows.
    pub fn restart(&mut self) {
        assert!(self.order("start"), "Temporal did not start again; the end of its log is above");
    }

    /// The ids of all workflows. A new one may take a moment to be listed.
    pub fn workflows(&self) -> Vec<String> {
        let listed = self.cli(&["workflow", "list"]);
        let ids = listed.as_array().into_iter().flatten().map(|it| &it["execution"]["workflowId"]);
        ids.map(|id| id.as_str().expect("an id").into()).collect()
    }

    /// The events of one workflow, with their payloads decoded.
    pub fn history(&self, workflow: &str) -> Vec<Value> {
        let mut shown = self.cli(&["workflow", "show", "--workflow-id", workflow]);
        decode_payloads(&mut shown);
        shown["events"].as_array().expect("events").clone()
    }

    /// What Temporal's own command line answers.
    pub fn cli(&self, args: &[&str]) -> Value {
        let mut command = Command::new(program("temporal"));
        command.args(args).args(["--address", &self.address, "--output", "json"]);
        command.arg("--disable-config-file").env_clear();
        let output = command.output().expect("temporal runs");
        assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap_or_default()
    }

    fn try_start(port: u16) -> Option<Self> {
        let keeper =
            Keeper::start(include_str!("serve.sh"), &[&program("temporal"), &port.to_string()])?;
        let mut temporal = Self { address: format!("127.0.0.1:{port}"), keeper };
        temporal.order("start").then_some(temporal)
    }

    fn order(&mut self, order: &str) -> bool {
        self.keeper.ask(order).is_some_and(|answer| answer == order)
    }
}

fn decode_payloads(value: &mut Value) {
    if value.get("metadata").is_some()
        && let Some(Ok(data)) = value["data"].as_str().map(|it| BASE64_STANDARD.decode(it))
    {
        *value = serde_json::from_slice(&data)
            .unwrap_or_else(|_| String::from_utf8_lossy(&data).into_owned().into());
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(decode_payloads),
        Value::Object(fields) => fields.values_mut().for_each(decode_payloads),
        _ => {}
    }
}
