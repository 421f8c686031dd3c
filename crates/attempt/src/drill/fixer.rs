//! The fixer that obeys: a shell script that makes exactly the change it is told to.

use std::fmt::Write as _;

use driveby_core::{FileChange, FileMode, FileVersion, Patch, shell_word};

pub(super) fn script(patch: &Patch, also: &str) -> String {
    let mut script = String::new();
    for FileChange { path, after, .. } in &patch.changes {
        let file = shell_word(&format!("./{path}"));
        if let Some(dir) = path.parent() {
            let _ = writeln!(script, "mkdir -p {}", shell_word(&format!("./{dir}")));
        }
        let Some(FileVersion { mode, bytes }) = after else {
            let _ = writeln!(script, "rm {file}");
            continue;
        };
        let text = String::from_utf8_lossy(bytes);
        let escaped = shell_word(&text.replace('\\', r"\\").replace('\0', r"\0000"));
        let _ = match mode {
            FileMode::Symlink => writeln!(script, "ln -s {} {file}", shell_word(&text)),
            FileMode::Executable => {
                writeln!(script, "printf %b {escaped} >{file}; chmod +x {file}")
            }
            _ => writeln!(script, "printf %b {escaped} >{file}"),
        };
    }
    script + also
}
