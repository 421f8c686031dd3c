//! The forms. Each is one of the engine's commands.

use axum::response::Response;
use driveby_core::insight::Reaction;
use driveby_core::{ClusterId, FindingId, InsightId};
use driveby_engine::commands::{Feedback, Pause, Resume, Rule, RuleOnCluster, Ruling};
use driveby_engine::{Claims, Command};
use serde::Deserialize;

use super::frame::Trouble;
use super::visit::Posted;

#[derive(Deserialize)]
pub(super) struct RuleForm {
    id: FindingId,
    ruling: Ruling,
    events_seen: usize,
}

pub(super) async fn rule(posted: Posted<RuleForm>) -> Result<Response, Trouble> {
    let done = posted.carry_out(Claims::default(), |engine, caller, form| {
        let RuleForm { id, ruling, events_seen } = form;
        let finding =
            Rule { id, ruling, events_seen: Some(events_seen) }.execute(engine, caller)?;
        let done = match ruling {
            Ruling::Release => "Released",
            Ruling::Dismiss => "Dismissed",
            Ruling::Retry => "Retried",
        };
        Ok(format!("{done} {id}. It is {} now.", finding.state))
    });
    done.await
}

#[derive(Deserialize)]
pub(super) struct FeedbackForm {
    id: InsightId,
    verdict: Reaction,
    repo: String,
    developer: String,
}

pub(super) async fn feedback(posted: Posted<FeedbackForm>) -> Result<Response, Trouble> {
    let (repo, developer) = (Some(posted.form.repo.clone()), Some(posted.form.developer.clone()));
    let claims = Claims { repo, developer, ..Claims::default() };
    let done = posted.carry_out(claims, |engine, caller, form| {
        let FeedbackForm { id, verdict, developer, .. } = form;
        let learned = Feedback { id, verdict }.execute(engine, caller)?.learned;
        let noted = format!("Noted “{}” for {id}.", verdict.name());
        Ok(match learned.silenced {
            true => format!("{noted} `{}` no longer interrupts {developer}.", learned.signal),
            false => noted,
        })
    });
    done.await
}

#[derive(Deserialize)]
pub(super) struct ClusterForm {
    id: ClusterId,
    ruling: ClusterRuling,
    #[serde(default)]
    text: String,
    repo: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum ClusterRuling {
    Mute,
    Unmute,
    Promote,
    Workaround,
}

pub(super) async fn rule_on_a_cluster(posted: Posted<ClusterForm>) -> Result<Response, Trouble> {
    let claims = Claims { repo: posted.form.repo.clone(), ..Claims::default() };
    let done = posted.carry_out(claims, |engine, caller, ClusterForm { id, ruling, text, .. }| {
        let (command, done) = match ruling {
            ClusterRuling::Mute => (RuleOnCluster::Mute { id }, "Muted"),
            ClusterRuling::Unmute => (RuleOnCluster::Unmute { id }, "Unmuted"),
            ClusterRuling::Promote => (RuleOnCluster::Promote { id }, "Promoted"),
            ClusterRuling::Workaround => {
                let text = text.replace("\r\n", "\n");
                (RuleOnCluster::Workaround { id, text }, "Saved the workaround for")
            }
        };
        Ok(format!("{done} {}.", command.execute(engine, caller)?.id))
    });
    done.await
}

#[derive(Deserialize)]
pub(super) struct PauseForm {}

pub(super) async fn pause(posted: Posted<PauseForm>) -> Result<Response, Trouble> {
    let done = posted.carry_out(Claims::default(), |engine, caller, PauseForm {}| {
        Pause.execute(engine, caller).map(|_| "Paused.".into())
    });
    done.await
}

pub(super) async fn resume(posted: Posted<Resume>) -> Result<Response, Trouble> {
    let done = posted.carry_out(Claims::default(), |engine, caller, resume| {
        let let_in = resume.execute(engine, caller)?.nominators;
        let let_in = let_in.iter().map(|nominator| format!(" {nominator} is let in again."));
        Ok(format!("Resumed.{}", String::from_iter(let_in)))
    });
    done.await
}
