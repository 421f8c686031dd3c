//! Writing a record to the first place that takes it.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::checkout::Checkout;
use crate::line::without_own_secrets;
use crate::record::as_text;
use crate::tray::Tray;
use crate::{Body, HomeDirs, Origin, Place, Record, environment, is_inside_our_agent};

/// The places where records wait.
#[derive(Clone, Debug)]
pub struct Spool {
    /// driveby's data directory.
    pub(crate) home: Option<PathBuf>,
    pub(crate) temp: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Captured {
    Spooled {
        id: String,
        place: Place,
        dir: PathBuf,
    },
    /// What driveby's own agents say is not recorded.
    Ignored,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CaptureError {
    /// Why no place would keep it.
    Invalid(String),
    /// Each directory that was tried, and what was wrong with it.
    Nowhere(Vec<(PathBuf, String)>),
}

impl fmt::Display for CaptureError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(why) => write!(f, "it cannot be spooled: {why}"),
            Self::Nowhere(tried) => {
                f.write_str("no spool can be written")?;
                tried.iter().try_for_each(|(dir, why)| write!(f, "; {}: {why}", dir.display()))
            }
        }
    }
}

impl std::error::Error for CaptureError {}

/// Redacts and spools, waiting for no lock and no disk. Inside our own agent runs it does nothing.
pub fn capture(origin: Origin, body: Body) -> Result<Captured, CaptureError> {
    capture_as(Record::new_id(), origin, body)
}

/// For a record that a server may have had already, under this [`Record::new_id`].
pub fn capture_as(id: String, origin: Origin, mut body: Body) -> Result<Captured, CaptureError> {
    if is_inside_our_agent() {
        return Ok(Captured::Ignored);
    }
    match &mut body {
        Body::Gossip(text) => *text = without_own_secrets(text),
        Body::Nomination(it) => it.claim = without_own_secrets(&it.claim),
        Body::Activity | Body::SessionEnd { .. } => {}
    }
    Spool::from_environment().write_record(Record::new(id, origin, body))
}

impl Spool {
    pub fn from_environment() -> Self {
        let temp = environment::path("TMPDIR").filter(|dir| dir.is_absolute());
        let home = HomeDirs::from_environment().map(|dirs| dirs.data);
        Self::new(home, temp.unwrap_or_else(|| "/tmp".into()))
    }

    pub fn new(home: Option<PathBuf>, temp: PathBuf) -> Self {
        Self { home, temp }
    }

    /// Tries the home, the workspace and the temp directory, in that order.
    pub fn write(&self, origin: Origin, body: Body) -> Result<Captured, CaptureError> {
        self.write_record(Record::new(Record::new_id(), origin, body))
    }

    fn write_record(&self, record: Record) -> Result<Captured, CaptureError> {
        let dir = record.origin.dir.clone();
        let mut record = record.bounded().map_err(CaptureError::Invalid)?;
        let may_fall_back = !matches!(record.body, Body::SessionEnd { .. });
        let fallbacks = may_fall_back.then_some(&dir).into_iter().flat_map(|dir| fallbacks(dir));
        let mut tried = Vec::new();
        for place in std::iter::once(Place::Home).chain(fallbacks) {
            let Some(dir) = self.dir_of(&place) else { continue };
            record.place = place.as_recorded();
            let bytes = record.encode().map_err(CaptureError::Invalid)?;
            match self.create(&place).and_then(|tray| tray.put(&record.id, &bytes)) {
                Ok(()) => return Ok(Captured::Spooled { id: record.id, place, dir }),
                Err(cause) => tried.push((dir, cause.to_string())),
            }
        }
        Err(CaptureError::Nowhere(tried))
    }

    fn dir_of(&self, place: &Place) -> Option<PathBuf> {
        let user = rustix::process::geteuid().as_raw();
        match place {
            Place::Home => Some(self.home.as_ref()?.join("spool")),
            Place::Workspace(root) => Some(root.join(".driveby-spool")),
            Place::Temp => Some(self.temp.join(format!("driveby-spool-{user}"))),
        }
    }

    pub(crate) fn open(&self, place: &Place) -> Option<Tray> {
        let tray = Tray::open(&self.dir_of(place)?).ok()?;
        if *place == Place::Home { Some(tray) } else { tray.private().ok() }
    }

    pub(crate) fn create(&self, place: &Place) -> io::Result<Tray> {
        let dir = self.dir_of(place).ok_or(io::ErrorKind::NotFound)?;
        match place {
            Place::Home => Tray::open(&dir).or_else(|_| {
                DirBuilder::new().recursive(true).mode(0o700).create(&dir)?;
                Tray::open(&dir)
            }),
            Place::Workspace(_) => Tray::create(&dir)?.private()?.hidden_from_git(),
            Place::Temp => Tray::create(&dir)?.private(),
        }
    }
}

/// Outside a work tree there is no workspace, since nobody would look there.
pub(crate) fn fallbacks(dir: &Path) -> impl Iterator<Item = Place> + use<> {
    let dir = dir.canonicalize().ok();
    let root = dir.and_then(|dir| Checkout::around(&dir)?.work_tree);
    root.map(Place::Workspace).into_iter().chain([Place::Temp])
}

impl Place {
    /// JSON holds only text.
    pub(crate) fn as_recorded(&self) -> Self {
        match self {
            Self::Workspace(root) => Self::Workspace(as_text(root)),
            place => place.clone(),
        }
    }
}
