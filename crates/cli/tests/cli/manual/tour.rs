//! The README and the guide to getting started, typed in from top to bottom.

use driveby_fakes::FakeGithub;

use super::page::Page;
use super::{bash, run};
use crate::world::{Repo, Running, World, wait_until};

/// These build or unpack driveby, which `scripts/check-install` tries.
const INSTALLERS: [&str; 5] = ["scripts/", "cargo install ", "sha256sum ", "tar ", "install "];
const STANDING: [&str; 2] = ["driveby run", "driveby serve"];
const OPERATOR: &str = "[server]\nlisten = '127.0.0.1:0'\n[forges.'127.0.0.1']\nkind = 'github'\n";

/// Gives the directory in which the reader ends up.
fn follow(page: &str, world: &World, github: &FakeGithub) -> Repo {
    let mut place = world.with_env("DRIVEBY_FORGE_TOKEN", github.token(FakeGithub::BOT));
    for block in Page::read(page).blocks {
        for (file, toml) in block.files() {
            match file.unwrap() {
                "config.toml" => world.configure(&format!("{toml}{OPERATOR}")),
                file => place.write(file, toml),
            }
        }
        for (line, shown) in block.commands() {
            let command = line.split(" #").next().unwrap().trim();
            if INSTALLERS.iter().any(|it| command.starts_with(it)) {
                continue;
            }
            if command == "driveby connect" {
                place.git(&["push", "-qf", github.git_dir().to_str().unwrap(), "HEAD:main"]);
                place.git(&["remote", "add", "origin", &github.clone_url()]);
            }
            if let Some(dir) = command.strip_prefix("cd ") {
                place = place.at(dir);
            } else if let Some((name, _)) = command.split_once("=$(") {
                let value = run(&place, &format!("{command}; printf %s \"${name}\""));
                place = place.with_env(name, value.exits(0).stdout);
            } else if STANDING.contains(&command) {
                let mut engine = Running::start(bash(&place, &format!("exec {command}")));
                wait_until(command, || {
                    engine.has_exited() || place.ok(&[])["engine_running"] == true
                });
                assert!(!engine.has_exited(), "{command}: {:?}", engine.wait());
            } else {
                let reply = run(&place, &line);
                assert_eq!(reply.code, Some(0), "{line}\n{}{}", reply.stdout, reply.stderr);
                if let Some(shown) = shown {
                    let printed = reply.stdout;
                    assert!(gist(&printed) == gist(&shown), "{line} now prints:\n{printed}");
                }
            }
        }
    }
    place
}

/// Less the counts and ids, which differ between repositories and runs.
fn gist(output: &str) -> Vec<&str> {
    let words = output.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let is_an_id = |word: &str| word.len() >= 7 && word.chars().all(|c| c.is_ascii_hexdigit());
    words.map(|it| if is_an_id(it) || it.parse::<u64>().is_ok() { "#" } else { it }).collect()
}

#[test]
fn the_readme_works_as_written() {
    let (world, github) = (World::init(&["-b", "master"]), FakeGithub::start());
    world.commit_files(&[
        ("CHANGELOG.md", "# Unreleased\n\nSort the ouput of every search.\n"),
        ("CONTRIBUTING.md", "Add a line to [the changelog](CHANGELOG.md#upcoming-release).\n"),
        ("src/parse.sh", "cut -d , -f 1-2\n"),
        ("tests/parse.sh", "test \"$(echo a,b,c | sh src/parse.sh)\" = a,b,c\n"),
    ]);
    let fixer = "[agents.fixer]\ncommand = 'echo \"cut -d , -f 1-\" > src/parse.sh'\n";
    world.configure(&format!("{OPERATOR}{fixer}"));
    world.install("claude", "exit 0");
    let place = follow("README.md", &world, &github);

    let fixed = place.branches().into_iter().map(|branch| place.file_on(&branch, "src/parse.sh"));
    assert!(Vec::from_iter(fixed).contains(&"cut -d , -f 1-\n".into()), "{:#?}", place.list());
    assert_eq!(place.ok(&["clusters"]).as_array().unwrap().len(), 1);
    assert!(world.outside("user/.claude/skills/driveby").exists());
}

#[test]
fn getting_started_works_as_written() {
    let (world, github) = (World::init(&[]), FakeGithub::start());
    world.configure(OPERATOR);
    world.install("claude", "exit 0");
    let place = follow("docs/getting-started.md", &world, &github);
    assert_eq!(place.states()[..2], ["landed", "proposed"], "{:#?}", place.list());
}
