//! Backing up, restoring and moving.

use std::io::Write;

use driveby_core::{Finding, Timestamp};
use driveby_store::{Store, StoreError};

use crate::database::Database;
use crate::samples::{add_repo, finding, insert};

on_both![
    a_backup_restores_to_the_same_rows_on_either_database,
    a_backup_is_of_one_moment_while_others_write,
    a_cut_damaged_or_newer_backup_writes_nothing,
    only_an_empty_store_is_restored_into,
    a_store_that_a_newer_release_migrates_meanwhile_takes_no_more_writes,
];

const ODD: &str = "tab\t line\n return\r nul\0 \u{1} \\N \\. \" 🦀 \u{2028}";

fn filled(database: &Database) -> Store {
    let store = database.open();
    let repo = add_repo(&store, ODD);
    insert(&store, |id| Finding { claim: ODD.into(), ..finding(id, repo) });
    store.write(|store| store.save_intent("\\N", Some(Timestamp(i64::MIN)))).unwrap();
    store
}

pub(crate) fn backup_of(store: &Store) -> String {
    let mut bytes = Vec::new();
    store.back_up(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn a_backup_restores_to_the_same_rows_on_either_database(database: &Database) {
    let original = filled(database);
    let backup = backup_of(&original);
    let from_windows = format!("\u{feff}{}", backup.replace('\n', "\r\n\r\n \r\n"));
    for (target, given) in [(Database::sqlite(), &from_windows), (Database::postgres(), &backup)] {
        target.open().restore(given.as_bytes()).unwrap();
        let copy = target.open();
        assert_eq!((copy.id(), backup_of(&copy)), (original.id(), backup.clone()));
        assert_eq!(add_repo(&copy, "next").0, 2);
    }
}

fn a_backup_is_of_one_moment_while_others_write(database: &Database) {
    /// Changes the store between one line of the back-up and the next.
    struct Meddler(Store, Vec<u8>);
    impl Write for Meddler {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            add_repo(&self.0, &self.1.len().to_string());
            self.1.write(bytes)
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let store = filled(database);
    let (before, mut meddler) = (backup_of(&store), Meddler(database.open(), Vec::new()));
    store.back_up(&mut meddler).unwrap();
    assert_eq!(String::from_utf8(meddler.1).unwrap(), before);
    assert!(store.repos().unwrap().len() > 20);
}

fn a_cut_damaged_or_newer_backup_writes_nothing(database: &Database) {
    let whole = backup_of(&filled(&Database::sqlite()));
    let last_line = whole.trim_end().rfind('\n').unwrap() + 1;
    let store = database.open();
    let blank = backup_of(&store);
    for bad in [
        "",
        "SQLite format 3\0",
        &whole[..last_line],
        &whole[..whole.find("tab").unwrap()],
        &whole[..whole.len() - 9],
        &whole.replace("nul", "nil"),
        &whole.replacen("[1,", "[1;", 1),
        &whole.repeat(2),
    ] {
        assert!(matches!(Store::check_backup(bad.as_bytes()), Err(StoreError::BadBackup(_))));
        assert!(matches!(store.restore(bad.as_bytes()), Err(StoreError::BadBackup(_))));
    }
    let newer = whole.replacen("format\":", "format\":99", 1);
    assert!(matches!(Store::check_backup(newer.as_bytes()), Err(StoreError::TooNew { .. })));
    assert!(matches!(store.restore(newer.as_bytes()), Err(StoreError::TooNew { .. })));
    assert_eq!(backup_of(&store), blank);
}

fn only_an_empty_store_is_restored_into(database: &Database) {
    let store = filled(database);
    let (before, other) = (backup_of(&store), backup_of(&Database::sqlite().open()));
    assert!(matches!(store.restore(other.as_bytes()), Err(StoreError::NotEmpty(_))));
    assert_eq!(backup_of(&store), before);
}

fn a_store_that_a_newer_release_migrates_meanwhile_takes_no_more_writes(database: &Database) {
    let store = database.open();
    database.execute("INSERT INTO formats VALUES (999)");
    let written = store.write(|store| store.save_intent("marker", None));
    assert!(matches!(written, Err(StoreError::TooNew { .. })));
}

#[test]
fn a_move_copies_every_row_and_retires_the_file_even_for_those_who_have_it_open() {
    let (from, to) = (Database::sqlite(), Database::postgres());
    let (source, bystander) = (filled(&from), from.open());
    // More than one batch.
    for number in 0..3 {
        let long = "x".repeat(1 << 20);
        source.write(|store| store.save_drills(&number.to_string(), &long)).unwrap();
    }
    let before = backup_of(&source);
    let rows = source.move_to(&to.open(), &|_| ()).unwrap();
    assert!(rows.contains(&("drills".into(), 3)));
    assert!(backup_of(&to.open()) == before);

    let place = to.open().place().to_owned();
    assert!(matches!(from.try_open(), Err(StoreError::Moved(it)) if it == place));
    let late = bystander.write(|store| store.save_intent("late", None));
    assert!(matches!(late, Err(StoreError::Moved(_))));
}

#[test]
fn a_move_that_fails_changes_neither_side_and_one_that_was_cut_short_is_finished() {
    let (from, to) = (Database::sqlite(), Database::postgres());
    let (source, target) = (filled(&from), to.open());
    let before = [backup_of(&source), backup_of(&target)];
    let attempt = || source.move_to(&to.open(), &|_| ());

    assert!(target.try_lead().unwrap());
    assert!(matches!(attempt(), Err(StoreError::Led)));
    target.give_up_lead();
    to.execute(
        "CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql
             AS 'BEGIN NEW.at = NEW.at + 1; RETURN NEW; END';
         CREATE TRIGGER spoil BEFORE INSERT ON events FOR EACH ROW EXECUTE FUNCTION spoil()",
    );
    assert!(matches!(attempt(), Err(StoreError::BadCopy(table)) if table == "events"));
    assert_eq!([backup_of(&source), backup_of(&target)], before);

    to.execute("DROP TRIGGER spoil ON events");
    attempt().unwrap();
    from.execute("DELETE FROM settings WHERE name = 'moved to'");
    attempt().unwrap();
    from.execute("DELETE FROM settings WHERE name = 'moved to'");
    add_repo(&target, "since then");
    assert!(matches!(attempt(), Err(StoreError::NotEmpty(_))));
}

#[test]
fn a_newer_file_stays_byte_for_byte_as_it_was_with_or_without_a_log() {
    for journal in ["DELETE", "WAL"] {
        let dir = tempfile::tempdir().unwrap();
        let (file, copy) = (dir.path().join("new.db"), dir.path().join("copy.db"));
        let newer = rusqlite::Connection::open(&file).unwrap();
        let sql = "CREATE TABLE formats (format BIGINT); INSERT INTO formats VALUES (999)";
        newer.execute_batch(&format!("PRAGMA journal_mode = {journal}; {sql}")).unwrap();
        // As a crash leaves it.
        let parts = |file: &std::path::Path| [file.into(), file.with_extension("db-wal")];
        let read = |file| parts(file).map(|part: std::path::PathBuf| std::fs::read(part).ok());
        for (bytes, part) in read(&file).into_iter().zip(parts(&copy)) {
            bytes.into_iter().for_each(|bytes| std::fs::write(&part, bytes).unwrap());
        }
        drop(newer);
        for file in [&file, &copy] {
            let before = read(file);
            assert!(matches!(Store::sqlite(file), Err(StoreError::TooNew { found: 999, .. })));
            assert!(read(file) == before, "{journal} {file:?}");
        }
    }
}
