//! Reading a TOML file as people save it, with errors that point at the line.

use driveby_core::Document;
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

use crate::text::nearest;
use crate::{Code, Error, Result};

pub(super) const MAX_CONFIG_BYTES: usize = 256 << 10;

pub(super) fn parse<T: DeserializeOwned>(file: &str, bytes: &[u8]) -> Result<T> {
    let bad = |message: String, hint: &str| Error::new(Code::BadConfig, message, hint);
    if bytes.len() > MAX_CONFIG_BYTES {
        let message = format!("{file} is larger than {} KiB", MAX_CONFIG_BYTES >> 10);
        return Err(bad(message, "move long commands into scripts"));
    }
    let document = Document::decode(bytes)
        .ok_or_else(|| bad(format!("{file} is not text"), "save it as UTF-8"))?;
    let text = &*document.text;
    let parsed = DeTable::parse(text).and_then(|mut table| {
        fold_keys(table.get_mut());
        T::deserialize(Deserializer::from(table))
    });
    parsed.map_err(|error| {
        let start = error.span().map_or(0, |span| span.start);
        let line = 1 + text.bytes().take(start).filter(|&byte| byte == b'\n').count();
        match unknown_name(error.message()) {
            Some((what, given, valid)) => {
                let best = nearest(given, valid.iter().copied()).unwrap_or_default();
                let message =
                    format!("{file}:{line}: unknown {what} `{given}`; did you mean `{best}`?");
                bad(message, &format!("valid here: {}", valid.join(", ")))
            }
            None => {
                let cause = without_database_url(error.message().trim());
                let pasted = text.lines().nth(line - 1).and_then(pasted_character);
                let pasted = pasted.map(|it| format!("; the line holds {it}")).unwrap_or_default();
                bad(
                    format!("{file}:{line}: {cause}{pasted}"),
                    "mend that line; docs/configuration.md lists every key",
                )
            }
        }
    })
}

/// What text from a web page or a chat brings along, and a reader takes for the plain character.
pub(crate) fn pasted_character(line: &str) -> Option<&'static str> {
    line.chars().find_map(|c| match c {
        '\u{a0}' | '\u{202f}' => Some("a no-break space"),
        '“' | '”' | '‘' | '’' => Some("a curly quote"),
        _ => None,
    })
}

/// A value in the wrong place is quoted, and this one may hold a password.
fn without_database_url(message: &str) -> String {
    let lower = message.to_ascii_lowercase();
    let start = lower.find("postgres://").or_else(|| lower.find("postgresql://"));
    start.map_or_else(|| message.into(), |at| format!("{}postgres://…\"", &message[..at]))
}

/// Keys mean the same in any letter case. The names of environment variables do not.
fn fold_keys(table: &mut DeTable<'_>) {
    let written: Vec<String> = table.keys().map(|key| key.get_ref().to_string()).collect();
    for (key, mut value) in std::mem::take(table) {
        let lower = key.get_ref().to_lowercase();
        if lower != "env" {
            fold_keys_within(value.get_mut());
        }
        // Of two keys that differ only in case, one is left to be reported rather than lost.
        let taken = written.contains(&lower) || table.contains_key(lower.as_str());
        table.insert(if taken { key } else { Spanned::new(key.span(), lower.into()) }, value);
    }
}

fn fold_keys_within(value: &mut DeValue<'_>) {
    match value {
        DeValue::Table(table) => fold_keys(table),
        DeValue::Array(items) => items.iter_mut().for_each(|it| fold_keys_within(it.get_mut())),
        _ => {}
    }
}

/// Serde gives the valid names only inside its message, each between backticks.
fn unknown_name(message: &str) -> Option<(&'static str, &str, Vec<&str>)> {
    let (what, rest) = match message.strip_prefix("unknown field `") {
        Some(rest) => ("key", rest),
        None => ("value", message.strip_prefix("unknown variant `")?),
    };
    let (given, valid) = rest.rsplit_once("`, expected ")?;
    Some((what, given, valid.split('`').skip(1).step_by(2).collect()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::OperatorConfig;

    #[test]
    fn the_keys_of_tables_in_a_list_may_be_in_any_case_too() {
        for text in
            ["[[Patrols.Lint.Reports]]\nPATH = 'A'", "patrols.lint.reports = [{ Path = 'A' }]"]
        {
            let config: OperatorConfig = parse("config.toml", text.as_bytes()).unwrap();
            assert_eq!(config.patrols.lint.reports[0].path.to_str(), Some("A"), "{text}");
        }
    }
}
