//! What the job's processes use right now, by the sandbox's own `/proc`.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::{Limit, Limits};

/// The main thread, the reaper, the lifeline and the forwarder's listener. Its connections count
/// against the job, as they do for the kernel.
const OWN_THREADS: u64 = 4;

pub(super) fn exceeded(limits: &Limits) -> io::Result<Option<Limit>> {
    let mut threads = 0;
    let mut resident = Vec::new();
    let mut nameless = NamelessFiles::default();
    for entry in fs::read_dir("/proc")? {
        let entry = entry?;
        let Some(pid) = entry.file_name().to_str().and_then(|name| name.parse::<u32>().ok()) else {
            continue;
        };
        let Some((process, status)) = live_view(entry.path()) else { continue };
        threads += number(&status, "Threads:").unwrap_or(1);
        if pid != 1 {
            nameless.add_open_in(&process);
            let bytes = kilobytes(&status, ["RssAnon:", "RssShmem:", "VmSwap:"]).unwrap_or(0);
            resident.push((process, bytes));
        }
    }
    let unmapped = total(nameless.in_memory.into_values()).saturating_add(system_v_bytes());
    let memory_limit = limits.memory_bytes.saturating_sub(unmapped);
    // The cheap figure counts a shared page once for each process, so confirm it.
    let over_memory = unmapped > limits.memory_bytes
        || (total(resident.iter().map(|&(_, bytes)| bytes)) > memory_limit
            && total(resident.iter().map(|(process, bytes)| share(process).unwrap_or(*bytes)))
                > memory_limit);
    Ok(if threads.saturating_sub(OWN_THREADS) > limits.processes {
        Some(Limit::Processes)
    } else if over_memory {
        Some(Limit::Memory)
    } else {
        (total(nameless.on_disk.into_values()) > limits.disk_bytes).then_some(Limit::Disk)
    })
}

/// A process's directory and status; a thread's, if the main one has exited and shows no memory.
fn live_view(process: PathBuf) -> Option<(PathBuf, String)> {
    let view = |dir: PathBuf| read(&dir.join("status")).map(|status| (dir, status));
    let has_memory = |(_, status): &(PathBuf, String)| number(status, "RssAnon:").is_some();
    let main = view(process)?;
    if has_memory(&main) {
        return Some(main);
    }
    let threads = fs::read_dir(main.0.join("task")).ok()?.flatten();
    threads.filter_map(|thread| view(thread.path())).find(has_memory).or(Some(main))
}

/// Open files that are in no directory, where the caller's measure of the workspace misses them.
#[derive(Default)]
struct NamelessFiles {
    in_memory: HashMap<u64, u64>,
    on_disk: HashMap<u64, u64>,
}

impl NamelessFiles {
    fn add_open_in(&mut self, process: &Path) {
        for descriptor in fs::read_dir(process.join("fd")).into_iter().flatten().flatten() {
            let Ok(file) = fs::metadata(descriptor.path()) else { continue };
            if file.is_file() && file.nlink() == 0 {
                let name = fs::read_link(descriptor.path()).unwrap_or_default();
                let in_memory = name.as_os_str().as_encoded_bytes().starts_with(b"/memfd:");
                let sizes = if in_memory { &mut self.in_memory } else { &mut self.on_disk };
                sizes.insert(file.ino(), file.blocks().saturating_mul(512));
            }
        }
    }
}

/// A process's memory, with each shared page divided among those that share it.
fn share(process: &Path) -> Option<u64> {
    match fs::read_to_string(process.join("smaps_rollup")) {
        Ok(rollup) => kilobytes(&rollup, ["Pss_Anon:", "Pss_Shmem:", "SwapPss:"]),
        Err(error) if error.raw_os_error() == Some(libc::ESRCH) || !process.exists() => Some(0),
        Err(_) => None,
    }
}

/// System V segments that no process has attached.
fn system_v_bytes() -> u64 {
    let table = read(Path::new("/proc/sysvipc/shm")).unwrap_or_default();
    total(table.lines().filter_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, _, _, _, _, _, "0", .., resident, _swapped] => resident.parse().ok(),
        _ => None,
    }))
}

/// Lossy, because a process chooses its own name.
fn read(path: &Path) -> Option<String> {
    fs::read(path).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

fn number(text: &str, label: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}

fn kilobytes(text: &str, labels: [&str; 3]) -> Option<u64> {
    labels.iter().map(|label| Some(number(text, label)? * 1024)).sum()
}

fn total(sizes: impl Iterator<Item = u64>) -> u64 {
    sizes.fold(0, u64::saturating_add)
}
