//! The commands that a server answers, and the role that each needs.

use std::any::TypeId;
use std::time::Duration;

use driveby_core::TokenRole;
use schemars::{JsonSchema, Schema, SchemaGenerator};

use crate::commands::{List, NominateAt, Rule, Show, Status};
use crate::{Caller, Code, Command, Engine, Error, Result};

/// A command that is answered at `POST /v1/NAME`.
pub trait Served: Command<Response: JsonSchema> + JsonSchema {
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
    "rule", Operator, Rule, "Release, dismiss or retry a finding";
}

pub(crate) fn endpoint_of<C: 'static>() -> Option<&'static Endpoint> {
    ENDPOINTS.iter().find(|endpoint| (endpoint.command)() == TypeId::of::<C>())
}

impl Endpoint {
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
