//! Enrolling repositories, one by one and from an App's installation.

use std::fs;

use driveby_fakes::FakeGithub;
use driveby_testkit::{Fault, Postgres};
use serde_json::json;

use super::Server;
use crate::forge::Hosted;
use crate::gossip::{DISTILLER, FILES, SLOW, with_the_model};
use crate::world::{Running, TYPO, World, text, texts, wait_until};

#[test]
fn a_repository_is_added_by_its_url_and_left_alone_once_removed() {
    let hosted = Hosted::unconnected(&[("a.md", TYPO), ("b.md", TYPO)]);
    let identity = format!("127.0.0.1/{}", hosted.gitea.project);
    assert_eq!(hosted.ok(&["-C", "/", "repos", "add", &hosted.gitea.url()])["repo"], identity);
    hosted.nominate("a.md:1", &[]);
    assert_eq!(hosted.ok(&["repos"])[0]["waiting"], 1);

    assert_eq!(hosted.ok(&["repos", "remove", &identity.to_uppercase()])["removed"][0], identity);
    assert_eq!(hosted.ok(&["repos"]), json!([]));
    hosted.run_once();
    assert_eq!(hosted.issues("all").len() + hosted.pulls("all").len(), 0);
    for refused in [&["nominate", "b.md:1", "a typo"][..], &["sweep"]] {
        hosted.call(refused).fails(1, "wrong-state");
    }

    hosted.ok(&["repos", "add", &hosted.gitea.url()]);
    hosted.run_once();
    assert_eq!(hosted.issues("all").len(), 1);
}

#[test]
fn an_owners_defaults_and_a_repositorys_budget_bind_the_engine() {
    let hosted = Hosted::with(&[("a.md", TYPO), ("b.md", TYPO)]);
    let owners = "[repos.'127.0.0.1/*']\nlimits = { open_proposals = 1, batch_size = 1 }\n";
    let reviewer = crate::forge::REVIEWER;
    hosted.configure(&format!("{reviewer}{owners}{}budget.per_day = 0", hosted.table()));
    assert!(text(&hosted.sweep()["model_wait"]).contains("budget"));
    assert_eq!(hosted.pulls("all").len(), 0);

    hosted.configure(&format!("{reviewer}{owners}"));
    hosted.run_once();
    assert_eq!(hosted.states(), ["proposed", "queued"]);
}

#[test]
fn a_token_cannot_have_the_forge_token_sent_to_a_host_of_its_choice() {
    let (first, second) =
        (Hosted::unconnected(&[("a.md", TYPO)]), Hosted::unconnected(&[("a.md", TYPO)]));
    let server = Server::start_as(&first.world, &first);
    server.wait_until_active();
    let client = server.pointed_here(&second, &server.token("ops", "operator", &[]));
    client.call(&["connect"]).fails(2, "forbidden");

    first.ok(&["repos", "add", &first.gitea.url()]);
    let decoy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    decoy.set_nonblocking(true).unwrap();
    let url = format!("http://{}/{}.git", decoy.local_addr().unwrap(), second.gitea.project);
    assert_eq!(client.ok(&["repos", "add", &url])["url"], first.gitea.gitea.url());
    assert!(decoy.accept().is_err());
    client.ok(&["connect"]);

    let theirs = format!("127.0.0.1/{}", second.gitea.project);
    let scoped = server.pointed_here(&second, &server.token("team", "operator", &[&theirs]));
    assert_eq!(texts(&scoped.ok(&["repos"]), "repo"), [&theirs]);
    scoped.call(&["repos", "add", &first.gitea.url()]).fails(2, "forbidden");
    scoped.call(&["repos", "remove", &first.gitea.url()]).fails(2, "not-found");

    let owner =
        server.pointed_here(&second, &server.token("own", "operator", &["127.0.0.1/own/*"]));
    let too_deep = format!("127.0.0.1/own/{}", first.gitea.project);
    owner.call(&["repos", "add", &too_deep]).fails(2, "usage").says("is not the address of");
    for typed in ["", "acme/app", "127.0.0.1/own/*", "/srv/own/app", "file:///srv/own/app"] {
        owner.call(&["repos", "add", typed]).fails(2, "usage").says("--installation");
    }
    assert_eq!(owner.ok(&["repos"]), json!([]));
    assert_eq!(scoped.ok(&["repos", "add", &theirs.to_uppercase()])["repo"], theirs);
}

#[test]
fn a_server_keeps_its_own_clone_of_what_was_added_from_another_home() {
    let hosted = Hosted::unconnected(&[("a.md", TYPO)]);
    let place = hosted.with_env("DRIVEBY_DATABASE_URL", Postgres::shared().new_database());
    let server = Server::start_as(&hosted.world, &place);
    server.wait_until_active();
    let elsewhere = hosted.world.outside("operator");
    place.with_env("DRIVEBY_HOME", &elsewhere).ok(&["repos", "add", &hosted.gitea.url()]);
    fs::remove_dir_all(&elsewhere).unwrap();
    wait_until("it has made a clone", || hosted.world.home().join("mirrors").exists());
    assert!(!elsewhere.exists());
}

#[test]
fn a_nomination_waits_while_the_server_has_no_clone_and_the_forge_is_down() {
    let hosted = Hosted::unconnected(&[("a.md", TYPO)]);
    let proxy = hosted.connect_through_a_proxy(1);
    proxy.script(|_| Some(Fault::BadGatewayBefore));
    fs::remove_dir_all(hosted.world.home().join("mirrors")).unwrap();
    let server = Server::start_as(&hosted.world, &hosted);
    server.wait_until_active();
    let token = server.token("ann", "nominator", &[]);
    let repo = format!("127.0.0.1/{}", hosted.gitea.project).to_uppercase();
    let nomination = json!({"repo": repo, "path": "a.md", "line": 1, "claim": "a typo"});
    server.post("/v1/nominate", &token, &nomination).fails(503, "unavailable");
    proxy.script(|_| None);
    let mut answer = json!({});
    wait_until("it is taken", || {
        answer = server.post("/v1/nominate", &token, &nomination).json();
        answer["error"]["code"] != "unavailable"
    });
    assert_eq!(answer["class"], "typo", "{answer}");
}

#[test]
fn gossip_makes_no_finding_in_a_repository_while_it_is_removed() {
    let hosted = Hosted::with(&FILES);
    hosted.configure(&with_the_model(DISTILLER));
    hosted.three_say(SLOW);
    hosted.ok(&["repos", "remove", &hosted.gitea.url()]);
    hosted.run_once();
    assert_eq!(hosted.list().len(), 0);
    hosted.ok(&["repos", "add", &hosted.gitea.url()]);
    hosted.run_once();
    assert_eq!(hosted.states(), ["held"]);
}

#[test]
fn an_installation_is_followed_as_its_repositories_come_and_go() {
    let (world, github) = (World::with(&[("a.md", TYPO)]), FakeGithub::start());
    world.git(&["push", "-qf", github.git_dir().to_str().unwrap(), "main"]);
    world.git(&["remote", "add", "origin", &github.clone_url()]);
    let account = github.clone_url().rsplit_once('/').unwrap().0.to_owned();
    let follow = ["repos", "add", "--installation", &account];
    world.call(&follow).fails(2, "no-access").says("key_file");

    let keys = github.install_app();
    let app = format!("{{ id = {}, key_file = '{}' }}", keys.id, keys.pkcs1_file.display());
    world.configure(&format!("[forges.\"127.0.0.1\"]\nkind = 'github'\napp = {app}"));
    let enrolled = world.ok(&follow);
    let (identity, scope) = (text(&enrolled[0]["repo"]), text(&enrolled[0]["installation"]));
    assert_eq!(world.sweep()["findings"][0]["state"], "proposed");

    let after = |minutes: u32, expected: &[&str]| {
        let later = world.later(&format!("+{minutes}m"));
        let _engine = Running::start(later.driveby(&["run"]));
        wait_until("the installation has been read", || {
            texts(&world.ok(&["repos"]), "repo") == expected
        });
    };
    github.configure(|it| it.is_archived = true);
    after(20, &[]);
    github.configure(|it| it.is_archived = false);
    after(40, &[identity]);

    world.ok(&["repos", "remove", identity]);
    assert_eq!(world.ok(&follow), json!([]), "what a person removed stays removed");
    world.ok(&["repos", "add", &github.clone_url()]);
    assert_eq!(world.ok(&["repos", "remove", scope])["removed"], json!([identity]));
}

#[test]
fn one_repositorys_tight_limit_pauses_nobody_in_the_others() {
    let lines: String = (0..4).map(|n| format!("Reader {n}. {TYPO}")).collect();
    let tight = (".driveby.toml", "limits.nominator_per_hour = 1\n");
    let world = World::with(&[("a.md", &lines), tight]);
    let [.., last] = [1, 2, 3, 4].map(|line| world.nominate(&format!("a.md:{line}"), &[]));
    assert_eq!(world.states(), ["queued", "new", "new", "new"]);
    assert!(!text(&last["reason"]).contains("flooding"), "{last}");
}
