//! Fingerprints tell which skill files have changed between two moments, such as before and after a shell command.
//!
//! They are bytes, because a hook takes them in one process and compares them in the next. A file's fingerprint is its
//! stamp, and a hash of its content where that is cheap or there is no stamp.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use crate::basis::SkillFile;
use crate::error::{Error, Result};
use crate::fs;
use crate::index::Index;
use crate::stamp::Stamp;

/// Up to this many files are read whole, so that one that was only touched, or written back as it was, is no change.
const MAX_READ: usize = 256;

#[derive(Serialize, Deserialize)]
struct Fingerprints {
    scopes: Vec<Relative>,
    files: Vec<(Relative, Fingerprint)>,
}

/// The path is relative to the root, where it lies inside.
#[derive(Serialize, Deserialize)]
struct Relative(#[serde(with = "fs::path_as_bytes")] PathBuf);

#[derive(Serialize, Deserialize)]
struct Fingerprint {
    stamp: Option<Stamp>,
    content: Option<u64>,
}

/// Hashes a file. All files that cannot be read get the same hash.
fn content_of(file: &SkillFile) -> u64 {
    fs::read(file.path()).ok().flatten().map_or(0, |bytes| XxHash3_64::oneshot(&bytes))
}

impl Fingerprint {
    fn of(file: &SkillFile, may_read: bool) -> Self {
        let stamp = file.stamp();
        Self { stamp, content: (may_read || stamp.is_none()).then(|| content_of(file)) }
    }

    fn fits(&self, file: &SkillFile) -> bool {
        (self.stamp.is_some() && self.stamp == file.stamp()) || self.content.is_some_and(|was| was == content_of(file))
    }
}

impl Index {
    /// Records the state of every `SKILL.md`, usable or not, in the global scope and in the scopes from the root down
    /// to `paths`.
    pub fn fingerprints(&self, paths: Vec<PathBuf>) -> Result<Vec<u8>> {
        let (_, scopes) = self.read_along(&paths)?;
        let files: Vec<_> = scopes.iter().flat_map(|scope| &scope.basis.files).collect();
        let fingerprint = |file: &&SkillFile| {
            (Relative(self.below_root(file).to_owned()), Fingerprint::of(file, files.len() <= MAX_READ))
        };
        let all = Fingerprints {
            scopes: paths.into_iter().map(Relative).collect(),
            files: files.iter().map(fingerprint).collect(),
        };
        Ok(postcard::to_stdvec(&all).expect("a vector takes any bytes"))
    }

    /// Lists, in order, the files that have been changed, added or removed since `fingerprints` gave `before`.
    pub fn changed_since(&self, before: &[u8]) -> Result<Vec<PathBuf>> {
        let Fingerprints { scopes, files } = postcard::from_bytes(before)
            .map_err(|_| Error::InvalidOption("the fingerprints are damaged, or from another release".into()))?;
        let mut unseen: HashMap<_, _> = files.iter().map(|(path, was)| (path.0.as_os_str(), (was, true))).collect();
        let mut changed = Vec::new();
        for scope in self.read_along(&Vec::from_iter(scopes.into_iter().map(|path| path.0)))?.1 {
            for file in &scope.basis.files {
                let fits = unseen.get_mut(self.below_root(file).as_os_str()).is_some_and(|(was, is_unseen)| {
                    *is_unseen = false;
                    was.fits(file)
                });
                changed.extend((!fits).then(|| file.path().to_owned()));
            }
        }
        let removed = unseen.into_iter().filter(|(_, (_, is_unseen))| *is_unseen);
        changed.extend(removed.map(|(path, _)| self.tree.root.join(path)));
        changed.sort_unstable();
        changed.dedup();
        Ok(changed)
    }

    fn below_root<'a>(&self, file: &'a SkillFile) -> &'a Path {
        self.tree.relative(file.path())
    }
}
