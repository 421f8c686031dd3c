//! What a shell command is for, as far as its words tell.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use driveby_checks::command::words_of_commands;
use regex::Regex;

use super::regex;

const WRAPPERS: [&str; 8] = ["env", "time", "timeout", "sudo", "exec", "nice", "then", "do"];
/// They set the scene, or trim another command's output.
const ASIDES: [&str; 14] = [
    "cd", "pushd", "export", "set", "source", ".", "echo", "printf", "sleep", "true", "head",
    "tail", "sort", "wc",
];
/// Exit code 1 is their way to say no.
const QUESTIONS: [&str; 16] = [
    "grep", "egrep", "fgrep", "rg", "ag", "diff", "cmp", "test", "[", "[[", "which", "type",
    "command", "pgrep", "git grep", "git diff",
];
/// Their first operand says what they do, where another program's says what to do it to.
const HAVE_SUBCOMMANDS: [&str; 12] = [
    "cargo", "go", "git", "make", "just", "npm", "pnpm", "yarn", "mvn", "gradlew", "rake",
    "driveby",
];
const WRITERS: [&str; 12] = [
    "apply_patch",
    "patch",
    "mv",
    "cp",
    "rm",
    "chmod",
    "git apply",
    "git checkout",
    "git restore",
    "git stash",
    "cargo fmt",
    "black",
];
const WRITING_OPTIONS: [&str; 4] = ["--fix", "--write", "--in-place", "--update-snapshots"];

static LEADING_CD: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"^cd\s+(?:"([^"$`]+)"|'([^']+)'|([^\s"'$`~;&|\\]+))\s*(?:&&|;|\n)\s*"#)
});
static WRITES_A_FILE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"\b(sed|perl)\s[^|;&]*-[a-zA-Z]*i|<<|\b(cat|echo|printf)\s([^|;&>]*[^|;&>2])?>+\s*[^&\s]",
    )
});

/// One command, without its variables and wrappers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Simple {
    /// The program and its subcommand, as in `cargo test` or `npm run lint`.
    gist: String,
    program: String,
    operands: Vec<String>,
    options: Vec<String>,
}

impl Simple {
    fn of(words: Vec<String>) -> Option<Self> {
        let is_a_prelude = |word: &String| {
            let is_an_argument = word.starts_with(|c: char| c == '-' || c.is_ascii_digit());
            is_an_argument || word.contains('=') || WRAPPERS.contains(&&**word)
        };
        let mut words = words.into_iter().skip_while(is_a_prelude);
        let program = words.next()?.rsplit('/').next()?.to_owned();
        let (options, mut operands): (_, Vec<_>) = words.partition(|word| word.starts_with('-'));
        let depth = if operands.first().is_some_and(|it| it == "run") { 2 } else { 1 };
        let names =
            if HAVE_SUBCOMMANDS.contains(&&*program) { operands.len().min(depth) } else { 0 };
        let gist: Vec<_> =
            std::iter::once(program.clone()).chain(operands.drain(..names)).collect();
        Some(Self { gist: gist.join(" "), program, operands, options })
    }

    fn is_one_of(&self, names: &[&str]) -> bool {
        names.contains(&&*self.program) || names.contains(&&*self.gist)
    }

    fn has_one_of(&self, options: &[&str]) -> bool {
        self.options.iter().any(|option| options.contains(&&**option))
    }

    fn only_explains_itself(&self) -> bool {
        self.has_one_of(&["--help", "-h", "--version", "-V"])
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Script {
    /// Where it ran, after a leading `cd`.
    pub dir: String,
    /// Without that `cd`, or a closing `2>&1`.
    pub text: String,
    /// Without asides.
    commands: Vec<Simple>,
}

impl Script {
    pub(super) fn new(command: &str, dir: &str) -> Self {
        let command = command.replace("\r\n", "\n");
        let command = command.trim().trim_end_matches("2>&1").trim_end();
        let (mut dir, mut text) = (dir.to_owned(), command);
        if let Some(cd) = LEADING_CD.captures(command) {
            let target = cd.iter().skip(1).flatten().next().map_or("", |it| it.as_str());
            dir = entered(&dir, target);
            text = &command[cd[0].len()..];
        }
        let commands = words_of_commands(text).into_iter().filter_map(Simple::of);
        let commands = commands.filter(|it| !it.is_one_of(&ASIDES)).collect();
        Self { dir, text: text.into(), commands }
    }

    /// The program that it is about, unless it only waits or prints.
    pub(super) fn program(&self) -> Option<&str> {
        self.commands.first().map(|it| &*it.program)
    }

    /// That program with its subcommand.
    pub(super) fn gist(&self) -> Option<&str> {
        self.commands.first().map(|it| &*it.gist)
    }

    pub(super) fn emissions(&self) -> u64 {
        let gossips = |it: &&Simple| {
            let is_a_flush = it.has_one_of(&["--flush"]);
            it.is_one_of(&["gossip", "driveby gossip"]) && !is_a_flush && !it.only_explains_itself()
        };
        self.commands.iter().filter(gossips).count() as u64
    }

    /// Whether exit code 1 only means that a search or a comparison came out as no.
    pub(super) fn only_asks(&self, output_has_an_error: impl FnOnce() -> bool) -> bool {
        let asks = |it: &Simple| it.is_one_of(&QUESTIONS);
        self.commands.iter().any(asks) && (self.commands.iter().all(asks) || !output_has_an_error())
    }

    pub(super) fn edits(&self) -> bool {
        let writes = |it: &Simple| it.is_one_of(&WRITERS) || it.has_one_of(&WRITING_OPTIONS);
        self.commands.iter().any(writes) || WRITES_A_FILE.is_match(&self.text)
    }

    /// Whether a later command may have hidden an earlier one's exit code.
    pub(super) fn can_hide_a_failure(&self) -> bool {
        self.text.contains(['|', ';', '\n'])
    }

    /// Whether it runs all that `other` runs, as `pytest` does for `pytest -x tests/a.py`.
    pub(super) fn covers(&self, other: &Self) -> bool {
        let is_covered = |theirs: &Simple| {
            self.commands.iter().any(|ours| {
                let is_as_wide = ours.operands.iter().all(|operand| {
                    theirs.operands.iter().any(|narrower| narrower.starts_with(operand))
                });
                ours.gist == theirs.gist && is_as_wide && !ours.only_explains_itself()
            })
        };
        let mut work = other.commands.iter().filter(|it| !it.is_one_of(&QUESTIONS)).peekable();
        Path::new(&other.dir).starts_with(&self.dir)
            && (self.text == other.text || (work.peek().is_some() && work.all(is_covered)))
    }
}

fn entered(dir: &str, target: &str) -> String {
    let mut path = PathBuf::new();
    for part in Path::new(dir).join(target).components() {
        match part {
            Component::ParentDir => drop(path.pop()),
            _ => path.push(part),
        }
    }
    path.to_string_lossy().into()
}

/// `word` as one word of a shell command.
pub fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-+:=@".contains(c);
    match !word.is_empty() && word.chars().all(is_plain) {
        true => word.into(),
        false => driveby_core::shell_word(word),
    }
}
