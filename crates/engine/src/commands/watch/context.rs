//! `driveby context`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use driveby_core::insight::{Context, Developer, Reaction, Signal};
use driveby_store::Store;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::project::Project;
use crate::watch::{Person, Vantage, context_file, own_context, with_insights};
use crate::{Caller, Command, Engine, Error, Result};

const TEMPLATE: &str = include_str!("context.toml");

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ShowContext {
    /// Writes the file for a person to edit, unless it is there.
    pub init: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ContextView {
    pub developer: Developer,
    pub file: PathBuf,
    pub file_exists: bool,
    /// The file, with what has been learned and what the repository declares.
    #[serde(flatten)]
    pub context: Context,
    pub feedback: Vec<SignalStanding>,
}

/// How one signal stands with one developer.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SignalStanding {
    pub signal: Signal,
    pub prior: f64,
    pub welcome: f64,
    /// Whether `welcome` is below what the developer's tolerance asks for.
    pub silenced: bool,
    pub reactions: BTreeMap<Reaction, u32>,
}

impl SignalStanding {
    pub(super) fn of(signal: &Signal, context: &Context, all: &[(Signal, Reaction)]) -> Self {
        let own: Vec<_> = all.iter().filter(|(it, _)| it == signal).map(|(_, it)| *it).collect();
        let mut reactions = BTreeMap::new();
        own.iter().for_each(|reaction| *reactions.entry(*reaction).or_default() += 1);
        let (prior, welcome) = (context.welcome(signal, &[]), context.welcome(signal, &own));
        let silenced = welcome < context.preferences.tolerance.bars().0;
        Self { signal: signal.clone(), prior, welcome, silenced, reactions }
    }
}

/// `context`, with the developer's file read. Its answer names no file.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ReadContext {
    /// With none, the one that their last `watch` sent.
    pub context: Option<Context>,
}

impl Command for ShowContext {
    type Response = ContextView;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<ContextView> {
        let seat = caller.seat(None)?;
        let file = context_file(engine, &seat.developer);
        if self.init {
            engine.home.create()?;
            write_template(&file).map_err(|cause| Error::io("write", &file, &cause))?;
        }
        let context = Some(own_context(engine, caller, &seat)?);
        let view = engine.dispatch(ReadContext { context }, caller)?;
        Ok(ContextView { file_exists: file.exists(), file, ..view })
    }
}

impl Command for ReadContext {
    type Response = ContextView;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<ContextView> {
        let project = Project::of(caller.clone_in(engine)?)?;
        let store = engine.existing_store()?;
        let seat = caller.seat(store)?;
        let own = self.context.map_or_else(|| own_context(engine, caller, &seat), Ok)?;
        let developer = seat.developer;
        let reactions = store.map(|it| reactions_of(it, &developer, caller)).transpose()?;
        let reactions = reactions.unwrap_or_default();
        let Person { context, .. } = match store.zip(seat.repo) {
            Some((store, repo)) => {
                Person::with(own, &developer, &Vantage::all(store, repo.id)?, &project.config)?
                    .knowing_flaky_areas(store, repo.id)?
            }
            None => Person::with(own, &developer, &[], &project.config)?,
        };
        let rated = reactions.iter().map(|(signal, _)| signal.clone());
        let signals: BTreeSet<_> = Signal::BUILT_IN.into_iter().chain(rated).collect();
        let feedback =
            signals.iter().map(|it| SignalStanding::of(it, &context, &reactions)).collect();
        Ok(ContextView { developer, file_exists: false, file: PathBuf::new(), context, feedback })
    }
}

/// Those in the repositories that the caller may see.
pub(super) fn reactions_of(
    store: &Store,
    developer: &Developer,
    caller: &Caller,
) -> Result<Vec<(Signal, Reaction)>> {
    if caller.sees_all() {
        return Ok(store.reactions(developer)?);
    }
    let mut reactions = Vec::new();
    for repo in caller.repos_in_scope(store)? {
        let mut notices = store.notices(repo.id)?;
        notices.retain(|notice| notice.developer == *developer && notice.reaction().is_some());
        for (insight, notice) in with_insights(store, notices)? {
            reactions.extend(notice.reaction().map(|reaction| (insight.seen.signal, reaction)));
        }
    }
    Ok(reactions)
}

fn write_template(file: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(file.with_file_name(""))?;
    match File::create_new(file) {
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Ok(()),
        created => created?.write_all(TEMPLATE.as_bytes()),
    }
}
