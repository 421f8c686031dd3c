//! Secrets that are known by their own shape.

use super::{Secret, SecretKind, run_end};

struct Format {
    provider: &'static str,
    prefixes: &'static [&'static str],
    /// What may follow the prefix besides letters and digits.
    symbols: &'static str,
    shortest: usize,
}

const fn format(
    provider: &'static str,
    prefixes: &'static [&'static str],
    symbols: &'static str,
    shortest: usize,
) -> Format {
    Format { provider, prefixes, symbols, shortest }
}

/// The first format whose prefix matches decides.
const FORMATS: &[Format] = &[
    format("GitHub", &["ghp_", "gho_", "ghu_", "ghr_", "github_pat_"], "_", 20),
    // An installation token may wrap a JSON web token.
    format("GitHub", &["ghs_"], "_-.", 20),
    format("GitLab", &["glpat-", "gldt-", "glrt-", "glcbt-", "glptt-", "gloas-"], "_-.", 20),
    format("GitLab", &["glft-", "glimt-", "glagent-", "glsoat-", "GR1348941"], "_-.", 20),
    format("Anthropic", &["sk-ant-"], "_-", 20),
    format("OpenAI", &["sk-"], "_-", 20),
    format("AWS", &["AKIA", "ASIA", "ABIA", "ACCA"], "", 16),
    format("Slack", &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xapp-"], "-", 10),
    format("Slack", &["hooks.slack.com/services/"], "/", 20),
    format("npm", &["npm_"], "", 30),
    format("PyPI", &["pypi-Ag"], "_-", 20),
    format("RubyGems", &["rubygems_"], "", 40),
    format("Google", &["AIza"], "_-", 30),
    format("Google", &["ya29.", "GOCSPX-"], "_-.", 20),
    format("Stripe", &["sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"], "", 16),
    format("Hugging Face", &["hf_"], "", 30),
    format("Docker", &["dckr_pat_", "dckr_oat_"], "_-", 20),
    format("DigitalOcean", &["dop_v1_", "doo_v1_", "dor_v1_"], "", 40),
    format("SendGrid", &["SG."], "_-.", 50),
    format("Shopify", &["shpat_", "shpss_", "shpca_"], "", 30),
    format("Vault", &["hvs.", "hvb."], "_-", 24),
    format("Linear", &["lin_api_"], "", 30),
    format("Atlassian", &["ATATT3"], "_-=", 40),
    format("driveby", &["dvby_"], "", 32),
    format("age", &["AGE-SECRET-KEY-1"], "", 40),
];

/// Whether some prefix starts with this byte, which spares most words the search through `FORMATS`.
const STARTS_A_PREFIX: [bool; 256] = {
    let mut starts = [false; 256];
    let mut format = 0;
    while format < FORMATS.len() {
        let mut prefix = 0;
        while prefix < FORMATS[format].prefixes.len() {
            starts[FORMATS[format].prefixes[prefix].as_bytes()[0] as usize] = true;
            prefix += 1;
        }
        format += 1;
    }
    starts
};

pub(super) fn tokens(text: &str, found: &mut Vec<Secret>) {
    let bytes = text.as_bytes();
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        let candidate = match byte {
            b'e' if starts_word(&bytes[..at]) => jwt(text, at),
            _ if STARTS_A_PREFIX[usize::from(byte)] && starts_word(&bytes[..at]) => token(text, at),
            _ => None,
        };
        match candidate {
            Some((end, kind)) => {
                found.extend(kind.map(|kind| Secret { range: at..end, kind }));
                at = end;
            }
            None => at += 1,
        }
    }
}

/// Escapes end in a letter or digit and still separate words: `\n`, `%3D`, a terminal colour.
fn starts_word(before: &[u8]) -> bool {
    match before {
        [.., b'\\', _] | [.., b'%', _, _] | [.., b'0'..=b'9' | b'[', b'm'] | [] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}

/// The end of what was read, which is never read again, and its kind if it is a secret.
type Candidate = Option<(usize, Option<SecretKind>)>;

fn token(text: &str, at: usize) -> Candidate {
    let (format, prefix) = FORMATS.iter().find_map(|format| {
        Some((format, format.prefixes.iter().find(|prefix| text[at..].starts_with(**prefix))?))
    })?;
    let start = at + prefix.len();
    let end = run_end(text, start, |c| c.is_ascii_alphanumeric() || format.symbols.contains(c));
    let body = text[start..end].trim_end_matches('.');
    if body.len() < format.shortest {
        return None;
    }
    let is_words = body.contains(['-', '_'])
        && body.split(['-', '_', '.']).all(|word| word.len() < 16)
        && body.bytes().filter(|b| b.is_ascii_digit() || b.is_ascii_uppercase()).count() < 4;
    let is_token = match format.provider {
        "AWS" => body.len() == 16 && !body.contains(|c: char| c.is_ascii_lowercase()),
        _ => !is_words,
    };
    Some((start + body.len(), is_token.then_some(SecretKind::Token(format.provider))))
}

fn jwt(text: &str, at: usize) -> Candidate {
    if !text[at..].starts_with("eyJ") {
        return None;
    }
    let part_end = |start| run_end(text, start, |c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let header_end = part_end(at);
    let (mut end, mut parts) = (header_end, 1);
    while parts < 5 && text[end..].starts_with('.') && part_end(end + 1) > end + 1 {
        (end, parts) = (part_end(end + 1), parts + 1);
    }
    let is_jwt = parts >= 3 && end - at >= 30;
    Some(if is_jwt { (end, Some(SecretKind::Jwt)) } else { (header_end, None) })
}

pub(super) fn private_keys(text: &str, found: &mut Vec<Secret>) {
    const BEGIN: &str = "-----BEGIN ";
    const DASHES: &str = "-----";
    let label_end = |start| run_end(text, start, |c| c.is_ascii_alphanumeric() || c == ' ');
    let last_footer = text.rfind("-----END ");
    let mut done = 0;
    for (start, _) in text.match_indices(BEGIN) {
        let label = start + BEGIN.len()..label_end(start + BEGIN.len());
        if start < done || !text[label.clone()].contains("PRIVATE KEY") {
            continue;
        }
        let body = run_end(text, label.end, |c| c == '-');
        let footer =
            last_footer.filter(|&last| last >= body).and_then(|_| text[body..].find("-----END "));
        done = match footer {
            Some(footer) => run_end(text, label_end(body + footer + DASHES.len()), |c| c == '-'),
            None => truncated_key_end(text, body),
        };
        if done > body {
            found.push(Secret { range: start..done, kind: SecretKind::PrivateKey });
        }
    }
}

/// Output is often cut short, so a key without its footer goes as far as its lines of base 64.
fn truncated_key_end(text: &str, body: usize) -> usize {
    let mut end = body;
    loop {
        let start = run_end(text, end, char::is_whitespace);
        let line_end = run_end(text, start, |c| is_base64(c) || c == '\\');
        let is_header = ["Proc-Type:", "DEK-Info:"].iter().any(|h| text[start..].starts_with(h));
        if is_header {
            end = run_end(text, start, |c| c != '\n');
        } else if line_end - start >= 16 || (end > body && line_end == text.len()) {
            end = line_end;
        } else {
            return end;
        }
        if end == text.len() {
            return end;
        }
    }
}

pub(super) fn is_base64(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=')
}
