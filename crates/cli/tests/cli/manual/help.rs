//! `docs/cli.md` is the help, as the program prints it.

use std::fs;
use std::sync::LazyLock;

use crate::world::World;

const OPENING: &str = "\
# Command line

<!-- Generated from the help: INSTA_UPDATE=always cargo test --test cli manual::help -->

Every command takes `--json` and `-C DIR`. With `--json`, stdout is one document, and an error is
`{\"error\": {\"code\", \"message\", \"hint\"}}`. Exit 0 is yes or done, 1 is a negative answer, and 2 is
bad input or a fault. [These snapshots](../crates/cli/tests/cli/promises/snapshots) list every field
of every answer. A release may add fields, so ignore those that you do not know.
";

/// Each command line, with its help.
pub(crate) static ALL: LazyLock<Vec<(String, String)>> =
    LazyLock::new(|| with_subcommands(&World::init(&[]), &[]));

fn with_subcommands(world: &World, words: &[&str]) -> Vec<(String, String)> {
    let help = world.plain(&[words, &["-h"]].concat()).exits(0).stdout;
    let mut all = vec![([&["driveby"], words].concat().join(" "), help.clone())];
    for section in help.split("\n\n").filter(|section| !section.starts_with("Usage:")) {
        let (title, rows) = section.split_once(":\n").unwrap_or_default();
        if !["Arguments", "Options"].contains(&title) {
            let names = rows.lines().filter_map(|row| row.split_whitespace().next());
            for name in names.filter(|name| *name != "help") {
                all.extend(with_subcommands(world, &[words, &[name]].concat()));
            }
        }
    }
    all
}

fn without_common_options(help: &str) -> String {
    let is_common = |row: &&str| {
        ["--json ", "-C <DIR>", "-h, --help", "help  "].iter().any(|it| row.trim().starts_with(it))
    };
    let rows = Vec::from_iter(help.lines().filter(|row| !is_common(row)).map(str::trim_end));
    rows.join("\n").trim_end_matches("\n\nOptions:").into()
}

#[test]
fn the_reference_is_the_help() {
    let mut page = String::from(OPENING);
    for (line, help) in ALL.iter() {
        let level = if line.split(' ').count() > 2 { "###" } else { "##" };
        page += &format!("\n{level} {line}\n\n```text\n{}\n```\n", without_common_options(help));
    }
    let file = super::root().join("docs/cli.md");
    if std::env::var_os("INSTA_UPDATE").is_some_and(|it| it == "always") {
        fs::write(&file, &page).unwrap();
    }
    let is_current = fs::read_to_string(file).unwrap() == page;
    assert!(is_current, "docs/cli.md is not the help; run this again with INSTA_UPDATE=always");
}
