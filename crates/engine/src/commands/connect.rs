//! `driveby connect`: from here on, this repository's proposals are pull requests.

use driveby_core::{Address, Connection, EventKind, ForgeKind, Login, Repository};
use driveby_forge::recognise;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::doctor::{Prerequisite, obstacles};
use crate::ledger::event;
use crate::link::Link;
use crate::project::{LocalClone, Preference, Project};
use crate::{Caller, Code, Command, Engine, Error, Result, mirror};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Connect {
    /// For a forge that cannot be recognised.
    pub kind: Option<ForgeKind>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Connected {
    /// The name under which `[repos."…"]` in config.toml knows it.
    pub repo: String,
    #[serde(flatten)]
    pub address: Address,
    pub account: Login,
    pub default_branch: String,
    pub lands: bool,
    pub warnings: Vec<Prerequisite>,
}

impl Command for Connect {
    type Response = Connected;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Connected> {
        caller.must_be_a_person("connect")?;
        let project = Project::of(LocalClone::around(&caller.dir)?)?;
        let (identity, operator) = (project.clone.identity(), engine.config()?);
        let address = self.address_of(&project.clone, engine)?;
        let link = Link::to(engine, &identity, &address)?;
        engine.step(&format!("asking {} about {}", address.url, address.project));
        let account = link.forge().me()?;
        let (fatal, warnings): (Vec<_>, _) =
            obstacles(engine, &link, &project)?.into_iter().partition(Prerequisite::is_error);
        if let Some(Prerequisite { detail, remedy, .. }) = fatal.into_iter().next() {
            return Err(Error::new(Code::NoAccess, detail, remedy.unwrap_or_default()));
        }
        let connection = Connection { address, mirror: engine.home.mirror_dir(&identity) };
        let store = engine.store()?;
        engine.step("making driveby's own clone");
        let mirror = mirror::refresh(&link, &identity, &connection, Some(&project.clone))?;
        store.write(|store| {
            let known = project.enrolled(store, Preference::Always)?;
            if known.forge.as_ref() == Some(&connection) {
                return Ok::<_, Error>(());
            }
            let connected = Repository { forge: Some(connection.clone()), ..known.record.clone() };
            let by = event(&caller.actor, EventKind::Connected, &connection.address.url);
            Ok(store.swap(&known, connected, &by).map(drop)?)
        })?;
        Ok(Connected {
            lands: operator.repos.of(&identity).land,
            repo: identity,
            address: connection.address,
            account,
            default_branch: mirror.branch.name,
            warnings,
        })
    }
}

impl Connect {
    fn address_of(&self, clone: &LocalClone, engine: &Engine) -> Result<Address> {
        let url = clone.refs.remote_url().ok_or_else(|| {
            Error::new(
                Code::Usage,
                "this clone has no remote",
                "add one: `git remote add origin URL`",
            )
        })?;
        let identity = clone.identity();
        let table = engine.config()?.forges.of(&identity);
        let host = identity.split('/').next().unwrap_or_default();
        let hint = format!(
            "name it with --kind, and its home page with `url` under `[forges.\"{host}\"]` in config.toml"
        );
        let address = recognise(url, self.kind.or(table.kind), table.url.as_deref())
            .map_err(|cause| Error::new(Code::Usage, cause, &hint))?;
        let is_local = driveby_core::is_loopback(host);
        if address.url.starts_with("http://") && !is_local && table.url.is_none() {
            let message = format!("{} would get the token unencrypted", address.url);
            let hint = format!(
                "use an https remote, or allow it: `url = \"{}\"` under `[forges.\"{host}\"]` in config.toml",
                address.url
            );
            return Err(Error::new(Code::Usage, message, hint));
        }
        Ok(address)
    }
}

/// Prints an issue form for nominations, to be saved in the repository.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct OfferIssueForm;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct IssueForm {
    pub form: String,
}

impl Command for OfferIssueForm {
    type Response = IssueForm;

    fn execute(self, _: &Engine, _: &Caller) -> Result<IssueForm> {
        Ok(IssueForm { form: crate::issues::ISSUE_FORM.into() })
    }
}
