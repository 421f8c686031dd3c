//! What process 1 gives up, for itself and so for the job.

use std::os::fd::{FromRawFd, OwnedFd};
use std::{fs, io};

use rustix::fs::Mode;
use rustix::io::Errno;
use rustix::process::{
    DumpableBehavior, Gid, Resource, Rlimit, Uid, getrlimit, set_dumpable_behavior, setrlimit,
    umask,
};
use rustix::thread::{self, CapabilitySet, CapabilitySets};

use crate::linux::protocol::{Order, STDOUT_FD};

/// The kernel's ceiling lies this far above the limit, so that going over can be seen and reported.
const PROCESS_HEADROOM: u64 = 16;

/// bubblewrap passes on whatever the caller's own parent left open. Returns the one that is meant
/// for the command.
pub(super) fn close_inherited_descriptors() -> io::Result<OwnedFd> {
    let names = fs::read_dir("/proc/self/fd")?.map(|entry| Ok(entry?.file_name()));
    let names = names.collect::<io::Result<Vec<_>>>()?;
    for descriptor in names.iter().filter_map(|name| name.to_str()?.parse::<i32>().ok()) {
        if descriptor > libc::STDERR_FILENO && descriptor != STDOUT_FD {
            #[allow(unsafe_code, reason = "no safe call closes a descriptor that nothing owns")]
            // SAFETY: this runs first in `main`, so no value in this process owns a descriptor.
            unsafe {
                libc::close(descriptor);
            }
        }
    }
    fs::read_link(format!("/proc/self/fd/{STDOUT_FD}"))?;
    #[allow(unsafe_code, reason = "no safe call adopts an inherited descriptor")]
    // SAFETY: it is open, as the line above shows, and nothing owns it.
    let stdout = unsafe { OwnedFd::from_raw_fd(STDOUT_FD) };
    // Unlike the original, a copy closes when a program starts.
    stdout.try_clone()
}

pub(super) fn give_up(order: &Order) -> io::Result<()> {
    // If the machine runs out of memory between two samples, the job goes first.
    let _ = fs::write("/proc/self/oom_score_adj", "1000");
    if let Some(id) = order.user {
        become_user(id)?;
    }
    let none = CapabilitySet::empty();
    let sets = CapabilitySets { effective: none, permitted: none, inheritable: none };
    thread::set_capabilities(None, sets)?;
    thread::set_no_new_privs(true)?;
    set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    umask(Mode::WGRP | Mode::WOTH);

    // At 1 byte, unlike 0, the kernel does not even start the host's crash handler.
    lower(Resource::Core, 1)?;
    lower(Resource::Fsize, order.limits.disk_bytes)?;
    let release = rustix::system::uname().release().to_string_lossy().into_owned();
    if order.user.is_some() || counts_processes_per_namespace(&release) {
        lower(Resource::Nproc, order.limits.processes.saturating_add(PROCESS_HEADROOM))?;
    }
    Ok(())
}

fn become_user(id: u32) -> io::Result<()> {
    for capability in (0..u64::BITS).map(|bit| CapabilitySet::from_bits_retain(1 << bit)) {
        match thread::remove_capability_from_bounding_set(capability) {
            // Past the last one that this kernel knows.
            Err(Errno::INVAL) => break,
            removed => removed?,
        }
    }
    let (user, group) = (Uid::from_raw(id), Gid::from_raw(id));
    thread::set_thread_groups(&[])?;
    thread::set_thread_res_gid(group, group, group)?;
    Ok(thread::set_thread_res_uid(user, user, user)?)
}

fn lower(resource: Resource, to: u64) -> io::Result<()> {
    let limit = Some(getrlimit(resource).maximum.map_or(to, |maximum| maximum.min(to)));
    Ok(setrlimit(resource, Rlimit { current: limit, maximum: limit })?)
}

/// Before Linux 5.14 the user's processes outside the sandbox would count against the job.
fn counts_processes_per_namespace(kernel_release: &str) -> bool {
    let version: Vec<u32> =
        kernel_release.split(['.', '-']).map_while(|part| part.parse().ok()).collect();
    version >= vec![5, 14]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernel_releases_compare_as_numbers() {
        assert!(counts_processes_per_namespace("5.15.0-91-generic"));
        assert!(counts_processes_per_namespace("6.1-rc2"));
        assert!(!counts_processes_per_namespace("5.4.0-150-generic"));
    }
}
