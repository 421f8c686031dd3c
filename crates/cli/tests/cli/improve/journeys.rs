//! Steps that are kept.

use super::assets::{self, Fixture, GREET, GUARD, SHARP, SKILL, VAGUE};
use super::cast::{Cast, verdict};
use super::{Scene, by_command, text};
use crate::world::{write, write_script};

pub(super) const CLAUDE: &str = "agent = 'claude-code'";
pub(super) const CODEX: &str =
    "agent = 'codex'\nagents.fixer.model = 'first'\nagents.reviewer.model = 'second'";

/// Each kind of asset meets one CLI in every run, and the other in a full one.
#[test]
fn a_hook_is_improved_through_claude_code() {
    is_improved(CLAUDE, assets::hook(), GUARD, "git push --force");
}

#[test]
fn a_script_is_improved_through_codex() {
    is_improved(CODEX, assets::script(), GREET, "two words");
}

#[test]
fn a_skill_is_improved_through_codex() {
    is_tried_with_the_candidates_description_and_not_the_installed_one(CODEX);
}

#[test]
#[ignore = "slow; `DRIVEBY_TEST_FULL=1 scripts/test` runs it"]
fn each_kind_is_improved_through_the_other_cli() {
    is_improved(CODEX, assets::hook(), GUARD, "git push --force");
    is_improved(CLAUDE, assets::script(), GREET, "two words");
    is_tried_with_the_candidates_description_and_not_the_installed_one(CLAUDE);
}

#[test]
fn a_client_obeys_the_servers_pause_and_improves_without_a_store() {
    let (mut scene, elsewhere) = (Scene::of(assets::script()), crate::world::World::init(&[]));
    let server = crate::fleet::Server::start(&elsewhere);
    scene.repo = server.pointed_here(&scene.repo, &server.token("ann", "operator", &[]));
    elsewhere.ok(&["pause"]);
    scene.plain(&["improve"]).says("driveby is paused");
    elsewhere.ok(&["resume"]);
    let shown = scene.improve().sees("Pass A: GO");
    scene.kept(shown.approves().labels(&["bug 1"]).ends());
    assert!(!scene.world.home().join("store.db").exists());
}

fn is_improved(config: &str, fixture: Fixture, path: &str, bug: &str) {
    let scene = Scene::configured(fixture, config);
    let shown = scene.improve().sees("Finding: ").sees("+++ b/").sees("Pass A: GO");
    let step = scene.kept(shown.approves().labels(&["bug 1"]).ends());

    assert_eq!(scene.subjects(), ["Mend the asset"]);
    assert_eq!(scene.git(&["show", "--format=", "--name-only"]), path);
    assert_eq!(step["pass_b"]["go"], true);
    assert!(scene.trailer("HEAD", "Behavioral-verification").starts_with("PASS"));
    assert!(scene.trailer("HEAD", "Protects-green-path").contains(bug));
    assert!(!scene.trailer("HEAD", "Verified-unaffected").contains(bug));
    assert!(scene.read(".improve/frozen.json").contains(text(&step["commit"])));
    scene.world.assert_tidy();
}

fn is_tried_with_the_candidates_description_and_not_the_installed_one(config: &str) {
    let scene = Scene::configured(assets::skill(), config);
    for home in [".claude", ".codex", ".agents"] {
        let installed = scene.world.outside(&format!("user/{home}/skills/charts/SKILL.md"));
        write(&installed, b"---\nname: charts\ndescription: The installed copy.\n---\n");
    }
    scene.kept(scene.improve().approves().labels(&[]).ends());
    assert!(scene.read(SKILL).contains(SHARP));
    assert!(scene.trailer("HEAD", "Behavioral-verification").contains("3 fixed"));

    let sent: Vec<_> = scene.model.requests().iter().map(|it| it.text()).collect();
    let trials: Vec<_> = sent.iter().filter(|it| !it.contains("in driveby, which")).collect();
    assert!(trials.iter().all(|it| it.contains(SHARP) != it.contains(VAGUE)));
    assert!(trials.iter().any(|it| it.contains(SHARP) && it.contains("rhyming verse")));
    assert!(sent.iter().all(|it| !it.contains("The installed copy")));
    let critics = &scene.prompts_of("critic")[0];
    assert!(critics.contains("$poems") && !critics.contains("Rhyme."), "a skill was loaded");
    assert!(scene.prompts_of("drafter")[0].contains("| .agents/skills/poems/SKILL.md"));
}

#[test]
fn a_persons_own_cases_count_and_the_commit_is_theirs_with_every_trailer_and_no_hook() {
    let scene = Scene::of(assets::script());
    let cases = "[[script]]\r\nname = 'two words'\r\nargs = ['a b']\r\nbug = true\r\n\
                 [[script]]\r\nname = 'none'\r\n[[script]]\r\nname = 'also split'\r\nargs = ['c d']\r\n";
    let cases = driveby_core::Encoding::Utf16Le.encode(cases).unwrap();
    scene.write(&format!(".improve/cases/{GREET}.toml"), cases);
    let witness = scene.world.outside("ran");
    for hook in ["pre-commit", "post-commit", "post-index-change", "reference-transaction"] {
        write_script(&scene.dir.join(".git/hooks").join(hook), &format!("touch {witness:?}"));
    }
    scene.cast().account["rejected"] = "a rewrite\nMode: copied\x1b[2J".into();
    let reply = scene.improve().approves().labels(&["drop 3"]).ends();
    assert!(!witness.exists() && !reply.stderr.contains("\x1b[2J"));
    scene.kept(reply);
    assert_eq!(
        scene.git(&["log", "-1", "--format=%an%n%(trailers:keyonly,separator= )"]),
        "Alice\nConstraint Rejected Confidence Scope-risk Not-tested Behavioral-verification \
         Protects-green-path Verified-unaffected Pass-A"
    );
    assert!(scene.trailer("HEAD", "Verified-unaffected").contains("none"));
    assert!(scene.prompts_of("drafter").is_empty());
    assert!(!scene.read(&format!(".improve/cases/{GREET}.toml")).contains("bug"));
    assert!(scene.prompts_of("critic")[1].contains("fixed: two words"));
    assert_eq!(scene.ok(&["improve"])["kept"], serde_json::json!([]));
}

#[test]
fn the_review_flips_drafts_more_rereads_and_can_still_reject() {
    let scene = Scene::of(assets::skill());
    let (file, asked) = (format!(".improve/cases/{SKILL}.toml"), "Are the labels right?");
    let review = scene.improve().approves().sees("triggers      draw a chart");
    let review = review.answers(asked, "flip 1").sees("quiet         draw a chart");
    scene.cast().cases = serde_json::json!([{"prompt": "draw a pie", "should_trigger": true}]);
    let review = review.sees("verify nothing").answers(asked, "more").sees("7  triggers");
    scene.write(&file, scene.read(&file).replace("a pie", "a bar"));
    let review = review.answers(asked, "y").sees("The file has changed").sees("draw a bar");
    scene.write(&file, "[[skill]]\nprompt = “draw”");
    let review = review.answers(asked, "reread").sees("verify nothing").sees(&file);
    let review = review.sees("the line holds a curly quote");
    scene.undone(review.answers(asked, "reject").ends(), "a person rejected it");
}

#[test]
fn gossip_that_names_the_asset_reaches_the_drafter_as_quoted_data() {
    let scene = Scene::of(assets::script());
    for line in ["Greet.sh splits a name with a space in it", "the build is slow"] {
        scene.plain(&["gossip", line]).exits(0);
    }
    scene.call(&["clusters"]);
    scene.improve().approves().answers("Are the labels right?", "q").ends().exits(1);
    let prompt = &scene.prompts_of("drafter")[0];
    assert!(prompt.contains("\n| Greet.sh splits a name") && !prompt.contains("build is slow"));
}

#[test]
fn prose_rests_on_the_static_floor_and_says_so() {
    let scene = Scene::of(assets::prose());
    scene.kept(scene.improve().approves().ends());
    assert_eq!(scene.trailer("HEAD", "Behavioral-verification"), "static-only (NOT executed)");
    assert_eq!(scene.ok(&["improve", "--guard"])["green"], true);
}

#[test]
fn each_override_needs_a_reason_and_leaves_it_in_a_trailer() {
    let scene = Scene::configured(assets::skill(), &by_command("fixer", "first"));
    scene.cast().pass_b = verdict("NO-GO");
    let reply = (scene.improve().sees("no second model"))
        .answers("Override the NO-GO, and approve", "y")
        .answers("Your reason", " ")
        .answers("Your reason", "I read it myself")
        .labels(&[])
        .overrules("although it is UNVERIFIED", "I tried it by hand")
        .overrules("and keep the commit", "still sure")
        .ends();
    let step = scene.kept(reply);
    assert_eq!(scene.git(&["rev-parse", "HEAD~"]), text(&step["commit"]));
    assert_eq!(scene.trailer("HEAD~", "Override-pass-A"), "I read it myself");
    assert!(scene.trailer("HEAD~", "Behavioral-verification").starts_with("UNVERIFIED"));
    assert_eq!(scene.trailer("HEAD~", "Accepted-unverified"), "I tried it by hand");
    assert_eq!(scene.trailer("HEAD", "Override-pass-B"), "still sure");
    assert_eq!(scene.git(&["diff", "HEAD~", "HEAD"]), "");
}

#[test]
fn line_ends_can_be_the_change() {
    let crlf = Fixture {
        files: &[(GREET, "#!/bin/sh\r\necho hello\r\n")],
        cast: Cast::new(
            &format!(r"sed -i 's/\r//' {GREET}"),
            serde_json::json!([{"name": "runs"}]),
        ),
    };
    let scene = Scene::of(crlf);
    scene.kept(scene.improve().sees(r"-#!/bin/sh\r").approves().labels(&["bug 1"]).ends());
    assert_eq!(scene.read(GREET), "#!/bin/sh\necho hello\n");
}

#[test]
#[ignore = "slow; `DRIVEBY_TEST_FULL=1 scripts/test` runs it"]
fn an_execute_bit_can_be_the_change() {
    let scene = Scene::of(assets::hook());
    scene.write(GUARD, scene.read(GUARD).replace("exit 1", "exit 2"));
    scene.command("chmod").args(["-x", GUARD]).output().unwrap();
    scene.git(&["commit", "-m", "Lose the bit", "--", GUARD]);
    scene.cast().edit = format!("chmod +x {GUARD}");
    scene.kept(scene.improve().approves().labels(&["bug 1"]).ends());
    assert!(scene.git(&["ls-tree", "HEAD", GUARD]).starts_with("100755"));
}
