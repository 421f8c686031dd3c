//! System calls that lead to new privileges, or to something that namespaces do not separate.

use std::collections::BTreeMap;

use seccompiler::{
    BpfProgram, Error, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule, apply_filter,
};

/// x86-64 accepts each call under a second number too, with this bit set.
const X32_BIT: i64 = 0x4000_0000;

/// These look unimplemented, which makes programs fall back to something older.
const MISSING: [libc::c_long; 10] = [
    // Its flags are behind a pointer, where a filter cannot see them.
    libc::SYS_clone3,
    // The caller's session keyring is inherited.
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
    // Makes calls that bypass this filter.
    libc::SYS_io_uring_setup,
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
    libc::SYS_setns,
    // The host's kernel log.
    libc::SYS_syslog,
];

/// Also kills a program built for another architecture, whose calls have other numbers.
pub(super) fn restrict() -> Result<(), Error> {
    let new_user = libc::CLONE_NEWUSER as u64;
    let makes_user_namespace = first_argument(SeccompCmpOp::MaskedEq(new_user), new_user)?;
    let forbidden = [
        (libc::SYS_unshare, vec![makes_user_namespace.clone()]),
        (libc::SYS_clone, vec![makes_user_namespace]),
        // Reaches the hypervisor from any network namespace.
        (libc::SYS_socket, vec![first_argument(SeccompCmpOp::Eq, libc::AF_VSOCK as u64)?]),
        // Lowering the limits of process 1 would turn the job's failure into the sandbox's.
        (libc::SYS_prlimit64, vec![first_argument(SeccompCmpOp::Eq, 1)?]),
    ];
    refuse(libc::EPERM, forbidden)?;
    refuse(libc::ENOSYS, MISSING.map(|call| (call, Vec::new())))?;
    // It could fill the disk between two samples. The C library then writes instead.
    refuse(libc::EOPNOTSUPP, [(libc::SYS_fallocate, Vec::new())])
}

fn first_argument(comparison: SeccompCmpOp, value: u64) -> Result<SeccompRule, Error> {
    let condition = SeccompCondition::new(0, SeccompCmpArgLen::Dword, comparison, value)?;
    Ok(SeccompRule::new(vec![condition])?)
}

/// A call with no rules is refused whatever its arguments.
fn refuse(
    errno: i32,
    calls: impl IntoIterator<Item = (i64, Vec<SeccompRule>)>,
) -> Result<(), Error> {
    let mut rules = BTreeMap::new();
    for (call, conditions) in calls {
        rules.insert(call | X32_BIT, conditions.clone());
        rules.insert(call, conditions);
    }
    let refusal = SeccompAction::Errno(errno.unsigned_abs());
    let architecture = std::env::consts::ARCH.try_into()?;
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, refusal, architecture)?;
    apply_filter(&BpfProgram::try_from(filter)?)
}
