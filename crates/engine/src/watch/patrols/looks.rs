//! The patrols that read the repository's files, and run none of its code.

use std::time::Duration;

use driveby_attempt::inspector;
use driveby_core::Builtin;
use driveby_core::insight::Signal;
use driveby_sandbox::PublicWeb;
use driveby_watch::patrols::{
    Internet, Inventory, LinkRules, OsvSource, Seen, advisories, defect_observations,
    external_links, freshness,
};

use super::{Beat, Round, failed};
use crate::Result;

impl Round<'_> {
    pub(super) fn defects(&self, check: Builtin) -> Result<Seen> {
        let tree = &self.scene.project.tree;
        let defects = inspector(check, tree).patrol()?.defects;
        Ok(defect_observations(check, &defects, tree)?.into())
    }

    pub(super) fn advisories(&self) -> Result<Seen> {
        let table = &self.engine.config()?.patrols.advisories;
        let directory = table.directory.as_deref().map(|path| self.operators_path(path));
        let api = table.api.then_some(OsvSource::Api(&table.url));
        let sources: Vec<_> =
            directory.as_deref().map(OsvSource::Directory).into_iter().chain(api).collect();
        let insights = self.store.insights(self.repo.id)?;
        let earlier = insights.iter().map(|it| &it.seen).filter(|it| it.signal == Signal::Advisory);
        let earlier = Vec::from_iter(earlier.rev());
        Ok(advisories(&Inventory::of(&self.scene.project.tree)?, &sources, &earlier))
    }

    pub(super) fn freshness(&self, beat: &Beat<'_>) -> Result<Seen> {
        let registries = &self.engine.config()?.patrols.freshness.registries;
        let inventory = Inventory::of(&self.scene.project.tree)?;
        self.with_notes(beat, |rota| Ok(freshness(&inventory, registries, beat.pace.cap, rota)))
    }

    pub(super) fn external_links(&self, beat: &Beat<'_>) -> Result<Seen> {
        let (operator, project) = (self.engine.config()?, &self.scene.project);
        let ours = &operator.patrols.external_links;
        let web = Internet {
            allowed: PublicWeb::and(&operator.network.private).map_err(failed)?,
            timeout: ours.timeout.0,
        };
        let rules = LinkRules {
            cap: beat.pace.cap,
            per_host: ours.per_host,
            pause: Duration::from_secs(ours.pause.0.into()),
            ignore: &[&ours.ignore[..], &project.config.patrols.external_links.ignore].concat(),
        };
        self.with_notes(beat, |rota| Ok(external_links(&project.tree, &web, &rules, rota)?.into()))
    }
}
