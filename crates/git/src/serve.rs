//! The reading half of git's smart HTTP protocol, for one commit and its history.

use std::fs;
use std::io::{self, Read};
use std::process::Child;

use driveby_core::CommitId;
use flate2::read::GzDecoder;
use tempfile::TempDir;

use crate::command::Git;
use crate::{GitError, Repo};

pub(crate) const OFFERED_REF: &str = "refs/heads/offered";
const SERVICE_LINE: &[u8] = b"001e# service=git-upload-pack\n0000";
/// A request lists commits, at some fifty bytes each.
const MAX_REQUEST_BYTES: u64 = 16 << 20;

/// A repository that borrows a clone's objects and has one ref. So none of the clone's other
/// branches can be fetched, and its config has no say.
pub struct Offer(TempDir);

/// The answer to one request, as git writes it.
pub struct Upload {
    git: Child,
    _offer: Offer,
}

impl Repo {
    pub fn offer(&self, commit: &CommitId) -> Result<Offer, GitError> {
        let dir = tempfile::tempdir()?;
        let at = |name: &str| dir.path().join(name);
        fs::create_dir_all(at("objects/info"))?;
        fs::create_dir_all(at("refs/heads"))?;
        let objects = self.git_dir().join("objects");
        fs::write(at("objects/info/alternates"), objects.as_os_str().as_encoded_bytes())?;
        fs::write(at("HEAD"), format!("ref: {OFFERED_REF}\n"))?;
        fs::write(at(OFFERED_REF), format!("{commit}\n"))?;
        if commit.object_format() == "sha256" {
            let config =
                "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n";
            fs::write(at("config"), config)?;
        }
        if self.is_shallow() {
            fs::copy(self.git_dir().join("shallow"), at("shallow"))?;
        }
        Ok(Offer(dir))
    }
}

impl Offer {
    /// The body of `GET info/refs?service=git-upload-pack`.
    pub fn advertise(&self) -> Result<Vec<u8>, GitError> {
        let refs = self.upload_pack().args(["--advertise-refs", "."]).bytes()?;
        Ok([SERVICE_LINE, &refs].concat())
    }

    /// The body of the answer to `POST git-upload-pack`. Git compresses its longer requests.
    pub fn upload(self, request: &[u8]) -> Result<Upload, GitError> {
        let mut inflated = Vec::new();
        let request = if request.starts_with(&[0x1f, 0x8b]) {
            GzDecoder::new(request).take(MAX_REQUEST_BYTES).read_to_end(&mut inflated)?;
            &inflated
        } else {
            request
        };
        let git = self.upload_pack().args(["."]).with_whole_input(request)?.spawn_piped()?;
        Ok(Upload { git, _offer: self })
    }

    /// Version 2 of the protocol would hand out any object that is asked for by its id.
    fn upload_pack(&self) -> Git {
        let git = Git::new(self.0.path(), "upload-pack").without_user_config();
        git.envs([("GIT_PROTOCOL", "version=0")]).args(["--stateless-rpc", "--strict"])
    }
}

impl Read for Upload {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.git.stdout.as_mut().map_or(Ok(0), |stdout| stdout.read(buffer))
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        let _ = self.git.kill();
        let _ = self.git.wait();
    }
}
