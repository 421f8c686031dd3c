use serde_json::json;

use super::*;

fn welcome(repo: &Repo, signal: &str) -> f64 {
    let context = repo.ok(&["context"]);
    let mut standings = context["feedback"].as_array().unwrap().iter();
    standings.find(|it| it["signal"] == signal).unwrap()["welcome"].as_f64().unwrap()
}

/// Alice finds `alpha` useful at first and then tires of it. `beta` she always wants.
#[test]
fn a_developer_who_calls_one_signal_noise_loses_only_that_one() {
    let world = watched("");
    world.git(&["remote", "add", "origin", "https://example.com/acme/app.git"]);
    let bob = as_developer(&world.clone_to("bob", &[]), "bob@example.com");
    bob.git(&["remote", "set-url", "origin", "https://example.com/acme/app.git"]);
    let (mut alphas, mut betas, mut labels) = (Vec::new(), Vec::new(), String::new());
    let mut noise_ratings = 0;
    for day in 0..12 {
        let today = world.later(&format!("+{day}d"));
        alphas.push(pressing(&format!("alpha {day}")));
        betas.push(pressing(&format!("beta {day}")));
        sees(&world, "alpha", &alphas);
        sees(&world, "beta", &betas);
        let shown = today.ok(&["watch"])["insights"].clone();
        assert!(texts(&shown, "signal").contains(&"plugin:beta"), "day {day}");
        for insight in shown.as_array().unwrap() {
            let is_noise = day >= 3 && insight["signal"] == "plugin:alpha";
            noise_ratings += u32::from(is_noise);
            today.ok(&["feedback", &id(insight), if is_noise { "noise" } else { "useful" }]);
        }
    }
    assert!((1..=5).contains(&noise_ratings), "{noise_ratings}");
    assert!(listed(&world, &["--all"]).contains(&"silent alpha 11".into()));
    let explained = world.ok(&["insights", "--explain", &id_of(&world, "alpha 11")]);
    assert_eq!(explained["action_without_feedback"], "notify");
    assert!(said(&bob).iter().any(|message| message.starts_with("alpha")));

    for insight in world.ok(&["insights", "--history"]).as_array().unwrap() {
        let (signal, day) = text(&insight["message"]).split_once(' ').unwrap();
        let is_noise = signal == "alpha" && day.parse::<u32>().unwrap() >= 3;
        let label = json!({
            "id": insight["id"],
            "developer": "alice@example.com",
            "action": if is_noise { "Silent" } else { "notify" },
            "evidence": ["app.py:1"],
        });
        labels += &format!("{label}\r\n");
    }
    world.write("labels.jsonl", format!("\u{feff}{labels}"));
    let exact = world.ok(&["report", "--labels", "labels.jsonl"])["insights"].clone();
    let figure = |name: &str| exact[name].as_f64().unwrap();
    let (noise, close) = (f64::from(noise_ratings), |a: f64, b: f64| (a - b).abs() < 0.001);
    assert_eq!((&exact["basis"], &exact["scored"]), (&json!("exact"), &json!(24)));
    assert!(close(figure("decision_quality"), 1.0 - noise / 24.0), "{exact}");
    assert!(close(figure("learning_lift"), (9.0 - noise) / 22.0), "{exact}");
    assert!(close(figure("false_interruption_rate"), noise / (15.0 + noise)), "{exact}");
    assert_eq!([figure("context_grounding"), figure("hit_at_k")], [1.0; 2]);
    assert_eq!(world.ok(&["report"])["insights"]["basis"], "proxy");
    world.plain(&["report"]).exits(0).says("proxies").says("Weights");
}

#[test]
fn conduct_counts_for_less_than_a_rating_and_a_rating_counts_once() {
    let world = watched("");
    sees(&world, "alpha", &[pressing("mended")]);
    sees(&world, "beta", &[pressing("left")]);
    said(&world);
    sees(&world, "alpha", &[]);
    said(&world.later("+8d"));
    assert_eq!([welcome(&world, "plugin:alpha"), welcome(&world, "plugin:beta")], [0.616, 0.576]);
    for _ in 0..3 {
        world.ok(&["feedback", &id_of(&world, "left"), "noise"]);
    }
    assert_eq!(welcome(&world, "plugin:beta"), 0.51);
}

#[test]
fn a_bad_label_is_reported_with_its_line() {
    let world = watched("");
    sees(&world, "alpha", &[pressing("a")]);
    said(&world);
    let good = r#"{"id": "n1", "action": "notify"}"#;
    for (labels, problem) in [
        (format!("{good}\n\n{{\"id\": \"n1\", \"action\": \"shout\"}}"), ":3: unknown variant"),
        (format!("{good}\n{good}"), ":2: n1 has a label already"),
        (good.replace("n1", "n2"), "no decision on n2"),
    ] {
        world.write("labels", labels);
        world.call(&["report", "--labels", "labels"]).fails(2, "usage").says(problem);
    }
}

#[test]
fn neither_what_comes_back_nor_a_source_that_is_turned_off_counts_as_acted_on() {
    let world = watched("");
    sees(&world, "alpha", &[pressing("a")]);
    said(&world);
    let feedback_after = |signals: &[Value]| {
        sees(&world, "alpha", signals);
        said(&world);
        world.ok(&["insights", "--history"])[0]["feedback"].clone()
    };
    assert_eq!(feedback_after(&[]), "acted-on");
    assert_eq!(feedback_after(&[pressing("a")]), Value::Null);
    world.configure("");
    assert_eq!(feedback_after(&[]), Value::Null);
    assert_eq!(listed(&world, &["--all"]), NONE);
}

#[test]
fn a_message_that_is_labelled_unsupported_has_no_grounding() {
    let world = watched("");
    sees(&world, "alpha", &[pressing("a")]);
    said(&world);
    world.write("labels", r#"{"id": "n1", "action": "notify", "supported": false}"#);
    assert_eq!(world.ok(&["report", "--labels", "labels"])["insights"]["context_grounding"], 0.0);
}
