//! `driveby clusters`, and a person's rulings on them.

use driveby_core::{Actor, Channel, ClusterId, Draft, LineId};
use driveby_store::Store;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::gossip::{self, Bench, ClusterView, Gallery, Lens, no_such_cluster};
use crate::project::{LocalClone, Preference, Project};
use crate::time::rfc3339;
use crate::{Caller, Code, Command, Engine, Error, EventView, Result};

const CLUSTERS_A_PAGE: usize = 1000;
const MOST_LINES_SHOWN: u32 = 200;
const WORKAROUND_CHARS: usize = 1000;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListClusters {
    pub channel: Channel,
    /// 1,000 unless it is given. A page that is full may not be the last.
    pub most: Option<usize>,
    /// How many of the best to leave out, for the next page.
    #[serde(default)]
    pub skip: usize,
}

impl Command for ListClusters {
    type Response = Vec<ClusterView>;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Vec<ClusterView>> {
        gossip::catch_up(engine, caller)?;
        let Some(store) = engine.existing_store()? else { return Ok(Vec::new()) };
        let page = (self.skip, self.most.unwrap_or(CLUSTERS_A_PAGE));
        Lens::of(engine, caller)?.ranked(&mut gallery(store, caller)?, self.channel, page)
    }
}

fn view(engine: &Engine, caller: &Caller, id: ClusterId) -> Result<ClusterView> {
    let whole = Vec::from_iter(gallery(engine.store()?, caller)?.one(id)?);
    Lens::of(engine, caller)?.narrow(whole)?.pop().ok_or_else(|| no_such_cluster(id))
}

fn gallery<'a>(store: &'a Store, caller: &Caller) -> Result<Gallery<'a>> {
    Gallery::new(store, caller.is_a_person())
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ShowCluster {
    pub id: ClusterId,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ClusterDetail {
    #[serde(flatten)]
    pub cluster: ClusterView,
    pub draft: Option<Draft>,
    /// The latest 200, oldest first.
    pub lines: Vec<LineView>,
    pub events: Vec<EventView>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LineView {
    pub id: LineId,
    pub text: String,
    pub agent: Actor,
    pub at: String,
    pub repo: Option<String>,
    pub commit: Option<driveby_core::CommitId>,
}

impl Command for ShowCluster {
    type Response = ClusterDetail;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<ClusterDetail> {
        caller.must_be_a_person("clusters show").map_err(|error| Error {
            message: "other agents' own words are shown only to a person".into(),
            hint: "`driveby known TEXT` gives the status and any workaround".into(),
            ..error
        })?;
        gossip::catch_up(engine, caller)?;
        let store = engine.existing_store()?.ok_or_else(|| no_such_cluster(self.id))?;
        let (id, own_lines) = Lens::of(engine, caller)?.open(self.id)?;
        let is_whole = own_lines.is_none();
        let lines = match own_lines {
            Some(mut own) => own.split_off(own.len().saturating_sub(MOST_LINES_SHOWN as usize)),
            None => store.latest_lines_of(id, MOST_LINES_SHOWN)?,
        };
        let repos = store.repos()?;
        let promotion = store.cluster(id)?.and_then(|it| it.record.promotion);
        let events = if is_whole { store.events(&id.to_string())? } else { Vec::new() };
        let lines = lines.into_iter().map(|heard| LineView {
            id: heard.id,
            repo: (repos.iter().find(|repo| Some(repo.id) == heard.line.repo))
                .map(|repo| repo.identity.clone()),
            text: heard.line.text,
            agent: heard.line.agent,
            at: rfc3339(heard.line.at),
            commit: heard.line.commit,
        });
        Ok(ClusterDetail {
            cluster: view(engine, caller, id)?,
            draft: promotion.filter(|_| is_whole).map(|it| it.draft),
            lines: lines.collect(),
            events: events.into_iter().map(Into::into).collect(),
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "ruling", rename_all = "kebab-case")]
pub enum RuleOnCluster {
    Merge {
        from: ClusterId,
        into: ClusterId,
    },
    Split {
        lines: Vec<LineId>,
    },
    Mute {
        id: ClusterId,
    },
    Unmute {
        id: ClusterId,
    },
    /// Empty text removes it.
    Workaround {
        id: ClusterId,
        text: String,
    },
    /// In the caller's repository.
    Promote {
        id: ClusterId,
    },
}

impl Command for RuleOnCluster {
    type Response = ClusterView;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<ClusterView> {
        caller.must_be_a_person("a ruling on a cluster").map_err(|error| Error {
            message: "a ruling on a cluster is a person's, and this is an agent's session".into(),
            ..error
        })?;
        let memory = gossip::catch_up(engine, caller)?;
        let store = engine.store()?;
        self.must_be_within(&Lens::of(engine, caller)?)?;
        let bench = Bench { engine, memory: &memory, by: &caller.actor };
        let id = match self {
            Self::Merge { from, into } => bench.merge(from, into),
            Self::Split { lines } => bench.split(&lines),
            Self::Mute { id } => bench.mute(id, true),
            Self::Unmute { id } => bench.mute(id, false),
            Self::Workaround { id, text } => bench.note(id, workaround(&text)?),
            Self::Promote { id } if caller.is_remote() => {
                bench.promote(id, caller.enrolled_repo(engine)?.id)
            }
            Self::Promote { id } => {
                let project = Project::of(LocalClone::around(&caller.dir)?)?;
                bench.promote(id, store.write(|store| project.enrol(store, Preference::IfAhead))?)
            }
        }?;
        view(engine, caller, id)
    }
}

impl RuleOnCluster {
    fn must_be_within(&self, lens: &Lens<'_>) -> Result<()> {
        match self {
            Self::Merge { from, into } => lens.must_own(*from).and(lens.must_own(*into)),
            Self::Split { lines } => lines.iter().try_for_each(|id| lens.must_own_line(*id)),
            Self::Mute { id }
            | Self::Unmute { id }
            | Self::Workaround { id, .. }
            | Self::Promote { id } => lens.must_own(*id),
        }
    }
}

fn workaround(text: &str) -> Result<Option<String>> {
    if text.chars().count() > WORKAROUND_CHARS {
        let message = format!("a workaround has at most {WORKAROUND_CHARS} characters");
        return Err(Error::new(Code::TooLarge, message, "shorten it, or name a page that has it"));
    }
    Ok(Some(driveby_spool::redact(text.trim())).filter(|text| !text.is_empty()))
}
