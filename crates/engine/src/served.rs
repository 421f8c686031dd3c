//! The commands that a server answers, and the role that each needs.

use std::any::TypeId;
use std::time::Duration;

use driveby_core::TokenRole;
use schemars::{JsonSchema, Schema, SchemaGenerator};

use crate::commands::*;
use crate::{Caller, Code, Command, Engine, Error, Result};

/// A command that is answered at `POST /v1/NAME`.
pub trait Served: Command<Response: JsonSchema> + JsonSchema + 'static {
    const NAME: &'static str;
}

/// One of them, without its types.
pub struct Endpoint {
    pub name: &'static str,
    pub summary: &'static str,
    pub needs: TokenRole,
    /// From JSON to JSON.
    pub answer: fn(&Engine, &Caller, &[u8]) -> Result<Vec<u8>>,
    pub request: fn(&mut SchemaGenerator) -> Schema,
    pub response: fn(&mut SchemaGenerator) -> Schema,
    command: fn() -> TypeId,
}

macro_rules! served {
    ($($name:literal, $needs:ident, $command:ty, $summary:literal;)*) => {
        $(impl Served for $command {
            const NAME: &'static str = $name;
        })*

        pub const ENDPOINTS: &[Endpoint] = &[$(Endpoint {
            name: $name,
            summary: $summary,
            needs: TokenRole::$needs,
            answer: answer::<$command>,
            command: TypeId::of::<$command>,
            request: SchemaGenerator::subschema_for::<$command>,
            response: SchemaGenerator::subschema_for::<<$command as Command>::Response>,
        }),*];
    };
}

served! {
    "status", Nominator, Status, "What the engine is doing, and what waits for a person";
    "list", Nominator, List, "List findings";
    "show", Nominator, Show, "One finding, with its evidence and events";
    "nominate", Nominator, NominateAt, "Report a defect on the default branch";
    "next", Nominator, Next, "Up to five things worth doing now";
    "known", Nominator, Known, "Whether a trouble has been heard of, and what to do meanwhile";
    "clusters", Nominator, ListClusters, "What agents complain of, grouped by cause";
    "retro", Nominator, KeepRetro, "Store what a client has mined from a transcript";
    "briefing", Nominator, Briefing, "The news that the calling agent has yet to hear";
    "briefed", Nominator, Briefed, "Record that the calling agent has heard some news";
    "watch", Nominator, WatchFor, "Look for what matters to a developer, and keep looking";
    "insights", Nominator, Insights, "A developer's notifications, questions and drafts";
    "explain", Nominator, Explain, "One insight, with its scores";
    "context", Nominator, ReadContext, "What is known of a developer's focus and feedback";
    "autonomy", Nominator, Autonomy, "What each class of fix has earned";
    "report", Nominator, Measure, "The figures of modes, insights and gossip";
    "pool-status", Nominator, PoolStatus, "A test session's settings, locks and findings";
    "key", Nominator, Key, "The public keys; an operator of every repository may rotate";
    "whoami", Nominator, WhoAmI, "The server's version, and what the token covers";
    "rule", Operator, Rule, "Release, dismiss or retry a finding";
    "pause", Operator, Pause, "Stop all work and all writes, in every repository";
    "resume", Operator, Resume, "End a pause";
    "run", Operator, TakeARound, "Wake the loop, and report what has moved";
    "sweep", Operator, BeginSweep, "Find typos and dead links, and queue their fixes";
    "drill", Operator, Drill, "Attack the defences with harmless nominations";
    "cluster", Operator, ShowCluster, "A cluster's lines, draft and history";
    "rule-on-cluster", Operator, RuleOnCluster, "Merge, split, mute, annotate or promote a cluster";
    "hearsay", Operator, Hearsay, "The gossip that names some files";
    "feedback", Operator, Feedback, "Rate an insight, or answer its question";
    "stop-watching", Operator, StopWatching, "No longer watch a repository for a developer";
    "pool-arm", Operator, Arm, "Start a test session, or change its settings";
    "pool-drain", Operator, TryToDrain, "End a test session";
    "pool-lock", Operator, Lock, "Keep agents off a surface";
    "pool-unlock", Operator, Unlock, "Let the work on a surface go on";
    "repos/list", Nominator, ListRepos, "The repositories that are served";
    "repos/add", Operator, Enrol, "Connect a repository by its URL";
    "repos/follow", Operator, FollowInstallation, "Enrol an App's installation";
    "repos/remove", Operator, RemoveRepo, "Leave a repository alone";
    "export", Operator, Export, "A page of the audit log";
    "expire", Operator, Expire, "Remove old gossip and logs";
    "tokens/create", Operator, CreateToken, "Make a token; it is shown this once";
    "tokens/list", Operator, ListTokens, "The tokens that are in force";
    "tokens/revoke", Operator, RevokeToken, "End a token";
}

pub(crate) fn endpoint_of<C: 'static>() -> Option<&'static Endpoint> {
    ENDPOINTS.iter().find(|endpoint| (endpoint.command)() == TypeId::of::<C>())
}

impl Endpoint {
    /// Whether its answer should hold what the client has spooled.
    pub(crate) fn reads_gossip(&self) -> bool {
        ["status", "list", "show", "next", "known", "clusters", "cluster", "run"]
            .contains(&self.name)
    }

    /// How long a client waits for the answer.
    pub(crate) fn patience_for(name: &str) -> Duration {
        let is_an_operators = |it: &Self| it.name == name && it.needs == TokenRole::Operator;
        match name {
            // An agent waits for its hook, which asks both.
            "briefing" | "briefed" => Duration::from_millis(800),
            "drill" | "watch" => Duration::from_secs(3600),
            _ if ENDPOINTS.iter().any(is_an_operators) => Duration::from_secs(600),
            _ => Duration::from_secs(60),
        }
    }
}

fn answer<C: Served>(engine: &Engine, caller: &Caller, body: &[u8]) -> Result<Vec<u8>> {
    let response = request::<C>(body)?.execute(engine, caller)?;
    // What an operator has decided, the loop acts on.
    if endpoint_of::<C>().is_some_and(|it| it.needs == TokenRole::Operator) {
        engine.ring(None);
    }
    serde_json::to_vec(&response).map_err(Error::fault)
}

/// A command with no fields may be sent as nothing at all, as `null` or as `{}`.
fn request<C: Served>(body: &[u8]) -> Result<C> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body).trim_ascii();
    let parsed = match body {
        b"" | b"{}" | b"null" => {
            serde_json::from_slice(b"null").or_else(|_| serde_json::from_slice(b"{}"))
        }
        body => serde_json::from_slice(body),
    };
    parsed.map_err(|cause| {
        let message = format!("this is no `{}` request: {cause}", C::NAME);
        Error::new(Code::Usage, message, "/v1/openapi.json describes each one")
    })
}
