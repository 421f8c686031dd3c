//! What a server or a worker may say in its log.

use std::sync::LazyLock;

use crate::Progress;

const MASK: &str = "[redacted]";
/// A variable whose name ends in one of these holds a secret.
const SECRET_NAMES: [&str; 5] = ["TOKEN", "SECRET", "PASSWORD", "KEY", "CREDENTIAL"];
/// A shorter value would be found in ordinary words.
const SHORTEST_SECRET: usize = 8;

/// Leaves out what looks like a secret, and the secrets of this process's environment, whatever
/// they look like.
pub fn without_secrets(text: &str) -> String {
    static OWN: LazyLock<Vec<String>> = LazyLock::new(|| {
        let text = |it: std::ffi::OsString| it.to_string_lossy().into_owned();
        secrets_among(std::env::vars_os().map(|(name, value)| (text(name), text(value))))
    });
    without(&OWN, text)
}

fn without(secrets: &[String], text: &str) -> String {
    let masked = secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK));
    driveby_spool::redact(&masked)
}

/// Longest first, since one may hold another.
fn secrets_among(variables: impl Iterator<Item = (String, String)>) -> Vec<String> {
    let mut secrets = Vec::new();
    for (name, value) in variables {
        if SECRET_NAMES.iter().any(|end| name.to_uppercase().ends_with(end)) {
            secrets.push(value.trim().to_owned());
        }
        if let Some(password) = password_in(&value) {
            let decoded = percent_encoding::percent_decode_str(password).decode_utf8_lossy();
            secrets.extend([password.to_owned(), decoded.into_owned()]);
        }
    }
    secrets.retain(|secret| secret.len() >= SHORTEST_SECRET);
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    secrets
}

fn password_in(url: &str) -> Option<&str> {
    Some(url.split_once("://")?.1.rsplit_once('@')?.0.split_once(':')?.1)
}

/// A finding's claim and reason are users' text, and stay out.
pub(crate) fn log(progress: Progress<'_>) {
    match progress {
        Progress::Idle => {}
        Progress::Step(doing) => tracing::debug!("{doing}"),
        Progress::Notice(text) => tracing::info!("{text}"),
        Progress::Moved(findings) => {
            for it in findings {
                let (repo, pull) = (it.repo.as_str(), it.pull.as_deref());
                tracing::info!(finding = %it.id, state = %it.state, repo, pull, "a finding moved");
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_of_the_environment_is_masked_whatever_it_looks_like() {
        let variables = [
            ("DRIVEBY_FORGE_TOKEN", "plain words only\r\n"),
            ("DATABASE", "postgres://me:open%20sesame@db/driveby"),
            ("SOME_KEY", "on"),
            ("HOME", "/home/driveby"),
        ];
        let secrets = secrets_among(variables.into_iter().map(|(a, b)| (a.into(), b.into())));
        assert_eq!(
            without(&secrets, "plain words only, open sesame or open%20sesame on /home/driveby"),
            "[redacted], [redacted] or [redacted] on /home/driveby"
        );
    }
}
