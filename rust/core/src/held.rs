//! `Held` is what a walk finds in one directory.
//!
//! Most directories hold nothing of interest, and have none. A plain walk collects these and builds the index from
//! them. A survey stores them too, so that the next walk can take them over.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::refusal::Refusal;
use crate::scope::{Request, Scope};
use crate::tree::{Tree, Visit};
use crate::walk::Collector;
use crate::workers::Workers;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Held {
    #[serde(with = "crate::fs::path_as_bytes")]
    pub relative: PathBuf,
    /// The scope may be empty, and still has facts that say when it could stop being so.
    pub scope: Option<Arc<Scope>>,
    /// This is the name of a `SKILL.md` that lies outside any container.
    pub skill_file: Option<String>,
}

impl Held {
    /// Gives what an entered directory holds, or `None` for the usual one, which adds nothing.
    pub fn entered(tree: &Tree, visit: &Visit, scope: Option<Arc<Scope>>) -> Option<Self> {
        let skill_file = visit.contents.skill_file.as_ref().and_then(|name| name.to_str()).map(str::to_owned);
        (scope.is_some() || skill_file.is_some()).then(|| Self {
            relative: tree.relative(&visit.place.path).to_owned(),
            scope,
            skill_file,
        })
    }

    /// Gives the diagnostic of a refusal as a scope, if it has one.
    pub fn refused(tree: &Tree, path: &Path, refusal: &Refusal) -> Option<Self> {
        let scope = Scope::refused(refusal.diagnostic(tree, path)?);
        Some(Self { relative: tree.relative(path).to_owned(), scope: Some(scope), skill_file: None })
    }

    pub fn directory(&self, tree: &Tree) -> PathBuf {
        if self.relative.as_os_str().is_empty() { tree.root.clone() } else { tree.root.join(&self.relative) }
    }

    /// Says whether a stored path is safe to use.
    pub fn is_below_root(&self) -> bool {
        let is_shallow = self.relative.iter().nth(crate::tree::MAX_LEVELS + 1).is_none();
        is_shallow && self.relative.components().all(|part| matches!(part, Component::Normal(_)))
    }
}

/// Two are equal only if their scopes also rest on the same facts.
impl PartialEq for Held {
    fn eq(&self, other: &Self) -> bool {
        let scopes_agree = match (&self.scope, &other.scope) {
            (Some(one), Some(other)) => one.is_same_reading(other),
            (one, other) => one.is_none() && other.is_none(),
        };
        scopes_agree && (&self.relative, &self.skill_file) == (&other.relative, &other.skill_file)
    }
}

/// This collects all that is held, in a walk that keeps no survey.
pub(crate) struct Everything;

impl Collector for Everything {
    type Found = Held;

    fn entered(&self, tree: &Tree, visit: &mut Visit, workers: &Workers) -> Option<Held> {
        let scope = Request::of(tree, visit).map(|request| request.read(None, workers));
        Held::entered(tree, visit, scope)
    }

    fn refused(&self, tree: &Tree, path: &Path, refusal: Refusal) -> Option<Held> {
        Held::refused(tree, path, &refusal)
    }
}
