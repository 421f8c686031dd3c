//! `driveby connect`: from here on, this repository's proposals are pull requests.

use driveby_core::{Address, ForgeKind, Login};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::doctor::{Prerequisite, obstacles};
use crate::enrolment::{self, address_of, identity_of, url_of};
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
        let no_remote = || {
            let hint = "add one: `git remote add origin URL`";
            Error::new(Code::Usage, "this clone has no remote", hint)
        };
        let url = project.clone.refs.remote_url().ok_or_else(no_remote)?;
        let enrol = Enrol { url: driveby_spool::without_credentials(url), kind: self.kind };
        match engine.is_a_client() {
            true => engine.dispatch(enrol, caller),
            false => enrol.connect(engine, caller, Some(&project)),
        }
    }
}

/// `connect`, for a repository of which there need be no clone.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Enrol {
    pub url: String,
    pub kind: Option<ForgeKind>,
}

impl Command for Enrol {
    type Response = Connected;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Connected> {
        caller.must_be_a_person("repos add")?;
        let identity = identity_of(&self.url);
        let names = Vec::from_iter(identity.split('/'));
        if names.len() < 3 || names.iter().any(|name| name.is_empty() || name.contains('*')) {
            let hint = "give its URL, such as https://github.com/acme/app; \
                        all of an account's take --installation";
            return Err(Error::new(Code::Usage, "that names no repository on a forge", hint));
        }
        Self { url: url_of(&self.url), ..self }.connect(engine, caller, None)
    }
}

impl Enrol {
    fn connect(
        self,
        engine: &Engine,
        caller: &Caller,
        here: Option<&Project>,
    ) -> Result<Connected> {
        let identity = here.map_or_else(|| identity_of(&self.url), |it| it.clone.identity());
        if caller.grant().is_some_and(|grant| !grant.covers(&identity)) {
            let hint = "`driveby doctor` shows what the token covers";
            return Err(Error::new(
                Code::Forbidden,
                format!("this token is not for {identity}"),
                hint,
            ));
        }
        let address = address_of(engine, caller, &self.url, self.kind)?;
        let link = Link::to(engine, &identity, &address)?;
        engine.step(&format!("asking {} about {}", address.url, address.project));
        let account = link.forge().me()?;
        let connection = engine.connection_to(&identity, address);
        let warned_of = |project| {
            let (fatal, warnings): (Vec<_>, Vec<_>) =
                obstacles(engine, &link, project)?.into_iter().partition(Prerequisite::is_error);
            fatal.into_iter().next().map_or(
                Ok(warnings),
                |Prerequisite { detail, remedy, .. }| {
                    Err(Error::new(Code::NoAccess, detail, remedy.unwrap_or_default()))
                },
            )
        };
        // They depend on its config, for which there may be no clone yet.
        let warnings = here.map(warned_of).transpose()?;
        engine.step("making driveby's own clone");
        let mirror = mirror::refresh(&link, &identity, &connection, here.map(|it| &it.clone))?;
        let warnings = warnings.map_or_else(|| warned_of(&mirror), Ok)?;
        engine.store()?.write(|store| {
            here.map(|project| project.enrolled(store, Preference::Always)).transpose()?;
            enrolment::connect(store, &caller.actor, &identity, connection.clone())
        })?;
        engine.ring(Some(&identity));
        Ok(Connected {
            lands: engine.config()?.repos.of(&identity).land,
            repo: identity,
            address: connection.address,
            account,
            default_branch: mirror.branch.name,
            warnings,
        })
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
