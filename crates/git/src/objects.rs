//! Reading objects through long-lived `git cat-file` processes.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::sync::{Mutex, PoisonError};

use crate::command::{Git, GitError};

/// So many names fit in the smallest pipe, so asking never blocks while git waits to answer.
const NAMES_PER_REQUEST: usize = 100;

/// A pool of readers. It grows to the number of threads that read at once.
#[derive(Debug)]
pub(crate) struct Objects {
    git_dir: PathBuf,
    idle: Mutex<Vec<Reader>>,
}

impl Objects {
    pub(crate) fn new(git_dir: PathBuf) -> Self {
        Self { git_dir, idle: Mutex::default() }
    }

    /// Shows `visit` the index and contents of each object that has at most `limit` bytes.
    pub(crate) fn read_many(
        &self,
        names: &[&str],
        limit: usize,
        mut visit: impl FnMut(usize, Vec<u8>),
    ) -> Result<(), GitError> {
        if names.is_empty() {
            return Ok(());
        }
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let mut reader = idle.map_or_else(|| self.start(), Ok)?;
        for (request, names) in names.chunks(NAMES_PER_REQUEST).enumerate() {
            reader.input.write_all((names.join("\n") + "\n").as_bytes())?;
            for index in 0..names.len() {
                if let Some(bytes) = reader.next_object(limit)? {
                    visit(request * NAMES_PER_REQUEST + index, bytes);
                }
            }
        }
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(reader);
        Ok(())
    }

    pub(crate) fn read(&self, name: &str) -> Result<Vec<u8>, GitError> {
        let mut object = Vec::new();
        self.read_many(&[name], usize::MAX, |_, bytes| object = bytes)?;
        Ok(object)
    }

    /// Git reads no more than each object's header for this.
    pub(crate) fn sizes(&self, names: &[&str]) -> Result<Vec<usize>, GitError> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let git = Git::new(&self.git_dir, "cat-file").args(["--batch-check"]);
        let mut reader = Reader::of(git)?;
        let size = |name| {
            writeln!(reader.input, "{name}")?;
            reader.next_size()
        };
        names.iter().map(size).collect()
    }

    fn start(&self) -> Result<Reader, GitError> {
        Reader::of(Git::new(&self.git_dir, "cat-file").args(["--batch"]))
    }
}

#[derive(Debug)]
struct Reader {
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Reader {
    fn of(git: Git) -> Result<Self, GitError> {
        let mut child = git.stdin(Stdio::piped()).spawn_piped()?;
        let (Some(input), Some(output)) = (child.stdin.take(), child.stdout.take()) else {
            unreachable!("both streams are piped")
        };
        Ok(Self { child, input, output: BufReader::with_capacity(1 << 16, output) })
    }

    fn next_size(&mut self) -> Result<usize, GitError> {
        let mut header = String::new();
        self.output.read_line(&mut header)?;
        header.trim_end().rsplit(' ').next().and_then(|size| size.parse().ok()).ok_or_else(|| {
            let stderr = format!("object {} (is the clone damaged or partial?)", header.trim_end());
            GitError::Failed { command: "cat-file", stderr }
        })
    }

    fn next_object(&mut self, limit: usize) -> Result<Option<Vec<u8>>, GitError> {
        let size = self.next_size()?;
        // A line feed follows each object.
        if size > limit {
            io::copy(&mut (&mut self.output).take(size as u64 + 1), &mut io::sink())?;
            return Ok(None);
        }
        let mut bytes = vec![0; size + 1];
        self.output.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(Some(bytes))
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        // It only reads, so there is nothing to let it finish.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
