//! Bar charts. Places are in percent of the plot, so that it fits any screen and its text stays sharp.

use driveby_engine::commands::boards::DaySpend;
use driveby_engine::commands::{Rate, Trend, TrendPoint};

use super::words::{count, formatted, grouped, percent};

/// Of a bar's slot.
const BAR_WIDTH: f64 = 0.76;

#[derive(Default)]
pub(super) struct Chart {
    /// For those who cannot see it.
    pub summary: String,
    pub bars: Vec<Bar>,
    pub levels: Vec<Level>,
    /// Where the fix is.
    pub divide: Option<f64>,
    pub top: String,
    pub first: String,
    pub last: String,
}

pub(super) struct Bar {
    pub x: f64,
    pub width: f64,
    pub height: f64,
    pub is_after: bool,
    pub label: String,
}

/// The mean of the bars below it.
pub(super) struct Level {
    pub from: f64,
    pub to: f64,
    pub y: f64,
    pub is_after: bool,
}

impl Chart {
    pub(super) fn of_a_trend(trend: &Trend) -> Self {
        let format = if trend.hours_per_point < 24 { "%b %-d, %H:00" } else { "%b %-d" };
        let time = |point: &TrendPoint| formatted(&point.start, format);
        let share = |rate: Rate| rate.share().unwrap_or_default();
        let points = Vec::from_iter(trend.before.iter().chain(&trend.after));
        let values = Vec::from_iter(points.iter().map(|point| share(point.rate)));
        let top = ceiling(values.iter().copied().fold(0.001, f64::max));
        let label = |at: usize| {
            let Rate { complaining, active } = points[at].rate;
            let active = count(active, "agent-hour", "agent-hours");
            format!("{}: heard in {complaining} of {active}", time(points[at]))
        };
        let mut chart = Self {
            summary: "How often it is heard, over time".into(),
            bars: bars(&values, top, trend.before.len(), label),
            top: percent(top),
            first: points.first().copied().map(time).unwrap_or_default(),
            last: points.last().copied().map(time).unwrap_or_default(),
            ..Self::default()
        };
        let Some(change) = &trend.change else { return chart };
        let divide = rounded(100.0 * trend.before.len() as f64 / points.len().max(1) as f64);
        let sides = [(change.before, 0.0, divide, false), (change.after, divide, 100.0, true)];
        for (rate, from, to, is_after) in sides {
            let y = rate.share().map(|share| rounded(100.0 - 100.0 * (share / top).min(1.0)));
            chart.levels.extend(y.map(|y| Level { from, to, y, is_after }));
        }
        let before = percent(share(change.before));
        let after = change.after.share().map(|share| format!(", {} after", percent(share)));
        let after = after.unwrap_or_default();
        chart.summary = format!("Heard in {before} of agent-hours before the fix{after}");
        Self { divide: Some(divide), ..chart }
    }

    pub(super) fn of_spending(days: &[DaySpend]) -> Self {
        let date = |day: &DaySpend| formatted(&day.start, "%b %-d");
        let values = Vec::from_iter(days.iter().map(|day| day.tokens as f64));
        let top = ceiling(values.iter().copied().fold(1.0, f64::max));
        let label = |at: usize| format!("{}: {} tokens", date(&days[at]), grouped(days[at].tokens));
        Self {
            summary: Vec::from_iter((0..days.len()).map(label)).join("; "),
            bars: bars(&values, top, days.len(), label),
            top: grouped(top as u64),
            first: days.first().map(date).unwrap_or_default(),
            last: days.last().map(date).unwrap_or_default(),
            ..Self::default()
        }
    }

    /// Small, and with no axes.
    pub(super) fn of_daily_lines(lines: &[u64]) -> Self {
        let values = Vec::from_iter(lines.iter().map(|lines| *lines as f64));
        let (top, all) = (values.iter().copied().fold(1.0, f64::max), lines.iter().sum::<u64>());
        Self {
            summary: format!("{} in the past {} days", count(all, "line", "lines"), lines.len()),
            bars: bars(&values, top, lines.len(), |at| count(lines[at], "line", "lines")),
            ..Self::default()
        }
    }
}

impl Bar {
    pub(super) fn y(&self) -> f64 {
        rounded(100.0 - self.height)
    }
}

fn bars(values: &[f64], top: f64, before: usize, label: impl Fn(usize) -> String) -> Vec<Bar> {
    let slot = 100.0 / values.len() as f64;
    let bar = |(at, value): (usize, &f64)| Bar {
        x: rounded(slot * (at as f64 + (1.0 - BAR_WIDTH) / 2.0)),
        width: rounded(slot * BAR_WIDTH),
        height: rounded(100.0 * value / top),
        is_after: at >= before,
        label: label(at),
    };
    values.iter().enumerate().map(bar).collect()
}

/// The least of 1, 2, 5, 10, 20 and so on, up and down, that is no less than `most`.
fn ceiling(most: f64) -> f64 {
    let decade = 10_f64.powf(most.log10().floor());
    [1.0, 2.0, 5.0]
        .map(|it| it * decade)
        .into_iter()
        .find(|it| *it >= most)
        .unwrap_or(10.0 * decade)
}

fn rounded(place: f64) -> f64 {
    (place * 100.0).round() / 100.0
}

#[cfg(test)]
mod tests {
    use driveby_engine::commands::RateChange;

    use super::*;

    #[test]
    fn bars_and_means_stand_on_their_own_side_of_the_fix() {
        let rate = |complaining, active| Rate { complaining, active };
        let point = |rate| TrendPoint { start: "2026-03-01T00:00:00Z".into(), rate };
        let change = RateChange {
            fixed_at: String::new(),
            before: rate(6, 20),
            after: rate(1, 10),
            ratio: None,
        };
        let chart = Chart::of_a_trend(&Trend {
            hours_per_point: 24,
            before: [rate(4, 10), rate(0, 0), rate(2, 10)].map(point).into(),
            after: vec![point(rate(1, 10))],
            change: Some(change),
        });
        let bars = Vec::from_iter(chart.bars.iter().map(|it| (it.height, it.is_after)));
        assert_eq!(bars, [(80.0, false), (0.0, false), (40.0, false), (20.0, true)]);
        let levels = Vec::from_iter(chart.levels.iter().map(|it| (it.from, it.to, it.y)));
        assert_eq!(levels, [(0.0, 75.0, 40.0), (75.0, 100.0, 80.0)]);
        assert_eq!((chart.top.as_str(), chart.first.as_str()), ("50%", "Mar 1"));
    }
}
