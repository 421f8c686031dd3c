//! Holds the workspace to the table of crates in `docs/architecture.md`.

// Clippy exempts test functions but not their helpers.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::{Path, PathBuf};

/// They have no row, so nothing in the product may depend on them.
const FOR_TESTS: [&str; 2] = ["fakes", "testkit"];

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// From the top.
fn table() -> Vec<String> {
    let page = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with("| crate |")).skip(2);
    table.map_while(|row| Some(row.strip_prefix("| `")?.split_once('`')?.0.into())).collect()
}

/// The workspace's own crates that go into this one, on any platform and with any feature.
fn dependencies_of(name: &str) -> Vec<String> {
    let manifest = fs::read_to_string(root().join("crates").join(name).join("Cargo.toml")).unwrap();
    let tables = manifest.split("\n[").filter_map(|table| table.split_once("]\n"));
    let shipped = tables.filter(|(title, _)| !title.contains("dev-dependencies"));
    let keys = shipped.flat_map(|(_, body)| body.lines()).map(|line| line.split(['.', ' ']).next());
    keys.filter_map(|key| Some(key?.strip_prefix("driveby-")?.into())).collect()
}

#[test]
fn every_crate_of_the_product_has_one_row() {
    let entries = fs::read_dir(root().join("crates")).unwrap().map(Result::unwrap);
    let crates = entries.filter(|entry| entry.path().is_dir());
    let mut crates: Vec<_> = crates.map(|it| it.file_name().into_string().unwrap()).collect();
    crates.retain(|name| !FOR_TESTS.contains(&name.as_str()));
    crates.sort();
    let mut rows = table();
    rows.sort();
    assert_eq!(rows, crates);
}

#[test]
fn dependencies_point_down_the_table() {
    let table = table();
    assert!(dependencies_of("cli").contains(&"engine".into()), "the manifests are misread");
    for (row, name) in table.iter().enumerate() {
        let mut not_below = dependencies_of(name);
        not_below.retain(|dependency| !table[row + 1..].contains(dependency));
        assert!(not_below.is_empty(), "{name} depends on {not_below:?}, which is not below it");
    }
}
