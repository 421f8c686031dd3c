//! `[clusters]` in the operator's config.

use std::path::PathBuf;

use serde::Deserialize;

use super::values::with_home_expanded;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ClustersTable {
    pub model: ModelChoice,
    pub sessions_per_token: driveby_cluster::SpreadCap,
}

#[derive(Debug, Default, Deserialize)]
#[serde(from = "String")]
pub(crate) enum ModelChoice {
    #[default]
    Fetched,
    /// A relative path counts from the directory of the config file.
    Directory(PathBuf),
    Off,
}

impl From<String> for ModelChoice {
    fn from(text: String) -> Self {
        match text.trim().eq_ignore_ascii_case("off") {
            true => Self::Off,
            false => Self::Directory(with_home_expanded(text.as_ref())),
        }
    }
}
