//! The shell steps of the example workflows, on runners that keep nothing.

use std::fs;

use driveby_fakes::FakeGithub;
use yaml_rust2::YamlLoader;

use super::{root, run};
use crate::world::{MENDED, Reply, Repo, TYPO, World};

/// Runs the job's scripts until one fails. The programs are installed already.
fn job(name: &str, runner: &Repo) -> Reply {
    let text = fs::read_to_string(root().join(format!("examples/workflows/{name}.yml"))).unwrap();
    let steps = YamlLoader::load_from_str(&text).unwrap()[0]["jobs"][name]["steps"].clone();
    let mut script = String::new();
    for step in steps.into_iter().filter(|step| step["name"].as_str() != Some("Install driveby")) {
        for (name, value) in step["env"].as_hash().into_iter().flatten() {
            let (name, value) = (name.as_str().unwrap(), value.as_str().unwrap());
            // The test stands in for expressions.
            if !value.contains("${{") {
                script += &format!("export {name}={}\n", shlex::try_quote(value).unwrap());
            }
        }
        script.extend(step["run"].as_str().map(|lines| format!("(\n{lines}\n)\n")));
    }
    run(runner, &script)
}

#[test]
fn a_scheduled_sweep_repeats_neither_an_open_nor_a_declined_fix() {
    let (world, github) = (World::with(&[("a.md", TYPO)]), FakeGithub::start());
    world.git(&["push", "-qf", github.git_dir().to_str().unwrap(), "main"]);
    let key = world.ok(&["key"]);
    let secret = fs::read_to_string(world.home().join("signing.key")).unwrap();
    let (temp, checkout) = (world.outside("runner"), world.outside("runner/checkout"));
    let runner = (world.at(&checkout).with_env("RUNNER_TEMP", &temp))
        .with_env("DRIVEBY_HOME", temp.join("driveby"))
        .with_env("DRIVEBY_FORGE_TOKEN", github.token(FakeGithub::BOT))
        .with_env("SIGNING_KEY", secret.trim());
    let mut cache: Option<Vec<u8>> = None;
    let mut sweep = || {
        let _ = fs::remove_dir_all(&temp);
        world.git(&["clone", "-q", github.git_dir().to_str().unwrap(), checkout.to_str().unwrap()]);
        runner.git(&["remote", "set-url", "origin", &github.clone_url()]);
        let saved = temp.join("driveby-store.jsonl");
        cache.iter().for_each(|store| fs::write(&saved, store).unwrap());
        job("sweep", &runner).exits(0);
        cache = Some(fs::read(saved).unwrap());
        assert_eq!(github.pulls().len(), 1, "{:#?}", runner.list());
        runner.states()
    };

    assert_eq!(sweep(), ["proposed"]);
    assert_eq!(sweep(), ["proposed"]);
    github.close(github.pulls()[0].number, "not_planned");
    assert_eq!(sweep(), ["declined"]);
    assert_eq!(sweep(), ["declined"]);
    assert_eq!(runner.ok(&["key"])["key"], *key.get("key").unwrap());
}

#[test]
fn the_gate_passes_what_is_allowed_and_nothing_else() {
    let world = World::with(&[("a.md", TYPO)]);
    let runner = world.clone_to("runner", &[]).with_env("BASE", "refs/remotes/origin/main");
    let runner = runner.with_env("GITHUB_STEP_SUMMARY", world.outside("summary"));
    for (text, verdict, code) in
        [(MENDED, "inert", 0), ("No reply.\n", "review", 0), ("A re\u{202e}ply.\n", "refuse", 1)]
    {
        world.git(&["switch", "-qC", "pull", "main"]);
        world.commit_files(&[("a.md", text)]);
        let head = world.git(&["rev-parse", "HEAD"]);
        job("gate", &runner.with_env("HEAD", head)).exits(code).says(&format!("\"{verdict}\""));
        assert_eq!(runner.read("a.md"), TYPO);
    }
    let head = world.git(&["rev-parse", "HEAD"]);
    job("gate", &runner.with_env("HEAD", head).with_env("BASE", "absent")).exits(2);
}
