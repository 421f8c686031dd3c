//! What only PostgreSQL has: the lead, lost connections, TLS and its own ideas about text.

use std::net::TcpListener;

use driveby_core::Timestamp;
use driveby_store::{MemoryKind, Store, StoreError, TURN_LOCK};
use driveby_testkit::Postgres;

use crate::samples::add_repo;

fn try_open(url: &str) -> Result<Store, StoreError> {
    Store::postgres(&url.parse()?)
}

fn open(url: &str) -> Store {
    try_open(url).unwrap()
}

#[test]
fn one_leads_until_it_gives_up_and_a_passing_turn_is_no_lead() {
    let url = Postgres::shared().new_database();
    let (first, second) = (open(&url), open(&url));
    assert!(first.try_lead().unwrap() && first.try_lead().unwrap());
    assert!(!second.try_lead().unwrap());
    assert!(second.is_led_by_another().unwrap() && !first.is_led_by_another().unwrap());
    add_repo(&second, "others still write");

    first.give_up_lead();
    let turn = first.locks().unwrap().try_take(TURN_LOCK).unwrap().unwrap();
    assert!(!second.try_lead().unwrap() && !second.is_led_by_another().unwrap());
    drop(turn);
    assert!(second.try_lead().unwrap());
}

#[test]
fn schemas_and_databases_share_neither_rows_nor_locks() {
    let server = Postgres::shared();
    let url = server.new_database();
    let in_schema = format!("{url}?options=-csearch_path%3Dother");
    assert!(matches!(try_open(&in_schema), Err(StoreError::Unusable(_))));
    server.sql(&url, "CREATE SCHEMA other");
    let first = open(&url);
    assert!(first.try_lead().unwrap());
    add_repo(&first, "one");
    first
        .write(|_| {
            for other in [open(&in_schema), open(&server.new_database())] {
                assert!(!other.is_led_by_another()? && other.try_lead()?);
                assert_eq!(add_repo(&other, "one").0, 1);
                assert_ne!(other.id(), first.id());
            }
            Ok::<_, StoreError>(())
        })
        .unwrap();
}

#[test]
fn a_leader_whose_connection_ends_is_replaced_and_can_do_nothing_more() {
    let server = Postgres::shared();
    let url = server.new_database();
    let (leader, standby) = (open(&format!("{url}?application_name=deposed")), open(&url));
    assert!(leader.try_lead().unwrap());
    let end = "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity
               WHERE application_name = 'deposed'";
    assert_eq!(server.sql(&url, end), "t");

    assert!(standby.try_lead().unwrap());
    assert!(matches!(leader.locks().unwrap().take("writes"), Err(StoreError::Unavailable(_))));
    assert!(leader.is_lost() && !standby.is_lost());
    let written = leader.write(|store| store.save_intent("late", Some(Timestamp(1))));
    assert!(matches!(written, Err(StoreError::Unavailable(_))));
    assert_eq!(standby.intent("late").unwrap(), None);
}

#[test]
fn a_server_that_is_down_or_silent_is_unavailable() {
    let server = Postgres::start();
    let url = server.new_database();
    let store = open(&url);
    add_repo(&store, "one");
    server.stop();
    assert!(matches!(store.repos(), Err(StoreError::Unavailable(_))));
    assert!(matches!(try_open(&url), Err(StoreError::Unavailable(_))));
    server.restart();
    assert!(store.repos().is_err() && store.is_lost());
    let anew = open(&url);
    assert_eq!((anew.id(), anew.repos().unwrap().len()), (store.id(), 1));

    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("postgres://me@{}/app?connect_timeout=1", silent.local_addr().unwrap());
    assert!(matches!(try_open(&url), Err(StoreError::Unavailable(_))));
}

#[test]
fn tls_needs_a_certificate_from_a_trusted_root_for_that_name() {
    let server = Postgres::shared();
    let by_number = server.new_database();
    let by_name = by_number.replace("127.0.0.1", "localhost");
    let [root, other] = [server.root_certificate(), server.unrelated_certificate()]
        .map(|file| format!("sslrootcert={}", file.display()));

    let encrypted = "SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
                     WHERE datname = current_database() AND application_name = 'driveby'";
    let store = open(&format!("{by_name}?sslmode=verify-full&{root}"));
    add_repo(&store, "one");
    assert_eq!(server.sql(&by_name, encrypted), "t");

    for url in [
        format!("{by_name}?sslmode=require"),
        format!("{by_name}?sslmode=prefer"),
        format!("{by_name}?sslmode=verify-full&{other}"),
        format!("{by_number}?sslmode=verify-ca&{root}"),
    ] {
        let error = try_open(&url).err().unwrap();
        assert!(
            matches!(&error, StoreError::Unusable(it) if it.contains("certificate")),
            "{error}"
        );
    }
}

#[test]
fn a_wrong_password_or_encoding_is_no_outage() {
    let server = Postgres::shared();
    let wrong = server.new_database().replace(Postgres::PASSWORD, "sesame");
    let latin = server.new_database_with("ENCODING LATIN1");
    for (url, cause) in [(wrong, "password authentication failed"), (latin, "LATIN1")] {
        let error = try_open(&url).err().unwrap();
        assert!(matches!(&error, StoreError::Unusable(it) if it.contains(cause)), "{error}");
    }
}

#[test]
fn a_write_whose_failed_statement_was_overlooked_is_not_reported_as_kept() {
    let store = open(&Postgres::shared().new_database());
    let written = store.write(|store| {
        store.save_intent("marker", Some(Timestamp(1)))?;
        let _no_such_repo =
            store.remember(driveby_core::RepoId(9), MemoryKind::Vantage, "name", &1);
        Ok::<_, StoreError>(())
    });
    assert!(written.is_err());
    add_repo(&store, "one");
}

#[test]
fn any_text_is_a_key_and_sorts_as_on_sqlite_whatever_the_locale() {
    let url = Postgres::shared().new_database_with("LOCALE_PROVIDER icu ICU_LOCALE 'en-US'");
    let mut names = [
        "a",
        "B",
        "a\0",
        "a\0b",
        "a\u{1}",
        "a\u{1}\u{1}",
        "a\u{1}\u{2}",
        "\u{1}\0\u{2}",
        "é",
        "_z",
    ];
    let stores = [open(&url), Store::sqlite(":memory:".as_ref()).unwrap()];
    let given = names;
    names.sort_unstable();
    for store in stores {
        let (repo, agent) = (add_repo(&store, "one"), crate::samples::actor("ann"));
        for name in given {
            store.write(|store| store.remember(repo, MemoryKind::Vantage, name, &name)).unwrap();
            store.write(|store| store.save_told(&agent, name)).unwrap();
        }
        assert_eq!(store.watch_memories::<String>(repo, MemoryKind::Vantage).unwrap(), names);
        assert_eq!(Vec::from_iter(store.told_to(&agent).unwrap()), names);
    }
}
