//! Paging, redirects and conditional requests.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::*;

#[test]
fn links_are_followed_on_our_own_origin_whatever_origin_they_name() {
    let elsewhere = Mock::in_turn([ok("[9]")]);
    let link =
        format!("link: <?page=9>; rel=\"last\", <{}/api/l?a=1,2>; rel=\"next\"", elsewhere.url);
    let mock = Mock::in_turn([
        reply(200, &[&link], r#"{"items": [1]}"#),
        reply(
            200,
            &["link: <?page=1>; rel=prev", "Link: <?page=3>; rel=next"],
            r#"{"items": null}"#,
        ),
        ok(r#"{"items": [2]}"#),
    ]);
    assert_eq!(mock.client().list_in("l", "items"), Ok(vec![1, 2]));
    assert_eq!(mock.targets(), ["/api/l", "/api/l?a=1,2", "/api/l?page=3"]);
    assert!(mock.client().read(&format!("{}/api/l", elsewhere.url)).is_err());
    assert!(elsewhere.asked().is_empty());
}

#[test]
fn a_list_that_breaks_off_or_never_ends_is_an_error() {
    let first = || reply(200, &["link: <?page=2>; rel=\"next\""], "[1]");
    for second in [reply(404, &[], ""), ok(""), ok("[2"), ok("<html>"), first()] {
        assert!(Mock::in_turn([first(), second]).client().list::<u8>("l").is_err());
    }
    assert!(Mock::in_turn([ok("{}")]).client().list_in::<u8>("l", "items").is_err());
    assert!(Mock::in_turn([ok("[1]")]).client().list_by_page_number::<u8>("l").is_err());
}

#[test]
fn a_list_that_shrinks_while_it_is_read_is_read_again() {
    let mock = Mock::in_turn([
        reply(200, &["x-total-count: 3", "link: <?page=2>; rel=next"], "[1, 2]"),
        reply(200, &["x-total-count: 2"], "[]"),
        reply(200, &["x-total-count: 2"], "[2, 3]"),
    ]);
    assert_eq!(mock.client().list("l"), Ok(vec![2, 3]));
}

#[test]
fn a_new_process_asks_only_whether_each_page_changed() {
    let mock = Mock::new(|asked| match (asked.header("if-none-match"), asked.target.as_str()) {
        (Some(_), _) => reply(304, &[], ""),
        (None, "/api/l") => reply(200, &["etag: W/\"a\"", "link: <?page=2>; rel=next"], "[1]"),
        (None, _) => reply(200, &["etag: \"b\""], "[2]"),
    });
    let someone_else = mock.client_with(&Credential::Token(Secret::new("another")));
    for client in [mock.client(), mock.client(), someone_else] {
        assert_eq!(client.list("l"), Ok(vec![1, 2]));
    }
    let asked = mock.asked();
    let conditions = asked.iter().map(|it| it.header("if-none-match"));
    assert!(conditions.eq([None, None, Some("W/\"a\""), Some("\"b\""), None, None]));

    let dir = mock.state.path().join("forge/replies");
    let is_private = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o77 == 0;
    for file in dir.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        assert!(is_private(&dir) && is_private(&file));
        assert!(!std::fs::read_to_string(&file).unwrap().contains(TOKEN));
        std::fs::write(file, "{torn").unwrap();
    }
    assert_eq!(mock.client().list("l"), Ok(vec![1, 2]));
}

#[test]
fn an_unchanged_full_page_does_not_hide_a_new_page_behind_it() {
    let mock = Mock::in_turn([
        reply(200, &["etag: a"], "[1, 2]"),
        reply(304, &[], ""),
        reply(200, &["etag: a", "link: <?page=2>; rel=next"], "[1, 2]"),
        ok("[3]"),
    ]);
    assert_eq!(mock.client().list("l?per_page=2"), Ok(vec![1, 2]));
    assert_eq!(mock.client().list("l?per_page=2"), Ok(vec![1, 2, 3]));
}

#[test]
fn only_a_read_is_redirected_and_only_on_our_origin() {
    let elsewhere = Mock::in_turn([ok("1")]);
    let away = format!("location: {}/x", elsewhere.url);
    let mock = Mock::new(move |asked| match asked.target.as_str() {
        "/api/old" => reply(301, &["location: /api/new"], ""),
        "/api/away" => reply(302, &[&away], ""),
        "/api/loop" => reply(307, &["location: loop"], ""),
        "/api/deleted" => reply(410, &[], ""),
        _ => ok("1"),
    });
    let client = mock.client();
    assert!(client.send::<u8>(Method::POST, "old", &json!({})).is_err());
    assert_eq!(mock.targets(), ["/api/old"]);
    let moved = client.read("old").unwrap();
    assert!(moved.was_redirected && moved.json() == Ok(1));
    assert!(!client.read("new").unwrap().was_redirected);
    assert!(client.read("away").is_err() && client.read("loop").is_err());
    assert!(elsewhere.asked().is_empty());
    assert_eq!(client.read("deleted").unwrap().status, 410);
    assert_eq!(client.find::<u8>("deleted"), Ok(None));
}
