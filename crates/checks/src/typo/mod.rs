//! The typo check: unambiguous misspellings in prose and plain comments.

mod config;
mod context;
mod excuse;
mod file;
mod hit;
mod identifiers;
mod language;
mod word;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use driveby_core::{Document, RepoPath, Tree};
use driveby_gate::links::{self, LinkedAnchors};
use driveby_gate::prose;

use crate::{CheckError, Defect, Inspection, Inspector, Left, Patrol, Remedy};
use config::Config;
use excuse::Excuse;
use file::Judged;

pub struct Typos<'a> {
    tree: &'a dyn Tree,
    config: Config<'a>,
    /// For each word that has been looked for, a file that uses it as an identifier.
    identifiers: Mutex<HashMap<String, Option<RepoPath>>>,
    anchors: Mutex<HashMap<RepoPath, Arc<LinkedAnchors>>>,
}

/// For each file with a misspelling, those words (in lower case) that only a parser or the rest of
/// the tree could still excuse.
type Suspects = BTreeMap<RepoPath, BTreeSet<String>>;

impl<'a> Typos<'a> {
    pub fn new(tree: &'a dyn Tree) -> Self {
        let config = Config::new(tree);
        Self { tree, config, identifiers: Mutex::default(), anchors: Mutex::default() }
    }

    /// What `read` makes of each text file, in parallel.
    fn map_files<T: Send>(
        &self,
        paths: &[&RepoPath],
        read: impl Fn(&RepoPath, &str) -> Result<Option<T>, CheckError> + Sync,
    ) -> Result<BTreeMap<RepoPath, T>, CheckError> {
        let results = Mutex::new(BTreeMap::new());
        self.tree.read_each(paths, &|path, bytes| {
            let result =
                Document::decode(bytes).and_then(|file| read(path, &file.text).transpose());
            if let Some(result) = result {
                locked(&results).insert(path.clone(), result);
            }
        })?;
        let results = std::mem::take(&mut *locked(&results));
        results.into_iter().map(|(path, result)| Ok((path, result?))).collect()
    }

    fn suspects(&self, paths: &[&RepoPath]) -> Result<Suspects, CheckError> {
        let added = self.config.added_misspellings()?;
        self.map_files(paths, |path, text| {
            let hits = file::misspellings(text, &added);
            if hits.is_empty() {
                return Ok(None);
            } else if file::is_data(&hits) {
                return Ok(Some(BTreeSet::new()));
            }
            let settings = self.config.above(path)?;
            let rulings = settings.rulings(path, text);
            let mut words = BTreeSet::new();
            for hit in hits {
                let word = hit.word.to_ascii_lowercase();
                if !words.contains(&word) && file::correction(&hit, &rulings).is_ok() {
                    words.insert(word);
                }
            }
            Ok(Some(words))
        })
    }

    /// Searches the code for those of `words` that are new, passing over files known to be `clean`.
    fn learn_identifiers<'w>(
        &self,
        words: impl Iterator<Item = &'w String>,
        clean: &HashSet<&RepoPath>,
    ) -> Result<(), CheckError> {
        let mut wanted: BTreeSet<_> = words.map(|word| word.to_ascii_lowercase()).collect();
        wanted.retain(|word| !locked(&self.identifiers).contains_key(word));
        if wanted.is_empty() {
            return Ok(());
        }
        let files = self.tree.files()?;
        let paths = files.iter().map(|file| &file.path).filter(|path| !clean.contains(path));
        let code: Vec<_> = paths.filter(|path| identifiers::may_hold_names(path)).collect();
        let mut uses = identifiers::find(self.tree, &wanted, &code)?;
        let learnt = wanted.into_iter().map(|word| (uses.remove(&word), word));
        locked(&self.identifiers).extend(learnt.map(|(user, word)| (word, user)));
        Ok(())
    }

    fn user_of(&self, word: &str) -> Option<RepoPath> {
        locked(&self.identifiers).get(&word.to_ascii_lowercase()).cloned().flatten()
    }

    fn learn_anchors<'p>(
        &self,
        paths: impl Iterator<Item = &'p RepoPath>,
    ) -> Result<(), CheckError> {
        let new: Vec<_> = paths.filter(|path| !locked(&self.anchors).contains_key(path)).collect();
        let linked = Arc::new(links::linked_anchors(self.tree, &new)?);
        locked(&self.anchors).extend(new.into_iter().map(|path| (path.clone(), linked.clone())));
        Ok(())
    }

    /// Applies what has been learnt about the rest of the tree.
    fn overrule(&self, path: &RepoPath, text: &str, judged: &mut [Judged]) {
        let anchors = locked(&self.anchors).get(path).cloned();
        for hit in judged {
            let Ok(fix) = &hit.outcome else { continue };
            let is_linked = |linked: &Arc<LinkedAnchors>| linked.covers(path, text, hit.span.start);
            if let Some(user) = self.user_of(&hit.word) {
                hit.outcome = Err(Excuse::Identifier(user));
            } else if fix.in_heading && anchors.as_ref().is_some_and(is_linked) {
                hit.outcome = Err(Excuse::LinkedHeading);
            }
        }
    }

    fn judge(
        &self,
        path: &RepoPath,
        text: &str,
        hits: &[hit::Hit<'_>],
    ) -> Result<Vec<Judged>, CheckError> {
        let settings = self.config.above(path)?;
        let mut judged = file::judge(path, text, hits, &settings.rulings(path, text));
        if !judged.is_empty() && self.is_bundled_python_package(path)? {
            judged.iter_mut().for_each(|hit| hit.outcome = Err(Excuse::Vendored));
        }
        Ok(judged)
    }

    /// A monorepo's `packages` holds its own code, but one that Python imports holds copies.
    fn is_bundled_python_package(&self, path: &RepoPath) -> Result<bool, CheckError> {
        for directory in path.ancestors().flatten().skip(1) {
            if directory.file_name() == "packages"
                && let Ok(marker) = RepoPath::within(Some(&directory), "__init__.py")
                && self.tree.entry(&marker)?.is_some()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Judges the misspellings inside longer names too, to say why they are left.
    fn judge_all(&self, path: &RepoPath, text: &str) -> Result<Vec<Judged>, CheckError> {
        let mut hits = file::misspellings(text, &self.config.added_misspellings()?);
        hits.extend(hit::tokens(text).flat_map(hit::parts));
        hits.sort_by_key(|hit| hit.start);
        hits.dedup_by_key(|hit| hit.start);
        self.judge(path, text, &hits)
    }

    /// The defects of `paths`. Each step reads only the files that the one before left in doubt.
    fn survey(&self, paths: &[&RepoPath]) -> Result<Vec<Defect>, CheckError> {
        let suspects = self.suspects(paths)?;
        if suspects.values().all(BTreeSet::is_empty) {
            return Ok(Vec::new());
        }
        let clean = paths.iter().copied().filter(|path| !suspects.contains_key(path)).collect();
        self.learn_identifiers(suspects.values().flatten(), &clean)?;

        let is_open = |words: &BTreeSet<String>| words.iter().any(|w| self.user_of(w).is_none());
        let open: Vec<_> =
            suspects.iter().filter(|(_, words)| is_open(words)).map(|s| s.0).collect();
        let added = self.config.added_misspellings()?;
        let files = self.map_files(&open, |path, text| {
            let judged = self.judge(path, text, &file::misspellings(text, &added))?;
            let text = has_heading_fix(&judged).then(|| text.to_owned());
            Ok(Some((judged, text)))
        })?;
        self.learn_anchors(files.iter().filter(|(_, (_, text))| text.is_some()).map(|f| f.0))?;

        let mut defects = Vec::new();
        for (path, (mut judged, text)) in files {
            self.overrule(&path, &text.unwrap_or_default(), &mut judged);
            defects.extend(report(&path, judged).defects);
        }
        Ok(defects)
    }
}

impl Inspector for Typos<'_> {
    fn patrol(&self) -> Result<Patrol, CheckError> {
        let files = self.tree.files()?;
        let plain = files.iter().filter(|file| file.mode.is_plain_file()).map(|file| &file.path);
        let paths: Vec<_> = plain
            .filter(|path| prose::is_known_type(path) || path.extension().is_none())
            .filter(|path| file::excuse_by_path(path).is_none())
            .collect();
        Ok(Patrol { files_examined: paths.len(), defects: self.survey(&paths)? })
    }

    fn glance(&self, path: &RepoPath, text: &str) -> Result<Inspection, CheckError> {
        Ok(report(path, self.judge_all(path, text)?))
    }

    fn prepare(&self, paths: &[&RepoPath]) -> Result<(), CheckError> {
        self.survey(paths).map(drop)
    }

    fn inspect(&self, path: &RepoPath, text: &str) -> Result<Inspection, CheckError> {
        let mut judged = self.judge_all(path, text)?;
        let words = judged.iter().filter(|hit| hit.outcome.is_ok()).map(|hit| &hit.word);
        self.learn_identifiers(words, &HashSet::new())?;
        self.learn_anchors(has_heading_fix(&judged).then_some(path).into_iter())?;
        self.overrule(path, text, &mut judged);
        Ok(report(path, judged))
    }
}

fn has_heading_fix(judged: &[Judged]) -> bool {
    judged.iter().any(|hit| hit.outcome.as_ref().is_ok_and(|fix| fix.in_heading))
}

/// One entry for each word on each line.
fn report(path: &RepoPath, judged: Vec<Judged>) -> Inspection {
    let mut inspection = Inspection::default();
    let mut defect_of = HashMap::new();
    let mut left = HashSet::new();
    for Judged { line, span, word, outcome } in judged {
        match outcome {
            Ok(fix) => {
                let index = *defect_of.entry((line, word.clone())).or_insert_with(|| {
                    let claim = format!("\"{word}\" should be \"{}\"", fix.with);
                    let remedy = Remedy::Replace { spans: Vec::new(), with: fix.with };
                    let defect = Defect { path: path.clone(), line, text: word, claim, remedy };
                    inspection.defects.push(defect);
                    inspection.defects.len() - 1
                });
                if let Remedy::Replace { spans, .. } = &mut inspection.defects[index].remedy {
                    spans.push(span);
                }
            }
            Err(excuse) if left.insert((line, word.clone())) => {
                inspection.left.push(Left { line, text: word, why: excuse.to_string() });
            }
            Err(_) => {}
        }
    }
    inspection
}

/// What these locks guard is valid after any single write, so a panic elsewhere spoils nothing.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
