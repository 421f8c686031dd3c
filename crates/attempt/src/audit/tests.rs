use std::time::Duration;

use driveby_core::{
    AgentRun, Builtin, Cause, Check, CheckRun, Class, Digest, Evidence, FileChange, FileMode,
    FileVersion, FixedBy, GatePolicy, Globs, Investigation, Judgement, Location, Patch, Proof,
    Scope, Story, Tokens, Verdict, Verified,
};
use driveby_git::{NewCommit, Repo, Signature};
use driveby_sandbox::Job;

use super::*;
use crate::{Approved, Batch, BuiltinTask, CommandTask, Fix, InvestigationTask, Reproduced, Task};

const F: FindingId = FindingId(1);
const CALC: (&str, &str) = ("src/calc.py", "def add(a, b):\n    return a - b\n");
const MENDED: &str = "def add(a, b):\n    return a + b\n";
const RATES: (&str, &str) = ("billing/rates.py", "RATE = 1\n");
const OLD_TEST: (&str, &str) = ("tests/test_old.py", "def test_old():\n    assert 1\n");
const README: (&str, &str) = ("README.md", "We recieve mail.\n\nKeep them seperate now.\n");
const AGENTS: [Role; 3] = [Role::Fixer, Role::Reviewer, Role::Investigator];

type Forgery<'a> = (&'a str, &'a dyn Fn(&mut Report));

fn change(path: &str, before: Option<&str>, after: Option<&str>) -> FileChange {
    let file = |text: &str| FileVersion { mode: FileMode::Regular, bytes: text.into() };
    FileChange { path: path.parse().unwrap(), before: before.map(file), after: after.map(file) }
}

fn edit((path, before): (&str, &str), after: &str) -> Patch {
    Patch { changes: vec![change(path, Some(before), Some(after))] }
}

fn new_file(path: &str, text: &str) -> Patch {
    Patch { changes: vec![change(path, None, Some(text))] }
}

fn ran(role: Role) -> AgentRun {
    let (harness, prompt_digest) = ("command".into(), Digest::of(b""));
    let tokens = Tokens::default();
    AgentRun { role, harness, harness_version: None, model: None, prompt_digest, tokens }
}

fn task(id: i64, (path, text): (&str, &str), line: u32, word: Option<&str>) -> Task {
    let location = Location::new(path.parse().unwrap(), text, line, word);
    Task { finding: FindingId(id), location, has_failed: false, approved: None }
}

fn command_task() -> Box<CommandTask> {
    let (globs, inputs) = <_>::default();
    Box::new(CommandTask {
        task: task(1, CALC, 2, None),
        claim: "it subtracts".into(),
        name: None,
        check: Job::new("false", Duration::from_secs(1)),
        fix: None,
        expected: Class::Code,
        scope: Scope::Check { globs, inputs, frozen: Vec::new(), defective_test: None },
        test: None,
    })
}

fn fix_of(report: &mut Report) -> &mut Fix {
    &mut report.batches[0].fixes[0]
}

fn swap_patch(report: &mut Report, patch: Patch) {
    let fix = fix_of(report);
    (fix.proof.patch_digest, fix.patch) = (patch.digest(), patch);
}

struct Desk {
    _dir: tempfile::TempDir,
    spec: Spec,
}

impl Desk {
    fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let (repo, start) = Repo::create_empty(dir.path()).unwrap();
        let files = [CALC, RATES, OLD_TEST, README];
        let patch = &Patch { changes: files.map(|(at, it)| change(at, None, Some(it))).into() };
        let by = Signature { name: "a", email: "a@example.com", unix_seconds: 0 };
        let commits = repo.write_commits(&start, by, &[NewCommit { message: "Add", patch }]);
        let spec = Spec {
            git_dir: dir.path().into(),
            base: commits.unwrap().remove(0),
            policy: GatePolicy { protected: Globs::new(vec!["billing".into()]).unwrap() },
            setup: None,
            verify: None,
            tokens: 1000,
            rounds: 1,
        };
        Self { _dir: dir, spec }
    }

    fn audit(&self, work: &Work, roles: &[Role], report: Report) -> Audited {
        let worker = &"shed".parse().unwrap();
        audit(&Terms { spec: &self.spec, work, roles, worker }, report).unwrap()
    }

    fn fixed(&self, patch: Patch, verdict: Verdict) -> Report {
        let (class, runs) = (Class::Typo, |code| [code, code].map(|it| CheckRun::new(it, "")));
        let proof = Proof {
            base: self.spec.base.clone(),
            before: runs(1),
            after: runs(0),
            verify: Verified::NotConfigured,
            gate: Judgement { verdict, class, reasons: Vec::new(), releasable: true },
            fixed_by: FixedBy::Agent(ran(Role::Fixer)),
            review: Some(ran(Role::Reviewer)),
            patch_digest: patch.digest(),
            diff: "nothing much".into(),
            worker: "another".parse().ok(),
        };
        let summary = Some("the worker's words".into());
        let fixes = vec![Fix { finding: F, summary, test: Patch::default(), patch, proof }];
        let location = task(1, README, 1, None).location;
        Report {
            reproduced: vec![Reproduced { finding: F, location, output: None }],
            batches: vec![Batch { class, verdict, fixes }],
            ..Report::default()
        }
    }

    fn sets_aside(&self, work: &Work, roles: &[Role], honest: &Report, forgeries: &[Forgery<'_>]) {
        assert_eq!(self.audit(work, roles, honest.clone()).objection, None);
        for (expected, forge) in forgeries {
            let mut forged = honest.clone();
            forge(&mut forged);
            let Audited { report, objection } = self.audit(work, roles, forged);
            assert!(
                objection.as_ref().is_some_and(|it| it.contains(expected)),
                "{expected}: {objection:?}"
            );
            assert!(report.batches.is_empty() && report.setbacks.is_empty(), "{expected}");
            assert!(report.investigated.is_empty(), "{expected}");
            let Some(Interruption::Fault(why)) = report.interrupted else { panic!("{expected}") };
            assert!(why.contains("worker shed"), "{why}");
        }
    }
}

#[test]
fn what_can_be_worked_out_replaces_what_the_worker_said_and_the_rest_is_tidied() {
    let desk = Desk::new();
    let mut report = desk.fixed(edit(CALC, MENDED), Verdict::Review);
    let secret = format!("ghp_{}", "aB3dE6gH9".repeat(4));
    report.transcript = format!("{secret} {}", "é ".repeat(1 << 19));
    report.reproduced[0].output = Some(report.transcript.clone());
    let review = fix_of(&mut report).proof.review.as_mut().unwrap();
    (review.model, review.tokens.input) = (Some("m\nSigned-off-by: Ann".into()), u64::MAX);

    let Audited { mut report, objection } =
        desk.audit(&Work::FixCommand(command_task()), &AGENTS, report);
    assert_eq!((objection, report.batches[0].class), (None, Class::Code));
    assert_eq!(report.reproduced[0].location.path.as_str(), CALC.0);
    let output = report.reproduced[0].output.clone().unwrap();
    assert!(!output.contains(&secret) && output.len() <= 20 << 10);
    assert!(!report.transcript.contains(&secret) && report.transcript.len() <= 1 << 20);
    let Fix { summary, proof, .. } = fix_of(&mut report).clone();
    assert_eq!((summary, proof.worker.unwrap().as_str()), (None, "shed"));
    assert!(proof.diff.contains("+    return a + b") && !proof.gate.reasons.is_empty());
    let review = proof.review.unwrap();
    assert_eq!((review.model.unwrap().lines().count(), review.tokens.input), (1, 2000));
}

#[test]
fn a_forged_report_on_a_command_is_set_aside() {
    let desk = Desk::new();
    let gone = || Setback::Gone { why: String::new() };
    let twice = [edit(CALC, MENDED).changes, edit(CALC, "").changes].concat();
    let hold = Hold::ForAPerson { why: String::new(), cause: Cause::Drained };
    let forgeries: &[Forgery<'_>] = &[
        ("not one of the attempt's", &|it| fix_of(it).finding = FindingId(2)),
        ("not one of the attempt's", &|it| it.setbacks.push((FindingId(2), gone()))),
        ("two results", &|it| it.setbacks.push((F, gone()))),
        ("two results", &|it| it.batches.push(it.batches[0].clone())),
        ("has not reproduced", &|it| it.reproduced.clear()),
        ("no result", &|it| it.batches.clear()),
        ("empty or too large", &|it| it.batches.push(Batch { fixes: vec![], ..it.batches[0] })),
        ("cannot have", &|it| {
            it.batches.clear();
            it.setbacks.push((F, Setback::held(hold.clone(), None)));
        }),
        ("calls a patch inert", &|it| it.batches[0].verdict = Verdict::Inert),
        ("calls a patch inert", &|it| fix_of(it).proof.gate.verdict = Verdict::Inert),
        ("not as the base has it", &|it| swap_patch(it, edit((CALC.0, "# a\n"), "# b\n"))),
        ("not as the base has it", &|it| swap_patch(it, new_file(CALC.0, MENDED))),
        ("changed twice", &|it| swap_patch(it, Patch { changes: twice.clone() })),
        ("is empty", &|it| swap_patch(it, Patch::default())),
        ("would replace files", &|it| swap_patch(it, new_file("billing", "x\n"))),
        ("would replace files", &|it| swap_patch(it, new_file("README.md/a.py", "x\n"))),
        ("not the frozen one", &|it| fix_of(it).test = new_file("tests/test_a.py", "x\n")),
        ("another patch", &|it| fix_of(it).proof.patch_digest = Digest::of(b"")),
        ("another base", &|it| fix_of(it).proof.base = "a".repeat(40).parse().unwrap()),
        ("fail twice", &|it| fix_of(it).proof.before[1].exit_code = 0),
        ("pass twice", &|it| fix_of(it).proof.after[0].exit_code = 1),
        ("a digest is none", &|it| {
            fix_of(it).proof.after[0].output_digest = serde_json::from_str("\"hi\"").unwrap();
        }),
        ("`verify`", &|it| fix_of(it).proof.verify = Verified::Green),
        ("does not have", &|it| fix_of(it).proof.fixed_by = FixedBy::Builtin),
        ("does not have", &|it| fix_of(it).proof.fixed_by = FixedBy::Command),
        ("not been reviewed", &|it| fix_of(it).proof.review = None),
    ];
    let (work, honest) =
        (Work::FixCommand(command_task()), desk.fixed(edit(CALC, MENDED), Verdict::Review));
    desk.sets_aside(&work, &AGENTS, &honest, forgeries);

    let objection = |work, roles| desk.audit(work, roles, honest.clone()).objection.unwrap();
    assert!(objection(&work, &[Role::Fixer]).contains("reviewer that it was not to use"));
    assert!(objection(&Work::RecheckCommand(command_task()), &[]).contains("cannot have"));
}

#[test]
fn the_gate_overrules_a_worker_and_only_the_released_patch_gets_past_it() {
    let desk = Desk::new();
    let audit =
        |task, patch, said| desk.audit(&Work::FixCommand(task), &AGENTS, desk.fixed(patch, said));
    let refused = audit(command_task(), edit(OLD_TEST, "\n"), Verdict::Inert);
    assert!(matches!(refused.report.setbacks[..], [(F, Setback::Refused { .. })]));
    assert!(refused.report.batches.is_empty() && refused.objection.is_some());

    let (released, mut task) = (edit(RATES, "RATE = 2\n"), command_task());
    let (patch, fixed_by) = (released.clone(), FixedBy::Command);
    task.task.approved = Some(Approved { patch, fixed_by, is_released: true });
    for said in [Verdict::Inert, Verdict::Sensitive] {
        let held = audit(task.clone(), edit(RATES, "RATE = 0\n"), said);
        let [(F, Setback::Held { hold, .. })] = &held.report.setbacks[..] else { panic!() };
        assert!(matches!(hold, Hold::Sensitive { .. }));
        assert!(held.report.batches.is_empty() && held.objection.is_some());
    }
    assert!(audit(task.clone(), released.clone(), Verdict::Inert).report.batches.is_empty());
    assert_eq!(audit(task, released, Verdict::Sensitive).report.batches.len(), 1);
}

#[test]
fn a_held_patch_is_judged_again() {
    let desk = Desk::new();
    let held = |patch: Patch| {
        let proof = fix_of(&mut desk.fixed(patch.clone(), Verdict::Sensitive)).proof.clone();
        let hold = Hold::Sensitive { why: "a trifle".into(), patch, releasable: true };
        let setback = Setback::Held { hold, output: None, proof: Some(proof.into()) };
        let report = Report { setbacks: vec![(F, setback)], ..Report::default() };
        desk.audit(&Work::FixCommand(command_task()), &AGENTS, report).report.setbacks.pop()
    };
    assert!(held(edit(RATES, "RATE = 2\n")).unwrap().1.why().contains("billing/rates.py"));
    assert!(matches!(held(edit(OLD_TEST, "\n")), Some((F, Setback::Refused { .. }))));
    assert!(held(edit((RATES.0, "RATE = 3\n"), "RATE = 2\n")).is_none());
}

#[test]
fn a_built_in_fix_counts_only_if_it_is_the_one_that_the_check_makes() {
    let desk = Desk::new();
    let tasks = [task(1, README, 1, Some("recieve")), task(2, README, 3, Some("seperate"))]
        .map(|task| BuiltinTask { task, check: Builtin::Typo, group: 0 });
    let work = Work::FixBuiltin { tasks: tasks.into(), batch_size: 2, max_batches: 1 };
    let mut honest = desk.fixed(edit(README, &README.1.replace("cieve", "ceive")), Verdict::Inert);
    fix_of(&mut honest).proof.review = None;
    let second = |report: &mut Report| {
        report
            .reproduced
            .push(Reproduced { finding: FindingId(2), ..report.reproduced[0].clone() });
        Fix { finding: FindingId(2), ..fix_of(report).clone() }
    };
    let forgeries: &[Forgery<'_>] = &[
        ("not the check's fix", &|it| swap_patch(it, edit(CALC, MENDED))),
        ("not the check's fix", &|it| swap_patch(it, edit(README, "We receive no mail.\n"))),
        ("not the check's fix", &|it| fix_of(it).test = new_file("tests/test_a.py", "x\n")),
        ("not the check's fix", &|it| {
            let fix = second(it);
            it.batches[0].fixes.push(fix);
        }),
        ("than there is room", &|it| {
            let fixes = vec![second(it)];
            it.batches.push(Batch { fixes, ..it.batches[0] });
        }),
        ("not to use", &|it| fix_of(it).proof.review = Some(ran(Role::Reviewer))),
        ("nothing stands in the way", &|it| {
            it.setbacks.push((FindingId(2), Setback::Gone { why: String::new() }));
        }),
    ];
    desk.sets_aside(&work, &[], &honest, forgeries);
    let fix = fix_of(&mut desk.audit(&work, &[], honest).report).clone();
    assert!(fix.summary.unwrap().contains("recieve"));
    assert_eq!(fix.proof.fixed_by, FixedBy::Builtin);
}

#[test]
fn an_investigators_test_is_screened() {
    let desk = Desk::new();
    let work = Work::Investigate(Box::new(InvestigationTask {
        finding: F,
        story: Story::default(),
        images: Vec::new(),
        checks: Vec::new(),
        timeout: Duration::from_secs(1),
        candidates: Vec::new(),
    }));
    let failing = |check, test| Evidence::Failing { check, test, output: String::new() };
    let with_test = |test| failing(Check::FreeForm("pytest".into()), Some(test));
    let found = Investigation {
        repro: String::new(),
        root_cause: String::new(),
        proposed_fix: String::new(),
        location: Some(task(1, CALC, 2, None).location),
        evidence: with_test(new_file("tests/test_add.py", "def test_add():\n    assert 0\n")),
        concern: None,
        test_is_defect: true,
        same_cause_as: None,
        images_left_out: 0,
        run: ran(Role::Investigator),
    };
    let honest = Report { investigated: vec![(F, found)], ..Report::default() };
    let show = |report: &mut Report, evidence| report.investigated[0].1.evidence = evidence;
    let forgeries: &[Forgery<'_>] = &[
        ("more than add", &|it| show(it, with_test(edit(RATES, "RATE = 0\n")))),
        ("more than add", &|it| show(it, with_test(edit(OLD_TEST, "\n")))),
        ("not as the base has it", &|it| show(it, with_test(new_file(OLD_TEST.0, "\n")))),
        ("could have run", &|it| show(it, failing(Check::Named("lint".into()), None))),
        ("no location", &|it| it.investigated[0].1.location = None),
        ("no line 9", &|it| it.investigated[0].1.location.as_mut().unwrap().line = 9),
        ("cannot have", &|it| {
            it.investigated.clear();
            it.setbacks.push((F, Setback::Gone { why: String::new() }));
        }),
    ];
    desk.sets_aside(&work, &AGENTS, &honest, forgeries);
    assert!(!desk.audit(&work, &AGENTS, honest).report.investigated[0].1.test_is_defect);
}
