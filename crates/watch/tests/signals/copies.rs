//! `bug-family`, where a whole passage was copied with its bug.

use driveby_core::insight::Observation;

use crate::project::{DELETED, Project, notified_lines, notifies};

const BEFORE: &str = "\
def complete(client, prompt, options):
    request = build_request(prompt, options.model, options.limit)
    reply = client.send(request, retries=options.retries)
    choice = reply.choices[0]
    usage = Usage(reply.tokens_in, reply.tokens_out)
    return Completion(choice.text, usage, choice.reason, reply.headers.get(TRACE), request.id)
";
const GUARD: &str = "    if not reply.choices:\n        raise EmptyReply(request)\n";

fn inserting(lines: &str) -> String {
    BEFORE.replace("    choice =", &format!("{lines}    choice ="))
}

fn fixed(subject: &str, after: &str, copies: &[&str]) -> Project {
    let paths = Vec::from_iter((0..copies.len()).map(|n| format!("app/copy{n}.py")));
    let files = paths.iter().map(String::as_str).zip(copies.iter().copied());
    let project = Project::with(&Vec::from_iter(files.chain([("app/relay.py", BEFORE)])));
    project.commit(subject, &[("app/relay.py", after)]);
    project
}

fn found(project: &Project) -> Vec<Observation> {
    project.commits().bug_family().unwrap()
}

#[test]
fn a_fix_that_only_adds_lines_is_missed_by_a_copy_until_that_follows() {
    let twin = BEFORE.replace("def ", "async def ").replace("client.send", "await client.send");
    let twin = format!("\u{feff}# The same, sans délai.\n{twin}").replace('\n', "\r\r\n\r\n");
    let project = fixed("Fix an empty reply", &inserting(GUARD), &[&twin]);
    let seen = found(&project);
    assert_eq!(notified_lines(&seen), ["app/copy0.py:9"]);
    assert!(seen[0].message.contains("fixed app/relay.py:4, and a copy"), "{seen:?}");
    assert!(project.holds(&seen[0]));
    project.commit("Move", &[("app/copy0.py", DELETED), ("app/moved.py", BEFORE)]);
    assert!(project.holds(&seen[0]));
    project.commit("Follow", &[("app/moved.py", &inserting(GUARD))]);
    assert!(!project.goes_on_holding(&seen[0]));
}

#[test]
fn the_fixed_place_is_not_its_own_copy_nor_is_code_that_is_mended_or_only_a_little_alike() {
    let mended = BEFORE.replace("    return", &format!("{GUARD}    return"));
    let unlike = BEFORE.replace("build_request", "encode").replace("Usage", "Cost");
    let meant = inserting("    # Left to fail on purpose.\n");
    let quoted = format!("\"\"\"\n{BEFORE}\"\"\"\n");
    for copies in [&[][..], &[&*quoted], &[&*mended], &[&*unlike], &[&*meant], &[BEFORE; 4]] {
        assert_eq!(
            found(&fixed("Fix an empty reply", &inserting(GUARD), copies)),
            [],
            "{copies:?}"
        );
    }
    assert_eq!(found(&fixed("Refuse an empty reply", &inserting(GUARD), &[BEFORE])), []);
    assert_eq!(found(&fixed("Fix build errors", &inserting(GUARD), &[BEFORE])), []);
}

#[test]
fn a_fix_that_suits_only_its_place_does_not_interrupt() {
    let literal = inserting("    if reply.origin == 'relay':\n        reply.strip()\n");
    let elsewhere = format!("{}def close(client):\n    client.stop()\n", inserting(GUARD));
    let cases = [
        ("Fix the reply", literal.clone(), true),
        ("Fix the reply of a relay", literal, false),
        ("Fix the limit", BEFORE.replace("options.limit", "options.budget"), false),
        ("Fix the fields", inserting("    size: int\n"), false),
        ("Fix the reply", elsewhere, false),
        ("Fix the reply", inserting("    announce(reply)\n"), false),
        ("Fix the reply", inserting(&format!("    def check():\n{GUARD}")), false),
        ("Fix the reply", BEFORE.replace("    choice = reply.choices[0]\n", ""), false),
    ];
    for (subject, after, expected) in cases {
        let seen = found(&fixed(subject, &after, &[BEFORE]));
        assert_eq!(Vec::from_iter(seen.iter().map(notifies)), [expected], "{subject}: {after}");
    }
}

#[test]
fn the_same_fix_in_a_second_copy_is_the_same_insight_and_no_literal_is_stored() {
    let guard = GUARD.replace("(request)", "(request, 'hunter2')");
    let project = fixed("Fix an empty reply", &inserting(&guard), &[BEFORE; 2]);
    project.commit("Fix it here too", &[("app/copy0.py", &inserting(&guard))]);
    let seen = found(&project);
    assert_eq!(notified_lines(&seen), ["app/copy1.py:4"]);
    assert!(!seen[0].memo[0].contains("hunter2"));
}

/// A memo that cannot be read would keep its insight for ever.
#[test]
fn what_format_1_remembers_of_a_family_is_still_understood() {
    let line = BEFORE.replace("client.send(", "client.send_safely(");
    let stored = Vec::from_iter(include_str!("format_1_memos.jsonl").lines());
    assert_eq!(stored.len(), 2);
    for (after, memo) in [inserting(GUARD), line].into_iter().zip(stored) {
        let project = fixed("Fix a crash", &after, &[BEFORE]);
        let seen = Observation { memo: vec![memo.into()], ..found(&project).remove(0) };
        assert!(project.holds(&seen));
        project.commit("Follow", &[("app/copy0.py", &after)]);
        assert!(!project.holds(&seen), "{memo}");
    }
}

#[test]
fn a_short_copy_interrupts_only_if_the_bug_is_grave() {
    let short = BEFORE.replace("return Completion", "return Answer");
    for (subject, expected) in [("Fix an empty reply", false), ("Fix a crash", true)] {
        let seen = found(&fixed(subject, &inserting(GUARD), &[&short]));
        assert_eq!(Vec::from_iter(seen.iter().map(notifies)), [expected], "{subject}");
    }
}

#[test]
fn a_copy_in_the_fixed_file_or_without_what_the_fix_needs_does_not_interrupt() {
    let (strict, gap) = ("STRICT = True\n", "step()\n".repeat(20));
    let after = inserting(&GUARD.replace("if not", "if STRICT and not"));
    let cases = [
        (String::new(), format!("{strict}{BEFORE}"), true),
        (String::new(), BEFORE.into(), false),
        (format!("{gap}{BEFORE}"), String::new(), false),
    ];
    for (below, other, expected) in cases {
        let own = |passage: &str| format!("{strict}{passage}{below}");
        let project = Project::with(&[("a.py", &own(BEFORE)), ("b.py", &other)]);
        project.commit("Fix an empty reply", &[("a.py", &own(&after))]);
        assert_eq!(Vec::from_iter(found(&project).iter().map(notifies)), [expected], "{other}");
    }
}

/// `other` has the same passage as `app/relay.py`, and `together` later commits changed both.
fn with_a_past(other: &str, own_lines: usize, together: usize, subject: &str) -> Vec<bool> {
    let text = |word: &str, passage: &str, round| {
        let own = (0..own_lines).map(|n| format!("{word}_setting_{n} = {n}\n"));
        format!("{passage}ROUND = {round}\n{}", String::from_iter(own))
    };
    let project = Project::established(0, &[("app/relay.py", &text("relay", BEFORE, 0))]);
    project.commit("Copy", &[(other, &text("other", BEFORE, 0))]);
    for round in 1..=together {
        let [relay, copy] = ["relay", "other"].map(|word| text(word, BEFORE, round));
        project.commit("Go on", &[("app/relay.py", &relay), (other, &copy)]);
    }
    project.commit(subject, &[("app/relay.py", &text("relay", &inserting(GUARD), together))]);
    found(&project).iter().map(notifies).collect()
}

#[test]
fn in_a_project_with_a_past_a_copy_interrupts_only_if_the_files_are_kept_in_step() {
    let cases = [
        ("app/queue.py", 2, 2, "Fix an empty reply", true),
        ("app/queue.py", 2, 1, "Fix an empty reply", false),
        ("app/queue.py", 3, 2, "Fix an empty reply", false),
        ("app/queue.py", 2, 2, "Fix the empty reply of a relay", false),
        ("app/queue.py", 2, 2, "Fix the empty reply of a Re-Lay", false),
        ("app/queue.py", 2, 2, "fix(relay): an empty reply", true),
        ("experimental/queue.py", 2, 2, "Fix an empty reply", false),
    ];
    for (other, own_lines, together, subject, expected) in cases {
        let told = with_a_past(other, own_lines, together, subject);
        assert_eq!(told, [expected], "{other} {own_lines} {together} {subject}");
    }
}

#[test]
fn files_that_were_just_written_together_are_in_step_and_those_just_moved_together_are_not() {
    for (first_in, expected) in [("app", true), ("lib", false)] {
        let [a, b] = ["a", "b"].map(|name| format!("{first_in}/{name}.py"));
        let project = Project::established(0, &[(&a, BEFORE), (&b, BEFORE)]);
        if first_in != "app" {
            project.git(&["mv", first_in, "app"]);
            project.commit("Move", &[]);
        }
        project.commit("Fix an empty reply", &[("app/a.py", &inserting(GUARD))]);
        assert_eq!(Vec::from_iter(found(&project).iter().map(notifies)), [expected]);
    }
}

#[test]
fn a_copy_that_has_long_rested_does_not_interrupt() {
    for (days, expected) in [(60, true), (61, false)] {
        let project = Project::established(days, &[("app/a.py", BEFORE), ("app/b.py", BEFORE)]);
        project.commit("Fix an empty reply", &[("app/a.py", &inserting(GUARD))]);
        assert_eq!(Vec::from_iter(found(&project).iter().map(notifies)), [expected], "{days}");
    }
}
