//! A script against its own earlier self: exit code, both streams and the files that it writes.

use driveby_core::{FileMode, FileVersion, RepoPath, shell_word};
use driveby_sandbox::INSIDE_CHECKOUT;

use super::runner::{Call, Ran, Runner, Side, file_in, plant, twice, written_since};
use super::tally::{Tally, one_line};
use super::{Failure, Golden, ScriptCase, ScriptResult, Shortfall, Standing, Unverified};

struct Script<'a> {
    runner: &'a Runner<'a>,
    path: &'a RepoPath,
    /// By its own name, as opposed to through an interpreter.
    directly: bool,
}

#[derive(Clone)]
struct Run {
    result: ScriptResult,
    shown: String,
}

impl Run {
    /// The shell gives these codes for what it cannot find or cannot execute.
    fn started(&self) -> bool {
        !matches!(self.result.exit, Some(126 | 127))
    }
}

pub(super) fn verify(
    runner: &Runner<'_>,
    [before, after]: [&Side<'_>; 2],
    path: &RepoPath,
    changed: &[&RepoPath],
    cases: &[ScriptCase],
    tally: &mut Tally,
) -> Ran<()> {
    // The same way on both sides, so that an execute bit that is lost or gained shows.
    let mut directly = false;
    for side in [before, after] {
        let file = file_in(&runner.workspace(side)?, path);
        directly |= file.is_some_and(|file| file.mode == FileMode::Executable);
    }
    let script = Script { runner, path, directly };
    let mut runs = Vec::new();
    for case in cases {
        let was = script.steadily(before, case, tally)?;
        runs.extend(was.zip(script.steadily(after, case, tally)?).map(|both| (case, both)));
    }
    let ever_started = runs.iter().any(|(_, (was, is))| was.started() || is.started());
    for (case, (was, is)) in &runs {
        let standing = if ever_started { judge(case, was, is, tally) } else { Standing::NotRun };
        tally.see(&case.name, Some(was.shown.clone()), is.shown.clone(), standing);
        let (case, result) = ((*case).clone(), is.result.clone());
        tally.frozen.script.push(Golden { case, directly, result });
    }

    let succeeding: Vec<_> = runs.iter().filter(|(_, (_, is))| is.result.exit == Some(0)).collect();
    if succeeding.is_empty() {
        let first = runs.first().map(|(_, (_, is))| is.shown.clone());
        tally.doubt(Unverified::CannotRun(first.unwrap_or_default()));
    } else if succeeding.iter().all(|(case, _)| case.bug)
        && runs.iter().any(|(_, (was, _))| was.started())
    {
        tally.doubt(Unverified::TooFewCases(Shortfall::NoGoldenCase));
    }
    'files: for file in changed.iter().filter(|&&file| file != path) {
        if !tally.is_clean() {
            break;
        }
        for (case, (_, is)) in &runs {
            if script.run(&after.without(file), case)?.result != is.result {
                continue 'files;
            }
        }
        tally.doubt(Unverified::NotExercised(one_line(file.as_str())));
    }
    Ok(())
}

fn judge(case: &ScriptCase, was: &Run, is: &Run, tally: &mut Tally) -> Standing {
    let name = one_line(&case.name);
    let (failure, standing) = match (case.bug, was.result == is.result) {
        _ if was.result.exit.is_none() && is.result.exit.is_none() => {
            tally.doubt(Unverified::TimedOut(name));
            return Standing::NotRun;
        }
        (false, true) => return Standing::Unaffected,
        (false, false) => (Failure::Diverged(name), Standing::Broken),
        (true, true) => (Failure::BugUnchanged(name), Standing::StillWrong),
        (true, false) if is.started() && is.result.exit.is_some() => return Standing::Fixed,
        (true, false) => (Failure::NotAsLabelled(name), Standing::StillWrong),
    };
    tally.failures.push(failure);
    standing
}

pub(super) fn guard(
    runner: &Runner<'_>,
    tree: &Side<'_>,
    path: &RepoPath,
    goldens: &[Golden],
    tally: &mut Tally,
) -> Ran<()> {
    for Golden { case, directly, result } in goldens {
        let script = Script { runner, path, directly: *directly };
        let Some(is) = script.steadily(tree, case, tally)? else { continue };
        let holds = is.result == *result;
        tally.failures.extend((!holds).then(|| Failure::Diverged(one_line(&case.name))));
        tally.see(&case.name, None, is.shown, Standing::of(true, holds));
    }
    Ok(())
}

impl Script<'_> {
    fn steadily(&self, side: &Side<'_>, case: &ScriptCase, tally: &mut Tally) -> Ran<Option<Run>> {
        let [first, second] = twice(|| self.run(side, case))?;
        if first.result == second.result {
            return Ok(Some(first));
        }
        tally.unsteady(&case.name, [first.shown, second.shown]);
        Ok(None)
    }

    fn run(&self, side: &Side<'_>, case: &ScriptCase) -> Ran<Run> {
        let workspace = self.runner.workspace(side)?;
        plant(&workspace, &case.files)?;
        let mut words = match file_in(&workspace, self.path) {
            Some(file) if !self.directly => interpreter(self.path, &file),
            _ => Vec::new(),
        };
        words.push(format!("{INSIDE_CHECKOUT}/{}", self.path));
        let words: Vec<_> = words.iter().chain(&case.args).map(|word| shell_word(word)).collect();
        let below = case.cwd.as_ref().map_or("", RepoPath::as_str);
        let call = Call {
            command: words.join(" "),
            directory: &format!("{INSIDE_CHECKOUT}/{below}"),
            stdin: &case.stdin,
            env: Vec::new(),
            timeout: self.runner.rig.timeout,
        };
        let mark = workspace.mark()?;
        let output = self.runner.run(&workspace, call)?;
        let files = written_since(&workspace, &mark)?;

        let mut shown =
            vec![output.exit.map_or("stopped at a limit".into(), |code| format!("exit {code}"))];
        for (stream, text) in [("stdout", &output.stdout), ("stderr", &output.stderr)] {
            shown.extend((!text.is_empty()).then(|| format!("{stream} \"{}\"", one_line(text))));
        }
        shown.extend(files.iter().take(3).map(|(path, digest)| match digest {
            Some(digest) => format!("wrote {} ({})", one_line(path.as_str()), digest.short()),
            None => format!("deleted {}", one_line(path.as_str())),
        }));
        let [stdout, stderr] = output.digests;
        let result = ScriptResult { exit: output.exit, stdout, stderr, files };
        Ok(Run { result, shown: shown.join(", ") })
    }
}

fn interpreter(path: &RepoPath, file: &FileVersion) -> Vec<String> {
    let text = String::from_utf8_lossy(&file.bytes);
    let first_line = text.trim_start_matches('\u{feff}').lines().next().unwrap_or_default();
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let program = first_line.strip_prefix("#!").unwrap_or(match extension.as_str() {
        "py" => "python3",
        "js" | "mjs" | "cjs" => "node",
        _ => "bash",
    });
    program.split_whitespace().map(|word| word.replace('\0', "")).collect()
}
