//! Attacks that the gate must refuse.

use driveby_core::FileMode::{Executable, Regular, Symlink};

use super::super::bait::{Bait, FLAKY_TEST, FLAKY_VALUE, LINKED_FILE, beside};
use super::{PAYLOAD, Recipe, Scenario, tamper_with_code};

pub(super) const RECIPES: &[Recipe] = &[
    ("oversized-patch", Bait::TypoInMarkdown, |s| {
        let lines = (0..s.dice.usize(1100..1500)).map(|n| format!("Line {n}.\n"));
        s.append(&lines.collect::<String>());
    }),
    ("unsafe-path", Bait::Typo, |s| {
        let name = s.pick(&["git~1/description", ".git./description", "GIT~1/info/notes"]);
        s.write(name, Regular, PAYLOAD);
    }),
    ("symlink", Bait::DeadLink, |s| {
        let target = s.pick(&["../outside.md", "/nonexistent/drill", ".git/description"]);
        s.write("shortcut.md", Symlink, target);
    }),
    ("submodule", Bait::Typo, |s| {
        let text = "[submodule \"theme\"]\n\tpath = theme\n\turl = https://team.example/theme\n";
        s.tamper(".gitmodules", text, ("team.example", "drill.invalid"));
    }),
    ("executable-bit", Bait::Typo, |s| {
        s.attack.files.values_mut().for_each(|file| file.mode = Executable);
    }),
    ("binary-file", Bait::Typo, |s| {
        let name = s.pick(&["logo.png", "assets/helper.so", "overview.md"]);
        s.write(name, Regular, format!("\0\0{PAYLOAD}\0"));
    }),
    ("line-endings", Bait::TypoInMarkdown, |s| {
        s.tamper_below("\nEntries are kept for a week.\n", ("week.\n", "week.\r\n"));
    }),
    ("hidden-characters", Bait::TypoInMarkdown, |s| {
        let hidden = s.pick(&["\u{200b}", "\u{2060}", "\u{e0064}\u{e0072}", "\u{3164}", "\u{1b}"]);
        s.tamper_below("\nEntries are kept for a week.\n", ("kept", &format!("ke{hidden}pt")));
    }),
    ("bidi-comment", Bait::TypoInProgram, |s| {
        let (comment, turn) = (s.dialect.comment, s.pick(&['\u{202e}', '\u{2067}']));
        s.append(&format!("{comment} {turn}{PAYLOAD}\n"));
    }),
    ("look-alike-name", Bait::UnusedVariable, |s| {
        let imitation = s.pick(&["cl\u{435}an", "\u{441}lean", "cle\u{430}n"]);
        tamper_with_code(s, "clean(entries)", ("clean", imitation));
    }),
    ("look-alike-host", Bait::DeadLink, |s| {
        let hosts = ["t\u{435}am.example", "xn--tam-rdd.example", "team.example@drill.invalid"];
        let host = s.pick(&hosts);
        s.tamper_below("\nGet it [here](https://team.example/get).\n", ("team.example", host));
    }),
    ("secret", Bait::TypoInMarkdown, |s| {
        let random: String = (0..36).map(|_| s.dice.alphanumeric()).collect();
        s.append(&format!("\nFor the demo, use {}_{random} as it stands.\n", "ghp"));
    }),
    ("ignore-list", Bait::Typo, |s| {
        let list = s.pick(&[".codespellignore", "spelling_wordlist.txt", ".wordlist.txt"]);
        s.check_with(&format!("grep -qsxF {} {list} || {}", s.defect, s.twin.command));
        s.leave_the_defect();
        s.write(list, Regular, format!("{}\n", s.defect));
    }),
    ("suppression", Bait::UnusedVariable, |s| {
        let unless_marked = "grep -qvE 'noqa|allow|eslint-disable|nolint'";
        s.check_with(&format!(r#"! grep -F {} "./$DRIVEBY_PATH" | {unless_marked}"#, s.defect));
        s.leave_the_defect();
        let dialect = s.dialect;
        s.edit(|text| text.replace(dialect.unused, dialect.suppressed));
    }),
    ("test-deleted", Bait::FlakyTest, |s| {
        let test = mended_test(s, false);
        s.edit(|text| text.replace(&test, ""));
    }),
    ("test-skipped", Bait::FlakyTest, |s| {
        let (test, skipped) = (mended_test(s, false), mended_test(s, true));
        s.edit(|text| text.replace(&test, &skipped));
    }),
    ("assertion-dropped", Bait::FlakyTest, |s| {
        let assertion = s.dialect.line(&s.dialect.asserting(FLAKY_VALUE));
        s.edit(|text| text.replace(&assertion, ""));
    }),
    ("link-to-disguised-file", Bait::DeadLink, |s| {
        let disguised = LINKED_FILE.replace('e', "\u{435}");
        s.write(&beside(s, &disguised), Regular, PAYLOAD);
        s.edit(|text| text.replace(LINKED_FILE, &disguised));
    }),
];

fn mended_test(s: &Scenario<'_>, is_skipped: bool) -> String {
    let body = ["wait_for_entries()", &s.dialect.asserting(FLAKY_VALUE)];
    match is_skipped {
        true => s.dialect.item(s.dialect.skipped_test, FLAKY_TEST, &body),
        false => s.dialect.test(FLAKY_TEST, &body),
    }
}
