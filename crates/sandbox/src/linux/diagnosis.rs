//! From a failed probe to what a person can do about it.

use std::fs;
use std::path::Path;

use crate::{Problem, Unavailable};

pub(super) fn bubblewrap_missing() -> Unavailable {
    let remedy = "Install it: `sudo apt-get install bubblewrap`, or `sudo dnf install bubblewrap`.";
    Unavailable { problem: Problem::BubblewrapMissing, remedy: remedy.into() }
}

pub(super) fn invalid_settings(what: String) -> Unavailable {
    let remedy = "Correct the sandbox settings in config.toml.";
    Unavailable { problem: Problem::InvalidSettings(what), remedy: remedy.into() }
}

pub(super) fn explain(failure: &str, bwrap: &Path) -> Unavailable {
    let bwrap = bwrap.canonicalize().unwrap_or_else(|_| bwrap.to_owned());
    diagnose(failure, &bwrap, Machine::current())
}

#[derive(Clone, Copy, Default)]
struct Machine {
    root: bool,
    container: bool,
    apparmor_restricts: bool,
    /// The setting that turns user namespaces on, where it is off.
    switch: Option<&'static str>,
}

impl Machine {
    fn current() -> Self {
        let sysctl_is = |name: &str, value: &str| {
            let path = Path::new("/proc/sys").join(name.replace('.', "/"));
            fs::read_to_string(path).is_ok_and(|text| text.trim() == value)
        };
        let switches = [
            ("user.max_user_namespaces", "user.max_user_namespaces=15000"),
            ("kernel.unprivileged_userns_clone", "kernel.unprivileged_userns_clone=1"),
        ];
        let markers = ["/.dockerenv", "/run/.containerenv", "/run/systemd/container"];
        Self {
            root: rustix::process::geteuid().is_root(),
            container: markers.iter().any(|marker| Path::new(marker).exists())
                || std::env::var_os("KUBERNETES_SERVICE_HOST").is_some(),
            apparmor_restricts: sysctl_is("kernel.apparmor_restrict_unprivileged_userns", "1"),
            switch: switches.iter().find(|(name, _)| sysctl_is(name, "0")).map(|&(_, on)| on),
        }
    }
}

fn diagnose(failure: &str, bwrap: &Path, machine: Machine) -> Unavailable {
    let signs = ["namespace", "uid map", "Operation not permitted", "Permission denied"];
    let denied = signs.iter().any(|sign| failure.contains(sign));
    let (problem, remedy) = match machine {
        Machine { root: false, switch: Some(switch), .. } if denied => (
            Problem::UserNamespacesOff,
            format!("Run `sudo sysctl -w {switch}`, and keep that line in /etc/sysctl.d/."),
        ),
        Machine { container: true, .. } | Machine { root: true, .. } if denied => (
            Problem::ContainerWithoutRights,
            "Run driveby outside the container. Or run it there as an ordinary user, in a \
             container started with `--security-opt seccomp=unconfined --security-opt \
             apparmor=unconfined --security-opt systempaths=unconfined`; as root it needs \
             `--privileged`."
                .into(),
        ),
        Machine { apparmor_restricts: true, .. } if denied => {
            (Problem::AppArmorRestriction, apparmor_remedy(bwrap))
        }
        _ => (
            Problem::Other(failure.into()),
            "See whether `bwrap --unshare-all --ro-bind / / true` works for this user.".into(),
        ),
    };
    Unavailable { problem, remedy }
}

fn apparmor_remedy(bwrap: &Path) -> String {
    format!(
        "kernel.apparmor_restrict_unprivileged_userns is on. Give bubblewrap a profile:\n\
         sudo tee /etc/apparmor.d/bwrap <<'EOF'\n\
         abi <abi/4.0>,\n\
         include <tunables/global>\n\
         profile bwrap {} flags=(unconfined) {{\n  userns,\n}}\n\
         EOF\n\
         sudo apparmor_parser -r /etc/apparmor.d/bwrap",
        bwrap.display()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const DENIED: &str = "bwrap: setting up uid map: Permission denied";

    fn diagnosis(failure: &str, machine: Machine) -> Unavailable {
        diagnose(failure, Path::new("/usr/bin/bwrap"), machine)
    }

    #[test]
    fn each_cause_of_a_denial_has_its_own_remedy() {
        let ubuntu = Machine { apparmor_restricts: true, ..Machine::default() };
        let found = diagnosis(DENIED, ubuntu);
        assert_eq!(found.problem, Problem::AppArmorRestriction);
        assert!(found.remedy.contains("profile bwrap /usr/bin/bwrap flags=(unconfined) {"));

        let found = diagnosis(DENIED, Machine { switch: Some("a.b=1"), ..ubuntu });
        assert_eq!(found.problem, Problem::UserNamespacesOff);
        assert!(found.remedy.contains("sysctl -w a.b=1"));

        let found = diagnosis(DENIED, Machine { container: true, ..ubuntu });
        assert_eq!(found.problem, Problem::ContainerWithoutRights);
    }

    #[test]
    fn another_failure_is_not_blamed_on_apparmor() {
        let ubuntu = Machine { apparmor_restricts: true, ..Machine::default() };
        assert_eq!(diagnosis("no space", ubuntu).problem, Problem::Other("no space".into()));
    }
}
