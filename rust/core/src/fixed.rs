//! An index whose skills hold their own contents, so that nothing on a disk can change what they say.

use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::files::Files;
use crate::fs;
use crate::index::Index;
use crate::options::Options;
use crate::scope::Scope;
use crate::skill::Skill;
use crate::tree::Tree;
use crate::workers::{Interrupted, Workers};

#[derive(Debug)]
pub struct Contents {
    /// Of `SKILL.md`. `None` if it could no longer be read.
    pub bytes: Option<Arc<[u8]>>,
    pub resources: Vec<PathBuf>,
}

/// `None` for a skill that reads the disk. A body is no part of a skill's identity, so any two of these are equal.
#[derive(Clone, Debug, Default)]
pub struct Kept(pub Option<Arc<Contents>>);

impl PartialEq for Kept {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Kept {}

impl Hash for Kept {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl Skill {
    /// Runs `read` where the skill's file is.
    pub(crate) fn at_its_source<T>(&self, read: impl FnOnce() -> T) -> T {
        match &self.kept.0 {
            Some(kept) => Files::in_place_of_disk(Some(Files::only(&self.path, kept.bytes.clone()).into()), read),
            None => read(),
        }
    }

    /// Whether its file is still there to be read.
    pub fn exists(&self) -> bool {
        self.at_its_source(|| fs::exists(&self.path))
    }

    fn fixed(&self) -> Arc<Self> {
        let contents = Contents { bytes: fs::read_shared(&self.path), resources: self.resources() };
        Arc::new(Self { kept: Kept(Some(contents.into())), ..self.clone() })
    }
}

impl Index {
    /// Relative paths start at `root`. Global folders that `contents` lack are read from the disk.
    pub fn from_files(
        root: &Path,
        contents: Vec<(PathBuf, Arc<[u8]>)>,
        options: Options,
        interrupted: Interrupted,
    ) -> Result<Self> {
        let root = fs::normalized(&std::path::absolute(root).map_err(Error::io(root))?);
        let files = Arc::new(Files::new(&root, contents)?);
        let options = Options { cache: false, superproject: false, ..options };
        let mut for_disk = Tree::resolved(root.clone(), root.clone(), options.clone())?;
        let mut tree = Tree::resolved(root.clone(), root, options)?;
        tree.is_on_disk = false;
        let tree = Arc::new(tree);
        let (mut scopes, outside) = Files::in_place_of_disk(Some(files), || {
            for_disk.for_global.keep_missing(&tree.root, &tree.options);
            Self::discover(tree.clone(), interrupted).map(|index| (index.fixed_scopes(), index.outside))
        })?;
        if let Some((_, from_disk)) =
            Self::from_scopes(for_disk.into(), false, Vec::new()).with_global().fixed_scopes().pop()
        {
            match scopes.first_mut() {
                Some((None, global)) => global.add(from_disk),
                _ => scopes.push((None, from_disk)),
            }
        }
        let mut index = Self::from_scopes(tree, true, scopes);
        (index.outside, index.is_fixed) = (outside, true);
        Ok(index)
    }

    /// A copy that holds each skill's file, and the list of what it bundles, as they are now.
    pub fn fixed(&self) -> Result<Self> {
        // Postings follow the disk, so the copy shares none with this index or with the cache.
        let options = Options { cache: false, ..self.tree.options.clone() };
        let tree = Tree::resolved(self.tree.root.clone(), self.tree.given_root.clone(), options)?;
        let mut index = Self::from_scopes(tree.into(), self.walked, self.fixed_scopes());
        (index.outside, index.is_fixed) = (self.outside.clone(), true);
        index.take_readings_of(self);
        Ok(index)
    }

    fn fixed_scopes(&self) -> Vec<(Option<PathBuf>, Scope)> {
        let scopes = self.scopes();
        let skills: Vec<_> = scopes.iter().flat_map(|(_, scope)| &scope.skills).collect();
        let mut fixed = Workers::new(self.tree.options.threads).map(&skills, |skill| skill.fixed()).into_iter();
        let with_fixed = |(path, scope): (_, &Scope)| {
            (path, Scope::new(fixed.by_ref().take(scope.skills.len()).collect(), scope.diagnostics.clone()))
        };
        scopes.into_iter().map(with_fixed).collect()
    }
}
