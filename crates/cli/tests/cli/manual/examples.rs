//! Every command line and every TOML block, on any page, is accepted by what would read it.

use std::collections::BTreeMap;

use driveby_assets::verify::Cases;

use super::page::Page;
use crate::world::{World, text};

/// What stands for a value that the parser looks at.
const PLACEHOLDERS: [(&str, &str); 7] = [
    ("ID", "1"),
    ("KIND", "github"),
    ("N", "1"),
    ("ROLE", "operator"),
    ("RULE", "skill-name"),
    ("S", "1"),
    ("SHELL", "bash"),
];

/// The arguments of each `driveby` in a line of shell. `gossip` takes any words.
fn calls(line: &str) -> Vec<Vec<String>> {
    let line = line.replace(['[', ']', '…'], "").replace("...", "");
    let words = shlex::split(&line).unwrap_or_else(|| line.split(' ').map(Into::into).collect());
    let commands = words.split(|word| ["|", "&&", "||", ">", ">>"].contains(&word.as_str()));
    let calls = commands.filter_map(|command| {
        let mut words = command.iter().skip_while(|word| word.contains('='));
        (words.next()? == "driveby").then_some(words)
    });
    let filled = |word: &String| {
        PLACEHOLDERS.iter().find(|it| it.0 == word).map_or(word.clone(), |it| it.1.into())
    };
    calls.map(|words| words.filter(|word| *word != "--json").map(filled).collect()).collect()
}

/// The directory is looked at once the arguments are parsed, and before anything is done.
fn objection(world: &World, args: &[String]) -> Option<String> {
    let args = ["-C", "absent"].into_iter().chain(args.iter().map(String::as_str));
    let reply = world.call(&Vec::from_iter(args));
    // Help is printed even so.
    let error = (reply.code != Some(0)).then(|| reply.json()["error"].clone())?;
    let message = text(&error["message"]);
    (!message.starts_with("there is no directory")).then(|| message.into())
}

#[test]
fn the_parser_accepts_every_command_line() {
    let mut found = BTreeMap::new();
    for page in Page::all().iter().filter(|page| page.name != "docs/cli.md") {
        let lines = page.blocks.iter().flat_map(|block| block.commands()).map(|it| (it.0, true));
        for (line, is_whole) in lines.chain(page.spans.iter().map(|span| (span.clone(), false))) {
            found
                .extend(calls(&line).into_iter().map(|args| ((args, is_whole), page.name.clone())));
        }
    }
    assert!(found.len() > 50, "{found:?}");

    let world = World::init(&[]);
    assert!(objection(&world, &calls("A=1 driveby sweep [--wet] # why")[0]).is_some());
    let rejected = found.iter().filter_map(|((args, is_whole), page)| {
        let why = objection(&world, args)?;
        // A sentence may name a command without its arguments.
        let lacks_arguments = why.contains("required") || why.contains("requires a subcommand");
        (*is_whole || !lacks_arguments).then(|| format!("{page}: {}: {why}", args.join(" ")))
    });
    let rejected = Vec::from_iter(rejected);
    assert!(rejected.is_empty(), "{rejected:#?}");
}

fn load(world: &World, file: &str, toml: &str) -> Result<(), String> {
    let is_the_operators = file == "config.toml";
    world.configure(if is_the_operators { toml } else { "" });
    world.commit_files(&[(".driveby.toml", if is_the_operators { "" } else { toml })]);
    let reply = world.call(&["sweep", "--dry-run"]);
    if reply.code == Some(0) { Ok(()) } else { Err(text(&reply.json()["error"]["message"]).into()) }
}

/// A block that does not name its file must be one of the three kinds.
#[test]
fn a_loader_accepts_every_toml_block() {
    let world = World::init(&["-b", "main"]);
    for file in ["config.toml", ".driveby.toml"] {
        assert!(load(&world, file, "sweep = true").unwrap_err().contains("unknown key"));
    }
    let (mut count, mut rejected) = (0, Vec::new());
    for page in Page::all() {
        for (file, toml) in page.blocks.iter().flat_map(|block| block.files()) {
            let loaded = match file {
                Some(file) => load(&world, file, &toml),
                None if Cases::from_toml(&toml).is_ok() => Ok(()),
                None => load(&world, "config.toml", &toml).or_else(|first| {
                    load(&world, ".driveby.toml", &toml).map_err(|then| format!("{first}; {then}"))
                }),
            };
            count += 1;
            rejected.extend(loaded.err().map(|why| format!("{}: {why}", page.name)));
        }
    }
    assert!(count > 15 && rejected.is_empty(), "of {count}: {rejected:#?}");
}
