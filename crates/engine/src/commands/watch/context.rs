//! `driveby context`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use driveby_core::insight::{Context, Developer, Reaction, Signal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::project::{LocalClone, Project};
use crate::watch::{Person, Vantage, context_file, developer_of};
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

impl Command for ShowContext {
    type Response = ContextView;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<ContextView> {
        let project = Project::of(LocalClone::around(&caller.dir)?)?;
        let developer = developer_of(&project.clone);
        let file = context_file(engine, &developer);
        if self.init {
            engine.home.create()?;
            write_template(&file).map_err(|cause| Error::io("write", &file, &cause))?;
        }
        let (mut vantages, mut reactions, mut watched) = (Vec::new(), Vec::new(), None);
        if let Some(store) = engine.existing_store()? {
            reactions = store.reactions(&developer)?;
            if let Some(repo) = project.clone.stored(store)? {
                vantages = Vantage::all(store, repo.id)?;
                watched = Some((store, repo.id));
            }
        }
        let person = Person::of(engine, &developer, &vantages, &project.config)?;
        let Person { context, .. } = match watched {
            Some((store, repo)) => person.knowing_flaky_areas(store, repo)?,
            None => person,
        };
        let rated = reactions.iter().map(|(signal, _)| signal.clone());
        let signals: BTreeSet<_> = Signal::BUILT_IN.into_iter().chain(rated).collect();
        let feedback =
            signals.iter().map(|it| SignalStanding::of(it, &context, &reactions)).collect();
        Ok(ContextView { developer, file_exists: file.exists(), file, context, feedback })
    }
}

fn write_template(file: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(file.with_file_name(""))?;
    match File::create_new(file) {
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Ok(()),
        created => created?.write_all(TEMPLATE.as_bytes()),
    }
}
