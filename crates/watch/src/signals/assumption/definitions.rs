//! The names that a file gives to others: its symbols, its flags, and the variables it reads.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::signals::role::is_one_of;
use crate::signals::text::looks_like_comment;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Kind {
    File,
    Directory,
    Symbol,
    /// Named without its dashes.
    Flag,
    Variable,
}

const MAX_LINE_BYTES: usize = 500;
/// Other programs read these, so they stay in use whatever a project does.
const SHARED_VARIABLES: &str = "PATH HOME USER SHELL TERM LANG PWD EDITOR VISUAL PAGER TMPDIR TEMP \
    TMP TZ CI DEBUG NO_COLOR COLUMNS LINES APPDATA CFLAGS LDFLAGS TARGET OUT_DIR \
    HTTPS_PROXY NO_PROXY GOPATH GOOS GOARCH PYTHONPATH RUSTFLAGS VIRTUAL_ENV";
const SHARED_PREFIXES: &str = "XDG_ LC_ CARGO_ RUST_ NODE_ NPM_ PYTHON PIP_ UV_ GIT_ GITHUB_ GH_ \
    DOCKER_ HTTP_ SSL_ AWS_ AZURE_ GOOGLE_ OPENAI_ ANTHROPIC_ HF_ OTEL_ SENTRY_";

/// Each rule's first group that takes part is the name. A rule is tried only on a line that has
/// one of its hints, which is much quicker.
const RULES: &[(Kind, &[&str], &str)] = &[
    (
        Kind::Symbol,
        &[
            "fn ",
            "def ",
            "func",
            "class ",
            "struct ",
            "enum ",
            "trait ",
            "type ",
            "interface ",
            "macro_",
            "module ",
        ],
        r"^\s*(?:(?:pub(?:\([a-z ]+\))?|export|default|declare|async|unsafe|const|abstract|public|private|protected|static|final)\s+)*(?:fn|def|func|function\*?|class|struct|enum|trait|type|interface|module|macro_rules!)\s+(?:\([^)]*\)\s*|self\.)?(\w+)",
    ),
    (
        Kind::Symbol,
        &["const ", "let ", "var ", "static "],
        r"^(?:\s*(?:export|pub(?:\([a-z ]+\))?)\s+)?(?:const|let|var|static)\s+(\w+)\s*[:=]",
    ),
    (Kind::Symbol, &["exports.", "prototype."], r"(?:exports|prototype)\.(\w+)\s*=[^=]"),
    (Kind::Symbol, &["_"], r"^(?:#define\s+(\w+)|([A-Z][A-Z0-9]*_[A-Z0-9_]+)\s*(?::[^=]+)?\s=\s)"),
    (Kind::Symbol, &[" as "], r"^\s*(?:from|import)\s.*\sas\s+(\w+)"),
    (Kind::Symbol, &["() {", "(){"], r"^(\w+)\(\)\s*\{"),
    (
        Kind::Symbol,
        &["public ", "protected "],
        r"^\s*(?:public|protected)\s+(?:[\w<>\[\],.?]+\s+)+(\w+)\s*\(",
    ),
    (
        Kind::Flag,
        &["--"],
        r#"(?i:argument|option|opt|flag|\.on|getopt)\w*\(.*?["'](?:-\w[, |]+)?--([a-zA-Z][\w-]+)"#,
    ),
    (
        Kind::Flag,
        &["--"],
        r#"^\s*(?:["']-\w["'],\s*)?["'](?:-\w, )?--([a-zA-Z][\w-]+)(?:/--[\w-]+| [<\[].*[>\]])?["'],\s*$"#,
    ),
    (Kind::Flag, &["--"], r#"^\s*(?:-\w\s*\|\s*)?--([a-zA-Z][\w-]+)(?:=\*)?\s*(?:\|\s*-\w\s*)?\)"#),
    (
        Kind::Flag,
        &["--"],
        r#"(?:==|case|includes\()\s*["']--([a-zA-Z][\w-]+)["']|["']--([a-zA-Z][\w-]+)["']\s*(?:=>|in\s)"#,
    ),
    (Kind::Flag, &["long"], r#"\blong\s*[(=]\s*"([a-zA-Z][\w-]+)""#),
    (
        Kind::Flag,
        &["flag", "Flag"],
        r#"(?:[fF]lags?(?:\(\))?)\.(?:String|Bool|Int|Uint|Float|Duration|Count|Var)\w*\((?:[^",]+,\s*)?"([a-zA-Z][\w-]+)""#,
    ),
    (
        Kind::Variable,
        &["env", "Env", "ENV"],
        r#"(?:(?i:env|environ|getenv|lookupenv|env::var|env::var_os)(?:\.get|\.fetch|!)?\s*[(\[]\s*["']|\b(?:env|envvar)\s*=\s*["']|process\.env\.)([A-Z][A-Z0-9_]+)\b"#,
    ),
    (Kind::Variable, &["${"], r"\$\{([A-Z][A-Z0-9_]+):?[-?=]"),
];

/// With the index of the line that first defines each.
pub(super) fn definitions(lines: &[&str]) -> Vec<(Kind, String, usize)> {
    static COMPILED: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        // ASCII classes compile far faster than Unicode ones.
        let ascii = |rule: &str| rule.replace(r"\w", "[[:word:]]").replace(r"\b", r"(?-u:\b)");
        RULES
            .iter()
            .map(|(.., rule)| Regex::new(&ascii(rule)).expect("the rule is valid"))
            .collect()
    });
    let mut seen = BTreeSet::new();
    let mut found = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        if line.len() > MAX_LINE_BYTES || looks_like_comment(line) {
            continue;
        }
        let mut names = Vec::from_iter(derived_flag(lines, index).map(|name| (Kind::Flag, name)));
        for (number, (kind, hints, _)) in RULES.iter().enumerate() {
            if hints.iter().any(|hint| line.contains(hint)) {
                let groups = COMPILED[number].captures_iter(line);
                let groups = groups.filter_map(|it| it.iter().skip(1).flatten().next());
                names.extend(groups.map(|name| (*kind, name.as_str().to_owned())));
            }
        }
        for (kind, name) in names {
            if is_telling(kind, &name) && seen.insert((kind, name.clone())) {
                found.push((kind, name, index));
            }
        }
    }
    found
}

/// A Rust field that an attribute such as `#[arg(long)]` makes a flag of.
fn derived_flag(lines: &[&str], index: usize) -> Option<String> {
    let opening = lines[index].trim_start();
    if !["#[arg(", "#[clap(", "#[structopt("].iter().any(|it| opening.starts_with(it)) {
        return None;
    }
    let rest = &lines[index..lines.len().min(index + 30)];
    let end = rest.iter().position(|line| line.trim_end().ends_with(")]"))?;
    let mut settings = rest[..=end].iter().flat_map(|line| line.split([',', '(', ')']));
    settings.find(|setting| setting.trim() == "long")?;
    let field = rest[end + 1..].iter().find(|line| !line.trim_start().starts_with(['#', '/']))?;
    Some(field.split_once(':')?.0.split_whitespace().last()?.replace('_', "-"))
}

fn is_telling(kind: Kind, name: &str) -> bool {
    match kind {
        Kind::Variable => {
            !is_one_of(name, SHARED_VARIABLES)
                && !SHARED_PREFIXES.split(' ').any(|it| name.starts_with(it))
        }
        Kind::Flag => !is_one_of(name, "help version"),
        _ => name.len() >= 4 && !name.starts_with("__"),
    }
}
