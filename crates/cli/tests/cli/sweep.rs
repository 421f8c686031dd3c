//! Sweeping a repository with no key and no config.

use crate::world::{MENDED, TYPO, World};

#[test]
fn a_typo_becomes_one_branch_and_a_second_sweep_adds_nothing() {
    let world = World::with(&[("README.md", TYPO)]);
    world.sweep();
    assert_eq!(world.file_on(&world.only_branch(), "README.md"), MENDED);
    assert_eq!(world.sweep()["proposals"], serde_json::json!([]));
    assert_eq!(world.states(), ["proposed"]);
}
