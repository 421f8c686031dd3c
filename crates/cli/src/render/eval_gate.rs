//! The part of `driveby report` that says whether gossip is worth its cost.

use driveby_engine::commands::{ChannelFigures, EvalGate, SessionFigures};

use super::{Page, columns, headed, or_no_data, span};

pub(super) fn section(page: &mut Page, gate: &EvalGate) {
    page.section(format!("Eval gate for gossip: {}", gate.verdict));
    let head = ["channel", "promoted", "precision", "landed", "first line to fix (median)"];
    let rows = [channel("gossip", &gate.gossip), channel("retro", &gate.retro)];
    page.indented(&headed(head, rows));
    page.line("");
    let head = ["sessions", "mined", "emissions each", "tokens (median)", "tool failures"];
    let cost = &gate.cost;
    let rows =
        [sessions("with gossip", &cost.with_gossip), sessions("without", &cost.without_gossip)];
    page.indented(&headed(head, rows));
    page.indented(&cost.caveat);
    page.line("");
    page.indented(&columns(gate.reasons.iter().map(|reason| match reason.met {
        Some(true) => ["met".into(), reason.condition.clone()],
        Some(false) => ["NOT MET".into(), reason.condition.clone()],
        None => ["open".into(), format!("{} ({})", reason.condition, reason.sample)],
    })));
}

fn channel(name: &str, it: &ChannelFigures) -> [String; 5] {
    let (confirmed, decided) = (it.confirmed, it.confirmed + it.rejected);
    [
        name.into(),
        it.promoted.to_string(),
        or_no_data(
            it.precision.map(|precision| format!("{precision:.2} ({confirmed} of {decided})")),
        ),
        it.landed.to_string(),
        or_no_data(it.median_seconds_to_landed_fix.map(span)),
    ]
}

fn sessions(name: &str, it: &SessionFigures) -> [String; 5] {
    [
        name.into(),
        it.sessions.to_string(),
        or_no_data(it.emissions_per_session.map(|mean| format!("{mean:.1}"))),
        or_no_data(it.median_tokens_per_session.map(|tokens| tokens.to_string())),
        or_no_data(it.tool_failure_rate.map(|rate| format!("{:.1}%", rate * 100.0))),
    ]
}
