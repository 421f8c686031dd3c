//! What part a file plays in a project, as far as its path tells.

use driveby_core::RepoPath;
use driveby_gate::files::{Origin, is_test, origin};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Code,
    Test,
    Example,
    Script,
    Config,
    Doc,
    /// It records the past, so it is meant to name what is gone.
    History,
    /// Vendored, generated, or data.
    Foreign,
}

const COMPILED: &str = "rs go java c h cc cpp cxx hh hpp hxx cs kt kts swift scala ts tsx mts cts \
    m mm zig hs ml dart proto";
const INTERPRETED: &str = "py pyi pyx js mjs cjs jsx rb php pl pm lua ex exs erl r jl vue svelte \
    vim el clj groovy";
const SHELL: &str = "sh bash zsh fish ksh ps1 bat cmd mk cmake rake nix";
const SCRIPT_NAMES: &str = "makefile gnumakefile justfile dockerfile containerfile rakefile procfile \
    jenkinsfile vagrantfile cmakelists noxfile gulpfile gruntfile fabfile";
const SCRIPT_DIRS: &str = "script scripts ci hack bin .github .circleci";
/// Further down, these are packages of the product.
const TOP_SCRIPT_DIRS: &str = "tools tool deploy ops";
const EXAMPLE_DIRS: &str = "example examples _examples sample samples demo demos";
const DOCS: &str = "md markdown mdx mdown rst rest txt adoc asciidoc org 1 5 8 man pod";
const BARE_DOCS: &str = "readme .cursorrules .windsurfrules .clinerules";
const CONFIG: &str = "yml yaml toml json jsonc json5 ini cfg conf config env properties xml in tf \
    hcl service gradle bzl bazel example sample";
/// Files that grow by an entry at a time.
const LISTS: &str = "contributors credits thanks maintainers mailmap gitmodules gitignore";
const HISTORY_WORDS: &str = "changelog changelogs changes changeset changesets history news \
    newsfragments releases relnotes whatsnew migration migrations migrating migrate upgrade \
    upgrading deprecations blog posts adr adrs decisions rfc rfcs proposals archive archived \
    versioned authors breaking announce announcements updates";
const SHELVES: &str = "old legacy deprecated outdated";
const SIDE_DIRS: &str = "experiments experimental recipe recipes contrib research playground";
const SHELVED: &str = "back bak backup old orig";

pub(super) fn is_one_of(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

fn has_extension(path: &RepoPath, list: &str) -> bool {
    path.extension().is_some_and(|extension| is_one_of(extension, list))
}

impl Role {
    pub(super) fn of(path: &RepoPath) -> Self {
        let below = |list| path.segments().rev().skip(1).any(|dir| is_one_of(dir, list));
        let stem = path.file_name().split('.').next().unwrap_or_default();
        let top = path.as_str().split_once('/').map_or("", |(top, _)| top);
        let is_program = is_compiled(path) || is_interpreted(path);
        if !matches!(origin(path), Origin::Own) {
            Self::Foreign
        } else if !is_program && !has_extension(path, SHELL) && is_history(path) {
            Self::History
        } else if is_looked_for(path) || has_extension(path, SHELL) {
            Self::Script
        } else if has_extension(path, DOCS) || is_one_of(path.file_name(), BARE_DOCS) {
            Self::Doc
        } else if is_test(path) || is_program && below("bench benches benchmark benchmarks") {
            Self::Test
        } else if is_program && is_among_examples(path) {
            Self::Example
        } else if (is_program && !is_compiled(path) || path.extension().is_none())
            && (below(SCRIPT_DIRS) || is_one_of(top, TOP_SCRIPT_DIRS))
        {
            Self::Script
        } else if is_program {
            Self::Code
        } else if has_extension(path, CONFIG) || path.extension().is_none() || stem.is_empty() {
            Self::Config
        } else {
            Self::Foreign
        }
    }

    pub(super) fn is_program(self) -> bool {
        matches!(self, Self::Code | Self::Test | Self::Example | Self::Script)
    }
}

/// A script that a tool finds by its name, such as a `Makefile`.
pub(super) fn is_looked_for(path: &RepoPath) -> bool {
    let stem = path.file_name().split('.').next().unwrap_or_default();
    is_one_of(stem, SCRIPT_NAMES) || path.file_name() == "setup.py"
}

pub(super) fn is_among_examples(path: &RepoPath) -> bool {
    path.segments().rev().skip(1).any(|dir| is_one_of(dir, EXAMPLE_DIRS))
}

/// A compiler would say if a name in it were undefined.
pub(super) fn is_compiled(path: &RepoPath) -> bool {
    has_extension(path, COMPILED)
}

pub(super) fn is_interpreted(path: &RepoPath) -> bool {
    has_extension(path, INTERPRETED)
}

pub(super) fn is_the_top_readme(path: &RepoPath) -> bool {
    let stem = path.file_name().split('.').next().unwrap_or_default();
    path.parent().is_none() && stem.eq_ignore_ascii_case("readme")
}

pub(super) fn is_a_picture(path: &RepoPath) -> bool {
    has_extension(path, "png jpg jpeg gif svg webp")
}

/// A copy that was put aside or built, such as `main.bak.py`, `main_old.py` or `deno_dist/main.ts`.
pub(super) fn is_shelved(path: &RepoPath) -> bool {
    let stem = path.file_name().rsplit_once('.').map_or("", |(stem, _)| stem);
    stem.rsplit_once('.').is_some_and(|(_, mark)| is_one_of(mark, SHELVED))
        || stem.ends_with("_old")
        || (path.segments().rev().skip(1).filter_map(|dir| dir.rsplit(['_', '-']).next()))
            .any(|mark| is_one_of(mark, SHELVES) || mark.eq_ignore_ascii_case("dist"))
}

/// Nobody runs or reads it, as in `old_tests/run.sh`. Code of such a name may well be shipped, which
/// is why [`is_shelved`] takes more.
pub(super) fn is_put_aside(path: &RepoPath) -> bool {
    let directories = path.segments().rev().skip(1);
    let words = directories.flat_map(|it| it.split(|c: char| !c.is_alphanumeric()));
    words.chain(path.file_name().split('.').next()).any(|it| is_one_of(it, SHELVES))
}

/// It is tried out or tested beside the product, and is held to less.
pub(super) fn is_on_the_side(path: &RepoPath) -> bool {
    is_test(path) || path.segments().rev().skip(1).any(|dir| is_one_of(dir, SIDE_DIRS))
}

/// Config that only selects files, so that an entry which matches nothing is no error.
pub(super) fn is_a_selection(path: &RepoPath) -> bool {
    let name = path.file_name().to_ascii_lowercase();
    name == "manifest.in" || name.starts_with("labeler.")
}

/// The forge runs it unasked. One that was moved further down is switched off.
pub(super) fn is_a_workflow(path: &RepoPath) -> bool {
    let parts = Vec::from_iter(path.segments());
    has_extension(path, "yml yaml")
        && matches!(
            parts[..],
            [".github" | ".gitea" | ".forgejo", "workflows", _]
                | [".gitlab-ci.yml"]
                | [".circleci", _]
        )
}

/// The same for files whose code looks alike.
pub(super) fn language(path: &RepoPath) -> String {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let families =
        ["js mjs cjs jsx ts tsx mts cts", "c h cc cpp cxx hh hpp hxx", "py pyi", "sh bash"];
    families.into_iter().find(|family| is_one_of(&extension, family)).map_or(extension, Into::into)
}

/// A conflict in it is settled by keeping both sides, or by running a tool again.
pub(super) fn is_routine(path: &RepoPath) -> bool {
    let stem = path.file_name().trim_start_matches('.').split('.').next().unwrap_or_default();
    Role::of(path) == Role::History
        || !Role::of(path).is_program() && is_one_of(stem, LISTS)
        || stem.trim_matches('_').eq_ignore_ascii_case("version")
        || matches!(origin(path), Origin::Generated | Origin::Fixture)
        || crate::lockfile::Format::of(path).is_some()
}

fn is_history(path: &RepoPath) -> bool {
    let lower = path.as_str().to_ascii_lowercase();
    let words: Vec<_> = lower.split(|c: char| !c.is_ascii_alphanumeric()).collect();
    let is_version = |segment: &str| {
        let digits = segment.strip_prefix('v').unwrap_or(segment);
        digits.starts_with(|c: char| c.is_ascii_digit())
            && (digits != segment || digits.contains('.'))
            && digits.split('.').next().is_some_and(|it| it.bytes().all(|b| b.is_ascii_digit()))
    };
    words.iter().any(|word| is_one_of(word, HISTORY_WORDS) || *word == "releasenotes")
        || words.windows(2).any(|pair| matches!(pair, ["release", "notes"] | ["whats", "new"]))
        || has_extension(path, DOCS) && lower.split('/').any(is_version)
}
