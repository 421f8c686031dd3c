//! A nomination as a server takes it: it needs nothing of the nominator's machine.

use driveby_core::{CitedFile, CommitId, Digest, FindingId, RepoId, RepoPath, Repository, Source};
use driveby_git::Repo;
use driveby_spool::{FrozenTest, Nomination as Frozen};
use driveby_store::{MemoryKind, Store};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::citation::{names_no_line, readings};
use crate::cited::Cited;
use crate::config::RepoConfig;
use crate::ledger::finding;
use crate::link::Link;
use crate::project::{Project, working_clone};
use crate::view::Viewer;
use crate::{Caller, Code, Command, Engine, Error, FindingView, Result, mirror};

const LARGEST_TEXT: usize = 256 << 10;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct NominateAt {
    /// With an id that the token has used in this repository, the answer is that finding again.
    pub id: Option<String>,
    /// Its identity, such as `HOST/OWNER/NAME`. With none, the `Driveby-Repo` header.
    pub repo: Option<String>,
    /// From the repository's root.
    pub path: String,
    pub line: u32,
    pub last_line: Option<u32>,
    /// The commit in which the lines count. With none, the head of the default branch.
    pub base: Option<CommitId>,
    /// The file's text at `base`, in case the server cannot fetch that commit.
    pub text: Option<String>,
    pub claim: String,
    pub check: Option<String>,
    pub run: Option<String>,
    pub test: Option<TestFile>,
    /// Nobody waits for the answer, so what is wrong with it is stored as a bounce.
    #[serde(default)]
    pub spooled: bool,
    /// It has waited where anything in a workspace can write.
    #[serde(default)]
    pub untrusted: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TestFile {
    pub path: String,
    pub text: String,
    #[serde(default)]
    pub executable: bool,
}

impl Command for NominateAt {
    type Response = FindingView;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<FindingView> {
        if self.last_line.is_some_and(|last| last < self.line) {
            let hint = "leave it out to cite one line";
            return Err(Error::new(Code::BadLocation, "`last_line` comes before `line`", hint));
        }
        let caller = &caller.in_repo(self.repo.as_deref());
        let (store, repo) = (engine.store()?, caller.enrolled_repo(engine)?);
        let id = match self.taken_before(store, repo.id, caller)? {
            Some(id) => id,
            None => self.enter(engine, &repo, caller)?,
        };
        engine.ring(None);
        Viewer::new(store)?.view(&finding(store, id)?.record)
    }
}

impl NominateAt {
    /// At `PATH:LINE` in any of its forms, and with nothing else filled in.
    pub fn citing(typed: &str) -> Result<Self> {
        let cited = readings(typed).into_iter().next().ok_or_else(|| names_no_line(typed))?;
        let (path, (line, last)) = (cited.path.trim_start_matches("./"), cited.lines.into_inner());
        Ok(Self { path: path.into(), line, last_line: Some(last), ..Self::default() })
    }

    fn enter(&self, engine: &Engine, repo: &Repository, caller: &Caller) -> Result<FindingId> {
        let mut project = self.project(engine, repo)?;
        let frozen = self.frozen(project.head());
        let source = if self.untrusted { Source::UntrustedNomination } else { Source::Nomination };
        let cited = Cited::read(&project, &frozen, source, self.text.as_deref())?;
        let configured = RepoConfig::read(&project.tree).map(|config| project.config = config);
        let operator = engine.config()?;
        let triaged = configured.and_then(|()| cited.triage(&project));
        engine.store()?.write(|store| {
            if let Some(id) = self.taken_before(store, repo.id, caller)? {
                return Ok(id);
            }
            let id = match triaged {
                Ok(mut triaged) => {
                    triaged.sighting.nominator = caller.actor.clone();
                    triaged.enter(store, &project, repo.id, operator)?.id
                }
                Err(error) if self.spooled && error.code != Code::Fault => {
                    cited.bounce(store, &project, repo.id, operator, &caller.actor, &error)?
                }
                Err(error) => return Err(error),
            };
            if let Some(name) = self.name(caller, self.untrusted) {
                store.remember(repo.id, MemoryKind::Nomination, &name, &id)?;
            }
            Ok(id)
        })
    }

    /// The forge is asked only about a commit that the last poll did not bring.
    fn project(&self, engine: &Engine, repo: &Repository) -> Result<Project> {
        let known = || working_clone(repo).and_then(Project::unconfigured);
        let has_the_base = |project: &Project| {
            let found = self.base.as_ref().map(|it| project.repo().resolve_quickly(it.as_str()));
            found.is_none_or(|found| found.is_ok_and(|commit| commit.is_some()))
        };
        let Some(connection) = &repo.forge else { return known() };
        if let Some(project) = known().ok().filter(has_the_base) {
            return Ok(project);
        }
        let fetched = Link::to(engine, &repo.identity, &connection.address)
            .and_then(|link| mirror::refresh(&link, &repo.identity, connection, None));
        fetched.or_else(|fault| match known() {
            // An outage is no verdict on it, so its sender is told to try again.
            known if fault.code == Code::Fault && (known.is_err() || self.text.is_none()) => {
                let message = format!("the server cannot fetch {}: {fault}", repo.identity);
                Err(Error::new(Code::Unavailable, message, "try again once the forge answers"))
            }
            known => known,
        })
    }

    fn name(&self, caller: &Caller, untrusted: bool) -> Option<String> {
        let (account, trust) = (caller.actor.account(), [u8::from(untrusted)]);
        let parts = [account.as_str().as_bytes(), &trust, self.id.as_ref()?.as_bytes()];
        Some(Digest::of_parts(parts).as_str().into())
    }

    /// An untrusted record gives way to a trusted one of the same id, and never the reverse.
    fn taken_before(
        &self,
        store: &Store,
        repo: RepoId,
        caller: &Caller,
    ) -> Result<Option<FindingId>> {
        for name in [false, self.untrusted].iter().filter_map(|it| self.name(caller, *it)) {
            if let Some(id) = store.watch_memory(repo, MemoryKind::Nomination, &name)? {
                return Ok(Some(id));
            }
        }
        Ok(None)
    }

    /// For a client, whose commit the server may never get.
    pub(crate) fn with_the_text_in(self, clone: &Repo) -> Self {
        let place = self.base.as_ref().zip(RepoPath::new(&self.path).ok());
        let file = place.and_then(|(base, path)| CitedFile::find(&clone.tree(base), &path).ok()?);
        Self { text: file.map(|file| file.text).filter(|it| it.len() <= LARGEST_TEXT), ..self }
    }

    fn frozen(&self, head: &CommitId) -> Frozen {
        let Self { path, line, last_line, claim, check, run, test, .. } = self.clone();
        Frozen {
            base: self.base.as_ref().unwrap_or(head).to_string(),
            path,
            lines: line..=last_line.unwrap_or(line),
            claim,
            check,
            run,
            test: test.map(|TestFile { path, text, executable }| FrozenTest {
                path,
                text,
                executable,
            }),
        }
    }
}

impl From<Frozen> for NominateAt {
    fn from(Frozen { base, path, lines, claim, check, run, test }: Frozen) -> Self {
        Self {
            base: base.parse().ok(),
            path,
            line: *lines.start(),
            last_line: Some(*lines.end()),
            claim,
            check,
            run,
            test: test.map(|FrozenTest { path, text, executable }| TestFile {
                path,
                text,
                executable,
            }),
            ..Self::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_taken_id_of_format_1_reads_whole() {
        let stored =
            driveby_testkit::Backup::of_format_1().with_json("kind", MemoryKind::Nomination);
        stored.reads_whole::<FindingId>("watch_memory", "body");
    }
}
