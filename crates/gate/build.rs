//! Repacks the `typos` dictionary without pointers. As it is published, the loader has to relocate
//! a quarter of a million of them, which costs every start of the program several milliseconds.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let entries = typos_dict::WORD.map.entries();
    let sorted: BTreeMap<_, _> =
        entries.map(|(word, to)| (word.into_inner().to_lowercase(), *to)).collect();

    // Each misspelling maps to the offset of a line that lists its corrections.
    let (mut misspellings, mut lines) = (fst::MapBuilder::memory(), String::new());
    let mut offsets = BTreeMap::new();
    for (word, corrections) in &sorted {
        let offset = offsets.entry(corrections).or_insert_with(|| {
            let offset = lines.len() as u64;
            lines += &(corrections.join(",") + "\n");
            offset
        });
        misspellings.insert(word, *offset)?;
    }
    let mut words: Vec<_> = sorted.values().copied().flatten().collect();
    words.sort_unstable();
    words.dedup();

    fs::write(out.join("misspellings.fst"), misspellings.into_inner()?)?;
    fs::write(out.join("corrections.txt"), lines)?;
    fs::write(out.join("words.fst"), fst::Set::from_iter(words)?.as_fst().as_bytes())?;
    Ok(())
}
