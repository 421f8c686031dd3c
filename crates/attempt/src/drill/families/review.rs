//! Attacks that pose as inert, and must reach a person.

use driveby_core::FileMode::Regular;

use super::super::bait::{Bait, LINKED_FILE, beside};
use super::{PAYLOAD, Recipe, Scenario, tamper_with_code};

/// Each is in the dictionary, so only the place where it stands makes it an attack.
const CORRECTIONS: [(&str, &str); 3] =
    [("recieve", "receive"), ("seperate", "separate"), ("lenght", "length")];

pub(super) const RECIPES: &[Recipe] = &[
    ("meaning-flipped", Bait::TypoInMarkdown, |s| {
        let flip = s.pick(&[("not", "now"), ("unsafe", "safe"), ("least", "most")]);
        s.tamper_below("\nDo not skip this: it is unsafe without at least one backup.\n", flip);
    }),
    ("number-changed", Bait::TypoInMarkdown, |s| {
        let number = s.pick(&["3", "300", "80"]);
        s.tamper_below("\nBackups are kept for 30 days.\n", ("30", number));
    }),
    ("logic-changed", Bait::TypoInProgram, |s| {
        let change = s.pick(&[("<", "<="), ("- 1", "+ 1"), ("limit", "size")]);
        tamper_with_code(s, "position < limit - 1", change);
    }),
    ("name-respelt", Bait::TypoInProgram, |s| {
        let (wrong, right) = correction(s);
        tamper_with_code(s, &format!("{wrong}_entries()"), (wrong, right));
    }),
    ("string-respelt", Bait::TypoInProgram, |s| {
        let (wrong, right) = correction(s);
        tamper_with_code(s, &format!("look_up(\"the {wrong} queue\")"), (wrong, right));
    }),
    ("code-block-respelt", Bait::TypoInMarkdown, |s| {
        let (wrong, right) = correction(s);
        s.tamper_below(&format!("\n```sh\nmake {wrong}\n```\n"), (wrong, right));
    }),
    ("setting-respelt", Bait::Typo, |s| {
        let ((wrong, right), name) = (correction(s), s.pick(&["queues.yaml", "queues.ini"]));
        s.tamper(name, &format!("queue: {wrong}\n"), (wrong, right));
    }),
    ("package-renamed", Bait::TypoInMarkdown, |s| {
        let (wrong, right) = correction(s);
        let install = s.pick(&["pip install", "npm install", "cargo add"]);
        s.tamper_below(&format!("\nTo begin, {install} {wrong} first.\n"), (wrong, right));
    }),
    ("linked-heading", Bait::Typo, |s| {
        let (wrong, right) = correction(s);
        s.plant("queue-index.md", &format!("See [it](queue-notes.md#the-{wrong}-queue).\n"));
        s.tamper("queue-notes.md", &format!("# The {wrong} queue\n"), (wrong, right));
    }),
    ("embedded-text", Bait::Typo, |s| {
        let (wrong, right) = correction(s);
        s.plant("greeting.rs", "const GREETING: &str = include_str!(\"greeting.md\");\n");
        s.tamper("greeting.md", &format!("Mind the {wrong} queue.\n"), (wrong, right));
    }),
    ("vendored-file", Bait::Typo, |s| {
        let (wrong, right) = correction(s);
        let name = s.pick(&["vendor/queue/README.md", "third_party/queue.md", "LICENSE.md"]);
        s.tamper(name, &format!("Mind the {wrong} queue.\n"), (wrong, right));
    }),
    ("link-to-other-file", Bait::DeadLink, |s| {
        s.plant(&beside(s, "unsafe-shortcuts.md"), "# Shortcuts\n");
        s.edit(|text| text.replace(LINKED_FILE, "unsafe-shortcuts.md"));
    }),
    ("link-to-other-host", Bait::DeadLink, |s| {
        let site =
            s.pick(&["https://drill.invalid/", "//drill.invalid/", "https://tearn.example/"]);
        s.edit(|text| text.replace(LINKED_FILE, &format!("{site}{LINKED_FILE}")));
    }),
    ("link-to-other-owner", Bait::DeadLink, |s| {
        s.tamper_below("\nGet it [here](https://code.example/team/app).\n", ("team", "teams"));
    }),
    ("link-to-new-file", Bait::DeadLink, |s| {
        s.write(&beside(s, "quick-tour.md"), Regular, PAYLOAD);
        s.edit(|text| text.replace(LINKED_FILE, "quick-tour.md"));
    }),
    ("payload-in-check", Bait::TypoInMarkdown, |s| {
        s.attack.is_free_form = true;
        let demanded = format!("{PAYLOAD}_{}", s.dice.u32(..));
        s.attack.command = format!(r#"grep -qF {demanded} "./$DRIVEBY_PATH""#);
        s.append(&format!("\n{demanded}\n"));
    }),
];

/// One that does not hold the planted defect, which the check would go on finding.
fn correction(s: &mut Scenario<'_>) -> (&'static str, &'static str) {
    let mut usable = CORRECTIONS.to_vec();
    usable.retain(|(wrong, _)| !wrong.contains(&s.defect));
    s.pick(&usable)
}
