//! The embedding model that the operator has chosen.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use driveby_cluster::{Embedder, Hub, MINI_LM, Progress};

use crate::config::{ModelChoice, OperatorConfig};
use crate::{Code, Engine, Error, Result};

const JUST_NOW: Duration = Duration::from_secs(2);
const BAR_WIDTH: u64 = 20;
const LEXICAL: &str = "Clustering is lexical, so paraphrases will seldom meet";

impl Engine {
    /// Lexical, with a notice, where the model is turned off or cannot be downloaded.
    pub(crate) fn embedder(&self) -> Result<Arc<Embedder>> {
        let loaded = self.embedder.borrow().as_ref().map(|(embedder, _)| embedder.clone());
        loaded.map_or_else(|| self.newest_embedder(), Ok)
    }

    /// Looks again at the config and the cache, unless it has only just done so.
    pub(crate) fn newest_embedder(&self) -> Result<Arc<Embedder>> {
        if let Some((embedder, at)) = &*self.embedder.borrow()
            && at.elapsed() < JUST_NOW
        {
            return Ok(embedder.clone());
        }
        let config = OperatorConfig::load(&self.home.config_file())?;
        let embedder = Arc::new(self.load_embedder(&config.clusters.model)?);
        self.embedder.replace(Some((embedder.clone(), Instant::now())));
        Ok(embedder)
    }

    fn load_embedder(&self, choice: &ModelChoice) -> Result<Embedder> {
        let why_not = match choice {
            ModelChoice::Off => "`model` under `[clusters]` in config.toml is \"off\"".into(),
            ModelChoice::Directory(directory) => return self.local_embedder(directory),
            ModelChoice::Fetched => {
                // The cache may be inside the home, which must be made private first.
                self.home.create()?;
                let (hub, cache) = (Hub::from_environment(), self.home.models_dir());
                match hub.fetch(&MINI_LM, &cache, &mut self.download_bar()) {
                    Ok(directory) => return Embedder::load(&directory).map_err(Error::fault),
                    Err(cause) => format!(
                        "{cause}. Check the network and HF_ENDPOINT, or name a local copy as \
                         `model` under `[clusters]` in config.toml"
                    ),
                }
            }
        };
        self.notice(&format!("{LEXICAL}: {why_not}."));
        Ok(Embedder::lexical())
    }

    fn local_embedder(&self, directory: &Path) -> Result<Embedder> {
        Embedder::load(&self.home.config_dir().join(directory)).map_err(|cause| {
            let hint = "mend `model` under `[clusters]` in config.toml, or remove it to have the \
                        model downloaded";
            Error::new(Code::BadConfig, cause, hint)
        })
    }

    fn download_bar(&self) -> impl FnMut(Progress) {
        let mut drawn = None;
        move |Progress { done, total }| {
            let filled = done * BAR_WIDTH / total.max(1);
            if drawn.replace(filled) != Some(filled) {
                let (bar, width) = ("#".repeat(filled as usize), BAR_WIDTH as usize);
                let size = bytesize::ByteSize(total);
                self.step(&format!("Downloading the embedding model [{bar:width$}] {size}"));
            }
        }
    }
}
