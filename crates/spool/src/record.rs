//! What is spooled, and the bounds that it is held to when it is written and when it is read.

use std::hash::{BuildHasher, RandomState};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::checkout::{Checkout, is_commit_id, without_credentials};
use crate::{Identity, OneLine, find_secret, redact};

pub(crate) const MAX_RECORD_BYTES: usize = 1 << 20;
const MAX_NAME_CHARS: usize = 64;
const MAX_PATH_BYTES: usize = 4096;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// It is the file's name. Ids sort by time.
    #[serde(skip)]
    pub id: String,
    /// Seconds since 1970.
    pub at: i64,
    pub origin: Origin,
    pub body: Body,
    /// Where it was first written.
    pub place: Place,
}

/// Anything that an agent runs can write to the last two, so what comes from them is untrusted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Place {
    Home,
    /// With the root of the work tree.
    Workspace(PathBuf),
    Temp,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub agent: String,
    pub session: Option<String>,
    pub host: String,
    pub dir: PathBuf,
    /// The one that all of the clone's worktrees share.
    pub git_dir: Option<PathBuf>,
    pub commit: Option<String>,
    /// An address without credentials, to find the repository by once the checkout is gone.
    pub remote: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Body {
    Gossip(String),
    Nomination(Box<Nomination>),
    /// The agent is at work: its session or a turn has begun.
    Activity,
    /// Only the home takes it, since it makes the engine read a file.
    SessionEnd {
        transcript: PathBuf,
    },
}

/// It needs nothing of the nominator's working copy, which may change or go.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Nomination {
    /// The default branch's head at the time, to which the path and the lines refer.
    pub base: String,
    /// From the repository's root.
    pub path: String,
    pub lines: RangeInclusive<u32>,
    pub claim: String,
    pub check: Option<String>,
    pub run: Option<String>,
    pub test: Option<FrozenTest>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrozenTest {
    pub path: String,
    pub text: String,
    pub executable: bool,
}

impl Origin {
    pub fn from_environment(dir: &Path) -> Self {
        Self::new(Identity::from_environment(), dir)
    }

    /// See [`Identity::told`] for an agent and a session that the environment does not show.
    pub fn new(Identity { agent, session, host, .. }: Identity, dir: &Path) -> Self {
        let dir = dir.canonicalize().unwrap_or_else(|_| dir.into());
        let checkout = Checkout::around(&dir);
        Self {
            agent,
            session,
            host,
            dir,
            commit: checkout.as_ref().and_then(Checkout::head),
            remote: checkout.as_ref().and_then(Checkout::remote),
            git_dir: checkout.map(|it| it.common_dir),
        }
    }

    fn bounded(self) -> Self {
        let name = |text: String| redact(&text).chars().take(MAX_NAME_CHARS).collect();
        let remote = self.remote.filter(|url| url.len() <= MAX_PATH_BYTES);
        Self {
            agent: name(self.agent),
            session: self.session.map(name),
            host: name(self.host),
            dir: Some(as_text(&self.dir)).filter(|dir| is_sound(dir)).unwrap_or_else(|| "/".into()),
            git_dir: self.git_dir.filter(|dir| is_sound(dir)),
            commit: self.commit.filter(|id| is_commit_id(id)).map(|id| id.to_ascii_lowercase()),
            remote: remote.map(|url| without_credentials(&url)),
        }
    }
}

pub(crate) fn as_text(path: &Path) -> PathBuf {
    path.to_string_lossy().into_owned().into()
}

fn is_sound(path: &Path) -> bool {
    path.is_absolute() && path.to_str().is_some_and(|it| it.len() <= MAX_PATH_BYTES)
}

impl Nomination {
    /// A command or a test with a part masked would be another one, so those are turned down.
    fn bounded(mut self) -> Result<Self, String> {
        let test = self.test.as_ref().map(|test| &test.text);
        for (what, text) in [("command", self.run.as_ref()), ("test file", test)] {
            if let Some(secret) = text.and_then(|text| find_secret(text)) {
                return Err(format!("its {what} holds {}", secret.kind));
            }
        }
        self.claim = redact(&self.claim);
        Ok(self)
    }
}

impl Record {
    /// An id that no other record has.
    pub fn new_id() -> String {
        // The standard library seeds its hashers from the system's random source.
        let random = RandomState::new().hash_one(std::process::id());
        format!("{:016x}{random:016x}", since_1970().as_nanos())
    }

    pub(crate) fn new(id: String, origin: Origin, body: Body) -> Self {
        Self { id, at: since_1970().as_secs().cast_signed(), origin, body, place: Place::Home }
    }

    /// Redacted and within bounds, or else why it cannot be kept.
    pub(crate) fn bounded(self) -> Result<Self, String> {
        let body = match self.body {
            Body::Gossip(text) => Body::Gossip(OneLine::new(&text).ok_or("it says nothing")?.text),
            Body::Nomination(nomination) => Body::Nomination(nomination.bounded()?.into()),
            Body::SessionEnd { .. } if self.place != Place::Home => {
                return Err("only the home takes the end of a session".into());
            }
            Body::SessionEnd { transcript } if !is_sound(&transcript) => {
                return Err("its transcript has no absolute path".into());
            }
            body => body,
        };
        let at = self.at.clamp(0, since_1970().as_secs().cast_signed());
        Ok(Self { at, origin: self.origin.bounded(), body, ..self })
    }

    pub(crate) fn encode(&self) -> Result<Vec<u8>, String> {
        let bytes = serde_json::to_vec(self).map_err(|cause| cause.to_string())?;
        if bytes.len() > MAX_RECORD_BYTES { Err(too_large()) } else { Ok(bytes) }
    }

    /// The reason never quotes the file, which may hold anything.
    pub(crate) fn decode(id: &str, bytes: &[u8]) -> Result<Self, String> {
        if bytes.len() > MAX_RECORD_BYTES {
            return Err(too_large());
        }
        match serde_json::from_slice(bytes) {
            Ok(record) => Ok(Self { id: id.into(), ..record }),
            Err(cause) if cause.is_eof() => Err("it is cut short".into()),
            Err(_) => Err("it is not a record that this version can read".into()),
        }
    }
}

fn too_large() -> String {
    format!("it is larger than {} MiB", MAX_RECORD_BYTES >> 20)
}

pub(crate) fn since_1970() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}
