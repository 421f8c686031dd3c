//! One JSON object a line on standard error, for `serve` and `work`. Every value is redacted.

use std::fmt::Debug;
use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{SyncSender, sync_channel};

use driveby_engine::without_secrets;
use serde_json::Value;
use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::{Event, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::time::{FormatTime, SystemTime};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

/// The target of the events that tell of requests.
pub(crate) const ACCESS: &str = "driveby::access";
const LEVEL_VARIABLE: &str = "DRIVEBY_LOG";
/// So many access lines may wait for a slow reader. The rest are dropped, and counted.
const BACKLOG: usize = 4096;

/// A second call changes nothing.
pub(crate) fn start() {
    let asked = std::env::var(LEVEL_VARIABLE).ok().filter(|it| !it.trim().is_empty());
    let level = asked.map_or(Ok(LevelFilter::INFO), |it| it.trim().parse());
    let ours = *level.as_ref().unwrap_or(&LevelFilter::INFO);
    // Below warnings, libraries log whole requests. The MCP library warns of each client's slip.
    let targets = Targets::new()
        .with_default(ours.min(LevelFilter::WARN))
        .with_target("rmcp", ours.min(LevelFilter::ERROR))
        .with_target("driveby", ours);
    let (queue, queued) = sync_channel::<Line>(BACKLOG);
    let lines = Lines { queue, dropped: AtomicU64::new(0) };
    let subscriber = tracing_subscriber::registry().with(targets).with(lines);
    if tracing::subscriber::set_global_default(subscriber).is_err() {
        return;
    }
    std::thread::spawn(move || queued.into_iter().for_each(Line::write));
    std::panic::set_hook(Box::new(|panic| tracing::error!("this is a bug in driveby: {panic}")));
    if level.is_err() {
        tracing::warn!("{LEVEL_VARIABLE} is none of error, warn, info and debug, so it is ignored");
    }
}

struct Lines {
    queue: SyncSender<Line>,
    dropped: AtomicU64,
}

impl<S: Subscriber> Layer<S> for Lines {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let (mut time, about) = (String::new(), event.metadata());
        let _ = SystemTime.format_time(&mut Writer::new(&mut time));
        let mut line = Line(vec![
            ("time", time.into()),
            ("level", about.level().as_str().to_lowercase().into()),
            ("target", about.target().into()),
        ]);
        event.record(&mut line);
        if about.target() != ACCESS {
            return line.write();
        }
        let dropped = self.dropped.swap(0, Ordering::Relaxed);
        line.0.extend((dropped > 0).then(|| ("lines_dropped", dropped.into())));
        if self.queue.try_send(line).is_err() {
            self.dropped.fetch_add(dropped + 1, Ordering::Relaxed);
        }
    }
}

struct Line(Vec<(&'static str, Value)>);

impl Line {
    /// Values are redacted one by one, before they are escaped, so the line stays JSON.
    fn write(self) {
        let fields = self.0.into_iter().map(|(name, value)| {
            let value = value.as_str().map(without_secrets).map_or(value, Value::from);
            format!("{}:{value}", Value::from(name))
        });
        let line = format!("{{{}}}\n", fields.collect::<Vec<_>>().join(","));
        let _ = std::io::stderr().write_all(line.as_bytes());
    }
}

impl Visit for Line {
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.0.push((field.name(), format!("{value:?}").into()));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.0.push((field.name(), value.into()));
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.0.push((field.name(), value.into()));
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.0.push((field.name(), value.into()));
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.0.push((field.name(), value.into()));
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.0.push((field.name(), value.into()));
    }
}
