//! The four tools, and the checking of their arguments.

use driveby_engine::{Code, Error};
use rmcp::model::{JsonObject, ToolAnnotations};
use serde_json::json;

#[derive(Clone, Copy)]
pub(super) enum Verb {
    Gossip,
    Nominate,
    Known,
    Next,
}

/// Whether the tools can see the agent's working copy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    Local,
    Served,
}

/// Each is text.
struct Parameter {
    name: &'static str,
    about: &'static str,
    is_required: bool,
    only: Option<Reach>,
}

const fn required(name: &'static str, about: &'static str) -> Parameter {
    Parameter { name, about, is_required: true, only: None }
}

const fn optional(name: &'static str, about: &'static str) -> Parameter {
    Parameter { name, about, is_required: false, only: None }
}

impl Parameter {
    const fn only(self, reach: Reach) -> Self {
        Self { only: Some(reach), ..self }
    }
}

pub(super) struct Tool {
    pub name: &'static str,
    pub verb: Verb,
    description: &'static str,
    parameters: &'static [Parameter],
    only_reads: bool,
}

/// Every tool takes these.
static PLACES: [Parameter; 2] = [
    optional("directory", "Where you are working, if that is not where the session began")
        .only(Reach::Local),
    optional("repo", "The repository that you are in: its remote's URL, or HOST/OWNER/NAME")
        .only(Reach::Served),
];

pub(super) static TOOLS: [Tool; 4] = [
    Tool {
        name: "gossip",
        verb: Verb::Gossip,
        description: "Say in one sentence what wasted your time, such as a flaky test, a slow \
                      build or a misleading error. What several agents say gets fixed.",
        parameters: &[required("text", "The thing, by name, and what happened")],
        only_reads: false,
    },
    Tool {
        name: "nominate",
        verb: Verb::Nominate,
        description: "Report a defect on the default branch that is outside your task, in place \
                      of fixing it. Unless it is a typo or a dead link, give `run` or `check`.",
        parameters: &[
            required("location", "PATH:LINE or PATH:12-20, in your copy").only(Reach::Local),
            required(
                "location",
                "PATH:LINE or PATH:12-20, from the repository's root, as committed at `base`",
            )
            .only(Reach::Served),
            required("claim", "What is wrong, in a sentence; not what to do"),
            optional(
                "run",
                "A shell command that fails because of it; it runs later, in a sandbox",
            ),
            optional(
                "check",
                "The name of a built-in or configured check that fails because of it",
            ),
            optional(
                "test",
                "A regression test in your working tree, applied before the check runs",
            )
            .only(Reach::Local),
            optional("test", "The path for a regression test, applied before the check runs")
                .only(Reach::Served),
            optional("test_text", "That test file's whole text").only(Reach::Served),
            optional("base", "A pushed commit's full id; by default the default branch's head")
                .only(Reach::Served),
        ],
        only_reads: false,
    },
    Tool {
        name: "known",
        verb: Verb::Known,
        description: "Ask whether a trouble has been heard of, before you debug it. Gives its \
                      status, its issue and a workaround.",
        parameters: &[required("text", "The symptom, as you would gossip it")],
        only_reads: true,
    },
    Tool {
        name: "next",
        verb: Verb::Next,
        description: "List up to five things worth doing in this repository, with evidence. \
                      Those that have a location and a check are nominated.",
        parameters: &[],
        only_reads: false,
    },
];

impl Tool {
    fn parameters(&self, reach: Reach) -> impl Iterator<Item = &'static Parameter> {
        let all = self.parameters.iter().chain(&PLACES);
        all.filter(move |parameter| parameter.only.is_none_or(|only| only == reach))
    }

    pub(super) fn listed(&self, reach: Reach) -> rmcp::model::Tool {
        let properties: JsonObject = (self.parameters(reach))
            .map(|it| (it.name.into(), json!({"type": "string", "description": it.about})))
            .collect();
        let required = self.parameters(reach).filter(|it| it.is_required).map(|it| it.name);
        let schema = JsonObject::from_iter([
            ("type".into(), "object".into()),
            ("properties".into(), properties.into()),
            ("required".into(), required.collect()),
            ("additionalProperties".into(), false.into()),
        ]);
        let hints =
            ToolAnnotations::new().read_only(self.only_reads).destructive(false).open_world(false);
        rmcp::model::Tool::new(self.name, self.description, schema).with_annotations(hints)
    }

    pub(super) fn checked(&self, given: JsonObject, reach: Reach) -> Result<Arguments, Error> {
        let arguments = Arguments(given);
        let Some(why) = self.objection_to(&arguments, reach) else { return Ok(arguments) };
        let names: Vec<_> = self.parameters(reach).map(|it| it.name).collect();
        let hint = format!("`{}` takes these strings: {}", self.name, names.join(", "));
        Err(Error::new(Code::Usage, why, hint))
    }

    fn objection_to(&self, arguments: &Arguments, reach: Reach) -> Option<String> {
        let wrong = arguments.0.iter().find_map(|(name, value)| {
            if !self.parameters(reach).any(|known| known.name == name) {
                return Some(format!("there is no argument {name:?}"));
            }
            (!value.is_string() && !value.is_null()).then(|| format!("`{name}` is not a string"))
        });
        let missing =
            self.parameters(reach).find(|it| it.is_required && arguments.text(it.name).is_none());
        wrong.or(missing.map(|it| format!("`{}` is missing or empty", it.name)))
    }
}

pub(super) struct Arguments(JsonObject);

impl Arguments {
    /// Models fill what they mean to leave out with `null` or `""`.
    pub(super) fn text(&self, name: &str) -> Option<String> {
        self.0.get(name)?.as_str().filter(|text| !text.trim().is_empty()).map(Into::into)
    }

    pub(super) fn required(&self, name: &str) -> String {
        self.text(name).unwrap_or_default()
    }
}
