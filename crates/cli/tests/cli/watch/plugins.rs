use serde_json::json;

use super::*;

#[test]
fn a_plug_in_that_fails_withdraws_nothing_and_stops_no_other() {
    let world = watched("");
    sees(&world, "alpha", &[pressing("a")]);
    said(&world);
    let groundless = with(pressing("b"), "evidence", json!([]));
    for (run, problem) in [
        ("exit 3".into(), "exit status: 3"),
        ("echo '[{'".into(), "neither a JSON array"),
        (format!("echo '{groundless}'"), "no evidence"),
        ("yes".into(), "more than"),
        ("sleep 600 & sleep 600".into(), "timed out"),
    ] {
        let timeout = if problem == "timed out" { 1 } else { 100 };
        let other = format!("[watch.plugins.beta]\nrun = '''echo '{}' '''\n", pressing("other"));
        world.configure(&format!(
            "[watch.plugins.alpha]\nrun = '''{run} '''\ntimeout = {timeout}\n{other}"
        ));
        world.plain(&["watch"]).exits(1).says("plugin:alpha").says(problem);
        assert_eq!(listed(&world, &[]), ["notify a", "notify other"]);
    }
    world.configure("");
    said(&world);
    assert_eq!(listed(&world, &["--all"]), NONE);
}

#[test]
fn a_secret_in_its_text_is_never_stored() {
    let world = watched("");
    let token = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6");
    let log = json!([{"kind": "log", "excerpt": format!("sent {token}")}]);
    sees(&world, "alpha", &[with(pressing(&format!("leaked {token}")), "evidence", log)]);
    assert_eq!(said(&world).len(), 1);
    let found = world.command("grep").args(["-rl", &token]).arg(world.home()).output().unwrap();
    assert_eq!(
        String::from_utf8_lossy(&found.stdout).trim(),
        world.home().join("alpha.json").to_str().unwrap()
    );
}

#[test]
fn a_repositorys_own_runs_in_the_sandbox_once_for_each_commit() {
    let world = World::with(&[("app.py", "one\n"), ("signals.json", &pressing("a").to_string())]);
    let escape = world.outside("user/escaped");
    let run = format!("echo warning >&2; touch {}; cat signals.json", escape.display());
    world.commit_files(&[(".driveby.toml", &format!("[watch.plugins.own]\nrun = '{run}'\n"))]);
    assert_eq!(said(&world), ["a"]);
    assert!(!escape.exists());
    world.install("bwrap", "exit 1");
    assert_eq!(said(&world), NONE);
    world.commit_files(&[("signals.json", "")]);
    world.plain(&["watch"]).exits(1).says("no sandbox");
    assert_eq!(listed(&world, &[]), ["notify a"]);
}

#[test]
fn what_cites_nothing_that_exists_cannot_interrupt_until_it_does() {
    let world = watched("");
    let citing = |key, evidence: Value| with(pressing(key), "evidence", evidence);
    let line = |path, line| json!({"kind": "line", "path": path, "line": line});
    let log = json!({"kind": "log", "excerpt": "KeyError: 0"});
    let signals = [
        citing("file", json!([line("cart.py", 1)])),
        citing("line", json!([line("app.py", 4)])),
        citing("commit", json!([{"kind": "commit", "commit": "1".repeat(40)}])),
        citing("logged", json!([line("cart.py", 1), log])),
    ];
    sees(&world, "alpha", &signals);
    assert_eq!(said(&world), ["logged"]);
    let all = listed(&world, &["--all"]);
    for key in ["file", "line", "commit"] {
        let silent = format!("silent {key} (this clone has no line or commit that it cites)");
        assert!(all.contains(&silent), "{all:?}");
    }
    world.commit_files(&[("cart.py", "one\n")]);
    assert_eq!(said(&world), ["file"]);
}
