//! Labels. Gitea tells their names apart by case, accepts duplicates and takes only ids.

use serde_json::json;

use super::wire::Label;
use super::{Gitea, PAGE};
use crate::http::{Method, escape};
use crate::tracker::is_same_label;
use crate::{ForgeError, Result};

const COLOUR: &str = "#5b8def";

impl Gitea {
    pub(super) fn find_label(&self, name: &str) -> Result<Option<Label>> {
        let mut found = named(self.own_labels()?, name);
        if found.is_empty() {
            found = named(self.inherited_labels()?.unwrap_or_default(), name);
        }
        Ok(found.into_iter().min_by_key(|label| label.id))
    }

    pub(super) fn provide_label(&self, name: &str) -> Result<Label> {
        let label = json!({"name": name, "color": COLOUR});
        let create = || self.http.send(Method::POST, &self.at("labels"), &label);
        self.find_label(name)?.map_or_else(create, Ok)
    }

    /// The name by which the server's own filter misses no issue, if there is one. That filter
    /// splits at commas, and wants every label of a name at once.
    pub(super) fn label_to_filter_by(&self, name: &str) -> Result<Option<String>> {
        let Some(inherited) = self.inherited_labels()? else { return Ok(None) };
        let mut labels = self.own_labels()?;
        labels.extend(inherited);
        Ok(match &named(labels, name)[..] {
            [only] if !only.name.contains(',') => Some(only.name.clone()),
            _ => None,
        })
    }

    fn own_labels(&self) -> Result<Vec<Label>> {
        self.http.list_by_page_number(&self.at(&format!("labels?{PAGE}")))
    }

    /// Those of the organisation, or `None` if they are hidden from us.
    fn inherited_labels(&self) -> Result<Option<Vec<Label>>> {
        if self.teams()?.is_none() {
            return Ok(Some(Vec::new()));
        }
        match self.http.list_by_page_number(&format!("orgs/{}/labels?{PAGE}", escape(self.owner())))
        {
            Err(ForgeError::Forbidden(_) | ForgeError::NotFound(_)) => Ok(None),
            labels => labels.map(Some),
        }
    }
}

fn named(mut labels: Vec<Label>, name: &str) -> Vec<Label> {
    labels.retain(|label| is_same_label(&label.name, name));
    labels
}
