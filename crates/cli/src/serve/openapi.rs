//! The OpenAPI document, made from the table of routes.

use axum::body::Bytes;
use axum::http::Method;
use axum::http::header::CONTENT_TYPE;
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::{Access, Content, Refusal, Route};

const CLAIMS: [(&str, &str); 6] = [
    ("Driveby-Agent", "The agent that calls"),
    ("Driveby-Host", "The machine that it runs on"),
    ("Driveby-Session", "Its session"),
    ("Driveby-Repo", "The identity of the repository that it is in, such as HOST/OWNER/NAME"),
    ("Driveby-Developer", "Whose insights it asks for"),
    ("Driveby-In-Agent-Session", "1 if an agent calls, and not a person"),
];

/// The route that describes itself and the `others`.
pub(super) fn route(others: &[Route], public_url: Option<&str>) -> Route {
    let serving = |document: Bytes| {
        let handler = move || std::future::ready(([(CONTENT_TYPE, "application/json")], document));
        Route::get("/v1/openapi.json", "This document", Access::Open, handler)
            .gives(Content::json::<Map<String, Value>>())
            .on_standby()
    };
    let document = document(others.iter().chain([&serving(Bytes::new())]), public_url);
    serving(document.to_string().into())
}

fn document<'a>(routes: impl Iterator<Item = &'a Route>, public_url: Option<&str>) -> Value {
    let settings = SchemaSettings::draft2020_12();
    let mut schemas =
        settings.with(|it| it.definitions_path = "/components/schemas".into()).into_generator();
    let mut paths = json!({});
    for route in routes {
        paths[&route.path][route.method.as_str().to_lowercase()] = operation(route, &mut schemas);
    }
    let claims = CLAIMS.map(|(name, meaning)| {
        let description = format!("{meaning}. Percent-encoded, and only claimed.");
        let schema = json!({ "type": "string" });
        let header =
            json!({ "name": name, "in": "header", "description": description, "schema": schema });
        (name.to_owned(), header)
    });
    let refusal = content(Content::json::<Refusal>(), &mut schemas);
    json!({
        "openapi": "3.1.0",
        "info": { "title": "driveby", "version": env!("CARGO_PKG_VERSION") },
        "servers": [{ "url": public_url.unwrap_or("/") }],
        "paths": paths,
        "components": {
            "schemas": schemas.take_definitions(true),
            "parameters": Map::from_iter(claims),
            "responses": { "Refusal": { "description": "Refused", "content": refusal } },
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
        },
    })
}

fn operation(route: &Route, schemas: &mut SchemaGenerator) -> Value {
    let words = route.path.split(|it: char| !it.is_ascii_alphanumeric());
    let words: Vec<_> = words.filter(|word| !["", "v1"].contains(word)).collect();
    let mut operation = json!({
        "operationId": format!("{}-{}", route.method.as_str().to_lowercase(), words.join("-")),
        "summary": route.summary,
        "parameters": parameters(route),
        "security": match route.rules.access {
            Access::Role(role) => json!([{ "token": [role] }]),
            Access::Open | Access::Signature => json!([]),
        },
        "responses": { "200": { "description": "Done" } },
    });
    if let Some(request) = route.request {
        let description = format!("At most {} bytes", route.rules.most_bytes);
        let content = content(request, schemas);
        operation["requestBody"] =
            json!({ "description": description, "required": true, "content": content });
    }
    if let Some(response) = route.response {
        operation["responses"]["200"]["content"] = content(response, schemas);
    }
    for (status, description) in refusals(route) {
        operation["responses"][status] =
            json!({ "$ref": "#/components/responses/Refusal", "description": description });
    }
    operation
}

fn parameters(route: &Route) -> Vec<Value> {
    let names = route.path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
    let in_path = names.map(|name| {
        json!({ "name": name, "in": "path", "required": true, "schema": { "type": "string" } })
    });
    let claims = CLAIMS.iter().filter(|_| matches!(route.rules.access, Access::Role(_)));
    let claims =
        claims.map(|(name, _)| json!({ "$ref": format!("#/components/parameters/{name}") }));
    in_path.chain(claims).collect()
}

fn refusals(route: &Route) -> impl Iterator<Item = (&'static str, &'static str)> {
    let has_token = matches!(route.rules.access, Access::Role(_));
    let all = [
        ("400", has_token, "The request or one of its headers is malformed"),
        ("401", route.rules.access != Access::Open, "No valid token or signature"),
        ("403", has_token, "The token's role or repositories do not allow it"),
        ("404", has_token, "There is no such thing, or none that the token may see"),
        ("409", has_token, "The request is sound, and the answer is no"),
        ("413", route.method != Method::GET, "Too large"),
        ("429", has_token, "Too fast; Retry-After says how long to wait"),
        ("503", !route.rules.on_standby || has_token, "Standing by, busy, or without its store"),
        ("default", true, "Refused; the code says why"),
    ];
    all.into_iter().filter_map(|(status, applies, meaning)| applies.then_some((status, meaning)))
}

fn content(content: Content, schemas: &mut SchemaGenerator) -> Value {
    match content {
        Content::Json(schema) => {
            let mut schema = schema(schemas).to_value();
            let named = schema["$ref"].as_str().and_then(|path| path.rsplit('/').next());
            let defined = named.and_then(|name| schemas.definitions().get(name));
            // A command with no fields is `null` to serde, which generated clients cannot send.
            if defined.is_some_and(|it| it["type"] == "null") {
                schema = json!({ "type": ["object", "null"], "maxProperties": 0 });
            }
            json!({ "application/json": { "schema": schema } })
        }
        Content::Media(media) => json!({ media: {} }),
    }
}
