//! Which agent plays which role, and how it reaches its model.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::time::Duration;

use driveby_agent::{Agent, Backend};
use driveby_attempt::Staffing;
use driveby_core::Role;
use driveby_sandbox::{Credential, Upstream};
use serde::Deserialize;

use super::environment::variable;
use super::values::{Script, Timeout, some_in_any_case};

const FIXER_TURNS: u32 = 40;
const REVIEWER_TURNS: u32 = 20;
const TRIAGER_TURNS: u32 = 10;
const INVESTIGATOR_TURNS: u32 = 40;
/// Other watches wait for it.
const SCEPTIC_TIMEOUT: Duration = Duration::from_secs(5 * 60);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20 * 60);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum BackendName {
    #[serde(alias = "claude")]
    ClaudeCode,
    Codex,
    Command,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum ProtocolName {
    Anthropic,
    OpenAi,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Agents {
    fixer: RoleTable,
    reviewer: RoleTable,
    triager: RoleTable,
    investigator: RoleTable,
    distiller: RoleTable,
    researcher: RoleTable,
    sceptic: RoleTable,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RoleTable {
    #[serde(deserialize_with = "some_in_any_case")]
    backend: Option<BackendName>,
    command: Option<Script>,
    model: Option<String>,
    turns: Option<NonZeroU32>,
    timeout: Option<Timeout>,
    #[serde(deserialize_with = "some_in_any_case")]
    protocol: Option<ProtocolName>,
    base_url: Option<String>,
    key_env: Option<String>,
    key_command: Option<Script>,
    headers: BTreeMap<String, String>,
}

impl Agents {
    fn table(&self, role: Role) -> &RoleTable {
        match role {
            Role::Fixer | Role::Editor | Role::Drafter => &self.fixer,
            Role::Reviewer | Role::Critic => &self.reviewer,
            Role::Triager => &self.triager,
            Role::Investigator => &self.investigator,
            Role::Distiller => &self.distiller,
            Role::Researcher => &self.researcher,
            Role::Sceptic => &self.sceptic,
        }
    }

    /// `for_all` is the one-line `agent = …`, which a role's own table overrides.
    fn backend(&self, role: Role, for_all: Option<BackendName>) -> BackendName {
        self.table(self.lender(role)).own_backend().or(for_all).unwrap_or(BackendName::None)
    }

    /// The role whose table gives this one its back end and command.
    fn lender(&self, role: Role) -> Role {
        let borrows = role == Role::Investigator
            && self.investigator.own_backend().is_none()
            && self.fixer.backend != Some(BackendName::None);
        if borrows { Role::Fixer } else { role }
    }

    pub(super) fn has(&self, role: Role, for_all: Option<BackendName>) -> bool {
        self.backend(role, for_all) != BackendName::None || self.flaw(role, for_all).is_some()
    }

    /// A setting that would have no effect, and what to do about it.
    fn flaw(&self, role: Role, for_all: Option<BackendName>) -> Option<(&str, &str)> {
        let table = self.table(role);
        let is_tuned = table.names_an_upstream()
            || table.model.is_some()
            || table.turns.is_some()
            || table.timeout.is_some();
        Some(match self.backend(role, for_all) {
            BackendName::None if table.backend.is_none() && is_tuned => {
                ("it has settings but no `backend`", "set `backend`")
            }
            BackendName::None => return None,
            BackendName::ClaudeCode | BackendName::Codex if table.command.is_some() => {
                ("it has a `command` beside another `backend`", "remove one of the two")
            }
            BackendName::ClaudeCode | BackendName::Codex if table.protocol.is_some() => {
                ("only a `command` takes a `protocol`", "remove `protocol`")
            }
            _ if table.key_env.is_some() && table.key_command.is_some() => {
                ("it has both `key_env` and `key_command`", "remove one of the two")
            }
            _ => return None,
        })
    }

    /// A model is a poor judge of its own work, so by default the fixer and the reviewer get
    /// different ones where the back end has lasting names for two. The others follow the fixer.
    fn model(&self, role: Role, for_all: Option<BackendName>) -> Option<String> {
        let is_open = |role| {
            self.backend(role, for_all) == BackendName::ClaudeCode
                && self.table(role).model.is_none()
        };
        let are_open = is_open(Role::Fixer) && is_open(Role::Reviewer);
        let table = self.table(role);
        let follows_the_fixer = table.model.is_none()
            && table.own_backend().is_none()
            && self.backend(role, for_all) == self.backend(Role::Fixer, for_all);
        match role {
            Role::Fixer | Role::Editor | Role::Drafter if are_open => Some("sonnet".into()),
            Role::Reviewer | Role::Critic if are_open => Some("opus".into()),
            Role::Sceptic if are_open && is_open(role) => Some("opus".into()),
            Role::Triager
            | Role::Investigator
            | Role::Distiller
            | Role::Researcher
            | Role::Sceptic
                if follows_the_fixer =>
            {
                self.model(Role::Fixer, for_all)
            }
            _ => table.model.clone(),
        }
    }

    /// What decides a role's answers, with nothing secret in it.
    pub(super) fn fingerprint(&self, role: Role, for_all: Option<BackendName>) -> String {
        let (command, model) = (&self.table(self.lender(role)).command, self.model(role, for_all));
        // Another endpoint may serve another model under the same name.
        let endpoint = self.table(role).base_url.as_ref().or(self.fixer.base_url.as_ref());
        format!("{:?} {command:?} {model:?} {endpoint:?}", self.backend(role, for_all))
    }

    pub(super) fn staff(&self, role: Role, for_all: Option<BackendName>) -> Staffing {
        let (table, name) = (self.table(role), table_name(role));
        let turns = match role {
            Role::Fixer | Role::Editor | Role::Drafter => FIXER_TURNS,
            Role::Reviewer | Role::Critic | Role::Researcher | Role::Sceptic => REVIEWER_TURNS,
            Role::Triager | Role::Distiller => TRIAGER_TURNS,
            Role::Investigator => INVESTIGATOR_TURNS,
        };
        let unready = |why: &str, remedy| Staffing::Unready {
            why: format!("the {} cannot run: {why}", role.name()),
            remedy,
        };
        if let Some((why, remedy)) = self.flaw(role, for_all) {
            return unready(why, format!("{remedy} under `[agents.{name}]` in config.toml"));
        }
        let backend = match (self.backend(role, for_all), &self.table(self.lender(role)).command) {
            (BackendName::None, _) => return Staffing::Nobody,
            (BackendName::ClaudeCode, _) => Backend::ClaudeCode,
            (BackendName::Codex, _) => Backend::Codex,
            (BackendName::Command, Some(Script(command))) => Backend::Command(command.clone()),
            (BackendName::Command, None) => {
                return unready(
                    "it has no command",
                    format!("set `agents.{name}.command` in config.toml"),
                );
            }
        };
        // Whoever sends the fixer through a gateway does not expect another role to go round it.
        let same_backend = self.backend(role, for_all) == self.backend(Role::Fixer, for_all);
        let same_protocol = table.protocol.is_none() || table.protocol == self.fixer.protocol;
        let shares = same_backend && same_protocol && table.base_url.is_none();
        let upstream = match table.upstream(if shares { &self.fixer } else { table }, &backend) {
            Ok(upstream) => upstream,
            Err(missing) => {
                let remedy = format!(
                    "set it where the engine runs, or see `[agents.{name}]` in docs/agents.md"
                );
                return unready(&missing, remedy);
            }
        };
        let usual_time = if role == Role::Sceptic { SCEPTIC_TIMEOUT } else { DEFAULT_TIMEOUT };
        let agent = Agent {
            backend,
            model: self.model(role, for_all),
            upstream,
            turns: table.turns.map_or(turns, NonZeroU32::get),
            timeout: table.timeout.map_or(usual_time, |Timeout(time)| time),
        };
        match agent.locate() {
            Ok(_) => Staffing::Ready(Box::new(agent)),
            Err(missing) => unready(&missing.why, missing.remedy),
        }
    }
}

/// What follows `agents.` in the name of the table that configures `role`.
pub(crate) fn table_name(role: Role) -> &'static str {
    match role {
        Role::Editor | Role::Drafter => Role::Fixer.name(),
        Role::Critic => Role::Reviewer.name(),
        _ => role.name(),
    }
}

impl RoleTable {
    fn own_backend(&self) -> Option<BackendName> {
        self.backend.or(self.command.as_ref().map(|_| BackendName::Command))
    }

    fn names_an_upstream(&self) -> bool {
        self.protocol.is_some()
            || self.base_url.is_some()
            || self.key_env.is_some()
            || self.key_command.is_some()
            || !self.headers.is_empty()
    }

    /// `route` gives the address, and the key and headers that this table does not. Fails with what
    /// is missing. Only a command can do with no upstream at all.
    fn upstream(&self, route: &Self, backend: &Backend) -> Result<Option<Upstream>, String> {
        let like = match (backend, route.protocol) {
            (Backend::Command(_), Some(ProtocolName::Anthropic)) => &Backend::ClaudeCode,
            (Backend::Command(_), Some(ProtocolName::OpenAi)) => &Backend::Codex,
            _ => backend,
        };
        let Some(usual) = like.default_upstream() else {
            let missing = "its command has an upstream but no `protocol`".into();
            return if self.names_an_upstream() { Err(missing) } else { Ok(None) };
        };
        let keyed = if self.key_env.is_some() || self.key_command.is_some() { self } else { route };
        let key_variable = keyed.key_env.as_deref().unwrap_or(usual.key_variable);
        let credential = match (&keyed.key_command, &route.base_url, &keyed.key_env) {
            (Some(Script(command)), ..) => Credential::Command(command.clone()),
            (None, Some(_), None) if variable(key_variable).is_none() => Credential::None,
            _ => {
                Credential::Key(variable(key_variable).ok_or(format!("{key_variable} is not set"))?)
            }
        };
        let base_url = route.base_url.clone().or_else(|| variable(usual.base_url_variable));
        let mut headers = route.headers.clone();
        headers.extend(self.headers.clone());
        Ok(Some(Upstream {
            protocol: usual.protocol,
            base_url: base_url.unwrap_or(usual.base_url.into()),
            headers: headers.into_iter().collect(),
            credential,
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn command_of(role: Role, tables: &str) -> Option<(Backend, Option<String>)> {
        match toml::from_str::<Agents>(tables).unwrap().staff(role, None) {
            Staffing::Nobody => None,
            Staffing::Ready(agent) => Some((agent.backend, agent.model)),
            unready => panic!("{unready:?}"),
        }
    }

    #[test]
    fn the_fixer_investigates_unless_another_or_nobody_is_named() {
        let fixer = "fixer = { command = 'fix', model = 'big' }\n";
        let investigator = |own: &str| command_of(Role::Investigator, &format!("{fixer}{own}"));
        let runs = |command: &str, model: Option<&str>| {
            Some((Backend::Command(command.into()), model.map(String::from)))
        };
        assert_eq!(investigator(""), runs("fix", Some("big")));
        assert_eq!(investigator("investigator.model = 'small'"), runs("fix", Some("small")));
        assert_eq!(investigator("investigator.command = 'look'"), runs("look", None));
        assert_eq!(investigator("investigator.backend = 'none'"), None);
        assert_eq!(command_of(Role::Triager, fixer), None);
    }

    #[test]
    fn one_line_staffs_every_role() {
        let (agents, claude) = (Agents::default(), Some(BackendName::ClaudeCode));
        for role in [Role::Triager, Role::Investigator] {
            assert!(agents.has(role, claude) && !agents.has(role, None));
            assert_eq!(agents.model(role, claude).as_deref(), Some("sonnet"));
        }
        assert_eq!(agents.model(Role::Sceptic, claude).as_deref(), Some("opus"));
    }
}
