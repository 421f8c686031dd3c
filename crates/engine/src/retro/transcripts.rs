//! Finding and reading transcripts on disk.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use driveby_agent::retro::{Mined, Unminable, mine};

use crate::Engine;

pub(crate) fn read(engine: &Engine, file: &Path) -> Result<Mined, Unminable> {
    // A pipe or a device might never end.
    if !file.metadata()?.is_file() {
        return Err(Unminable::NotATranscript);
    }
    engine.step(&format!("Mining {}", file.file_name().unwrap_or_default().display()));
    mine(BufReader::new(File::open(file)?))
}

/// Every `.jsonl` file below `dir`, in order. No link to a directory is followed.
pub(crate) fn transcripts_in(dir: &Path) -> Vec<PathBuf> {
    let (mut files, mut dirs) = (Vec::new(), vec![dir.to_owned()]);
    while let Some(dir) = dirs.pop() {
        for entry in dir.read_dir().into_iter().flatten().flatten() {
            let path = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                dirs.push(path);
            } else if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("jsonl")) {
                files.push(path);
            }
        }
    }
    files.sort();
    files
}

pub(super) fn full_name(file: &Path) -> String {
    file.canonicalize().as_deref().unwrap_or(file).display().to_string()
}
