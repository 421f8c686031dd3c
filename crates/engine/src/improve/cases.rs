//! An asset's cases: kept in a file that people may edit, drafted where missing, and reviewed.

use driveby_agent::DraftBrief;
use driveby_assets::audit::{Finding, Options};
use driveby_assets::verify::{Cases, is_only_prose};
use driveby_assets::{Asset, AssetKind};
use driveby_attempt::Workbench;
use driveby_core::{Document, Patch, RepoPath, Role};

use super::atomic::files_of;
use super::dialogue::finding_in_words;
use super::step::Step;
use super::workshop::{Flow, Workshop, audit_with};
use super::{CaseSheet, Relabel, WaitingFor, folder, labels};
use crate::commands::Hearsay;
use crate::config::pasted_character;
use crate::{Code, Error, Result};

const NEIGHBOURS_SHOWN: usize = 12;

fn file_of(asset: &Asset) -> String {
    format!("cases/{}.toml", asset.path)
}

/// What an agent would call it.
fn name_of(path: &RepoPath) -> &str {
    match path.file_name().eq_ignore_ascii_case("SKILL.md") {
        true => path.segments().nth_back(1).unwrap_or(path.as_str()),
        false => path.file_name(),
    }
}

impl Workshop<'_> {
    fn kept_cases(&self, asset: &Asset) -> Result<Cases> {
        let bytes = self.folder.bytes(&file_of(asset))?.unwrap_or_default();
        let document = Document::decode(&bytes).ok_or_else(|| "it is not text".to_owned());
        let cases = document.and_then(|it| Cases::from_toml(&it.text).map_err(|e| e.to_string()));
        cases.map_err(|cause| {
            // The cause quotes the line.
            let pasted = pasted_character(&cause).map(|it| format!("; the line holds {it}"));
            let cause = cause.trim_end().to_owned() + &pasted.unwrap_or_default();
            let message = format!("{}/{}: {cause}", folder::NAME, file_of(asset));
            Error::new(Code::BadConfig, message, "mend it; docs/improve.md shows the form")
        })
    }

    fn keep_cases(&self, asset: &Asset, cases: &Cases) -> Result<()> {
        self.folder.replace(&file_of(asset), cases.to_toml().map_err(Error::fault)?.as_bytes())
    }

    /// A bug label is about one finding, and would excuse the next change too.
    pub(super) fn clear_bug_labels(&self, asset: &Asset) -> Result<()> {
        // A file that a person is in the middle of editing is reviewed before it is used.
        let Ok(kept) = self.kept_cases(asset) else { return Ok(()) };
        let cleared = labels::without_bugs(kept.clone());
        if cleared == kept { Ok(()) } else { self.keep_cases(asset, &cleared) }
    }

    pub(super) fn draft(&self, step: &mut Step) -> Flow {
        let asset = &step.finding.asset;
        if is_only_prose(&step.patch()) {
            step.cases = Some(Cases::default());
        } else if let Err(shortfall) = self.kept_cases(asset)?.enough_for(asset) {
            self.draft_more(step, &format!("A full set. First of all: {shortfall}."))?;
        }
        step.drafted = true;
        Ok(())
    }

    fn draft_more(&self, step: &Step, missing: &str) -> Flow {
        let asset = &step.finding.asset;
        let drafter = self.required(Role::Drafter)?;
        self.engine.step("drafting cases");
        let drafted = self.at_bench(&step.base, |bench| {
            let brief = DraftBrief {
                asset: &format!("the {} {}", asset.kind.name(), asset.path),
                finding: &finding_in_words(&step.finding),
                files: &files_of(&step.finding),
                kept: &serde_json::to_string(&self.kept_cases(asset)?).map_err(Error::fault)?,
                missing,
                gossip: &self.gossip_about(&step.finding)?,
                neighbours: &neighbours(bench, asset)?,
            };
            let (sandbox, workspace) = (bench.sandbox(), bench.workspace(&Patch::default())?);
            Ok(self.consult(|tokens| drafter.draft_cases(sandbox, &workspace, &brief, tokens))?.0)
        })?;
        let kept = self.kept_cases(asset)?;
        match drafted.and_then(|drafted| labels::with_drafts(kept, asset.kind, drafted)) {
            Ok(cases) => self.keep_cases(asset, &cases)?,
            Err(why) => self.engine.notice(&format!("The drafter gave no cases: {why}")),
        }
        Ok(())
    }

    /// A token that may not read gossip drafts without it.
    fn gossip_about(&self, finding: &Finding) -> Result<Vec<String>> {
        let names = files_of(finding).iter().map(|file| name_of(file).into()).collect();
        match self.engine.dispatch(Hearsay { names }, self.caller) {
            Err(Error { code: Code::Forbidden | Code::NotFound, .. }) => Ok(Vec::new()),
            said => said,
        }
    }

    /// The step takes the cases as they were shown, whatever happens to the file afterwards.
    pub(super) fn label(&self, step: &mut Step) -> Flow {
        let asset = step.finding.asset.clone();
        loop {
            let kept = self.kept_cases(&asset);
            let sheet = CaseSheet {
                file: format!("{}/{}", folder::NAME, file_of(&asset)),
                cases: kept.as_ref().map(labels::shown).unwrap_or_default(),
                problem: match &kept {
                    Ok(cases) => cases.enough_for(&asset).err().map(|it| it.to_string()),
                    Err(error) => Some(error.message.clone()),
                },
                has_labels: asset.kind != AssetKind::Script,
                has_bugs: asset.kind != AssetKind::Skill,
            };
            let answer = self.ask(WaitingFor::Labels, |person| person.reviews(&sheet))?;
            if answer == Relabel::Reject {
                step.fail("a person rejected it");
                return Ok(());
            }
            let Ok(mut cases) = kept else { continue };
            if self.kept_cases(&asset).ok().as_ref() != Some(&cases) {
                self.engine.notice("The file has changed, so here it is again.");
                continue;
            }
            match answer {
                Relabel::Done => {
                    step.cases = Some(cases);
                    return Ok(());
                }
                Relabel::DraftMore => {
                    self.draft_more(step, "Cases for this finding and the gossip.")?
                }
                Relabel::Reread => {}
                change => {
                    labels::apply(&mut cases, change);
                    self.keep_cases(&asset, &cases)?;
                }
            }
        }
    }
}

/// Assets of the same kind, the nearest first.
fn neighbours(bench: &Workbench<'_>, asset: &Asset) -> Result<Vec<String>> {
    let options = Options { no_linters: true, ..Options::default() };
    let mut others = audit_with(bench, &Patch::default(), &options)?.assets;
    others.retain(|other| other.kind == asset.kind && other != asset);
    others.sort_by_key(|other| {
        let shared = other.path.segments().zip(asset.path.segments()).take_while(|(a, b)| a == b);
        std::cmp::Reverse(shared.count())
    });
    Ok(others.iter().take(NEIGHBOURS_SHOWN).map(|other| other.path.to_string()).collect())
}
