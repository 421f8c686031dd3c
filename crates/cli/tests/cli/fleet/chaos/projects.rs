//! The repositories, their defects, and the person who looks after them.

use std::collections::BTreeMap;

use driveby_testkit::Who;
use serde_json::{Value, json};

use super::OPEN_PROPOSALS;
use crate::fleet::Server;
use crate::forge::{Hosted, number};
use crate::world::{PAUSE, TYPO, id};

const CHECKS: &str = r#"
[checks.value]
run = 'grep -qx 42 "$DRIVEBY_PATH"'
scope = ["**/*.value"]
"#;
const REVIEWER: &str = r#"printf '{"verdicts": [%s]}' "$(sed -n 's/^# Patch with id \(.*\)/{"id": \1, "verdict": "GO", "reason": "as read"}/p' | paste -sd,)""#;
const CLOSES_ONE_IN: usize = 6;
/// When Gitea has put off a merge so often, the maintainer closes the pull request instead.
const MOST_REFUSALS: usize = 40;

/// The fixer stands still until the test lets it go on, so that a fault is sure to find it at work.
pub(super) fn agents() -> String {
    let fixer = format!(
        r#"file=$(grep -o '[a-z]*/[A-Za-z0-9]*\.value' | sed -n 1p); {PAUSE}
        case $file in
        *Stubborn*) echo 43 > "$file" ;;
        *Overreach*) echo 42 | tee "$file" > guide.md ;;
        *) echo 42 > "$file" ;;
        esac"#
    );
    format!(
        "[agents.fixer]\ncommand = '''{fixer}'''\n[agents.reviewer]\ncommand = '''{REVIEWER}'''\n"
    )
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Typo,
    DeadLink,
    Command,
    /// Its check passes already.
    Mistaken,
    /// Another agent saw the same typo.
    Duplicate,
    Sensitive,
    /// Its fix leaves the scope.
    Overreach,
    /// Its fix never works.
    Stubborn,
}

impl Kind {
    pub(super) fn needs_the_fixer(self) -> bool {
        matches!(self, Self::Command | Self::Sensitive | Self::Overreach | Self::Stubborn)
    }

    /// The path, what it holds, and the check to name.
    fn defect(self, index: usize) -> (String, &'static str, Option<&'static str>) {
        let value = |dir, holds| (format!("{dir}/{self:?}{index}.value"), holds, Some("value"));
        match self {
            Self::Typo | Self::Duplicate => (format!("page{index}.md"), TYPO, None),
            Self::DeadLink => (format!("link{index}.md"), "See [the guide](Guide.md).\n", None),
            Self::Mistaken => value("src", "42\n"),
            Self::Sensitive => value("auth", "41\n"),
            Self::Command | Self::Overreach | Self::Stubborn => value("src", "41\n"),
        }
    }
}

pub(super) struct Nomination {
    pub id: String,
    pub kind: Kind,
    pub path: String,
}

pub(super) struct Project {
    pub hosted: Hosted,
    pub nominations: Vec<Nomination>,
    /// By number: whether the maintainer merged it.
    pub rulings: BTreeMap<u64, bool>,
    /// Only the maintainer closes any, so the count is highest just before each ruling.
    pub most_open: usize,
    /// Since the last ruling.
    refusals: usize,
}

impl Project {
    /// `tokens` are two nominators'.
    pub(super) fn nominated(mix: &[(Kind, usize)], server: &Server, tokens: [&str; 2]) -> Self {
        let most = mix.iter().map(|(_, count)| *count).max().unwrap();
        let in_turn = (0..most).flat_map(|index| {
            mix.iter().filter(move |(_, count)| index < *count).map(move |(kind, _)| (*kind, index))
        });
        let defects: Vec<_> = in_turn.map(|(kind, index)| (kind, kind.defect(index))).collect();
        let mut files = vec![(".driveby.toml", CHECKS), ("guide.md", "# Guide\n")];
        files.extend(defects.iter().map(|(_, (path, holds, _))| (path.as_str(), *holds)));
        let hosted = Hosted::unconnected(&files);
        server.place.ok(&["repos", "add", &hosted.gitea.url()]);

        let repo = format!("127.0.0.1/{}", hosted.gitea.project);
        let nominate = |(kind, (path, _, check)): (Kind, (String, &str, Option<&str>))| {
            let token = tokens[usize::from(kind == Kind::Duplicate)];
            let body =
                json!({"repo": repo, "path": path, "line": 1, "claim": "is wrong", "check": check});
            Nomination { id: id(&server.post("/v1/nominate", token, &body).ok()), kind, path }
        };
        let nominations = defects.into_iter().map(nominate).collect();
        Self { hosted, nominations, rulings: BTreeMap::new(), most_open: 0, refusals: 0 }
    }

    /// The maintainer lets pull requests pile up to the limit, for as long as more are to come.
    pub(super) fn maintain(&mut self, more_are_to_come: bool, seed: usize) {
        let open = self.hosted.pulls("open");
        self.most_open = self.most_open.max(open.len());
        let Some(oldest) = open.first() else { return };
        if more_are_to_come && open.len() < OPEN_PROPOSALS {
            return;
        }
        let merges = !(seed + self.rulings.len()).is_multiple_of(CLOSES_ONE_IN)
            && self.refusals < MOST_REFUSALS;
        if !merges {
            self.close(oldest);
        } else if !self.try_to_merge(oldest) {
            self.refusals += 1;
            return;
        }
        self.refusals = 0;
        self.rulings.insert(number(oldest), merges);
    }

    /// Gitea checks a pull request again whenever its base moves, and when someone looks at one
    /// whose check has stalled.
    fn try_to_merge(&self, pull: &Value) -> bool {
        let path = format!("pulls/{}/merge", number(pull));
        let (status, reply) =
            self.hosted.gitea.try_api(Who::Writer, "POST", &path, json!({"Do": "squash"}));
        if status != 200 {
            assert!(reply.to_string().contains("try again later"), "{path}: {status} {reply}");
            self.hosted.reread(pull);
        }
        status == 200
    }

    fn close(&self, pull: &Value) {
        let path = format!("pulls/{}", number(pull));
        self.hosted.gitea.api(Who::Writer, "PATCH", &path, json!({"state": "closed"}));
    }
}
