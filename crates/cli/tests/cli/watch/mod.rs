//! Watching, and what the policy makes of it. A plug-in stands in for any signal here.

mod advisories;
mod commits;
mod context;
mod drafts;
mod forge;
mod learning;
mod outlets;
mod patrols;
mod plugins;
mod policy;
mod sceptic;

use serde_json::{Value, json};

use crate::world::{Repo, World, id, text, texts, write};

/// A world whose plug-ins `alpha` and `beta` print what [`sees`] gives them.
fn watched(config: &str) -> World {
    let world = World::with(&[("app.py", "one\ntwo\nthree\n")]);
    configure(&world, config);
    world
}

/// `config` goes under `[watch]`.
fn configure(world: &World, config: &str) {
    let plugin = |name| format!("[watch.plugins.{name}]\nrun = 'cat {name}.json'\n");
    world.configure(&format!("[watch]\n{config}\n{}{}", plugin("alpha"), plugin("beta")));
    ["alpha", "beta"].into_iter().for_each(|name| sees(world, name, &[]));
}

fn sees(world: &World, plugin: &str, signals: &[Value]) {
    write(&world.home().join(format!("{plugin}.json")), json!(signals).to_string().as_bytes());
}

/// It meets all five conditions. Its message is its key.
fn pressing(key: &str) -> Value {
    json!({
        "key": key,
        "message": key,
        "next_step": "Look into it",
        "urgency": "days",
        "evidence": [{"kind": "line", "path": "app.py", "line": 1}],
    })
}

fn with(mut signal: Value, field: &str, value: Value) -> Value {
    signal[field] = value;
    signal
}

/// The messages that one watch shows.
#[track_caller]
fn said(repo: &Repo) -> Vec<String> {
    texts(&repo.ok(&["watch"])["insights"], "message").into_iter().map(Into::into).collect()
}

/// Each as `ACTION MESSAGE`.
#[track_caller]
fn listed(repo: &Repo, options: &[&str]) -> Vec<String> {
    let insights = repo.ok(&[&["insights"], options].concat());
    let line = |it: &Value| format!("{} {}", text(&it["action"]), text(&it["message"]));
    insights.as_array().unwrap().iter().map(line).collect()
}

#[track_caller]
fn id_of(repo: &Repo, message: &str) -> String {
    let insights = repo.ok(&["insights", "--history"]);
    id(insights.as_array().unwrap().iter().find(|it| it["message"] == message).unwrap())
}

/// The same clone, with somebody else's address in git's config.
fn as_developer(repo: &Repo, email: &str) -> Repo {
    repo.with_env("GIT_CONFIG_COUNT", "1")
        .with_env("GIT_CONFIG_KEY_0", "user.email")
        .with_env("GIT_CONFIG_VALUE_0", email)
}

/// A branch from `main` that rewrites the first line of `app.py`.
fn branch_off(repo: &Repo, name: &str) {
    repo.git(&["switch", "-q", "-c", name, "main"]);
    repo.write("app.py", format!("{name}\ntwo\nthree\n"));
    repo.commit(&format!("Work on {name} for #7"));
    repo.git(&["switch", "-q", "main"]);
}

const NONE: [&str; 0] = [];
