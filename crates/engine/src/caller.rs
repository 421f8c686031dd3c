//! Who gives a command, and from where.

use std::path::PathBuf;

use driveby_core::{Actor, Grant};
use driveby_spool::{Identity, Origin};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::enrolment::identity_of;
use crate::project::LocalClone;
use crate::{Code, Error, Result};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Caller {
    pub(crate) actor: Actor,
    pub(crate) dir: PathBuf,
    pub(crate) in_agent_session: bool,
    /// Set if the command came to a server. `dir` then means nothing.
    pub(crate) remote: Option<Remote>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Remote {
    pub grant: Grant,
    pub repo: Option<String>,
    pub developer: Option<String>,
}

/// What a client says of itself. Only its token is proved.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Claims {
    pub agent: Option<String>,
    pub host: Option<String>,
    pub session: Option<String>,
    /// The identity of the repository that it is in.
    pub repo: Option<String>,
    /// Whose insights it asks for.
    pub developer: Option<String>,
    pub in_agent_session: bool,
}

impl Caller {
    pub fn from_environment(dir: PathBuf) -> Self {
        Self::identified(Identity::from_environment(), dir)
    }

    pub fn identified(identity: Identity, dir: PathBuf) -> Self {
        let Identity { agent, session, host, in_agent_session } = identity;
        let actor = Actor::new(&agent, &host, session.as_deref());
        Self { actor, dir, in_agent_session, remote: None }
    }

    /// The holder of a token.
    pub fn granted(grant: Grant, claims: Claims) -> Self {
        let Claims { agent, host, session, repo, developer, in_agent_session } = claims;
        let [agent, host] = [agent, host].map(|it| it.unwrap_or_else(|| "unknown".into()));
        let actor = Actor::new(&agent, &host, session.as_deref()).holding(&grant.name);
        let remote = Some(Remote { grant, repo: repo.as_deref().map(identity_of), developer });
        Self { actor, dir: "/nonexistent".into(), in_agent_session, remote }
    }

    /// `None` on the machine itself, where everything is allowed.
    pub fn grant(&self) -> Option<&Grant> {
        self.remote.as_ref().map(|remote| &remote.grant)
    }

    /// The same caller, in the repository that a request to a server names, if it names one.
    pub fn in_repo(&self, identity: Option<&str>) -> Self {
        let mut caller = self.clone();
        if let (Some(remote), Some(identity)) = (&mut caller.remote, identity) {
            remote.repo = Some(identity_of(identity));
        }
        caller
    }

    /// What a client tells the server.
    pub(crate) fn claims(&self) -> Result<Claims> {
        let Identity { agent, session, host, in_agent_session } = self.identity();
        let clone = LocalClone::around_if_any(&self.dir)?;
        Ok(Claims {
            agent: Some(agent),
            host: Some(host),
            session,
            repo: clone.as_ref().map(LocalClone::identity),
            developer: clone.as_ref().map(|clone| clone.developer().to_string()),
            in_agent_session,
        })
    }

    /// For a spool record. The environment of an MCP server does not say who calls.
    pub(crate) fn origin(&self) -> Origin {
        Origin::new(self.identity(), &self.dir)
    }

    fn identity(&self) -> Identity {
        let (agent, rest) = self.actor.as_str().split_once('@').unwrap_or_default();
        let (host, session) = rest.split_once('/').map_or((rest, None), |(a, b)| (a, Some(b)));
        Identity {
            agent: agent.into(),
            session: session.map(Into::into),
            host: host.into(),
            in_agent_session: self.in_agent_session,
        }
    }

    pub fn dir(&self) -> &std::path::Path {
        &self.dir
    }

    pub(crate) fn is_a_person(&self) -> bool {
        !self.in_agent_session && self.is_an_operator()
    }

    /// An agent can unset its variables, so only a token's role is more than advice.
    pub(crate) fn must_be_a_person(&self, command: &str) -> Result<()> {
        if !self.in_agent_session {
            return self.must_be_an_operator(command);
        }
        let message = format!("`{command}` is a person's decision, and this is an agent's session");
        Err(Error::new(Code::NeedsAPerson, message, "ask a person to run it in their own terminal"))
    }
}
