//! The dashboard, in a real Chromium and over plain HTTP.

mod browser;
mod guards;
mod journeys;
mod rarities;
mod scene;

pub(crate) use browser::Browser;
pub(crate) use rarities::{amend, move_pull};
pub(crate) use scene::printing;

/// Those that need no id.
const PAGES: [&str; 7] =
    ["/", "/clusters", "/queue", "/findings", "/autonomy", "/insights", "/spend"];

/// `text`, and then what would break out of an attribute or an element and run a script.
pub(crate) fn hostile(text: &str) -> String {
    format!(r#"{text}"'></textarea></pre><img src=x onerror=hit=1><script>hit=1</script>&lt;"#)
}

/// So much of that is left where a text is cut, put in lower case or kept from being a path.
fn as_shown(text: &str) -> String {
    format!("{text}\"'><")
}
