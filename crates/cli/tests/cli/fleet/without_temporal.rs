//! A build without the cargo feature `temporal`.

use crate::world::World;

#[test]
fn it_says_how_to_build_with_temporal() {
    let world = World::with(&[("a.md", "Hello.\n")]);
    world.call(&["work"]).fails(2, "usage").says("--features temporal");
    world.configure("[temporal]\naddress = '127.0.0.1:0'");
    world.call(&["serve", "--listen", "127.0.0.1:0"]).fails(2, "usage").says("--features temporal");
}
