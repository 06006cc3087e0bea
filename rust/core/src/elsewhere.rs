//! `Elsewhere` names the folders that a scope reads besides its own containers.
//!
//! Only two scopes have any. The root's scope reads the `skill_dirs` inside the root, and the containers that cover the
//! root in its superprojects. The global scope reads the `skill_dirs` outside. Patterns are matched at each reading, so
//! a new plugin's folder is found like any other change.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use crate::container::is_never_a_skill;
use crate::diagnostic::{Code, Diagnostic, Fault};
use crate::files::Files;
use crate::fs::{self, Kind};
use crate::git::superproject;
use crate::keys::wildcard_matches;
use crate::options::Options;
use crate::scope::name_of;

/// A folder of skills lies at `path` below `owner`. Its skills have `label` as their `container`.
pub(crate) struct Folder {
    pub owner: PathBuf,
    pub path: PathBuf,
    pub label: String,
    pub is_superprojects: bool,
}

#[derive(Default, Hash)]
pub(crate) struct Elsewhere {
    /// These come from `skill_dirs`. They are relative to the root for the root's scope, and absolute for the global
    /// one.
    pub patterns: Vec<PathBuf>,
    /// This many directories lie above a submodule, as far as its outermost superproject.
    levels_above: usize,
}

pub(crate) static NOWHERE: Elsewhere = Elsewhere { patterns: Vec::new(), levels_above: 0 };

impl Elsewhere {
    /// Divides the options into what the root's scope reads, and what the global one does.
    pub fn of(root: &Path, given_root: &Path, options: &Options) -> (Self, Self) {
        let (mut inside, mut outside) = (Self::default(), Self::default());
        for given in &options.skill_dirs {
            let Some(pattern) = with_home(given).map(|pattern| fs::normalized(&root.join(pattern))) else { continue };
            // Everything lies below `/`, the default root of files in memory. But the user's home is no part of them,
            // and neither is an absolute path that they lack.
            let is_lacking = || Path::new(given).has_root() && is_missing(root, &pattern, options);
            let is_users_own = root.parent().is_none()
                && (Path::new(given).starts_with("~") || (Files::in_use().is_some() && is_lacking()));
            match pattern.strip_prefix(root).or_else(|_| pattern.strip_prefix(given_root)) {
                Ok(relative) if !is_users_own => inside.patterns.push(relative.to_owned()),
                _ => outside.patterns.push(pattern),
            }
        }
        let outer = |inner: &PathBuf| options.superproject.then(|| superproject(inner)).flatten();
        let top = std::iter::successors(Some(root.to_owned()), outer).last().unwrap_or_default();
        inside.levels_above = root.ancestors().position(|above| above == top).unwrap_or_default();
        (inside, outside)
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty() && self.levels_above == 0
    }

    /// Says whether a pattern names the directory at `relative`.
    pub fn names(&self, relative: &Path, options: &Options) -> bool {
        self.patterns.iter().any(|pattern| {
            let mut names = relative.iter();
            pattern.iter().all(|part| names.next().is_some_and(|name| fits(part, name, options)))
                && names.next().is_none()
        })
    }

    /// Drops the patterns that name something.
    pub fn keep_missing(&mut self, root: &Path, options: &Options) {
        self.patterns.retain(|pattern| is_missing(root, pattern, options));
    }

    /// Warns of each pattern that names nothing, because a mistyped one would lose all its skills.
    pub fn faults(&self, root: &Path, options: &Options) -> impl Iterator<Item = Diagnostic> {
        let message = "is in skill_dirs, and there is no such folder; mend or remove it";
        let missing = self.patterns.iter().filter(move |pattern| is_missing(root, pattern, options));
        missing.map(move |pattern| Fault::new(Code::MissingFolder, message).at(&root.join(pattern)))
    }

    /// Lists the folders in the order in which they win a name: by pattern and then by path, and then those of the
    /// directories above, the nearest first.
    pub fn folders(&self, root: &Path, containers: &[PathBuf], options: &Options) -> Vec<Folder> {
        let mut folders = Vec::new();
        for path in self.patterns.iter().flat_map(|pattern| matching(root, pattern, options)) {
            let label = if path.is_absolute() { path.clone().into_os_string() } else { name_of(&path) };
            let label = label.to_string_lossy().into_owned();
            // The way to a folder outside is the user's own, so only its last link is subject to `follow_symlinks`.
            let (owner, path) = match (path.parent(), path.file_name()) {
                (Some(parent), Some(name)) if path.is_absolute() => (parent.to_owned(), name.into()),
                _ => (root.to_owned(), path),
            };
            folders.push(Folder { owner, path, label, is_superprojects: false });
        }
        for (levels, owner) in root.ancestors().enumerate().skip(1).take(self.levels_above) {
            folders.extend(containers.iter().map(|path| Folder {
                owner: owner.to_owned(),
                path: path.clone(),
                label: format!("{}{}", "../".repeat(levels), name_of(path).display()),
                is_superprojects: true,
            }));
        }
        folders
    }
}

/// Expands a leading `~`. That gives `None` if the user has no home.
fn with_home(pattern: &str) -> Option<PathBuf> {
    match Path::new(pattern).strip_prefix("~") {
        Ok(rest) => Some(std::env::home_dir().filter(|home| home.is_absolute())?.join(rest)),
        Err(_) => Some(pattern.into()),
    }
}

fn has_wildcard(part: &OsStr) -> bool {
    part.as_encoded_bytes().iter().any(|byte| b"*?".contains(byte))
}

/// Says whether one part of a pattern matches a name. As in a shell, a wildcard does not stand for a leading dot.
fn fits(part: &OsStr, name: &OsStr, options: &Options) -> bool {
    let (pattern, text) = (part.as_encoded_bytes(), name.as_encoded_bytes());
    part == name
        || (has_wildcard(part)
            && (pattern.starts_with(b".") || !text.starts_with(b"."))
            && wildcard_matches(pattern, text)
            && !is_never_a_skill(name)
            && !options.names_in_ignore(name))
}

fn is_missing(root: &Path, pattern: &Path, options: &Options) -> bool {
    let is_absent = |path: &PathBuf| fs::kind(&root.join(path)).is_err_and(|error| fs::is_absent(&error));
    matching(root, pattern, options).iter().all(is_absent)
}

/// Lists the paths that a pattern may stand for. It lists a directory only where the pattern has a wildcard.
fn matching(root: &Path, pattern: &Path, options: &Options) -> Vec<PathBuf> {
    let mut paths = vec![PathBuf::new()];
    for part in pattern.components() {
        match part {
            Component::Normal(part) if has_wildcard(part) => {
                let below = |path: &PathBuf| {
                    let entries = fs::sorted_entries(&root.join(path)).unwrap_or_default().into_iter();
                    let chosen = entries.filter(|(name, kind)| *kind != Kind::File && fits(part, name, options));
                    chosen.map(|(name, _)| path.join(name)).collect::<Vec<_>>()
                };
                paths = paths.iter().flat_map(below).collect();
            }
            _ => paths.iter_mut().for_each(|path| path.push(part)),
        }
    }
    paths
}
