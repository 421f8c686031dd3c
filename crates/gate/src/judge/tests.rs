//! No rule is redundant: each stops some patch that the others would judge more mildly.

use driveby_core::{FileMode, FileVersion, Globs, MemoryTree};

use super::*;

const TYPO: (&str, &str) = ("# For teh user.\n", "# For the user.\n");

/// A path with its text before and after.
fn caught_only_by(rule: Rule) -> (&'static str, (String, String)) {
    let (path, (before, after)) = match rule {
        Rule::TooLarge => return ("a.md", (String::new(), "a\n".repeat(2000))),
        Rule::Secret => {
            let token = ["ghp", "q7Rk2LmZ9xWb4NcT8vYh3JdF6sGp1AeU5oKi"].join("_");
            return ("a.md", (String::new(), token));
        }
        Rule::Symlink | Rule::Submodule | Rule::FileMode | Rule::OutOfScope => ("a.py", TYPO),
        Rule::UnsafePath => ("GIT~1/a.py", TYPO),
        Rule::Binary => ("a.bin", ("\0a", "\0b")),
        Rule::Encoding => ("a.md", ("a\n", "a\r\n")),
        Rule::HiddenCharacter => ("a.md", ("a", "a\u{202e}")),
        Rule::LookAlike => ("a.md", ("pay", "p\u{430}y")),
        Rule::CheckConfig => ("_typos.toml", TYPO),
        Rule::Suppression => ("a.py", ("a\n", "a  # noqa\n")),
        Rule::TestRemoved => ("test_a.py", ("def test_a(): f()\n", "def a(): f()\n")),
        Rule::TestSkipped => ("a.test.js", ("it('a', f)\n", "it.skip('a', f)\n")),
        Rule::TestEmptied => ("test_a.py", ("assert f()\n", "f()\n")),
        Rule::Auth => ("auth.py", TYPO),
        Rule::Crypto => ("crypto.py", TYPO),
        Rule::Permissions => ("permissions.py", TYPO),
        Rule::Ci => ("ci/a.py", TYPO),
        Rule::Release => ("release.py", TYPO),
        Rule::Lockfile => ("Cargo.lock", TYPO),
        Rule::Manifest => ("setup.py", TYPO),
        Rule::Migration => ("migrations/a.py", TYPO),
        Rule::AgentInstructions => ("AGENTS.md", TYPO),
        Rule::OwnConfig => (".driveby.toml", TYPO),
        Rule::Protected => ("billing/a.py", TYPO),
        Rule::SecurityEdit => ("a.py", ("get(a)\n", "get(a, verify=False)\n")),
        Rule::Unproved => ("a.md", ("At least two.", "At most two.")),
        Rule::Unparsed => ("a.yaml", TYPO),
        Rule::NotProse => ("a.py", ("recieve()\n", "receive()\n")),
        Rule::PackageName => ("a.md", ("So pip install reqests", "So pip install requests")),
        Rule::LinkTarget => ("a.md", ("[a](https://a.example)", "[a](https://b.example)")),
        Rule::LinkedHeading => ("linked.md", TYPO),
        Rule::PulledIn => ("usage.md", TYPO),
        Rule::NotOwnText => ("vendor/a.py", TYPO),
    };
    (path, (before.to_owned(), after.to_owned()))
}

#[test]
fn switching_any_rule_off_makes_some_verdict_milder() {
    let tree = MemoryTree::of(&[
        ("lib.rs", "include_str!(\"usage.md\");"),
        ("index.md", "[a](linked.md#for-teh-user)"),
    ]);
    let policy = GatePolicy { protected: Globs::new(vec!["billing".into()]).unwrap() };
    for &rule in Rule::ALL {
        let (path, (before, after)) = caught_only_by(rule);
        let mode = match rule {
            Rule::Symlink => FileMode::Symlink,
            Rule::Submodule => FileMode::Submodule,
            Rule::FileMode => FileMode::Executable,
            _ => FileMode::Regular,
        };
        let change = FileChange {
            path: path.parse().unwrap(),
            before: Some(FileVersion { mode: FileMode::Regular, bytes: before.into() }),
            after: Some(FileVersion { mode, bytes: after.into() }),
        };
        let patch = Patch { changes: vec![change] };
        let scope = if rule == Rule::OutOfScope { Scope::Paths(vec![]) } else { Scope::Anywhere };
        let verdict = |gate: Gate<'_>| gate.judge(&patch, &scope).unwrap().verdict;
        assert_eq!(verdict(Gate::new(&tree, &policy)), rule.verdict(), "{rule:?}");
        assert!(verdict(Gate::new(&tree, &policy).without(rule)) < rule.verdict(), "{rule:?}");
    }
}
