//! Changes to code that bears on security, in files whose names do not say so.

use std::ops::Range;

use super::edit::{Edit, indentation, lines_in};
use super::rule::{Objections, Rule};
use crate::files;
use crate::words::words;

/// Sequences of words in identifiers and strings. A trailing `*` lets the last word go on.
const TERMS: &str = "auth|authn|authz|authenticat*|authoriz*|authoris*|unauthori*|unauthentic*\
    |forbidden|permission*|perm|perms|privilege*|admin|superuser|sudo|acl|rbac|login|logged in\
    |is staff|is owner|is root|has role|require role|has access|check access|can access|can edit\
    |can delete|access denied|access control|is allowed|allowed hosts|allowed origins|allowlist\
    |denylist|whitelist|blacklist|trusted|password*|passwd|passphrase|secret*|credential*|api key\
    |apikey|private key|access token|refresh token|bearer|jwt|oauth|csrf|xsrf|cors|csp\
    |content security|http only|httponly|same site|samesite|secure|insecure*|tls|ssl|x 509|cert\
    |certs|certificate*|skip verify|check hostname|verify mode|verify peer|verifypeer|verifyhost\
    |verify false|verify true|verify 0|host key|cipher*|encrypt*|decrypt*|crypto*|bcrypt|scrypt\
    |argon 2|pbkdf*|hmac|nonce|salt|md 5|sha 1|sha 256|sha 512|urandom|os rng|compare digest\
    |constant time|timing safe|ct eq|verify signature|sanitiz*|sanitis*|escape html|html escape\
    |autoescape|safe load|safe join|traversal|rate limit*|chmod|chown|setuid|geteuid|getuid|umask\
    |set mode|from mode|permit all|deny all|allow any|allow anonymous|forgery|antiforgery|user can\
    |has any role|roles allowed|secured|access level|signed in|sandbox*|unverified";
/// These have other meanings too, and count only where something is compared or decided.
const COMPARED_TERMS: &str = "token|signature|sig|digest|checksum|mac|role|roles|owner|uid|user id\
    |tenant|origin|scopes|verify|verified|otp|pin|expires|expired|expiry|401|403";
const DECISIONS: &str = "if|elif|unless|eq|equal|equals|compare|cmp|memcmp|strcmp|assert|ensure";
/// Powers that a small fix has no need to gain. They are sought with spaces taken out.
const POWERS: &str = "eval(|exec(|execSync(|system(|popen(|Popen(|subprocess.|child_process\
    |Command::new(|exec.Command(|getRuntime()|ProcessBuilder(|newFunction(|__import__(|shell=True\
    |pickle.load|marshal.load|Marshal.load|yaml.load(|yaml.unsafe_load(|innerHTML|mark_safe(\
    |InnerHTML|unsafe{|b64decode(|atob(|urlopen(|socket.socket(|TcpStream::connect(|net.Dial(\
    |/dev/tcp/|0.0.0.0|0o777|0777|verify=False|--insecure|--no-check-certificate|<script\
    |javascript:";
const MAX_LINES_TO_A_HEADER: usize = 200;

pub(super) fn check(edit: &Edit<'_>, objections: &mut Objections) {
    let [old, new] = [&edit.before, &edit.after].map(|side| side.masked(|_| false));
    let is_document = files::is_prose_file(edit.path);
    for hunk in &edit.hunks {
        let (removed, added) = (&old[hunk.removed.clone()], &new[hunk.added.clone()]);
        let message = if let Some(power) = gained_power(removed, added) {
            format!("adds a use of {power}")
        } else if is_document {
            continue;
        } else if let Some(term) =
            term_near(&old, &hunk.removed).or_else(|| term_near(&new, &hunk.added))
        {
            format!("changes code that bears on security ({})", term.trim_end_matches('*'))
        } else {
            continue;
        };
        let line = edit.after.line_at(hunk.added.start);
        return objections.raise(Rule::SecurityEdit, edit.path, line, message);
    }
}

fn gained_power(removed: &str, added: &str) -> Option<&'static str> {
    let pipes_to_a_shell = |text: &str| {
        let commands = text.split('|').skip(1).filter_map(|rest| rest.split_whitespace().next());
        commands
            .filter(|command| matches!(*command, "sh" | "bash" | "zsh" | "sudo" | "iex"))
            .count()
    };
    if pipes_to_a_shell(added) > pipes_to_a_shell(removed) {
        return Some("a pipe into a shell");
    }
    if skips_tls_checks(added) && !skips_tls_checks(removed) {
        return Some("curl without TLS verification");
    }
    let [removed, added] = [removed, added].map(|text| text.replace(' ', ""));
    let gained = POWERS.split('|').find(|p| added.matches(p).count() > removed.matches(p).count());
    gained.map(|power| power.trim_end_matches(['(', '.', '{']))
}

fn skips_tls_checks(text: &str) -> bool {
    let is_flag = |word: &str| {
        let letters = word.strip_prefix('-').unwrap_or_default();
        letters.contains('k') && letters.bytes().all(|byte| byte.is_ascii_alphabetic())
    };
    let mut arguments = text.lines().filter_map(|line| Some(line.split_once("curl ")?.1));
    arguments.any(|rest| rest.split_whitespace().take_while(|word| *word != "|").any(is_flag))
}

/// Whether two neighbouring lines are parts of one condition.
fn are_joined(upper: &str, lower: &str) -> bool {
    let ends = [upper.split_whitespace().next_back(), lower.split_whitespace().next()];
    ends.into_iter().flatten().any(|word| matches!(word, "&&" | "||" | "and" | "or" | "\\"))
}

/// Looks at the changed lines, the rest of their condition, the lines that enclose them and the
/// body that they guard.
fn term_near(code: &str, changed: &Range<usize>) -> Option<&'static str> {
    let is_code = |line: &&str| !line.trim().is_empty();
    let lines: Vec<_> = lines_in(code, changed).map(|(_, line)| line).filter(is_code).collect();
    let mut depth = lines.iter().map(|line| indentation(line)).min()?;
    let last_depth = indentation(lines.last()?);
    let above = code[..changed.start].lines().rev().take(MAX_LINES_TO_A_HEADER).filter(is_code);
    let mut edge = *lines.first()?;
    let leading =
        above.clone().take_while(|line| are_joined(line, std::mem::replace(&mut edge, line)));
    let headers = above.filter(|line| {
        // A long signature or condition closes on a line of its own.
        let encloses = indentation(line) < depth && !line.trim_start().starts_with([')', '{']);
        depth = if encloses { indentation(line) } else { depth };
        encloses
    });
    let below = code[changed.end..].lines().take(MAX_LINES_TO_A_HEADER).filter(is_code);
    let mut edge = *lines.last()?;
    let trailing =
        below.clone().take_while(|line| are_joined(std::mem::replace(&mut edge, line), line));
    let guarded = below.take(2).take_while(|line| indentation(line) > last_depth);
    let condition = lines.iter().copied().chain(leading).chain(trailing);
    condition.chain(headers).chain(guarded).find_map(term_in)
}

fn term_in(line: &str) -> Option<&'static str> {
    let words: Vec<_> = words(line).map(str::to_ascii_lowercase).collect();
    let spaced = format!(" {} ", words.join(" "));
    // A lexer's tokens are no secrets.
    let spaced = spaced.replace(" token kind ", " kind ");
    let has = |term: &&str| {
        let (term, may_go_on) = term.strip_suffix('*').map_or((*term, false), |stem| (stem, true));
        spaced.contains(term)
            && spaced.match_indices(term).any(|(at, _)| {
                spaced[..at].ends_with(' ')
                    && (may_go_on || spaced[at + term.len()..].starts_with(' '))
            })
    };
    let decides =
        || line.contains("==") || line.contains("!=") || DECISIONS.split('|').any(|w| has(&w));
    TERMS.split('|').find(has).or_else(|| COMPARED_TERMS.split('|').find(has).filter(|_| decides()))
}
