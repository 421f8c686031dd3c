//! The files in which two commits differ, found by comparing their tree objects.

use driveby_core::{CommitId, Entry, FileChange, FileMode, FileVersion, Outline, Patch, RepoPath};

use crate::{GitError, Repo, tree_object};

/// Git itself goes no deeper.
const MAX_DEPTH: usize = 4096;

/// The files in which two commits differ. None has been read yet.
#[derive(Debug)]
pub struct Difference {
    entries: Vec<Differing>,
    unnameable: Vec<Vec<u8>>,
}

#[derive(Debug)]
struct Differing {
    path: RepoPath,
    /// The mode and the object, before and after.
    sides: [Option<(FileMode, String)>; 2],
}

fn blobs(entries: &[Differing]) -> impl Iterator<Item = (&RepoPath, &str)> {
    (entries.iter())
        .flat_map(|entry| entry.sides.iter().flatten().map(|side| (&entry.path, side)))
        .filter(|(_, (mode, _))| *mode != FileMode::Submodule)
        .map(|(path, (_, object))| (path, object.as_str()))
}

/// Something that differs, under a name that may be any bytes.
struct Unequal {
    /// That of a directory ends in a slash, unless it is the root.
    path: Vec<u8>,
    sides: [Option<(Entry, String)>; 2],
}

impl Unequal {
    fn is_directory(&self) -> bool {
        self.sides.iter().flatten().any(|(entry, _)| *entry == Entry::Directory)
    }
}

impl Repo {
    /// Compares objects, so no attribute, diff driver or submodule setting can hide a change.
    pub fn difference(&self, old: &CommitId, new: &CommitId) -> Result<Difference, GitError> {
        let id_bytes = old.as_str().len() / 2;
        let sides = [old, new].map(|commit| Some((Entry::Directory, commit.to_string())));
        let mut found = self.unequal_in(&[&Unequal { path: Vec::new(), sides }], id_bytes)?;
        let mut opened = 0;
        for depth in 0.. {
            let level: Vec<_> = found[opened..].iter().filter(|it| it.is_directory()).collect();
            if level.is_empty() {
                break;
            } else if depth == MAX_DEPTH {
                return Err(GitError::Unexpected(format!("directories nested {depth} deep")));
            }
            let below = self.unequal_in(&level, id_bytes)?;
            opened = found.len();
            found.extend(below);
        }
        found.sort_by(|a, b| a.path.cmp(&b.path));
        let mut difference = Difference { entries: Vec::new(), unnameable: Vec::new() };
        for mut unequal in found {
            if unequal.is_directory() {
                unequal.path.pop();
            }
            let sides = unequal.sides.map(|side| match side? {
                (Entry::File(mode), object) => Some((mode, object)),
                (Entry::Directory, _) => None,
            });
            match str::from_utf8(&unequal.path).ok().and_then(|name| name.parse().ok()) {
                None => difference.unnameable.push(unequal.path),
                Some(_) if sides == [None, None] => {}
                Some(path) => difference.entries.push(Differing { path, sides }),
            }
        }
        Ok(difference)
    }

    /// What differs directly inside `directories`, which are read in one exchange with git.
    fn unequal_in(
        &self,
        directories: &[&Unequal],
        id_bytes: usize,
    ) -> Result<Vec<Unequal>, GitError> {
        let sides = directories.iter().flat_map(|directory| directory.sides.iter().flatten());
        let names: Vec<_> = sides.map(|(_, object)| format!("{object}^{{tree}}")).collect();
        let names: Vec<_> = names.iter().map(String::as_str).collect();
        let mut trees = self.objects.read_all(&names)?.into_iter();
        let mut found = Vec::new();
        for Unequal { path, sides } in directories {
            let [old, new] = sides
                .each_ref()
                .map(|side| side.as_ref().and_then(|_| trees.next()).unwrap_or_default());
            let (old, new) =
                (tree_object::parse(&old, id_bytes)?, tree_object::parse(&new, id_bytes)?);
            found.extend(tree_object::differing(&old, &new).into_iter().filter_map(|pair| {
                let path = path.iter().chain(pair[0].or(pair[1])?.sort_key()).copied().collect();
                let sides = pair.map(|side| side.map(|listed| (listed.entry, listed.object())));
                Some(Unequal { path, sides })
            }));
        }
        Ok(found)
    }

    /// No large file is read for its size, and sizes are left out past `most_files` files.
    pub fn outline(&self, of: &Difference, most_files: usize) -> Result<Outline, GitError> {
        let blobs: Vec<_> = blobs(&of.entries).filter(|_| of.entries.len() <= most_files).collect();
        let sizes = self.objects.sizes(&Vec::from_iter(blobs.iter().map(|(_, object)| *object)))?;
        Ok(Outline {
            files: of.entries.len(),
            sizes: blobs.iter().map(|(path, _)| (*path).clone()).zip(sizes).collect(),
            unnameable: of.unnameable.clone(),
        })
    }

    /// The files of which the clone neither has nor can fetch a version.
    pub fn lacking_in<'a>(&self, of: &'a Difference) -> Result<Vec<&'a RepoPath>, GitError> {
        let mut lacking = Vec::new();
        for (path, blob) in blobs(&of.entries) {
            if self.objects.identify(blob)?.is_none() {
                lacking.push(path);
            }
        }
        Ok(lacking)
    }

    /// Fails on a name that a patch cannot hold, since leaving it out would hide a change.
    pub fn read_patch(&self, difference: &Difference) -> Result<Patch, GitError> {
        if let Some(name) = difference.unnameable.first() {
            return Err(GitError::Unexpected(format!("the path {}", name.escape_ascii())));
        }
        let blobs: Vec<_> = blobs(&difference.entries).map(|(_, object)| object).collect();
        let mut blobs = self.objects.read_all(&blobs)?.into_iter();
        let mut version = |side: &Option<(FileMode, String)>| {
            let (mode, object) = side.as_ref()?;
            let bytes = match mode {
                FileMode::Submodule => object.as_bytes().to_vec(),
                _ => blobs.next()?,
            };
            Some(FileVersion { mode: *mode, bytes })
        };
        let changes = difference.entries.iter().map(|Differing { path, sides: [old, new] }| {
            FileChange { path: path.clone(), before: version(old), after: version(new) }
        });
        Ok(Patch { changes: changes.collect() })
    }
}
