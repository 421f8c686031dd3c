//! The dashboard, in a real Chromium and over plain HTTP.

mod browser;
mod guards;
mod journeys;
mod scene;

pub(crate) use browser::Browser;

/// Those that need no id.
const PAGES: [&str; 7] =
    ["/", "/clusters", "/queue", "/findings", "/autonomy", "/insights", "/spend"];
