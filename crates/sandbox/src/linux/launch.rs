//! Starting bubblewrap.

use std::fs::{self, File, Permissions};
use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{PermissionsExt, fchown};
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use command_fds::{CommandFdExt, FdMapping};

use super::Confiner;
use super::protocol::{INIT_ARGUMENT, Order, STDOUT_FD, inside};
use super::staging::Staging;
use super::view::{Mount, View};
use crate::files::remove_tree;
use crate::workspace::{CHECKOUT, HOME};
use crate::{Extras, Fault, Job, Workspace};

const EXECUTABLE_FD: i32 = 3;
/// How an ordinary user appears inside.
const INSIDE_ID: u32 = 1000;
pub(super) const PROXY_SOCKET: &str = "proxy.sock";
pub(super) const BROKER_SOCKET: &str = "broker.sock";
/// On disk, not tmpfs, so that one limit covers them and bubblewrap needs no `--size`.
const TEMPORARY: [(&str, &str); 3] =
    [("tmp", "/tmp"), ("var-tmp", "/var/tmp"), ("shm", "/dev/shm")];

/// The part of a workspace that lasts for one job.
pub(super) struct RunDirectory(PathBuf);

impl RunDirectory {
    pub(super) fn prepare(workspace: &Workspace) -> io::Result<Self> {
        let path = workspace.root.join("run");
        // This fails while another job is running in the workspace.
        fs::create_dir(&path)?;
        let directory = Self(path);
        for (name, _) in TEMPORARY {
            fs::create_dir(directory.0.join(name))?;
            fs::set_permissions(directory.0.join(name), Permissions::from_mode(0o1777))?;
        }
        Ok(directory)
    }

    pub(super) fn path(&self) -> &Path {
        &self.0
    }

    pub(super) fn listen(&self, socket: &str) -> io::Result<UnixListener> {
        // By way of a descriptor, because a socket's path may have only 107 bytes.
        let dir = File::open(&self.0)?;
        let listener = UnixListener::bind(format!("/proc/self/fd/{}/{socket}", dir.as_raw_fd()))?;
        fs::set_permissions(self.0.join(socket), Permissions::from_mode(0o666))?;
        Ok(listener)
    }

    fn file_holding(&self, name: &str, bytes: &[u8]) -> io::Result<PathBuf> {
        let path = self.0.join(format!("file-{name}"));
        fs::write(&path, bytes)?;
        fs::set_permissions(&path, Permissions::from_mode(0o444))?;
        Ok(path)
    }
}

impl Drop for RunDirectory {
    fn drop(&mut self) {
        // If this fails, so does the next `prepare`.
        let _ = remove_tree(&self.0);
    }
}

pub(super) struct Launched {
    /// Its standard error holds its own complaints, never the command's.
    pub bwrap: Child,
    pub control: UnixStream,
    pub output: PipeReader,
    /// An agent's. Any other job's is part of `output`.
    pub stdout: Option<PipeReader>,
    pub order: Order,
}

pub(super) fn launch(
    confiner: &Confiner,
    workspace: &Workspace,
    run: &RunDirectory,
    job: &Job,
    agent: Option<(&Extras, &Staging)>,
) -> Result<Launched, Fault> {
    workspace.hand_over(CHECKOUT)?;
    workspace.hand_over(HOME)?;
    let mut settings = confiner.settings.clone();
    settings.mounts.extend(agent.iter().flat_map(|(extras, _)| extras.mounts.clone()));
    let proxy = !job.hosts.is_empty();
    let id = workspace.owner.unwrap_or(INSIDE_ID);
    let mut view = View::new(&confiner.host, &settings, workspace, id, proxy);
    view.mounts.insert(inside::CHECKOUT.into(), Mount::Writable(workspace.root.join(CHECKOUT)));
    view.mounts.insert(inside::HOME.into(), Mount::Writable(workspace.root.join(HOME)));
    for (name, path) in TEMPORARY {
        view.mounts.insert(path.into(), Mount::Writable(run.0.join(name)));
    }
    if proxy {
        view.mounts.insert(inside::PROXY_SOCKET.into(), Mount::ReadOnly(run.0.join(PROXY_SOCKET)));
    }
    if let Some((extras, staging)) = agent {
        show_to_agent(&mut view, workspace, run, extras, staging)?;
    }
    view.env.extend(job.env.iter().cloned());

    let mut bwrap = Command::new(&confiner.bwrap);
    isolate(&mut bwrap, workspace.owner.is_some());
    mount(&mut bwrap, &view, run)?;
    bwrap.args(["--", &format!("/proc/self/fd/{EXECUTABLE_FD}"), INIT_ARGUMENT]);

    let (control, init_end) = UnixStream::pair()?;
    let (output, output_end) = pipe_for(workspace)?;
    let (stdout, stdout_end) = match agent {
        Some(_) => pipe_for(workspace).map(|(reader, writer)| (Some(reader), writer))?,
        None => (None, output_end.try_clone()?),
    };
    let executable =
        FdMapping { parent_fd: confiner.executable.try_clone()?.into(), child_fd: EXECUTABLE_FD };
    let bwrap = bwrap
        .env_clear()
        .current_dir("/")
        // Ctrl-C is for the caller. If that dies of it, the closed socket ends the job.
        .process_group(0)
        .stdin(OwnedFd::from(init_end))
        .stdout(output_end)
        .stderr(Stdio::piped())
        .fd_mappings(vec![
            executable,
            FdMapping { parent_fd: stdout_end.into(), child_fd: STDOUT_FD },
        ])
        .map_err(io::Error::other)?
        .spawn()?;
    let limits = confiner.settings.limits;
    let order = Order {
        command: job.command.clone(),
        env: view.env,
        limits,
        user: workspace.owner,
        proxy,
        agent: agent.is_some(),
    };
    Ok(Launched { bwrap, control, output, stdout, order })
}

fn pipe_for(workspace: &Workspace) -> io::Result<(PipeReader, PipeWriter)> {
    let (reader, writer) = io::pipe()?;
    // Only its owner may open the pipe again, as `echo > /dev/stderr` does.
    fchown(&writer, workspace.owner, workspace.owner)?;
    Ok((reader, writer))
}

fn show_to_agent(
    view: &mut View,
    workspace: &Workspace,
    run: &RunDirectory,
    extras: &Extras,
    staging: &Staging,
) -> io::Result<()> {
    let stdin = run.file_holding("stdin", &extras.stdin)?;
    view.mounts.insert(inside::STDIN.into(), Mount::ReadOnly(stdin));
    view.mounts.insert(inside::BROKER_SOCKET.into(), Mount::ReadOnly(run.0.join(BROKER_SOCKET)));
    if extras.read_only_checkout {
        view.mounts.insert(inside::CHECKOUT.into(), Mount::ReadOnly(workspace.root.join(CHECKOUT)));
    }
    view.mounts.extend(staging.masks.clone());
    Ok(())
}

/// Every option used in this file exists in bubblewrap 0.6.
fn isolate(bwrap: &mut Command, as_root: bool) {
    bwrap.args(["--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-cgroup-try"]);
    bwrap.args(["--unshare-uts", "--hostname", "sandbox"]);
    bwrap.args(["--as-pid-1", "--new-session", "--cap-drop", "ALL"]);
    if as_root {
        // A user namespace would only rename root. So bubblewrap mounts as root, which also reaches
        // toolchains in root's home, and process 1 keeps just enough to become someone else.
        for capability in ["CAP_SETUID", "CAP_SETGID", "CAP_SETPCAP"] {
            bwrap.args(["--cap-add", capability]);
        }
    } else {
        let id = INSIDE_ID.to_string();
        bwrap.args(["--unshare-user", "--uid", &id, "--gid", &id]);
    }
}

fn mount(bwrap: &mut Command, view: &View, run: &RunDirectory) -> io::Result<()> {
    bwrap.args(["--proc", "/proc", "--dev", "/dev"]);
    let mut sealed = vec![PathBuf::from("/"), PathBuf::from("/dev")];
    for (index, (path, mount)) in view.mounts.iter().enumerate() {
        // Made explicitly, since some versions would let only their owner through the parents.
        if let Some(parent) = path.parent() {
            bwrap.arg("--dir").arg(parent);
        }
        match mount {
            Mount::ReadOnly(source) => bwrap.arg("--ro-bind").arg(source),
            Mount::Writable(source) => bwrap.arg("--bind").arg(source),
            Mount::Symlink(target) => bwrap.arg("--symlink").arg(target),
            Mount::Text(text) => {
                bwrap.arg("--ro-bind").arg(run.file_holding(&index.to_string(), text.as_bytes())?)
            }
            Mount::EmptyDirectory => {
                sealed.push(path.clone());
                bwrap.arg("--tmpfs")
            }
        }
        .arg(path);
    }
    // Left writable, each tmpfs would be storage that no limit counts.
    for path in sealed {
        bwrap.arg("--remount-ro").arg(path);
    }
    Ok(())
}
