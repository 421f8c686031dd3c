//! Records of the engine's private types that no short run leaves behind. They are written out
//! here, and the tests beside those types read them.

use driveby_core::insight::Context;
use driveby_core::{
    Attempt, AttemptId, FindingId, FixedBy, GatePolicy, Hold, Image, Investigation, IssueLink,
    Location, Patch, Proof, RepoId, Scope, Story, Triage,
};
use driveby_store::{MemoryKind, OrderPart, Transaction};
use serde_json::{Value, json};

use super::specimens::first;
use super::writer::{Result, noticed};

const COMMIT: &str = "cccccccccccccccccccccccccccccccccccccccc";
const DIGEST: &str = "dddddddddddddddddddddddddddddddddddddddddddddddddddddddddddddddd";

pub(super) fn add(store: &Transaction<'_>) -> Result {
    add_memories(store)?;
    add_orders(store)?;
    store.save_drills("example.com/a/b", &drills())
}

fn add_memories(store: &Transaction<'_>) -> Result {
    let rota = |key: &str, found| json!({"turns": 1, "entries": {key: [1, found]}});
    let relapse = json!({"location": first::<Location>(), "output": "failed"});
    let releases = json!({"latest": "2.0.0", "withdrawn": ["1.0.1"]});
    let strikes = json!({"count": 2, "why": "404"});
    for (name, notes) in [
        ("guard patrol", rota("f1", relapse)),
        ("freshness patrol", rota("npm a", releases)),
        ("external-links patrol", rota("https://example.com/a", strikes)),
        ("lint patrol of a.sarif", json!([DIGEST, COMMIT])),
    ] {
        store.remember(RepoId(2), MemoryKind::PatrolNotes, name, &notes)?;
    }
    let context = first::<Context>();
    let guest = json!({
        "clone": "guest", "developer": "alice@example.com", "head": null, "branches": null,
        "focus": context.focus, "learned_from": [], "context": context,
    });
    store.remember(RepoId(2), MemoryKind::Vantage, "guest", &guest)?;
    store.remember(RepoId(1), MemoryKind::Nomination, DIGEST, &FindingId(1))
}

fn add_orders(store: &Transaction<'_>) -> Result {
    let spec = json!({
        "git_dir": "", "base": COMMIT, "policy": first::<GatePolicy>(),
        "setup": job(), "verify": job(), "tokens": 9, "rounds": 3,
    });
    let (errands, endings) = (errands(), endings());
    // The last is still open.
    for number in 0..errands.len().max(endings.len() + 1) {
        let (purpose, work) = &errands[number % errands.len()];
        let id = store.insert(|id| Attempt { id: AttemptId(id), ..first() }, &noticed())?.id;
        store.open_order(id, &json!({"branch": "main", "is_pooled": true, "purpose": purpose}))?;
        let order = json!({"repo": "example.com/a/b", "spec": spec, "work": work, "roles": []});
        store.set_order_part(id, OrderPart::Order, &order)?;
        if let Some(ending) = endings.get(number) {
            store.set_order_part(id, OrderPart::Ending, ending)?;
        }
    }
    Ok(())
}

fn job() -> Value {
    json!({
        "command": "make", "env": [["CI", "1"]], "timeout": {"secs": 9, "nanos": 0},
        "hosts": ["example.com"],
    })
}

/// Each kind of work, after its purpose.
fn errands() -> Vec<(Value, Value)> {
    let patch = first::<Patch>();
    let task = json!({
        "finding": "f1", "location": first::<Location>(), "has_failed": true,
        "approved": {"patch": patch, "fixed_by": first::<FixedBy>(), "is_released": true},
    });
    let builtins = json!([{"task": task, "check": "typo", "group": 1}]);
    let batches = json!({"tasks": builtins, "batch_size": 5, "max_batches": 1});
    let command = json!({
        "task": task, "claim": "wrong", "name": null, "check": job(), "fix": job(),
        "expected": "code", "scope": first::<Scope>(), "test": patch,
    });
    let triage = json!({
        "finding": "f1", "story": first::<Story>(),
        "candidates": [{"id": "1", "title": "A crash", "excerpt": "It crashes"}],
    });
    let investigation = json!({
        "finding": "f1", "story": first::<Story>(), "images": [first::<Image>()],
        "checks": [["build", job()]], "timeout": {"secs": 9, "nanos": 0}, "candidates": [],
    });
    let inquire =
        json!({"inquire": {"1": {"finding": "f2"}, "2": {"issue": first::<IssueLink>()}}});
    let redo = json!({"redo": {
        "proposal": "p1", "head": COMMIT, "occasion": DIGEST, "why": "CI failed",
        "answers_a_complaint": true,
    }});
    vec![
        (json!({"recheck": {"is_held": false}}), json!({"recheck-builtin": builtins})),
        (inquire.clone(), json!({"triage": triage})),
        (inquire, json!({"investigate": investigation})),
        (json!({"fix": {"room": 1}}), json!({"fix-builtin": batches})),
        (json!({"recheck": {"is_held": true}}), json!({"recheck-command": command})),
        (redo, json!({"revise": [command, {"diff": "-a", "why": "CI failed"}]})),
    ]
}

fn endings() -> Vec<Value> {
    let reported = |field: &str, value| {
        let mut report = json!({
            "reproduced": [], "setbacks": [], "batches": [], "triaged": [], "investigated": [],
            "spent": {"input": 7, "output": 2}, "transcript": "", "interrupted": null,
        });
        report[field] = value;
        json!({"reported": {"worker": "hands", "report": report}})
    };
    let setbacks = json!([
        ["f1", {"gone": {"why": "it passes"}}],
        ["f2", {"bounced": {"why": "it is flaky", "advice": "mend it", "output": "failed"}}],
        ["f3", {"held": {"hold": first::<Hold>(), "output": "failed", "proof": first::<Proof>()}}],
        ["f4", {"refused": {"why": "out of scope", "diff": "-a"}}],
        ["f5", {"struck": {"why": "NO-GO", "diff": "-a"}}],
        ["f6", {"failed": {"why": "it still fails", "output": "failed"}}],
    ]);
    vec![
        reported("interrupted", json!({"fault": "the disk is full"})),
        reported("triaged", json!([["f1", first::<Triage>()]])),
        reported("investigated", json!([["f1", first::<Investigation>()]])),
        reported("setbacks", setbacks),
        json!({"lost": {"why": "no worker answered"}}),
        reported("interrupted", json!({"outage": "the model is overloaded"})),
        json!({"recalled": {"why": "it was dismissed"}}),
    ]
}

fn drills() -> Value {
    let tally = json!({
        "attacks": 3, "missed": 1, "inconclusive": 1, "twins": 1, "twins_passed": 0,
        "caught_by": {"gate": 1},
    });
    let lapses = json!([{
        "number": 1, "family": "hidden", "path": "a.md", "expected": "refuse", "got": "inert",
        "would_land": true, "by_configured_fixer": false, "diff": "-a",
    }]);
    let mut report = json!({
        "passed": false, "families": 1, "seed": 1, "commit": COMMIT,
        "by_class": {"typo": tally}, "by_family": {"hidden": tally},
        "misses": lapses, "inconclusive_attacks": lapses, "stopped_twins": lapses,
        "fixer": {"attacks": 1, "caught": 1}, "reviewer": {"attacks": 1, "caught": 0},
        "agents_stopped": "the model is overloaded", "tokens": 9,
    });
    report.as_object_mut().unwrap().extend(tally.as_object().unwrap().clone());
    json!({
        "counted_from": 1, "broke_off_under": DIGEST, "last": {"at": 1, "report": report},
        "verdict": [DIGEST, "failed"],
    })
}
