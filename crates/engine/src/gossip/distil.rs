//! Asking the distiller about each neighbourhood that recurs, and promoting what it confirms.

use driveby_agent::{Agent, Complaint, DistillerBrief, Group, SessionEnd};
use driveby_cluster::{AGENTS_TO_RECUR, Crowd, Outcome, Question};
use driveby_core::{Actor, AgentRun, Channel, EventKind, LineId, Promotion, RepoId, Role};
use driveby_sandbox::{Sandbox, Workspace};
use driveby_store::{HeardLine, Store, Transaction};

use super::changes::{apply, record_of};
use super::memory::{BATCH, Memory, Room};
use super::tallies::spread_cap;
use super::{draft, lines};
use crate::ledger::{event, now};
use crate::{Engine, Error, Result};

/// One answer with no tools. A run that is killed is charged all of this.
const TOKENS: u64 = 400_000;
const MOST_REPOS_SHOWN: usize = 60;

enum Answer {
    Groups(Vec<Group>, AgentRun),
    /// There is no distiller that can run, for this reason.
    Nobody(String),
    /// It was asked, and this is what went wrong.
    Useless(String),
}

/// Why the distiller cannot be asked now.
pub(super) fn wait(engine: &Engine) -> Result<Option<String>> {
    if engine.config()?.has(Role::Distiller) { engine.side_run_wait() } else { Ok(None) }
}

/// Takes the next question, if one is due, and says whether anything moved. The tokens take turns,
/// so that none can keep the others' lines waiting.
pub(super) fn step(
    engine: &Engine,
    memory: &Memory,
    mut tokens: Vec<String>,
    last_turn: &mut Option<String>,
) -> Result<bool> {
    let store = engine.store()?;
    tokens.sort_by_key(|token| (Some(token) <= last_turn.as_ref(), token.clone()));
    let (mut passed, mut room) = (Vec::new(), BATCH);
    let pass = |store: &Transaction<'_>, passed: &[(String, Vec<LineId>)]| {
        passed.iter().try_for_each(|(token, lines)| store.mark_considered(token, lines))
    };
    for token in tokens {
        *last_turn = Some(token.clone());
        let mut considered = Vec::new();
        for heard in store.unconsidered_lines(&token, room)? {
            considered.push(heard.id);
            let channel = heard.line.channel;
            let question = memory.read(engine, channel, |room, _| Ok(question(room, &heard)))?;
            let Some(question) = question else { continue };
            let Some(answer) = ask(engine, &question)? else { return Ok(false) };
            if matches!(answer, Answer::Nobody(_))
                && memory
                    .read(engine, channel, |room, _| likeness(store, room, &question))?
                    .is_none()
            {
                continue;
            }
            passed.push((token, considered));
            return memory.change(engine, channel, |store, room| {
                record(store, room, channel, &question, answer)?;
                pass(store, &passed)?;
                Ok(true)
            });
        }
        room -= considered.len() as u32;
        passed.push((token, considered));
        if room == 0 {
            break;
        }
    }
    store.write(|store| pass(store, &passed))?;
    Ok(true)
}

fn question(Room { clustering, planner }: &Room, heard: &HeardLine) -> Option<Question> {
    // One that has waited very long is no longer in memory, and its cluster's latest stands in.
    let held = clustering.cluster_of(heard.id).map(|_| heard.id);
    planner.question(clustering, held.or_else(|| clustering.lines_of(heard.cluster?).max())?)
}

/// `None` if it has to be asked again later.
fn ask(engine: &Engine, question: &Question) -> Result<Option<Answer>> {
    match engine.sandboxed(Role::Distiller)? {
        Ok((agent, sandbox)) => run(engine, &agent, &sandbox, &brief(engine.store()?, question)?),
        Err(why) => Ok(Some(Answer::Nobody(why))),
    }
}

fn run(
    engine: &Engine,
    agent: &Agent,
    sandbox: &Sandbox,
    brief: &DistillerBrief,
) -> Result<Option<Answer>> {
    engine.step(&format!("distilling {} lines", brief.lines.len()));
    let empty = Workspace::create(&engine.home.scratch_dir()).map_err(Error::fault)?;
    let distil = |tokens| agent.distil(sandbox, &empty, brief, tokens).map_err(Error::fault);
    let Ok(session) = engine.side_run(TOKENS, distil)? else { return Ok(None) };
    Ok(match session.end {
        SessionEnd::Done(Ok(groups)) => Some(Answer::Groups(groups, session.run)),
        SessionEnd::Done(Err(none)) => Some(Answer::Useless(none.0)),
        SessionEnd::Stopped(why) => Some(Answer::Useless(why)),
        SessionEnd::Outage(_) => None,
    }
    .inspect(|answer| {
        if let Answer::Useless(why) = answer {
            engine.notice(&format!("the distiller gave no answer that counts: {why}"));
        }
    }))
}

fn brief(store: &Store, question: &Question) -> Result<DistillerBrief> {
    let complaint =
        |HeardLine { id, line, .. }| Complaint { id, text: line.text, heard_in: line.repo };
    let lines: Vec<_> = lines(store, &question.lines)?.into_iter().map(complaint).collect();
    let mut repos: Vec<(RepoId, String)> =
        store.enrolled_repos()?.into_iter().map(|repo| (repo.id, repo.record.identity)).collect();
    repos.sort_by_key(|(id, _)| lines.iter().all(|line| line.heard_in != Some(*id)));
    repos.truncate(MOST_REPOS_SHOWN);
    Ok(DistillerBrief { lines, repos })
}

/// With nobody to confirm a cause, the lines that are in one cluster, if enough agents said them.
fn likeness(store: &Store, room: &Room, question: &Question) -> Result<Option<Vec<LineId>>> {
    let cluster_of = |line: &LineId| room.clustering.cluster_of(*line);
    let home = question.lines.first().and_then(cluster_of);
    let alike: Vec<_> =
        question.lines.iter().copied().filter(|it| cluster_of(it) == home).collect();
    let heard = store.lines(&alike)?;
    let agents = Crowd::size_of(heard.iter().map(|it| &it.line.agent), spread_cap(store)?);
    Ok((agents >= AGENTS_TO_RECUR).then_some(alike))
}

fn record(
    store: &Transaction<'_>,
    room: &mut Room,
    channel: Channel,
    question: &Question,
    answer: Answer,
) -> Result<()> {
    if !matches!(answer, Answer::Nobody(_)) {
        question.lines.iter().for_each(|&line| room.planner.shown(line));
        store.mark_shown(&question.lines)?;
    }
    let (question, groups) = match &answer {
        Answer::Groups(groups, _) => {
            (question.clone(), groups.iter().map(|group| group.lines.clone()).collect())
        }
        _ => match likeness(store, room, question)? {
            Some(alike) => (Question { lines: alike.clone() }, vec![alike]),
            None => return Ok(()),
        },
    };
    let Outcome { changes, promotions } =
        room.planner.answer(&mut room.clustering, &question, &groups).map_err(Error::fault)?;
    apply(store, &changes, &Actor::engine())?;
    for promoted in promotions {
        let (heard, cap) = (store.lines(&promoted.evidence)?, spread_cap(store)?);
        let (draft, detail) = match &answer {
            Answer::Groups(groups, run) => {
                let cited = |group: &&Group| {
                    group.lines.iter().filter(|line| promoted.evidence.contains(line)).count()
                };
                let Some(group) = groups.iter().max_by_key(cited) else { continue };
                (draft::distilled(group, run, &heard, cap), "the distiller found one cause".into())
            }
            Answer::Nobody(why) | Answer::Useless(why) => {
                (draft::undistilled(&heard, cap), format!("by likeness alone: {why}"))
            }
        };
        let first_heard = heard.iter().map(|it| it.line.at).min().unwrap_or_else(now);
        let mut cluster = record_of(store, promoted.cluster, channel)?;
        cluster.promotion = Some(Promotion { at: now(), first_heard, draft, finding: None });
        store.save_cluster(cluster, &event(&Actor::engine(), EventKind::Promoted, detail))?;
    }
    Ok(())
}
