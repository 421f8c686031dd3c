//! The audit's findings, as text and as SARIF 2.1.0.

use driveby_engine::commands::{AssetKind, AuditFinding, AuditRule, Audited, Severity};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Page, Render, count, one_line};

const ESCAPED_IN_A_URI: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

impl Render for Audited {
    fn render(&self) -> String {
        let mut page = Page::default();
        for AuditFinding { finding, nominated } in &self.findings {
            let (severity, rule) = (finding.severity.name(), finding.rule);
            let line = format!(
                "{}:{}: {severity}: {} [{rule}]",
                finding.path, finding.line, finding.message
            );
            page.line(one_line(&line));
            if let Some(nominated) = nominated {
                page.indented(&format!("nominated as {} ({})", nominated.id, nominated.state));
            }
        }
        let of = |kind| self.assets.iter().filter(|asset| asset.kind == kind).count();
        let with =
            |severity| self.findings.iter().filter(|it| it.finding.severity == severity).count();
        page.section(format!(
            "Audited {}, {} and {}: {}, {}, {} info.",
            count(of(AssetKind::Skill), "skill", "skills"),
            count(of(AssetKind::Hook), "hook config", "hook configs"),
            count(of(AssetKind::Script), "script", "scripts"),
            count(with(Severity::Error), "error", "errors"),
            count(with(Severity::Warning), "warning", "warnings"),
            with(Severity::Info),
        ));
        page.0
    }

    fn is_yes(&self) -> bool {
        self.passed
    }
}

pub(crate) fn sarif(audited: &Audited) -> Value {
    let rules = AuditRule::ALL
        .iter()
        .map(|rule| json!({"id": rule, "shortDescription": {"text": rule.summary()}}));
    let results = audited.findings.iter().map(|AuditFinding { finding, .. }| {
        let uri = utf8_percent_encode(finding.path.as_str(), ESCAPED_IN_A_URI).to_string();
        json!({
            "ruleId": finding.rule,
            "ruleIndex": AuditRule::ALL.iter().position(|rule| *rule == finding.rule),
            "level": if finding.severity == Severity::Info { "note" } else { finding.severity.name() },
            "message": {"text": finding.message},
            "locations": [{"physicalLocation": {
                "artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"},
                "region": {"startLine": finding.line},
            }}],
            "partialFingerprints": {"drivebyKey/v1": finding.key},
        })
    });
    let driver = json!({"name": "driveby", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Vec<_>>()});
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": results.collect::<Vec<_>>()}],
    })
}
