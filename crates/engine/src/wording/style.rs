//! Subjects, titles and branch names, as the project wants them.

use driveby_core::{Class, RepoPath};
use driveby_forge::quote::without_keys;

use super::line::{fit, inert, width};
use crate::config::{OperatorConfig, Placeholder, StyleTable, Template};
use crate::project::Project;
use crate::provenance::PublishedCheck;

const SUBJECT_WIDTH: usize = 72;
const ACTION_WIDTH: usize = 48;
/// A long template makes a long subject, rather than leave less than this of the place.
const LEAST_PLACE_WIDTH: usize = 16;

pub(crate) struct Style {
    commit: Template,
    title: Template,
    branch: Template,
    uses_linear: bool,
    /// The whole trailer with its line end, or nothing.
    pub(super) sign_off: String,
}

/// What a commit or a pull request does, and where.
pub(super) struct Headline {
    class: Class,
    /// It reads on into the place.
    action: String,
    place: String,
}

impl Style {
    pub(crate) fn of(project: &Project, operator: &OperatorConfig) -> Self {
        Self::new(&project.config.style, operator)
    }

    pub(super) fn new(repository: &StyleTable, operator: &OperatorConfig) -> Self {
        let StyleTable { commit, title, branch, sign_off } = repository.over(&operator.style);
        let commit = commit.unwrap_or_default().0;
        let sign_off = sign_off.unwrap_or_default();
        Self {
            // A squash merge makes the title a subject, so the same rules are likely to hold.
            title: title.map_or_else(|| commit.clone(), |title| title.0),
            commit,
            branch: branch.unwrap_or_default().0,
            uses_linear: operator.repos.any_uses_linear(),
            sign_off: match sign_off {
                true => format!("Signed-off-by: {}\n", operator.bot_identity()),
                false => String::new(),
            },
        }
    }

    /// For a pull request. A local branch is always `driveby/CLASS-ID`.
    pub(crate) fn branch(&self, class: Class, id: &str) -> String {
        self.branch.fill(|placeholder| match placeholder {
            Placeholder::Type => commit_type(class).into(),
            Placeholder::Class => class.name().into(),
            _ => id.into(),
        })
    }

    pub(super) fn subject(&self, headline: &Headline) -> String {
        headline.through(&self.commit, self.uses_linear)
    }

    pub(super) fn title(&self, headline: &Headline) -> String {
        headline.through(&self.title, self.uses_linear)
    }
}

fn commit_type(class: Class) -> &'static str {
    match class {
        Class::Typo | Class::DeadLink | Class::Docs => "docs",
        Class::Test | Class::FlakyTest => "test",
        Class::Code | Class::Lint | Class::DeadCode => "fix",
    }
}

impl Headline {
    pub(super) fn of_fix(class: Class, check: &PublishedCheck, path: &RepoPath) -> Self {
        let action = match (class, check) {
            (Class::Typo, _) => "fix typo in".into(),
            (Class::DeadLink, _) => "fix dead link in".into(),
            (_, PublishedCheck::Named { name }) => format!("pass the {name} check in"),
            (_, PublishedCheck::BuiltIn { name, .. }) => format!("fix {} in", name.name()),
            (_, PublishedCheck::FreeForm { .. }) => "mend".into(),
        };
        Self { class, action, place: path.to_string() }
    }

    pub(super) fn of_test(path: &RepoPath) -> Self {
        let action = "add a regression test for".into();
        Self { class: Class::Test, action, place: path.to_string() }
    }

    /// `paths` has one for each fix. The place is their file, their directory or their number.
    pub(super) fn of_batch(class: Class, check: &PublishedCheck, paths: &[&RepoPath]) -> Self {
        let checked = match check {
            PublishedCheck::BuiltIn { name, .. } => name.class(),
            _ => class,
        };
        let defects = match checked {
            Class::Typo => "typos",
            Class::DeadLink => "dead links",
            _ => "defects",
        };
        let mut files = paths.to_vec();
        files.sort_unstable();
        files.dedup();
        let holds_all = |dir: &String| files.iter().all(|file| file.as_str().starts_with(dir));
        let place = match files[..] {
            [only] => only.to_string(),
            _ => std::iter::successors(files.first().and_then(|it| it.parent()), RepoPath::parent)
                .map(|dir| format!("{dir}/"))
                .find(holds_all)
                .unwrap_or_else(|| format!("{} files", files.len())),
        };
        Self { class, action: format!("fix {} {defects} in", paths.len()), place }
    }

    /// Names the place in full if that fits, and else by its last part.
    fn through(&self, template: &Template, uses_linear: bool) -> String {
        let inert = |text: &str| without_keys(&inert(text), uses_linear);
        let action = fit(&inert(&self.action), ACTION_WIDTH);
        let with = |place: &str| {
            template.fill(|placeholder| match placeholder {
                Placeholder::Type => commit_type(self.class).into(),
                Placeholder::Class => self.class.name().into(),
                Placeholder::Summary => format!("{action} {place}"),
                Placeholder::CapitalSummary => capitalised(&format!("{action} {place}")),
                Placeholder::Path | Placeholder::Id => place.into(),
            })
        };
        let mut line = with(&inert(&self.place));
        if width(&line) > SUBJECT_WIDTH {
            let last_part = self.place.split_inclusive('/').next_back().unwrap_or_default();
            let room = SUBJECT_WIDTH.saturating_sub(width(&with(""))).max(LEAST_PLACE_WIDTH);
            line = with(&fit(&inert(last_part), room));
        }
        line.trim_end_matches(['.', ' ']).into()
    }
}

fn capitalised(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}

#[cfg(test)]
mod tests {
    use driveby_core::Builtin;

    use super::*;

    fn style(repository: &str, operator: &str) -> Style {
        let operator = toml::from_str(&format!("[style]\n{operator}")).unwrap();
        Style::new(&toml::from_str(repository).unwrap(), &operator)
    }

    fn mending(path: &str) -> Headline {
        let check = PublishedCheck::FreeForm { command: "make".into(), exact: true };
        Headline::of_fix(Class::Code, &check, &path.parse().unwrap())
    }

    #[test]
    fn a_subject_keeps_its_type_and_never_ends_in_a_stop_or_a_space() {
        let of = |path: &str| style("", "").subject(&mending(path));
        assert_eq!(of("notes. "), "fix: mend notes");
        assert_eq!(of(&format!("{}/a.md", "d".repeat(80))), "fix: mend a.md");
        let wide = of(&format!("{}.md", "🦀".repeat(40)));
        assert!(wide.starts_with("fix: mend 🦀") && wide.ends_with("🦀.md"), "{wide}");
        assert!(width(&wide) <= SUBJECT_WIDTH);
    }

    #[test]
    fn a_path_in_a_title_names_no_linear_issue() {
        let path = mending("ENG-1/eng-2/utf-8.md");
        assert_eq!(style("", "").title(&path), "fix: mend ENG‑1/eng-2/utf-8.md");
        let on_linear = style("", "[repos.a]\nlinear = { team = 'ENG' }");
        assert_eq!(on_linear.title(&path), "fix: mend ENG‑1/eng‑2/utf-8.md");
    }

    #[test]
    fn the_repository_overrides_the_operator_key_by_key() {
        let operator = "commit = 'bot: {summary}'\nbranch = '{type}/{CLASS}/{id}'\nsign_off = true";
        let styled = style("commit = '[{class}] {Summary}'\nsign_off = false", operator);
        assert_eq!(styled.subject(&mending("@a/{type}")), "[code] Mend (at)a/{type}");
        assert_eq!(styled.title(&mending("a")), "[code] Mend a");
        assert_eq!(styled.branch(Class::DeadLink, "0a"), "docs/dead-link/0a");
        assert_eq!(styled.sign_off, "");
        assert_eq!(style("title = '{path}: mend'", operator).title(&mending("a")), "a: mend");
        assert_eq!(style("", "").branch(Class::Typo, "0a"), "driveby/typo-0a");
    }

    #[test]
    fn the_title_of_a_batch_says_how_many_and_where() {
        let title = |paths: [&str; 2]| {
            let [a, b] = paths.map(|path| path.parse().unwrap());
            let check = PublishedCheck::BuiltIn { name: Builtin::Typo, text: String::new() };
            style("", "").title(&Headline::of_batch(Class::Typo, &check, &[&a, &b]))
        };
        assert_eq!(title(["a.md", "a.md"]), "docs: fix 2 typos in a.md");
        assert_eq!(title(["docs/a/a.md", "docs/ab/b.md"]), "docs: fix 2 typos in docs/");
        assert_eq!(title(["docs/a.md", "src/b.rs"]), "docs: fix 2 typos in 2 files");
    }
}
