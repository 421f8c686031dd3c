//! Where each command runs when DRIVEBY_URL is set. A new command has to be put into the table.

use std::collections::BTreeSet;

use super::Impostor;
use crate::world::{TYPO, World};
use Place::{Here, OnTheServersMachine, Server, Shown};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    /// It asks the server.
    Server,
    /// It needs no store.
    Here,
    /// A client is told to run it there.
    OnTheServersMachine,
    /// It takes input or does not end, so other tests show it.
    Shown,
}

const PLACES: &[(&str, Place)] = &[
    ("", Server),
    ("list", Server),
    ("show f1", Server),
    ("next", Server),
    ("sweep", Server),
    ("sweep --dry-run", Server),
    ("run", Server),
    ("run --once", Server),
    ("release f1", Server),
    ("dismiss f1", Server),
    ("retry f1", Server),
    ("pause", Server),
    ("resume", Server),
    ("pool", Server),
    ("pool arm", Server),
    ("pool drain", Server),
    ("pool lock cart", Server),
    ("pool unlock cart", Server),
    ("clusters", Server),
    ("clusters show c1", Server),
    ("clusters mute c1", Server),
    ("clusters --from lines.jsonl", Here),
    ("known slow", Server),
    ("retro", Server),
    ("audit --no-linters", Here),
    ("improve --guard", Here),
    ("watch", Server),
    ("watch --stop", Server),
    ("insights", Server),
    ("insights --explain n1", Server),
    ("feedback n1 useful", Server),
    ("context", Server),
    ("gate HEAD HEAD", Here),
    ("drill", Server),
    ("autonomy", Server),
    ("report", Server),
    ("verify HEAD", Server),
    ("key", Server),
    ("key rotate", Server),
    ("token list", Server),
    ("repos list", Server),
    ("store export", Server),
    ("store backup copy.db", OnTheServersMachine),
    ("init --dry-run --agent codex", Here),
    ("connect", Server),
    ("connect --issue-form", Here),
    ("checks", Here),
    ("doctor", Server),
    ("completions bash", Here),
    ("nominate a.md:1 wrong", Server),
    ("gossip", Shown),
    ("hook", Shown),
    ("mcp", Shown),
    ("serve", Shown),
    ("work", Shown),
];

#[test]
fn every_command_has_a_place() {
    let help = World::init(&[]).plain(&["--help"]).exits(0).stdout;
    let (commands, _) = help.split_once("\nOptions:").unwrap();
    let name = |line: &str| line.split(' ').next().unwrap().to_owned();
    let mut listed: BTreeSet<_> =
        commands.lines().filter_map(|line| line.strip_prefix("  ")).map(name).collect();
    listed.insert(String::new());
    assert_eq!(listed, PLACES.iter().map(|(line, _)| name(line)).collect());
}

#[test]
fn each_goes_where_it_belongs_and_none_makes_a_store() {
    let world = World::with(&[("a.md", TYPO), ("lines.jsonl", r#"{"id": "1", "text": "slow"}"#)]);
    world.configure("[clusters]\nmodel = 'off'\n");
    world.git(&["remote", "add", "origin", "https://git.example/acme/app.git"]);
    let refusal = r#"{"error": {"code": "forbidden", "message": "it was asked", "hint": "ask"}}"#;
    let server = Impostor::answering(Some("403 Forbidden"), refusal);
    let client = server.before(&world);
    for (line, place) in PLACES.iter().filter(|(_, place)| *place != Shown) {
        let reply = client.call(&line.split_whitespace().collect::<Vec<_>>());
        let found = match &reply.stdout {
            said if said.contains("it was asked") => Server,
            said if said.contains("on the server's machine") => OnTheServersMachine,
            _ => Here,
        };
        assert_eq!(found, *place, "{line}: {reply:?}");
        assert!(found != Here || reply.code != Some(2), "{line}: {reply:?}");
        assert!(!world.home().join("store.db").exists(), "{line}");
    }
}
