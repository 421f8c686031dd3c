//! Every key that the loader takes, found by offering it values. A line that leaves the snapshot, or
//! changes, breaks somebody's file. `INSTA_UPDATE=always` records a new one.

use driveby_core::insight::Context;
use serde::de::DeserializeOwned;

use super::parse::parse;
use super::{OperatorConfig, RepoConfig};
use crate::Error;

/// Loads a file in which one key has this value.
type Offer<'a> = &'a dyn Fn(&str) -> Option<Error>;

const SCALARS: [(&str, &str); 4] =
    [("boolean", "true"), ("integer", "1"), ("string", "'?'"), ("date", "2030-01-01")];

fn keys<T: DeserializeOwned>(file: &str) -> String {
    let load = |text: String| parse::<T>(file, text.as_bytes()).err();
    let mut lines = Vec::new();
    for key in valid_names(load("'?' = 0.5".into())).unwrap() {
        describe(&key, &|value| load(format!("{key} = {value}")), &mut lines);
    }
    lines.sort();
    lines.concat()
}

fn valid_names(error: Option<Error>) -> Option<Vec<String>> {
    let error = error?;
    let names = error.hint.strip_prefix("valid here: ")?;
    Some(names.split(", ").map(Into::into).collect())
}

fn describe(path: &str, offer: Offer<'_>, lines: &mut Vec<String>) {
    // No key takes a fraction, so that shows how this one turns down a value of the wrong type.
    let wrong_type = offer("0.5").unwrap().message;
    let takes = |value: &str| {
        offer(value)
            .is_none_or(|it| it.message != wrong_type && !it.message.contains("invalid type"))
    };
    if takes("'?'") {
        let values = valid_names(offer("'?'")).map(|all| format!("\"{}\"", all.join("\" | \"")));
        let kinds = SCALARS.iter().filter(|(_, value)| takes(value)).map(|(kind, _)| *kind);
        let kinds = values.unwrap_or_else(|| Vec::from_iter(kinds).join(" | "));
        lines.push(format!("{path}: {kinds}\n"));
    } else if takes("'off'") {
        lines.push(format!("{path}: string\n"));
    } else if let Some((kind, _)) = SCALARS[..2].iter().find(|(_, value)| takes(value)) {
        lines.push(format!("{path}: {kind}\n"));
    } else if takes("{}") {
        let named = valid_names(offer("{ '?' = 0.5 }"));
        // Every table of free names takes this one, `[webhooks]` too.
        for key in named.clone().unwrap_or_else(|| vec!["github".into()]) {
            let path = format!("{path}.{}", if named.is_some() { &key } else { "*" });
            describe(&path, &|value| offer(&format!("{{ {key} = {value} }}")), lines);
        }
    } else if takes("[]") {
        describe(&format!("{path}[]"), &|value| offer(&format!("[{value}]")), lines);
    } else {
        // Last, since to serde a date is a table.
        assert!(takes(SCALARS[3].1), "{path} takes nothing: {wrong_type}");
        lines.push(format!("{path}: date\n"));
    }
}

#[test]
fn the_files_keep_their_keys() {
    insta::assert_snapshot!("operator", keys::<OperatorConfig>("config.toml"));
    insta::assert_snapshot!("repository", keys::<RepoConfig>(".driveby.toml"));
    insta::assert_snapshot!("context", keys::<Context>("context.toml"));
}
