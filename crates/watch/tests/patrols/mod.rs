//! The formats that the patrols read, and their rules.

mod advisories;
mod flaky;
mod links;
mod sarif;

use driveby_core::insight::Observation;
use driveby_watch::patrols::Report;

fn report(text: impl ToString) -> Report {
    Report { name: "report".into(), bytes: text.to_string().into_bytes() }
}

/// As it is, and as Windows saves it.
fn as_saved(text: &str) -> [Vec<u8>; 3] {
    let windows = format!("\u{feff}\r\n{}", text.replace('\n', "\r\n"));
    let wide = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    [text.into(), windows.into(), wide]
}

fn messages(observations: &[Observation]) -> Vec<&str> {
    observations.iter().map(|it| it.message.as_str()).collect()
}

const NONE: [&str; 0] = [];
