//! One SARIF result, with what it inherits from its rule.

use std::sync::LazyLock;

use driveby_core::insight::Severity;
use regex::Regex;
use serde_json::Value;

use super::item_at;
use crate::patrols::json::items;

/// From this `security-severity`, code scanning calls a result high.
const GRAVE_SCORE: f64 = 7.0;

pub(super) struct Complaint<'a> {
    pub tool: &'a str,
    pub rule: &'a str,
    pub message: String,
    pub severity: Severity,
    pub is_in_baseline: bool,
    pub fix: Option<&'a str>,
    pub location: &'a Value,
}

impl<'a> Complaint<'a> {
    /// `None` if it is no problem, or no longer one, or has been suppressed.
    pub(super) fn of(result: &'a Value, run: &'a Value) -> Option<Self> {
        let is_suppressed = items(&result["suppressions"])
            .any(|it| it["status"].is_null() || says(&it["status"], "accepted"));
        let is_a_failure = result["kind"].is_null() || says(&result["kind"], "fail");
        if !result.is_object()
            || is_suppressed
            || !is_a_failure
            || says(&result["baselineState"], "absent")
        {
            return None;
        }
        let id = result["ruleId"].as_str().or(result["rule"]["id"].as_str());
        let rule = rule_of(result, id, &run["tool"]).unwrap_or(&Value::Null);
        let is_in_baseline = says(&result["baselineState"], "unchanged");
        Some(Self {
            tool: run["tool"]["driver"]["name"].as_str().unwrap_or("The linter"),
            rule: id.or(rule["id"].as_str()).unwrap_or_default(),
            message: message(&result["message"], rule, run),
            severity: if is_in_baseline { Severity::Info } else { severity(result, rule, run) },
            is_in_baseline,
            fix: result["fixes"][0]["description"]["text"]
                .as_str()
                .filter(|it| !it.trim().is_empty()),
            location: &result["locations"][0]["physicalLocation"],
        })
    }
}

fn says(value: &Value, word: &str) -> bool {
    value.as_str().is_some_and(|it| it.trim().eq_ignore_ascii_case(word))
}

fn rule_of<'a>(result: &Value, id: Option<&str>, tool: &'a Value) -> Option<&'a Value> {
    let extension = item_at(&tool["extensions"], &result["rule"]["toolComponent"]["index"]);
    let rules = &extension.unwrap_or(&tool["driver"])["rules"];
    let by_id = || {
        let all = items(rules).chain(items(&tool["extensions"]).flat_map(|it| items(&it["rules"])));
        all.into_iter().find(|rule| id.is_some() && rule["id"].as_str() == id)
    };
    item_at(rules, &result["ruleIndex"]).or(item_at(rules, &result["rule"]["index"])).or_else(by_id)
}

fn severity(result: &Value, rule: &Value, run: &Value) -> Severity {
    let score = [result, rule].map(|it| &it["properties"]["security-severity"]);
    let score = score.iter().find_map(|it| it.as_f64().or_else(|| it.as_str()?.parse().ok()));
    let overridden = items(&run["invocations"])
        .flat_map(|it| items(&it["ruleConfigurationOverrides"]))
        .find(|it| !rule["id"].is_null() && it["descriptor"]["id"] == rule["id"])
        .and_then(|it| it["configuration"]["level"].as_str());
    let level =
        result["level"].as_str().or(overridden).or(rule["defaultConfiguration"]["level"].as_str());
    match level.unwrap_or("warning").trim().to_ascii_lowercase().as_str() {
        _ if score.is_some_and(|score| score >= GRAVE_SCORE) => Severity::High,
        "error" => Severity::Medium,
        "note" | "none" => Severity::Info,
        _ => Severity::Low,
    }
}

fn message(message: &Value, rule: &Value, run: &Value) -> String {
    let stored = || {
        let id = message["id"].as_str()?;
        let global = &run["tool"]["driver"]["globalMessageStrings"];
        rule["messageStrings"][id]["text"].as_str().or(global[id]["text"].as_str())
    };
    let text =
        message["text"].as_str().or_else(stored).or(rule["shortDescription"]["text"].as_str());
    let mut text = super::quoted(&without_links(text.unwrap_or("a problem")));
    for (number, argument) in items(&message["arguments"]).enumerate() {
        let argument = super::quoted(argument.as_str().unwrap_or_default());
        text = super::quoted(&text.replace(&format!("{{{number}}}"), &argument));
    }
    text
}

/// `[this value](1)` points to another location in the log, which a reader does not have.
fn without_links(text: &str) -> String {
    static LINK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(^|\s)\[((?:\\.|[^\[\]\\])+)\]\([0-9]+\)").expect("the pattern is valid")
    });
    LINK.replace_all(text, "$1$2").into()
}
