//! `.driveby.toml`: a repository's checks and set-up, and the ways it tightens policy.

use std::collections::BTreeMap;

use driveby_core::{Builtin, Check, Class, GatePolicy, Globs, Limits, RepoPath, Tree};
use driveby_sandbox::Job;
use serde::Deserialize;

use super::OperatorConfig;
use super::limits::LimitsTable;
use super::parse::parse;
use super::style::StyleTable;
use super::values::{Script, Timeout, in_any_case};
use crate::provenance::PublicKey;
use crate::text::nearest;
use crate::{Code, Error, Result};

pub(crate) const REPO_CONFIG: &str = ".driveby.toml";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RepoConfig {
    pub setup: Option<Script>,
    pub verify: Option<Script>,
    protected: Globs,
    /// Whether `improve` asks before anything leaves the machine.
    pub sensitive: bool,
    /// Named paths that testers may lock.
    pub surfaces: BTreeMap<String, Globs>,
    pub workstreams: super::workstreams::Workstreams,
    pub trusted_keys: Vec<PublicKey>,
    checks: BTreeMap<CheckName, NamedCheck>,
    limits: LimitsTable,
    pub patrols: super::patrols::RepoPatrolsTable,
    pub style: StyleTable,
    pub watch: super::watch::RepoWatchTable,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct CheckName(String);

impl TryFrom<String> for CheckName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_.:".contains(c);
        if Builtin::named(&name).is_some() {
            Err(format!("`{name}` is the name of a built-in check"))
        } else if name.is_empty() || !name.chars().all(plain) {
            Err(format!("{name:?} is no name for a check: use letters, digits, `-` and `_`, once"))
        } else {
            Ok(Self(name))
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct NamedCheck {
    pub run: Script,
    pub fix: Option<Script>,
    #[serde(default = "code", deserialize_with = "in_any_case")]
    pub class: Class,
    #[serde(default)]
    pub scope: Globs,
    #[serde(default)]
    pub inputs: Globs,
    timeout: Option<Timeout>,
}

fn code() -> Class {
    Class::Code
}

impl NamedCheck {
    /// The check and its fix, with the hosts that the operator allows this name.
    pub(crate) fn jobs(&self, name: &str, operator: &OperatorConfig) -> (Job, Option<Job>) {
        let hosts = operator.network.checks.get(name).cloned().unwrap_or_default();
        let job = |Script(command): &Script| Job {
            hosts: hosts.clone(),
            ..operator.job(command, self.timeout)
        };
        (job(&self.run), self.fix.as_ref().map(job))
    }
}

impl RepoConfig {
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self> {
        parse(REPO_CONFIG, bytes)
    }

    pub(crate) fn read(default_branch: &dyn Tree) -> Result<Self> {
        let Ok(path) = RepoPath::new(REPO_CONFIG) else { unreachable!("it is a valid path") };
        let Some(file) = default_branch.read(&path)? else { return Ok(Self::default()) };
        Self::parse(&file.bytes).map_err(|error| Error {
            hint: format!("{} (the file is read from the default branch)", error.hint),
            ..error
        })
    }

    pub(crate) fn checks(&self) -> impl Iterator<Item = (&str, &NamedCheck)> {
        self.checks.iter().map(|(CheckName(name), check)| (name.as_str(), check))
    }

    pub(crate) fn check(&self, name: &str) -> Result<&NamedCheck> {
        self.checks().find(|(known, _)| *known == name).map(|(_, check)| check).ok_or_else(|| {
            let builtins = Builtin::ALL.into_iter().map(|builtin| -> &str { builtin.name() });
            let best = nearest(name, builtins.chain(self.checks().map(|(name, _)| name)));
            let hint = format!(
                "did you mean `{}`? `driveby checks` lists them; a new one counts once \
                 {REPO_CONFIG} is on the default branch",
                best.unwrap_or_default()
            );
            Error::new(Code::NotFound, format!("there is no check named `{name}`"), hint)
        })
    }

    /// The class that a check expects of its fix.
    pub(crate) fn class_of(&self, check: Option<&Check>) -> Class {
        match check {
            Some(Check::Builtin(builtin)) => builtin.class(),
            Some(Check::Named(name)) => self.check(name).map_or(Class::Code, |named| named.class),
            Some(Check::FreeForm(_)) | None => Class::Code,
        }
    }

    pub(crate) fn limits_within(&self, allowed: Limits) -> Limits {
        allowed.tightened_by(self.limits.over(allowed))
    }

    pub(crate) fn policy(&self) -> GatePolicy {
        GatePolicy { protected: self.protected.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str =
        "verify = '''\nmake\nmake test'''\n[checks.lint]\nrun = 'x'\nclass = 'lint'\n";

    fn error(text: &str) -> String {
        RepoConfig::parse(text.as_bytes()).unwrap_err().message
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let saved = "\u{feff}\r\nVerify = '''\r\nmake\r\nmake test'''\r\n\r\n[Checks.LINT]\r\n\
                     RUN = 'x'\r\nclass = 'Lint'";
        let read = |text: &str| format!("{:?}", RepoConfig::parse(text.as_bytes()).unwrap());
        assert_eq!(read(saved), read(CLEAN));
    }

    #[test]
    fn an_unknown_name_is_reported_with_its_line_and_the_nearest_valid_one() {
        assert_eq!(
            error(&format!("{CLEAN}\ntimout = 3\n")),
            ".driveby.toml:8: unknown key `timout`; did you mean `timeout`?"
        );
        assert_eq!(
            error("[checks.a]\nrun = 'x'\nclass = 'flaky'\n"),
            ".driveby.toml:3: unknown value `flaky`; did you mean `flaky-test`?"
        );
        assert!(error("setup = 'a'\nSetup = 'b'\n").starts_with(".driveby.toml:2: unknown key"));
    }

    #[test]
    fn bad_values_are_reported_with_their_line() {
        for (text, line) in [
            ("\nsetup = ' '", 2),
            ("\n\nprotected = ['a[']", 3),
            ("[limits]\nbatch_size = 21", 2),
            ("[limits]\nattempts = 0", 2),
            ("[checks.a]\nrun = 'x'\ntimeout = 'soon'", 3),
            ("\n[checks.typo]\nrun = 'x'", 2),
        ] {
            assert!(error(text).starts_with(&format!(".driveby.toml:{line}: ")), "{}", error(text));
        }
    }

    #[test]
    fn a_pasted_character_that_breaks_a_line_is_named() {
        assert!(error("\nverify\u{a0}= 'make'").ends_with("the line holds a no-break space"));
        assert!(error("verify = “make”").ends_with("the line holds a curly quote"));
    }

    #[test]
    fn a_repository_can_tighten_a_limit_but_not_loosen_one() {
        let config = RepoConfig::parse(b"[limits]\nattempts = 1\nopen_proposals = 99").unwrap();
        let limits = config.limits_within(Limits::default());
        assert_eq!(limits, Limits { attempts: 1, ..Limits::default() });
    }
}
