//! A model for trying driveby by hand. It prints its address. As a fixer it runs the shell command
//! that it was started with, and as a reviewer it says GO to one patch.

use driveby_testkit::{Reply, ScriptedModel};

const GO: &str = r#"{"verdicts":[{"id":"1","verdict":"GO","reason":"scripted"}]}"#;

fn main() {
    let fix = std::env::args().nth(1).expect("usage: scripted_model FIX_COMMAND");
    let model = ScriptedModel::start(move |request| match request.tool_results {
        _ if request.text().contains("You are the reviewer in driveby") => Reply::text(GO),
        0 => Reply::shell(&fix),
        _ => Reply::text("Done."),
    });
    println!("{}", model.url());
    loop {
        std::thread::park();
    }
}
