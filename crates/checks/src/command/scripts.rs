//! The files that a command runs, as opposed to those that it examines.

use driveby_core::RepoPath;

use super::shell::simple_commands;

const MAX_NESTING: usize = 4;
const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh", "ksh"];
/// Words that come before the real command.
const PREFIXES: &[&str] = &[
    "!", "{", "if", "then", "elif", "else", "while", "until", "do", "time", "exec", "command",
    "env", "nice", "nohup", "timeout", "xargs", "npx", "bunx",
];
/// Each of these starts a command with `run` or `exec`.
const LAUNCHERS: &[&str] = &["uv", "poetry", "pipenv", "pdm", "hatch", "bundle"];

struct Interpreter {
    names: &'static [&'static str],
    /// After one of these options no file is run: the code is inline, or is only parsed.
    runs_no_file: &'static [&'static str],
    /// Options whose value is a separate word.
    takes_value: &'static [&'static str],
    /// Options whose value is code that is loaded first.
    preloads: &'static [&'static str],
}

const INTERPRETERS: &[Interpreter] = &[
    Interpreter {
        names: &["python", "pypy"],
        runs_no_file: &["-c", "-m"],
        takes_value: &["-W", "-X"],
        preloads: &[],
    },
    Interpreter {
        names: &["node", "nodejs", "tsx", "ts-node"],
        runs_no_file: &["-c", "--check", "-e", "--eval", "-p", "--print"],
        takes_value: &["--test-name-pattern", "--test-reporter", "--env-file"],
        preloads: &["-r", "--require", "--import", "--loader"],
    },
    Interpreter {
        names: &["ruby", "perl"],
        runs_no_file: &["-c", "-wc", "-cw", "-e", "-E", "-ne", "-pe", "-lne"],
        takes_value: &["-I"],
        preloads: &["-r"],
    },
    Interpreter {
        names: &["php", "lua", "Rscript", "pwsh", "bats", "source", "."],
        runs_no_file: &["-l", "-r", "-e", "-c", "-Command"],
        takes_value: &["-d"],
        preloads: &[],
    },
];

/// The scripts and task files that `command` runs, sorted. Some may not exist: `make` names every
/// file that it might read.
pub fn files_named_by(command: &str) -> Vec<RepoPath> {
    let mut files = files_run_in(".", command, MAX_NESTING);
    files.sort();
    files.dedup();
    files
}

fn files_run_in(dir: &str, script: &str, nesting: usize) -> Vec<RepoPath> {
    let mut dir = dir.to_owned();
    let mut files = Vec::new();
    for command in simple_commands(script) {
        let words: Vec<_> = command.words.iter().map(String::as_str).collect();
        let [program, arguments @ ..] = without_prefixes(&words) else { continue };
        let name = program.rsplit('/').next().unwrap_or(program);
        if let ("cd" | "pushd", [to, ..]) = (name, arguments) {
            dir = if to.starts_with('/') { (*to).to_owned() } else { format!("{dir}/{to}") };
            continue;
        }
        let is_installed =
            ["node_modules/", ".venv/", "target/"].iter().any(|d| program.contains(d));
        let mut named = Vec::new();
        if program.contains('/') && !is_installed {
            named.push((*program).to_owned());
        }
        if SHELLS.contains(&name) {
            match shell_script(arguments) {
                Script::Inline(code) if nesting > 0 => {
                    files.extend(files_run_in(&dir, code, nesting - 1))
                }
                Script::File(file) => named.push(file.to_owned()),
                Script::Input => named.extend(command.input.clone()),
                _ => {}
            }
        } else {
            named.extend(run_by(name, arguments));
        }
        files.extend(named.iter().filter_map(|file| within(&dir, file)));
    }
    files
}

fn without_prefixes<'a>(mut words: &'a [&'a str]) -> &'a [&'a str] {
    let is_assignment = |word: &str| {
        word.split_once('=')
            .is_some_and(|(name, _)| name.chars().all(|c| c.is_alphanumeric() || c == '_'))
    };
    let is_duration = |word: &str| word.trim_end_matches(['s', 'm', 'h']).parse::<f32>().is_ok();
    loop {
        words = match words {
            // `uv run check.py` is its own interpreter.
            ["uv", "run", script, ..] if script.ends_with(".py") => return words,
            [launcher, "run" | "exec", rest @ ..] if LAUNCHERS.contains(launcher) => rest,
            ["npm" | "pnpm" | "yarn", "exec", rest @ ..]
            | ["-u" | "--with" | "--group" | "--extra", _, rest @ ..] => rest,
            [first, rest @ ..]
                if PREFIXES.contains(&first.trim_start_matches("/usr/bin/"))
                    || first.starts_with('-')
                    || is_assignment(first)
                    || is_duration(first) =>
            {
                rest
            }
            _ => return words,
        };
    }
}

enum Script<'a> {
    Inline(&'a str),
    File(&'a str),
    Input,
    OnlyParsed,
}

fn shell_script<'a>(arguments: &[&'a str]) -> Script<'a> {
    let mut flags = String::new();
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        match argument.strip_prefix(['-', '+']) {
            Some(long) if long.starts_with('-') => {}
            Some(short) => {
                flags.push_str(short);
                if short.ends_with(['o', 'O']) {
                    arguments.next();
                }
            }
            None if flags.contains('n') => return Script::OnlyParsed,
            None if flags.contains('c') => return Script::Inline(argument),
            None => return Script::File(argument),
        }
    }
    if flags.contains('n') { Script::OnlyParsed } else { Script::Input }
}

fn run_by(program: &str, arguments: &[&str]) -> Vec<String> {
    let option = |names: &[&str]| {
        let separate =
            arguments.windows(2).find(|pair| names.contains(&pair[0])).map(|pair| pair[1]);
        let mut joined = arguments.iter().filter_map(|argument| argument.split_once('='));
        separate.or(joined.find(|(name, _)| names.contains(name)).map(|(_, value)| value))
    };
    let task_files = |dir_options: &[&str], file_options: &[&str], defaults: &[&str]| {
        let dir = option(dir_options).unwrap_or(".");
        let files = option(file_options).map_or_else(|| defaults.to_vec(), |file| vec![file]);
        files
            .iter()
            .filter(|file| !file.starts_with('/'))
            .map(|file| format!("{dir}/{file}"))
            .collect()
    };
    match (program, arguments) {
        ("make" | "gmake", _) => task_files(
            &["-C", "--directory"],
            &["-f", "--file"],
            &["GNUmakefile", "Makefile", "makefile"],
        ),
        ("just", _) => {
            task_files(&[], &["-f", "--justfile"], &["justfile", "Justfile", ".justfile"])
        }
        ("task", _) => {
            task_files(&["-d", "--dir"], &["-t", "--taskfile"], &["Taskfile.yml", "Taskfile.yaml"])
        }
        ("rake", _) => task_files(&[], &["-f", "--rakefile"], &["Rakefile"]),
        ("nox", _) => task_files(&[], &["-f", "--noxfile"], &["noxfile.py"]),
        ("tox", _) => task_files(&[], &["-c"], &["tox.ini"]),
        ("awk" | "gawk" | "sed" | "jq", _) => task_files(&[], &["-f", "--file"], &[]),
        ("deno" | "bun" | "go" | "uv", ["run", rest @ ..]) | ("bun", rest) => {
            let script = rest.iter().find(|word| !word.starts_with('-'));
            script
                .filter(|word| has_extension(word))
                .map(|&word| word.to_owned())
                .into_iter()
                .collect()
        }
        ("npm" | "pnpm" | "yarn", _) => {
            task_files(&["-C", "--prefix", "--dir", "--cwd"], &[], &["package.json"])
        }
        _ => interpreted(program, arguments),
    }
}

fn interpreted(program: &str, arguments: &[&str]) -> Vec<String> {
    let unversioned = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let is_it = |interpreter: &&Interpreter| {
        interpreter.names.iter().any(|&n| n == program || n == unversioned)
    };
    let Some(interpreter) = INTERPRETERS.iter().find(is_it) else { return Vec::new() };
    let mut files = Vec::new();
    let mut arguments = arguments.iter().copied();
    while let Some(argument) = arguments.next() {
        if interpreter.runs_no_file.contains(&argument) {
            // A dotted module is likely the repository's own; `pytest` and `unittest` are not.
            let module = arguments.next().filter(|module| argument == "-m" && module.contains('.'));
            files.extend(module.map(|module| format!("{}.py", module.replace('.', "/"))));
            break;
        } else if interpreter.preloads.contains(&argument) {
            files.extend(arguments.next().filter(|file| file.starts_with('.')).map(str::to_owned));
        } else if interpreter.takes_value.contains(&argument) {
            arguments.next();
        } else if argument == "-" {
            break;
        } else if !argument.starts_with('-') {
            files.push(argument.to_owned());
            break;
        }
    }
    files
}

fn has_extension(word: &str) -> bool {
    word.rsplit_once('.')
        .is_some_and(|(_, end)| !end.is_empty() && end.chars().all(char::is_alphanumeric))
}

/// `None` for a path outside the repository, or one that only the shell can work out.
fn within(dir: &str, file: &str) -> Option<RepoPath> {
    let file = ["$PWD/", "${PWD}/"].iter().find_map(|here| file.strip_prefix(here)).unwrap_or(file);
    let path = format!("{dir}/{file}");
    if dir.starts_with('/') || file.starts_with(['/', '~']) || path.contains(['$', '*']) {
        return None;
    }
    RepoPath::resolve(None, &path)
}
