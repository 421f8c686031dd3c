//! Reading the improver's answers. Each error says what the agent did wrong.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::answer::{Object, one_object};

const MOST_CITATIONS: usize = 5;
const MOST_CASES: usize = 24;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Research {
    pub summary: String,
    /// As the researcher gives them. Nothing has checked them.
    pub citations: Vec<Citation>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Citation {
    pub url: String,
    pub quote: String,
}

/// The editor's own account of its change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rationale {
    pub subject: String,
    pub constraint: String,
    pub rejected: String,
    pub confidence: Confidence,
    pub scope_risk: ScopeRisk,
    pub not_tested: String,
    pub imported: Option<Import>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    Low,
    Medium,
    High,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ScopeRisk {
    Narrow,
    Moderate,
    Broad,
}

/// A pattern taken from a cited page.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Import {
    pub upstream: String,
    pub license: String,
    pub mode: ImportMode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ImportMode {
    Copied,
    Adapted,
    Inspired,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Critique {
    pub go: bool,
    pub reason: String,
}

impl Research {
    pub(super) fn cleaned(self, clean: impl Fn(&str) -> String) -> Self {
        let citation = |it: &Citation| Citation { url: clean(&it.url), quote: clean(&it.quote) };
        Self {
            summary: clean(&self.summary),
            citations: self.citations.iter().map(citation).collect(),
        }
    }
}

impl Rationale {
    pub(super) fn cleaned(mut self, clean: impl Fn(&str) -> String) -> Self {
        let own = [&mut self.subject, &mut self.constraint, &mut self.rejected];
        let license = self.imported.as_mut().map(|import| &mut import.license);
        for text in own.into_iter().chain([&mut self.not_tested]).chain(license) {
            *text = clean(text);
        }
        self
    }
}

pub(super) fn research(answer: &str) -> Result<Research, String> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Answer {
        summary: String,
        citations: Vec<Object<Citation>>,
    }
    let Answer { summary, citations } = one_object(answer)?;
    let citations = citations.into_iter().take(MOST_CITATIONS).map(|it| it.0).collect();
    Ok(Research { summary, citations })
}

pub(super) fn rationale(answer: &str, cited: &[Citation]) -> Result<Rationale, String> {
    let rationale: Rationale = one_object(answer)?;
    let Rationale { subject, constraint, rejected, not_tested, imported, .. } = &rationale;
    let texts = [
        ("subject", subject),
        ("constraint", constraint),
        ("rejected", rejected),
        ("not_tested", not_tested),
    ];
    let license = imported.as_ref().map(|import| ("license", &import.license));
    if let Some((key, _)) = texts.into_iter().chain(license).find(|it| it.1.trim().is_empty()) {
        return Err(format!("left `{key}` empty"));
    }
    match imported {
        Some(Import { upstream, .. }) if !cited.iter().any(|it| it.url == *upstream) => {
            Err(format!("imported from {upstream:?}, which is not a checked citation"))
        }
        _ => Ok(rationale),
    }
}

pub(super) fn critique(answer: &str) -> Result<Critique, String> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Answer {
        verdict: String,
        reason: String,
    }
    let Answer { verdict, reason } = one_object(answer)?;
    let go = match verdict.as_str() {
        "GO" => true,
        "NO-GO" => false,
        other => return Err(format!("said {other:?}, not GO or NO-GO")),
    };
    match reason.trim() {
        "" => Err("gave no reason".into()),
        reason => Ok(Critique { go, reason: reason.into() }),
    }
}

pub(super) fn cases<Case: DeserializeOwned>(answer: &str) -> Result<Vec<Case>, String> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields, bound = "Case: DeserializeOwned")]
    struct Answer<Case> {
        cases: Vec<Object<Case>>,
    }
    let Answer { cases } = one_object(answer)?;
    match cases.len() {
        0..=MOST_CASES => Ok(cases.into_iter().map(|it| it.0).collect()),
        many => Err(format!("drafted {many} cases, and nobody reviews more than {MOST_CASES}")),
    }
}

#[cfg(test)]
mod tests {
    use driveby_core::Role;

    use super::*;

    const GO: &str = r#"{"verdict":"GO","reason":"Sound."}"#;
    const ACCOUNT: &str = r#"{"subject":"Quote it","constraint":"c","rejected":"r",
        "confidence":"high","scope_risk":"narrow","not_tested":"n","imported":null}"#;

    fn example(role: Role) -> &'static str {
        crate::prompt::instructions(role).lines().find(|line| line.starts_with('{')).unwrap()
    }

    #[test]
    fn only_the_agreed_form_is_a_verdict() {
        assert!(critique(GO).unwrap().go && !critique(&GO.replace("GO", "NO-GO")).unwrap().go);
        for answer in [
            String::new(),
            "GO".into(),
            r#"["GO","Sound."]"#.into(),
            format!("{GO} But I have doubts."),
            GO.replace("GO", "go"),
            GO.replace("Sound.", " "),
            GO.replace(r#""verdict":"#, r#""verdict":"NO-GO","verdict":"#),
            GO.replace(r#""reason""#, r#""unless":"x","reason""#),
            example(Role::Critic).into(),
        ] {
            assert!(critique(&answer).is_err(), "{answer}");
        }
    }

    #[test]
    fn the_editor_must_fill_in_every_trailer() {
        assert!(rationale(ACCOUNT, &[]).is_ok());
        assert_eq!(
            rationale(&ACCOUNT.replace(r#""r""#, r#"" ""#), &[]).unwrap_err(),
            "left `rejected` empty"
        );
        assert!(rationale(&ACCOUNT.replace("high", "total"), &[]).is_err());
        assert!(rationale(example(Role::Editor), &[]).is_err());
    }

    #[test]
    fn a_pattern_can_be_imported_only_from_a_citation() {
        let import = r#"{"upstream":"https://a.example/x","license":"MIT","mode":"adapted"}"#;
        let answer = ACCOUNT.replace("null", import);
        let cited = Citation { url: "https://a.example/x".into(), quote: "q".into() };
        assert!(rationale(&answer, &[cited]).is_ok() && rationale(&answer, &[]).is_err());
    }
}
