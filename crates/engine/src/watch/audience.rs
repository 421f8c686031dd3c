//! Whom insights are judged for, and the context of each.

use std::collections::BTreeSet;
use std::path::PathBuf;

use driveby_core::Login;
use driveby_core::insight::{Context, Developer, Focus, Observation};
use driveby_forge::OpenPull;

use super::scene::as_branch;
use super::{Round, Vantage};
use crate::config::{RepoConfig, load_context};
use crate::sight::Seat;
use crate::{Caller, Engine, Result};

pub(crate) struct Person {
    pub developer: Developer,
    pub context: Context,
    /// Otherwise they are known only by their pull requests, and hear of nothing else.
    pub(super) watches: bool,
    pub(super) pulls: Vec<OpenPull>,
}

pub(crate) fn context_file(engine: &Engine, developer: &Developer) -> PathBuf {
    let is_plain = |c: char| c.is_alphanumeric() || "@.+-_".contains(c);
    let name: String = developer.as_str().chars().take(100).collect();
    let file = format!("context/{}.toml", name.replace(|c| !is_plain(c), "_"));
    engine.home.config_dir().join(file)
}

fn sent_context(vantages: &[Vantage], developer: &Developer) -> Option<Context> {
    vantages.iter().filter(|it| it.developer == *developer).find_map(|it| it.context.clone())
}

/// What the caller has written down. A server has that only as their last watch sent it.
pub(crate) fn own_context(engine: &Engine, caller: &Caller, seat: &Seat) -> Result<Context> {
    match seat.repo.as_ref().filter(|_| caller.is_remote()) {
        Some(repo) => {
            let vantages = Vantage::all(engine.store()?, repo.id)?;
            Ok(sent_context(&vantages, &seat.developer).unwrap_or_default())
        }
        None => load_context(&context_file(engine, &seat.developer)),
    }
}

impl Person {
    /// What they wrote down, with what was learned in their clones and what the repository declares.
    pub(crate) fn of(
        engine: &Engine,
        developer: &Developer,
        vantages: &[Vantage],
        config: &RepoConfig,
    ) -> Result<Self> {
        let own = sent_context(vantages, developer).map(Ok);
        let own = own.unwrap_or_else(|| load_context(&context_file(engine, developer)))?;
        Self::with(own, developer, vantages, config)
    }

    pub(crate) fn with(
        mut context: Context,
        developer: &Developer,
        vantages: &[Vantage],
        config: &RepoConfig,
    ) -> Result<Self> {
        context.project = config.watch.state_with(&context.project)?;
        let mut watches = false;
        for vantage in vantages.iter().filter(|vantage| vantage.developer == *developer) {
            let (Focus { branches, files, pulls, issues }, all) =
                (&vantage.focus, &mut context.focus);
            add(&mut all.branches, branches);
            add(&mut all.files, files);
            add(&mut all.pulls, pulls);
            add(&mut all.issues, issues);
            watches = true;
        }
        Ok(Self { developer: developer.clone(), context, watches, pulls: Vec::new() })
    }

    /// The newest of their pull requests that this is about.
    pub(super) fn pull_for(&self, seen: &Observation) -> Option<&OpenPull> {
        self.pulls.iter().rfind(|pull| {
            seen.concerns.pulls.contains(&pull.number)
                || seen.concerns.branches.contains(&as_branch(pull).name)
        })
    }

    fn goes_by(&self, login: &Login) -> bool {
        let login = Developer::from(login.as_str());
        self.developer == login || self.context.aliases.contains(&login)
    }
}

fn add<T: Clone + PartialEq>(list: &mut Vec<T>, more: &[T]) {
    let new: Vec<_> = more.iter().filter(|item| !list.contains(item)).cloned().collect();
    list.extend(new);
}

impl Round<'_> {
    /// Everyone who watches this repository, and the authors of its pull requests.
    pub(super) fn audience(&mut self) -> Result<Vec<Person>> {
        let (engine, scene) = (self.engine, self.scene);
        let vantages = Vantage::all(self.store, self.repo.id)?;
        let (store, repo) = (self.store, self.repo.id);
        let person = |developer: &_| {
            Person::of(engine, developer, &vantages, &scene.project.config)?
                .knowing_flaky_areas(store, repo)
        };
        let mut audience = Vec::new();
        for developer in vantages.iter().map(|it| &it.developer).collect::<BTreeSet<_>>() {
            audience.extend(self.survive(developer.as_str(), person(developer)));
        }
        for pull in scene.pulls.iter().filter(|_| self.config.comments).collect::<Vec<_>>() {
            let Some(login) = &pull.author else { continue };
            if !audience.iter().any(|known| known.goes_by(login)) {
                audience.extend(self.survive(login.as_str(), person(&login.as_str().into())));
            }
            if let Some(author) = audience.iter_mut().find(|known| known.goes_by(login)) {
                add(&mut author.context.focus.pulls, &[pull.number]);
                add(&mut author.context.focus.branches, &[as_branch(pull).name]);
                author.pulls.push(pull.clone());
            }
        }
        Ok(audience)
    }
}
