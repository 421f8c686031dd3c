//! Tokens that expire, and keeping them out of sight.

use super::*;

/// Prints `token-1`, then `token-2`, and so on.
fn counting(mock: &Mock) -> Credential {
    let runs = mock.state.path().join("runs");
    Credential::Command(format!("echo >> '{0}'; echo token-$(($(wc -l < '{0}')))", runs.display()))
}

fn tokens(mock: &Mock) -> Vec<String> {
    mock.asked().iter().map(|asked| asked.header("authorization").unwrap().into()).collect()
}

#[test]
fn an_expired_token_is_fetched_afresh_and_then_kept() {
    let mock = Mock::in_turn([reply(401, &[], ""), ok("1")]);
    let client = mock.client_with(&counting(&mock));
    assert_eq!(client.send(Method::POST, "x", &json!({})), Ok(1));
    assert_eq!(client.get("x"), Ok(1));
    assert_eq!(tokens(&mock), ["token-1", "token-2", "token-2"]);
}

#[test]
fn a_token_that_is_turned_down_again_is_an_error() {
    let mock = Mock::in_turn([reply(401, &[], "")]);
    for client in [mock.client_with(&counting(&mock)), mock.client()] {
        assert!(matches!(client.get::<u8>("x"), Err(ForgeError::Credential(_))));
    }
    assert_eq!(tokens(&mock), ["token-1", "token-2", TOKEN]);
}

#[test]
fn a_credential_that_cannot_be_used_is_not_shown_and_nothing_is_sent() {
    let mock = Mock::in_turn([ok("1")]);
    for credential in [
        Credential::Command("echo hunter2; echo hunter2 >&2; exit 3".into()),
        Credential::Command("echo hunter2; echo more".into()),
        Credential::Token(Secret::new("hunter2\nmore")),
        Credential::Token(Secret::new(" ")),
    ] {
        let outcome = mock.client_with(&credential).get::<u8>("x");
        assert!(matches!(&outcome, Err(ForgeError::Credential(why)) if !why.contains("hunter2")));
    }
    assert!(mock.asked().is_empty());
}

#[test]
fn an_error_is_short_and_never_echoes_the_token() {
    let echo = json!({"message": format!("{TOKEN} ").repeat(500)}).to_string();
    let moved = format!("location: /{TOKEN}");
    for answer in [
        reply(401, &[], &echo),
        reply(422, &[], &echo),
        reply(500, &[], &echo),
        reply(301, &[&moved], ""),
        ok(&format!("\"{TOKEN}\"")),
    ] {
        let sent = Mock::in_turn([answer]).client().send::<u8>(Method::POST, "x", &json!({}));
        let error = sent.unwrap_err().to_string();
        assert!(
            error.contains("[redacted]") && !error.contains("plain") && error.len() < 400,
            "{error}"
        );
    }
}
