//! An open directory, whose entries are reached one name at a time.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use rustix::fs::{self, AtFlags, FileType, Mode, OFlags, Stat, Timespec, Timestamps};
use rustix::io::Errno;

const DIRECTORY: OFlags = OFlags::DIRECTORY.union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Directory,
    File,
    Symlink,
    /// A FIFO, socket or device.
    Special,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Timestamp {
    seconds: i64,
    nanoseconds: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Meta {
    pub kind: Kind,
    pub permissions: u32,
    pub owner: u32,
    pub inode: u64,
    pub links: u64,
    pub size: u64,
    pub modified: Timestamp,
    /// Unlike `modified`, no process can set this back.
    pub changed: Timestamp,
}

impl From<Stat> for Meta {
    #[allow(clippy::unnecessary_cast, reason = "the field types differ between platforms")]
    fn from(stat: Stat) -> Self {
        Self {
            kind: match FileType::from_raw_mode(stat.st_mode) {
                FileType::Directory => Kind::Directory,
                FileType::RegularFile => Kind::File,
                FileType::Symlink => Kind::Symlink,
                _ => Kind::Special,
            },
            permissions: stat.st_mode as u32 & 0o777,
            owner: stat.st_uid,
            inode: stat.st_ino as u64,
            links: stat.st_nlink as u64,
            size: stat.st_size as u64,
            modified: Timestamp {
                seconds: stat.st_mtime as i64,
                nanoseconds: stat.st_mtime_nsec as i64,
            },
            changed: Timestamp {
                seconds: stat.st_ctime as i64,
                nanoseconds: stat.st_ctime_nsec as i64,
            },
        }
    }
}

#[derive(Debug)]
pub(crate) struct Dir(OwnedFd);

impl AsFd for Dir {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl Dir {
    /// Only for paths that untrusted code cannot redirect: symlinks in `path` are followed.
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        Ok(Self(fs::open(path, DIRECTORY - OFlags::NOFOLLOW, Mode::empty())?))
    }

    pub(crate) fn names(&self) -> io::Result<Vec<OsString>> {
        let mut names = Vec::new();
        for entry in fs::Dir::read_from(self)? {
            match entry?.file_name().to_bytes() {
                b"." | b".." => {}
                name => names.push(OsStr::from_bytes(name).to_owned()),
            }
        }
        Ok(names)
    }

    pub(crate) fn meta(&self, name: &OsStr) -> io::Result<Option<Meta>> {
        match fs::statat(self, name, AtFlags::SYMLINK_NOFOLLOW) {
            Ok(stat) => Ok(Some(stat.into())),
            Err(Errno::NOENT) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    pub(crate) fn enter(&self, name: &OsStr) -> io::Result<Self> {
        Ok(Self(fs::openat(self, name, DIRECTORY, Mode::empty())?))
    }

    /// Enters a directory, first giving its owner back any access that was taken away.
    pub(crate) fn force_enter(&self, name: &OsStr) -> io::Result<Self> {
        if let Some(meta) = self.meta(name)?
            && meta.kind == Kind::Directory
            && meta.permissions & 0o700 != 0o700
        {
            self.set_permissions(name, meta.permissions | 0o700)?;
        }
        self.enter(name)
    }

    /// Enters a directory, creating it if there is nothing of that name.
    pub(crate) fn make_and_enter(&self, name: &OsStr) -> io::Result<Self> {
        match fs::mkdirat(self, name, mode(0o755)) {
            Ok(()) | Err(Errno::EXIST) => self.force_enter(name),
            Err(error) => Err(error.into()),
        }
    }

    /// Opens a regular file for reading, whatever its permissions, and nothing else.
    pub(crate) fn open_file(&self, name: &OsStr) -> io::Result<File> {
        let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let open = || fs::openat(self, name, flags, Mode::empty());
        let file = File::from(match open() {
            Err(Errno::ACCESS) => {
                let permissions = self.meta(name)?.map_or(0, |meta| meta.permissions);
                self.set_permissions(name, permissions | 0o400)?;
                open()?
            }
            opened => opened?,
        });
        if file.metadata()?.is_file() { Ok(file) } else { Err(Errno::INVAL.into()) }
    }

    /// Fails if anything of that name exists.
    pub(crate) fn create_file(&self, name: &OsStr, permissions: u32) -> io::Result<File> {
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        Ok(fs::openat(self, name, flags, mode(permissions))?.into())
    }

    pub(crate) fn read_link(&self, name: &OsStr) -> io::Result<OsString> {
        Ok(OsString::from_vec(fs::readlinkat(self, name, Vec::new())?.into_bytes()))
    }

    pub(crate) fn set_modified(&self, name: &OsStr, time: Timestamp) -> io::Result<()> {
        let time = Timespec { tv_sec: time.seconds, tv_nsec: time.nanoseconds as _ };
        let times = Timestamps { last_access: time, last_modification: time };
        Ok(fs::utimensat(self, name, &times, AtFlags::SYMLINK_NOFOLLOW)?)
    }

    /// The time by this file system's clock, which is coarser than the system's.
    pub(crate) fn now(&self) -> io::Result<Timestamp> {
        let now = Timespec { tv_sec: 0, tv_nsec: fs::UTIME_NOW };
        fs::futimens(self, &Timestamps { last_access: now, last_modification: now })?;
        Ok(Meta::from(fs::fstat(self)?).changed)
    }

    /// Returns once the file system's clock has passed `time`, with what it reads then.
    pub(crate) fn wait_until_after(&self, time: Timestamp) -> io::Result<Timestamp> {
        // Bounded, because the clock may have been set back.
        for _ in 0..2500 {
            let now = self.now()?;
            if now > time {
                return Ok(now);
            }
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        Err(io::Error::other("files are dated in the future: the clock was set back"))
    }

    #[cfg(target_os = "linux")]
    fn set_permissions(&self, name: &OsStr, permissions: u32) -> io::Result<()> {
        use std::os::fd::AsRawFd;
        // Linux's fchmodat always follows symlinks; a path descriptor pins the entry itself.
        let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let entry = fs::openat(self, name, flags, Mode::empty())?;
        Ok(fs::chmod(format!("/proc/self/fd/{}", entry.as_raw_fd()), mode(permissions))?)
    }

    #[cfg(not(target_os = "linux"))]
    fn set_permissions(&self, name: &OsStr, permissions: u32) -> io::Result<()> {
        Ok(fs::chmodat(self, name, mode(permissions), AtFlags::SYMLINK_NOFOLLOW)?)
    }
}

fn mode(permissions: u32) -> Mode {
    Mode::from_raw_mode(permissions as _)
}
