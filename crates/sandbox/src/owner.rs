//! Which user a job runs as when the caller is root.

use std::hash::{BuildHasher, RandomState};
use std::{fs, io};

/// Above the ranges of accounts, subordinate ids and systemd's containers.
const UNASSIGNED_IDS: std::ops::Range<u32> = 0x7000_0000..0x7800_0000;
const NOBODY: u32 = 65534;

/// The user and group id for one workspace, or `None` if the caller is an ordinary user already.
///
/// An id of its own keeps other jobs out of the kernel's per-user counts, and keeps services that
/// run as `nobody` out of the job.
pub(crate) fn choose() -> io::Result<Option<u32>> {
    if !cfg!(target_os = "linux") || !rustix::process::geteuid().is_root() {
        return Ok(None);
    }
    let users = fs::read_to_string("/proc/self/uid_map")?;
    let groups = fs::read_to_string("/proc/self/gid_map")?;
    let random = RandomState::new().hash_one(()) as u32;
    let own = UNASSIGNED_IDS.start + random % (UNASSIGNED_IDS.end - UNASSIGNED_IDS.start);
    match [own, NOBODY].into_iter().find(|&id| is_mapped(&users, id) && is_mapped(&groups, id)) {
        Some(id) => Ok(Some(id)),
        None => Err(io::Error::other("root is the only user in this user namespace")),
    }
}

fn is_mapped(id_map: &str, id: u32) -> bool {
    id_map.lines().any(|line| {
        let numbers: Vec<u64> = line.split_whitespace().flat_map(str::parse).collect();
        matches!(numbers[..], [first, _, count] if (first..first + count).contains(&id.into()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rootless_container_has_nobody_but_no_high_ids() {
        let map = "   0   1000   1\n   1   100000   65536\n";
        assert!(is_mapped(map, NOBODY));
        assert!(!is_mapped(map, UNASSIGNED_IDS.start));
        assert!(is_mapped("0 0 4294967295\n", UNASSIGNED_IDS.end));
        assert!(!is_mapped("0 1000 1\n", NOBODY));
    }
}
