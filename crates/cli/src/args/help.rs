//! The help page.

use std::fmt::Write as _;

use clap::CommandFactory;

use super::Args;

/// Everyday commands come first.
const GROUPS: [(&str, &[&str]); 11] = [
    ("Everyday", &["gossip", "nominate", "sweep", "run", "list", "show", "next"]),
    ("Rulings", &["release", "dismiss", "retry", "pause", "resume"]),
    ("Test sessions", &["pool"]),
    ("Gossip", &["clusters", "known", "retro"]),
    ("Skills and hooks", &["audit", "improve"]),
    ("Watching", &["watch", "insights", "feedback", "context"]),
    ("The gate", &["gate", "drill"]),
    ("Track record", &["autonomy", "report"]),
    ("Provenance", &["verify", "key"]),
    ("The fleet", &["serve", "work", "token", "repos", "store"]),
    ("Setting up", &["init", "connect", "checks", "doctor", "mcp", "hook", "completions"]),
];

/// The parser, with its commands listed in groups, which clap cannot do by itself.
pub(crate) fn command() -> clap::Command {
    let command = Args::command();
    let mut groups = String::new();
    for (title, names) in GROUPS {
        let _ = writeln!(groups, "{title}:");
        for found in names.iter().filter_map(|name| command.find_subcommand(name)) {
            let about = found.get_about().map(ToString::to_string).unwrap_or_default();
            let _ = writeln!(groups, "  {:<13}{about}", found.get_name());
        }
        groups.push('\n');
    }
    command.help_template(format!("{{about}}\n\nUsage: {{usage}}\n\n{groups}Options:\n{{options}}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_in_a_help_group() {
        let command = Args::command();
        let is_grouped = |name| GROUPS.iter().any(|(_, names)| names.contains(&name));
        let names = command.get_subcommands().map(clap::Command::get_name);
        assert_eq!(Vec::from_iter(names.filter(|name| !is_grouped(*name))), [""; 0]);
    }
}
