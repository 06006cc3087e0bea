//! A `Trie` holds scopes by their path from the root.
//!
//! It has nodes only on the way to a scope, so the skills that cover a path are found in one descent. Copies share
//! their nodes, so a change costs only the path to it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::scope::Scope;

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Trie {
    scope: Option<Arc<Scope>>,
    children: BTreeMap<OsString, Arc<Trie>>,
}

/// This says what becomes of the scopes below a directory whose own scope is replaced.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Below {
    Keep,
    Remove,
}

impl Trie {
    /// Yields the scopes from the root down along `segments`.
    pub fn along<'a, 's>(&'a self, mut segments: impl Iterator<Item = &'s OsStr>) -> impl Iterator<Item = &'a Scope> {
        std::iter::successors(Some(self), move |node| node.children.get(segments.next()?).map(Arc::as_ref))
            .filter_map(|node| node.scope.as_deref())
    }

    pub fn get(&self, path: &Path) -> Option<&Arc<Scope>> {
        self.node(path)?.scope.as_ref()
    }

    fn node(&self, path: &Path) -> Option<&Self> {
        path.iter().try_fold(self, |node, name| node.children.get(name).map(Arc::as_ref))
    }

    /// Says whether `set` would change any skill or diagnostic.
    pub fn differs(&self, path: &Path, scope: Option<&Arc<Scope>>, below: Below) -> bool {
        self.get(path) != scope || (below == Below::Remove && self.node(path).is_some_and(|n| !n.children.is_empty()))
    }

    pub fn set(&mut self, path: &Path, scope: Option<Arc<Scope>>, below: Below) {
        let mut rest = path.iter();
        let Some(name) = rest.next() else {
            self.scope = scope;
            if below == Below::Remove {
                self.children.clear();
            }
            return;
        };
        let child = Arc::make_mut(self.children.entry(name.to_owned()).or_default());
        child.set(rest.as_path(), scope, below);
        if child.scope.is_none() && child.children.is_empty() {
            self.children.remove(name);
        }
    }

    pub fn count(&self) -> usize {
        let mut count = 0;
        self.for_each(&mut |_| count += 1);
        count
    }

    /// Gives `each` every scope, in an order that depends only on their paths.
    pub fn for_each<'a>(&'a self, each: &mut impl FnMut(&'a Scope)) {
        self.scope.as_deref().into_iter().for_each(&mut *each);
        self.children.values().for_each(|child| child.for_each(each));
    }

    /// Lists every scope with its path, in no particular order.
    pub fn scopes(&self) -> Vec<(PathBuf, &Scope)> {
        let (mut scopes, mut pending) = (Vec::new(), vec![(PathBuf::new(), self)]);
        while let Some((path, node)) = pending.pop() {
            pending.extend(node.children.iter().map(|(name, child)| (path.join(name), child.as_ref())));
            scopes.extend(node.scope.as_deref().map(|scope| (path, scope)));
        }
        scopes
    }
}
