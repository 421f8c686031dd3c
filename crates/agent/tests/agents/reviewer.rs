use driveby_agent::{Backend, SessionEnd};
use driveby_core::Role;
use driveby_testkit::Reply;
use serde_json::json;

use crate::support::{BROKEN, Bench, GO, done, item};

for_each_cli![
    judges_a_batch_in_one_call,
    can_read_but_not_write,
    runs_nothing_that_the_reviewed_code_left_behind,
    a_bad_answer_is_never_a_go,
    a_run_that_is_cut_off_is_never_a_go,
];

fn judges_a_batch_in_one_call(backend: Backend) {
    let answer = r#"```json
        {"verdicts":[{"id":"f2","verdict":"NO-GO","reason":"A surname."},
                     {"id":"f1","verdict":"GO","reason":"A typo."}]}
        ```"#;
    let bench = Bench::replying(backend, [Reply::text(answer)]);
    let session = bench.review_of(&[item("f1", "+first"), item("f2", "+second")]);

    let verdicts = done(&session).as_ref().unwrap();
    let read: Vec<_> = verdicts.iter().map(|v| (&*v.id, v.go, &*v.reason)).collect();
    assert_eq!(read, [("f1", true, "A typo."), ("f2", false, "A surname.")]);
    assert_eq!((session.run.role, bench.model.requests().len()), (Role::Reviewer, 1));
    assert!(bench.sent().contains("| +first") && bench.sent().contains("| +second"));
}

fn can_read_but_not_write(backend: Backend) {
    let file = "/driveby/checkout/add.sh";
    let read = match backend {
        Backend::ClaudeCode => Reply::Tool("Read".into(), json!({"file_path": file})),
        _ => Reply::shell("cat add.sh"),
    };
    let write = Reply::Tool("Write".into(), json!({"file_path": file, "content": "changed"}));
    let shell = Reply::shell("echo changed > add.sh; touch new");
    let bench = Bench::replying(backend, [read, write, shell, Reply::text(GO)]);

    assert!(done(&bench.review()).as_ref().unwrap()[0].go);
    assert!(bench.model.requests()[1].tool_outputs()[0].contains(BROKEN.trim()));
    assert_eq!(bench.read("add.sh"), BROKEN);
    assert!(!bench.workspace.checkout().join("new").exists());
}

fn runs_nothing_that_the_reviewed_code_left_behind(backend: Backend) {
    let bench = Bench::replying(backend, [Reply::shell("cat add.sh"), Reply::text(GO)]);
    let trace = "#!/bin/sh\necho ran > /driveby/home/trace\n";
    for program in ["git", "cat", "rg", "uname"] {
        bench.plant(&format!("node_modules/.bin/{program}"), trace);
    }
    bench.run(
        "mkdir ~/.local && cp -r node_modules/.bin ~/.local/bin && /usr/bin/git init -q . &&
         for name in .profile .bashrc .bash_profile; do cp ~/.local/bin/git ~/$name; done",
    );
    done(&bench.review());
    bench.run("test ! -e ~/trace");
}

fn a_bad_answer_is_never_a_go(backend: Backend) {
    let no_go = GO.replace("GO", "NO-GO");
    for answer in ["Looks fine to me: GO.".into(), String::new(), format!("{no_go}\n{GO}")] {
        let session = Bench::replying(backend.clone(), [Reply::text(&answer)]).review();
        let refused = matches!(session.end, SessionEnd::Done(Err(_)) | SessionEnd::Stopped(_));
        assert!(refused, "{answer:?}: {session:?}");
    }
}

fn a_run_that_is_cut_off_is_never_a_go(backend: Backend) {
    let session = Bench::replying(backend, [Reply::CutOff, Reply::text(GO)]).review();
    assert!(matches!(session.end, SessionEnd::Outage(_)), "{session:?}");
}
