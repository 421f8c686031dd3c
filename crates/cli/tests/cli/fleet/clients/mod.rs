//! Commands on a machine that has only DRIVEBY_URL and DRIVEBY_TOKEN.

mod errors;
mod everyday;
mod outage;
mod placement;
mod scope;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::Server;
use crate::world::{Reply, Repo, World, write};

const APP: &str = "git.example/acme/app";
const CONFIG: &str = "[clusters]\nmodel = 'off'\n[watch.plugins.alpha]\nrun = 'cat signals.json'\n";

/// A server that works in its own clone of one repository.
struct Team {
    server: Server,
    world: World,
}

impl Team {
    fn with(files: &[(&str, &str)]) -> Self {
        Self::configured("", files)
    }

    fn configured(config: &str, files: &[(&str, &str)]) -> Self {
        let world = World::with(&[("empty.txt", "\n")]);
        world.configure(&format!("{CONFIG}{config}"));
        write(&world.home().join("signals.json"), b"[]");
        enrol(&world, APP);
        world.commit_files(files);
        Self { server: Server::start(&world), world }
    }

    /// Another machine's clone and home, with a token of the same name.
    fn laptop(&self, name: &str, role: &str, repos: &[&str]) -> Repo {
        let clone = self.world.clone_to(name, &[]);
        clone.git(&["remote", "set-url", "origin", &format!("https://{APP}.git")]);
        let clone = clone.with_env("DRIVEBY_HOME", self.home_of(name));
        self.server.pointed_here(&clone, &self.server.token(name, role, repos))
    }

    fn home_of(&self, laptop: &str) -> PathBuf {
        self.world.outside(&format!("{laptop}-home"))
    }

    /// What the plug-in reports from now on, in every repository.
    fn signal(&self, message: &str) {
        let signal = json!({
            "key": message, "message": message, "next_step": "Look into it", "urgency": "days",
            "evidence": [{"kind": "line", "path": "a.md", "line": 1}],
        });
        write(&self.world.home().join("signals.json"), signal.to_string().as_bytes());
    }
}

fn enrol(repo: &Repo, identity: &str) {
    repo.git(&["remote", "add", "origin", &format!("https://{identity}.git")]);
    repo.sweep();
}

fn gossip(repo: &Repo, args: &[&str]) -> Value {
    let mut gossip = repo.command(env!("CARGO_BIN_EXE_gossip"));
    Reply::from(gossip.arg("--json").args(args).output().unwrap()).exits(0).json()
}

/// Gives what the hook printed.
fn hook(repo: &Repo, event: &str, transcript: &str) -> String {
    let event = json!({
        "hook_event_name": event, "session_id": "s1", "cwd": repo.dir,
        "transcript_path": transcript,
    });
    let mut hook = repo.driveby(&["hook", "--agent", "codex"]);
    let mut hook = hook.stdin(Stdio::piped()).spawn().unwrap();
    hook.stdin.take().unwrap().write_all(event.to_string().as_bytes()).unwrap();
    Reply::from(hook.wait_with_output().unwrap()).exits(0).stdout
}

/// Something on loopback that is no driveby server.
struct Impostor {
    url: String,
    /// Each is kept open.
    callers: Arc<Mutex<Vec<TcpStream>>>,
}

impl Impostor {
    /// `head` follows `HTTP/1.1 `. With none, it never answers.
    fn answering(head: Option<&str>, body: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let answer = head
            .map(|head| format!("HTTP/1.1 {head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()));
        let callers = Arc::<Mutex<Vec<_>>>::default();
        let noted = Arc::downgrade(&callers);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Some(callers) = noted.upgrade() else { return };
                callers.lock().unwrap().push(stream.try_clone().unwrap());
                if let Some(answer) = &answer {
                    read_request(&stream);
                    let _ = stream.write_all(answer.as_bytes());
                }
            }
        });
        Self { url, callers }
    }

    fn requests(&self) -> usize {
        self.callers.lock().unwrap().len()
    }

    fn before(&self, repo: &Repo) -> Repo {
        repo.with_env("DRIVEBY_URL", &self.url).with_env("DRIVEBY_TOKEN", "any-token")
    }
}

fn read_request(stream: &TcpStream) {
    let mut reader = BufReader::new(stream);
    let head = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let length = |line: String| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok();
    let length: u64 = head.filter_map(length).last().unwrap_or(0);
    let _ = reader.take(length).read_to_end(&mut Vec::new());
}
