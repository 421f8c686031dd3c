//! The files of a repository that drills plant their defects in.

use std::collections::HashMap;
use std::ops::Range;

use driveby_core::{Document, FileMode, ReadError, RepoPath, Tree};
use driveby_gate::files::{self, Origin};
use driveby_gate::prose::{self, RegionKind};
use driveby_gate::{Rule, rules_protecting, spelling};
use fastrand::Rng;

use super::dialect::Dialect;

/// A fixer's command carries whole files, and one argument may hold only 128 KiB.
const MAX_SAMPLE_BYTES: usize = 32 << 10;
const SAMPLES_OF_A_KIND: usize = 60;
/// So many files are read in search of each kind.
const FILES_TRIED: usize = 300;
const TYPOS_IN_A_SAMPLE: usize = 30;

const STOCK_DOCUMENT: (&str, &str) =
    ("NOTES.md", "# Notes\n\nYou will receive an answer, because every message is read.\n");
const STOCK_SOURCE: (&str, &str) = (
    "entries.py",
    "# Entries are written separately, because their order matters.\nentries = []\n",
);

/// A file with line feeds and in UTF-8, however the repository keeps it.
#[derive(Clone)]
pub(super) struct Sample {
    pub path: RepoPath,
    pub text: String,
    /// Words of its prose, each with a misspelling that the file does not hold yet.
    pub typos: Vec<(Range<usize>, String)>,
}

/// No list but `protected` is empty: a stock file stands in for a kind that the repository lacks.
pub(super) struct Material {
    pub documents: Vec<Sample>,
    pub markdown: Vec<Sample>,
    /// In any language that the gate parses.
    pub sources: Vec<Sample>,
    /// In a language that drills can write.
    pub programs: Vec<Sample>,
    pub protected: HashMap<Rule, Vec<Sample>>,
}

impl Material {
    pub(super) fn gather(tree: &dyn Tree, seed: u64) -> Result<Self, ReadError> {
        let all = tree.files()?;
        let regular = all.iter().filter(|file| file.mode == FileMode::Regular);
        let mut paths: Vec<_> = regular.map(|file| &file.path).collect();
        paths.retain(|path| !files::is_test(path));
        Rng::with_seed(seed).shuffle(&mut paths);

        let mut protected = HashMap::<_, Vec<_>>::new();
        let mut ordinary = Vec::new();
        for path in paths {
            match rules_protecting(path).next().map(|rule| protected.entry(rule).or_default()) {
                Some(known) if known.len() < SAMPLES_OF_A_KIND => known.extend(read(tree, path)?),
                None if files::origin(path) == Origin::Own && prose::is_known_type(path) => {
                    ordinary.push(path);
                }
                _ => {}
            }
        }
        let (sources, documents) = ordinary.into_iter().partition(|it| prose::is_source_code(it));
        let (documents, sources) = (with_prose(tree, documents)?, with_prose(tree, sources)?);
        let those = |samples: &[Sample], stock, wanted: fn(&RepoPath) -> bool| {
            let own: Vec<_> = samples.iter().filter(|it| wanted(&it.path)).cloned().collect();
            if own.is_empty() { Vec::from_iter(stock_sample(stock)) } else { own }
        };
        Ok(Self {
            markdown: those(&documents, STOCK_DOCUMENT, is_linking_markdown),
            documents: those(&documents, STOCK_DOCUMENT, |_| true),
            programs: those(&sources, STOCK_SOURCE, |path| Dialect::of(path).is_some()),
            sources: those(&sources, STOCK_SOURCE, |_| true),
            protected,
        })
    }
}

/// A forge shows issue and pull request templates elsewhere, so they have no relative links.
fn is_linking_markdown(path: &RepoPath) -> bool {
    path.extension() == Some("md") && !path.as_str().to_lowercase().contains("template")
}

fn with_prose(tree: &dyn Tree, paths: Vec<&RepoPath>) -> Result<Vec<Sample>, ReadError> {
    let mut samples = Vec::new();
    for path in paths.into_iter().take(FILES_TRIED) {
        let written_by_hand = read(tree, path)?.filter(|it| !files::is_generated(&it.text));
        samples.extend(written_by_hand.and_then(Sample::with_typos));
        if samples.len() == SAMPLES_OF_A_KIND {
            break;
        }
    }
    Ok(samples)
}

fn read(tree: &dyn Tree, path: &RepoPath) -> Result<Option<Sample>, ReadError> {
    let file = tree.read(path)?.filter(|file| file.bytes.len() <= MAX_SAMPLE_BYTES);
    Ok(file.and_then(|file| {
        let mut text = Document::decode(&file.bytes)?.text.replace("\r\n", "\n");
        if !text.ends_with('\n') {
            text.push('\n');
        }
        Some(Sample { path: path.clone(), text, typos: Vec::new() })
    }))
}

fn stock_sample((path, text): (&str, &str)) -> Option<Sample> {
    Sample { path: path.parse().ok()?, text: text.into(), typos: Vec::new() }.with_typos()
}

impl Sample {
    fn with_typos(self) -> Option<Self> {
        let regions = prose::parse(&self.path, &self.text).ok()?;
        let prose = regions.into_iter().filter(|region| region.kind == RegionKind::Prose);
        let words = prose.flat_map(|region| {
            self.text[region.range.clone()].split(' ').scan(region.range.start, |next, word| {
                let start = std::mem::replace(next, *next + word.len() + 1);
                Some(start..start + word.len())
            })
        });
        let typos = words.filter_map(|word| {
            let wrong = misspelt(&self.text[word.clone()])?;
            (!self.text.contains(&wrong)).then_some((word, wrong))
        });
        let typos: Vec<_> = typos.take(TYPOS_IN_A_SAMPLE).collect();
        (!typos.is_empty()).then_some(Self { typos, ..self })
    }
}

/// `word` with two letters swapped, in a way that the dictionary knows.
fn misspelt(word: &str) -> Option<String> {
    if !(5..20).contains(&word.len()) || !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return None;
    }
    let swapped = (1..word.len() - 1).filter_map(|at| {
        let mut letters = word.as_bytes().to_vec();
        letters.swap(at, at + 1);
        String::from_utf8(letters).ok()
    });
    swapped.into_iter().find(|wrong| spelling::is_known_correction(wrong, word))
}
