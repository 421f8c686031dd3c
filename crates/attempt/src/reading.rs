//! What a finished command says about a defect.

use driveby_checks::command::{WrongReason, ran_no_test, why_not_a_real_failure};
use driveby_core::CheckRun;
use driveby_sandbox::{End, Finished, Refusal};

/// So much of an output or a refused diff is stored.
const KEPT_BYTES: usize = 16 << 10;
/// Recorded as the exit code of a command that the sandbox stopped.
const CUT_OFF: i32 = -1;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reading {
    Passed,
    Failed,
    /// The run shows nothing either way.
    Invalid(Invalid),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Invalid {
    pub why: String,
    pub advice: Option<String>,
    pub lacks_dependencies: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub reading: Reading,
    pub record: CheckRun,
    /// Redacted and cut.
    pub output: String,
}

impl Run {
    pub(crate) fn of(finished: &Finished) -> Self {
        let (exit_code, reading) = match finished.end {
            End::Exited(code) => (code, read_exit(code, finished)),
            End::Signalled(signal) => (128 + signal, Reading::Failed),
            End::TimedOut => {
                let why = format!("it timed out after {} s", finished.elapsed.as_secs());
                (CUT_OFF, invalid(why, "narrow the command, or raise its `timeout`".into()))
            }
            End::OverLimit(limit) => {
                let advice = format!("if it needs more, raise `sandbox.{limit}` in config.toml");
                (CUT_OFF, invalid(format!("it went over the sandbox's limit on {limit}"), advice))
            }
        };
        let record = CheckRun::new(exit_code, &finished.output);
        Self { reading, record, output: for_the_record(&finished.output) }
    }

    pub(crate) fn was_cut_off(&self) -> bool {
        self.record.exit_code == CUT_OFF
    }

    /// How it ended, to follow "failed: " or the like.
    pub(crate) fn ending(&self) -> String {
        match &self.reading {
            Reading::Invalid(invalid) => invalid.why.clone(),
            _ => format!("it exited with {}", self.record.exit_code),
        }
    }
}

fn invalid(why: String, advice: String) -> Reading {
    Reading::Invalid(Invalid { why, advice: Some(advice), lacks_dependencies: false })
}

fn read_exit(code: i32, finished: &Finished) -> Reading {
    if code != 0
        && let Some(refused) = finished.refused_hosts.first()
    {
        let alike = finished.refused_hosts.iter().filter(|other| other.why == refused.why);
        let hosts = alike.take(5).map(|other| format!("{:?}", other.host)).collect::<Vec<_>>();
        let key = match refused.why {
            Refusal::NotListed => "`network.setup` or `network.checks.NAME`",
            Refusal::Private => "`network.private`",
        };
        let advice = format!("if you trust it, list it under {key} in config.toml");
        return invalid(format!("the sandbox did not let it reach {}", hosts.join(", ")), advice);
    }
    let wrong = match code {
        0 => ran_no_test(&finished.output).then_some(WrongReason::NoTestSelected),
        _ => why_not_a_real_failure(code, &finished.output),
    };
    match wrong {
        Some(wrong) => Reading::Invalid(Invalid {
            why: wrong.to_string(),
            advice: (wrong == WrongReason::TestFileMissing)
                .then(|| "pass a test that is not on the default branch with --test FILE".into()),
            lacks_dependencies: matches!(
                wrong,
                WrongReason::CommandMissing | WrongReason::DependencyMissing
            ),
        }),
        None if code == 0 => Reading::Passed,
        None => Reading::Failed,
    }
}

/// Redacts first and cuts afterwards, so that a cut cannot leave half a secret unrecognised.
pub(crate) fn for_the_record(output: &str) -> String {
    let output = driveby_spool::redact(output);
    if output.len() <= KEPT_BYTES {
        return output;
    }
    let head = &output[..output.floor_char_boundary(KEPT_BYTES / 4)];
    let tail = &output[output.ceil_char_boundary(output.len() - KEPT_BYTES * 3 / 4)..];
    format!("{head}\n[{} bytes left out]\n{tail}", output.len() - head.len() - tail.len())
}

/// The diff of a patch that the gate has let through, and so found no secret added by. A person
/// may approve it, so nothing is cut, and only the lines that were there before are redacted.
pub(crate) fn for_approval(diff: &str) -> String {
    let lines = Vec::from_iter(diff.split_inclusive('\n'));
    let is_added = |line: &str| line.starts_with('+');
    let runs = lines.chunk_by(|one, next| is_added(one) == is_added(next)).map(<[_]>::concat);
    runs.map(|run| if is_added(&run) { run } else { driveby_spool::redact(&run) }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_added_line_is_kept_from_whoever_approves_it() {
        let [begin, end] =
            ["BEGIN", "END"].map(|it| format!("+# -----{it} RSA PRIVATE KEY-----\n"));
        let added = format!("{begin}+run this\n{end}{}", "+and this\n".repeat(KEPT_BYTES));
        assert_eq!(for_approval(&added), added);

        let secret = format!("ghp_{}", "a1B2".repeat(9));
        let shown = for_approval(&format!("-token = {secret}\n+token = read()\n"));
        assert!(!shown.contains(&secret) && shown.ends_with("\n+token = read()\n"), "{shown}");
    }
}
