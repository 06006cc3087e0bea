//! A fixed index holds the contents of its skills, so that nothing on a disk can change what they say.
//!
//! `Index::from_files` makes one from files in memory, and `Index::fixed` from the disk as it is now. Each skill keeps
//! the bytes of its file. It is parsed by the usual code, while `files` answers with those bytes.

use std::collections::HashSet;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::diagnostic::{Code, Diagnostic, Fault};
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
    /// These are the bytes of `SKILL.md`, unless it could no longer be read.
    pub bytes: Option<Arc<[u8]>>,
    pub resources: Vec<PathBuf>,
}

/// A skill keeps its contents here, unless it reads the disk. A body is no part of a skill's identity, so any two of
/// these are equal.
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
    /// Runs `read` on the kept file, or on the disk if there is none.
    pub(crate) fn at_its_source<T>(&self, read: impl FnOnce() -> T) -> T {
        match &self.kept.0 {
            Some(kept) => Files::in_place_of_disk(Some(Files::only(&self.path, kept.bytes.clone()).into()), read),
            None => read(),
        }
    }

    /// Says whether the skill's file is still there to be read.
    pub fn exists(&self) -> bool {
        self.at_its_source(|| fs::exists(&self.path))
    }

    fn fixed(&self) -> Arc<Self> {
        let contents = Contents { bytes: fs::read_shared(&self.path), resources: self.resources() };
        Arc::new(Self { kept: Kept(Some(contents.into())), ..self.clone() })
    }
}

impl Index {
    /// Indexes `contents`, whose relative paths start at `root`. Global folders that they lack are read from the disk.
    pub fn from_files(
        root: &Path,
        contents: Vec<(PathBuf, Arc<[u8]>)>,
        options: Options,
        interrupted: Interrupted,
    ) -> Result<Self> {
        let given = fs::normalized(root);
        let root = fs::normalized(&std::path::absolute(root).map_err(Error::io(root))?);
        // Windows puts a drive before a root such as `/testbed`, but the model knows it without one.
        let given_root = if given.has_root() { given } else { root.clone() };
        let files = Arc::new(Files::new(&root, contents)?);
        let options = Options { cache: false, superproject: false, ..options };
        let resolved = |given_root| {
            Files::in_place_of_disk(Some(files.clone()), || Tree::resolved(root.clone(), given_root, options.clone()))
        };
        let (mut for_disk, mut tree) = (resolved(root.clone())?, resolved(given_root)?);
        tree.is_on_disk = false;
        let tree = Arc::new(tree);
        let (mut scopes, outside, unread) = Files::in_place_of_disk(Some(files.clone()), || {
            for_disk.for_global.keep_missing(&tree.root, &tree.options);
            let index = Self::discover(tree.clone(), interrupted)?;
            Ok((index.fixed_scopes(), index.outside.clone(), index.unread_outside_root(&files)))
        })?;
        let mut global = Scope::new(Vec::new(), unread);
        if let Some((_, mut in_memory)) = scopes.extract_if(.., |(path, _)| path.is_none()).next() {
            // A folder is missing only if the disk lacks it too.
            in_memory.diagnostics.retain(|diagnostic| diagnostic.code != Code::MissingFolder);
            global.add(in_memory);
        }
        let on_disk = Self::from_scopes(for_disk.into(), false, Vec::new()).with_global();
        on_disk.fixed_scopes().into_iter().for_each(|(_, scope)| global.add(scope));
        scopes.extend((!global.is_empty()).then_some((None, global)));
        let mut index = Self::from_scopes(tree, true, scopes);
        (index.outside, index.is_fixed) = (outside, true);
        Ok(index)
    }

    /// Makes a copy that holds each skill's file, and the list of what it bundles, as they are now.
    pub fn fixed(&self) -> Result<Self> {
        // Postings follow the disk, so the copy shares none with this index or with the cache.
        let options = Options { cache: false, ..self.tree.options.clone() };
        let tree = Tree::resolved(self.tree.root.clone(), self.tree.given_root.clone(), options)?;
        let mut index = Self::from_scopes(tree.into(), self.walked, self.fixed_scopes());
        (index.outside, index.is_fixed) = (self.outside.clone(), true);
        index.take_readings_of(self);
        Ok(index)
    }

    /// Warns of the skill files that lie outside the root and in no global folder, as they do when the root is wrong.
    fn unread_outside_root(&self, files: &Files) -> Vec<Diagnostic> {
        let global_files = self.scope(None).into_iter().flat_map(|scope| &scope.basis.files);
        let read: HashSet<_> = global_files.filter_map(|file| file.path().parent()).collect();
        let is_unread = |file: &&PathBuf| !file.ancestors().any(|folder| read.contains(folder));
        let message = format!(
            "lies outside the root, {}; give its path from there, change the root, or add its folder to skill_dirs",
            self.tree.root.display()
        );
        let unread = files.skill_files_outside(&self.tree.root).filter(is_unread);
        let mut warnings: Vec<_> = unread.map(|file| Fault::new(Code::OutsideRoot, &message).at(file)).collect();
        warnings.sort_unstable();
        warnings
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
