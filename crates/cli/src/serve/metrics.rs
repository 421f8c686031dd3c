//! `/metrics`, and what is counted and logged of each request. No label holds what a caller wrote,
//! or a repository's name.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::{MatchedPath, Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use driveby_core::TokenName;
use driveby_engine::{Bell, Census, Code, Engine};
use prometheus_client::encoding::{EncodeLabelSet, text};
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use super::{Access, App, Content, Refusal, Route};
use crate::logs::ACCESS;

const MEDIA: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const SECONDS: [f64; 10] = [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0, 30.0];
/// However many scrape, the store is counted no more often than this.
const CENSUS_KEPT: Duration = Duration::from_secs(5);
const CENSUS_PATIENCE: Duration = Duration::from_secs(3);
/// These come all the time, so one that succeeds is only counted.
const ROUTINE: [&str; 2] = ["/v1/gossip", "/v1/briefing"];
/// Probes are not logged, whatever the answer.
const PROBES: [&str; 3] = ["/healthz", "/readyz", "/metrics"];

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Answered {
    route: String,
    status: u16,
}

type Label<T> = [(&'static str, T); 1];

#[derive(Clone)]
pub(crate) struct Metrics {
    requests: Family<Answered, Counter>,
    latency: Family<Label<String>, Histogram, fn() -> Histogram>,
    gossip: Family<Label<&'static str>, Counter>,
    census: Arc<tokio::sync::Mutex<Option<Counted>>>,
}

struct Counted {
    at: Instant,
    /// `None` if the store did not answer.
    census: Option<Census>,
}

impl Default for Metrics {
    fn default() -> Self {
        let (requests, gossip, census) = Default::default();
        let latency = Family::new_with_constructor((|| Histogram::new(SECONDS)) as fn() -> _);
        let metrics = Self { requests, latency, gossip, census };
        // A series that begins at zero shows its first rise.
        metrics.gossip_taken(0, 0, 0);
        metrics
    }
}

impl Metrics {
    pub(crate) fn gossip_taken(&self, stored: u64, repeated: u64, refused: u64) {
        for (fate, lines) in [("stored", stored), ("repeated", repeated), ("refused", refused)] {
            self.gossip.get_or_create(&[("fate", fate)]).inc_by(lines);
        }
    }

    fn registry(&self, bell: &Bell, census: Option<Census>) -> Registry {
        let mut all = Registry::with_prefix("driveby");
        let flag = |is_so: bool| ConstGauge::new(i64::from(is_so));
        let count = |number: u64| i64::try_from(number).unwrap_or(i64::MAX);
        all.register("http_requests", "Requests answered", self.requests.clone());
        all.register("http_request_duration_seconds", "Time to answer", self.latency.clone());
        all.register("gossip_lines", "Lines of gossip sent to this server", self.gossip.clone());
        all.register("active", "Whether this is the active coordinator", flag(bell.is_active()));
        let (rounds, age) = bell.rounds();
        all.register("rounds", "Rounds of the loop", ConstCounter::new(rounds));
        if let Some(age) = age.filter(|_| bell.is_active()) {
            let age = ConstGauge::new(age.as_secs_f64());
            all.register("last_round_age_seconds", "Since the last round ended", age);
        }
        all.register("store_up", "Whether the store answered", flag(census.is_some()));
        let Some(census) = census else { return all };
        let findings = Family::<Label<&'static str>, Gauge>::default();
        for (state, number) in census.findings {
            findings.get_or_create(&[("state", state.name())]).set(count(number));
        }
        all.register("findings", "Findings by state", findings);
        let running = ConstGauge::new(count(census.attempts_running));
        all.register("attempts_running", "Attempts that have not ended", running);
        let tokens = ConstGauge::new(count(census.tokens_last_day));
        all.register("model_tokens_last_day", "Spent or reserved in the last 24 hours", tokens);
        all.register("paused", "Whether `driveby pause` is in force", flag(census.is_paused));
        all
    }
}

pub(super) fn routes() -> Vec<Route> {
    let route = Route::get("/metrics", "Metrics for Prometheus", Access::Open, scrape);
    vec![route.on_standby().gives(Content::Media("application/openmetrics-text"))]
}

async fn scrape(State(app): State<App>) -> Result<Response, Refusal> {
    let (census, mut page) = (census(&app).await, String::new());
    text::encode(&mut page, &app.metrics.registry(&app.bell, census))
        .map_err(|cause| Refusal::new(Code::Fault, cause, "this is a bug in driveby"))?;
    Ok(([(CONTENT_TYPE, MEDIA)], page).into_response())
}

async fn census(app: &App) -> Option<Census> {
    let mut kept = app.metrics.census.lock().await;
    if kept.as_ref().is_none_or(|it| it.at.elapsed() >= CENSUS_KEPT) {
        let counted = tokio::time::timeout(CENSUS_PATIENCE, app.with_engine(Engine::census)).await;
        *kept = Some(Counted { at: Instant::now(), census: counted.ok().and_then(Result::ok) });
    }
    kept.as_ref()?.census.clone()
}

/// Marks an answer that is logged only at `debug`.
#[derive(Clone, Copy)]
pub(super) struct Routine;

/// It logs the route's pattern and never the address, in which a caller may have put anything.
pub(super) async fn observe(State(app): State<App>, request: Request, next: Next) -> Response {
    let (began, method) = (Instant::now(), request.method().clone());
    let matched = request.extensions().get::<MatchedPath>().cloned();
    let response = next.run(request).await;
    let route = matched.as_ref().map_or("other", MatchedPath::as_str);
    let (status, took) = (response.status().as_u16(), began.elapsed());
    app.metrics.requests.get_or_create(&Answered { route: route.into(), status }).inc();
    app.metrics.latency.get_or_create(&[("route", route.into())]).observe(took.as_secs_f64());
    let holder = response.extensions().get::<TokenName>().map(tracing::field::display);
    let ms = took.as_micros() as f64 / 1000.0;
    let is_routine = ROUTINE.contains(&route) || response.extensions().get::<Routine>().is_some();
    if PROBES.contains(&route) || (status < 400 && is_routine) {
        tracing::debug!(target: ACCESS, %method, route, status, ms, holder, "answered");
    } else {
        tracing::info!(target: ACCESS, %method, route, status, ms, holder, "answered");
    }
    response
}
