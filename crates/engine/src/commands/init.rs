//! `driveby init`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::install::{Change, Client, HookTrust, Program, Receipt, Service, Target};
use crate::{Caller, Code, Command, Engine, Error, Result};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Init {
    /// None means all that are found.
    pub agents: Vec<Client>,
    pub approve_tools: bool,
    pub service: bool,
    pub dry_run: bool,
    /// Takes out the agents and the service that are named, or else everything.
    pub undo: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Installation {
    pub dry_run: bool,
    pub undo: bool,
    pub agents: Vec<Client>,
    pub files: Vec<InstalledFile>,
    /// This and `service` describe the state afterwards.
    pub tools_approved: bool,
    pub service: bool,
    /// Why the service could not be started or stopped.
    pub service_trouble: Option<String>,
    pub codex_hooks: Option<HookTrust>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct InstalledFile {
    pub path: String,
    pub holds: String,
    pub action: FileAction,
    /// Only in a dry run.
    pub diff: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FileAction {
    Create,
    Edit,
    Remove,
    Keep,
}

impl Command for Init {
    type Response = Installation;

    fn execute(self, engine: &Engine, _: &Caller) -> Result<Installation> {
        if self.service && !self.undo && engine.is_a_client() {
            let message = "with DRIVEBY_URL the server runs the engine, so there is no service";
            return Err(Error::new(Code::Usage, message, "leave out --service"));
        }
        let (program, agents) = (Program::running()?, self.clients()?);
        let mut receipt = Receipt::read(engine.home.init_receipt_file());
        let (mut targets, mut was_approved) = (Vec::new(), true);
        for client in &agents {
            let own = client.targets(&program, self.approve_tools)?;
            was_approved &= client.approves_our_tools(&own)?;
            targets.extend(own);
        }
        let service = Service::HERE.target(&program)?;
        let had_service = service.has_our_part()?;
        let with_service = self.service || (had_service && (!self.undo || self.agents.is_empty()));
        let is_new_service = with_service && self.change(&service, &receipt)?.is_needed();
        targets.extend(with_service.then_some(service));

        // One file that cannot be edited stops all, before any is written.
        targets.iter().try_for_each(|target| self.change(target, &receipt).map(drop))?;
        let mut managed = Ok(());
        if self.undo && !self.dry_run && with_service && had_service {
            managed = Service::HERE.stop();
        }
        let files = targets.iter().map(|target| self.apply(target, &mut receipt));
        let files = files.collect::<Result<_>>()?;
        let has_installed = !self.undo && !self.dry_run;
        if has_installed && (self.service || is_new_service) {
            managed = Service::HERE.start(is_new_service);
        }
        let asks_codex = has_installed && agents.contains(&Client::Codex);
        Ok(Installation {
            dry_run: self.dry_run,
            undo: self.undo,
            agents,
            files,
            tools_approved: !self.undo && (self.approve_tools || was_approved),
            service: if self.undo { had_service && !with_service } else { with_service },
            service_trouble: managed.err(),
            codex_hooks: asks_codex.then(|| HookTrust::in_codex(&program)),
        })
    }
}

impl Init {
    fn clients(&self) -> Result<Vec<Client>> {
        let is_meant = |client: &Client| match self.agents.as_slice() {
            [] if self.undo => !self.service,
            [] => client.is_found(),
            named => named.contains(client),
        };
        let clients: Vec<_> = Client::ALL.into_iter().filter(is_meant).collect();
        if clients.is_empty() && !self.service {
            let hint = "install one, or name it with `--agent claude-code` or `--agent codex`";
            return Err(Error::new(Code::NotFound, "found neither Claude Code nor Codex", hint));
        }
        Ok(clients)
    }

    fn change(&self, target: &Target, receipt: &Receipt) -> Result<Change> {
        if self.undo { receipt.undoing(target) } else { target.installing() }
    }

    /// The file is read again, since an agent that is running may have written it meanwhile.
    fn apply(&self, target: &Target, receipt: &mut Receipt) -> Result<InstalledFile> {
        let change = self.change(target, receipt)?;
        if self.undo && !self.dry_run {
            receipt.undo(target, &change)?;
        } else if change.is_needed() && !self.dry_run {
            receipt.install(target, &change)?;
        }
        Ok(InstalledFile {
            path: target.path.display().to_string(),
            holds: target.what.into(),
            action: match (&change.before, &change.after) {
                _ if !change.is_needed() => FileAction::Keep,
                (None, _) => FileAction::Create,
                (_, None) => FileAction::Remove,
                _ => FileAction::Edit,
            },
            diff: (self.dry_run && change.is_needed()).then(|| change.diff()),
        })
    }
}
