//! The immutable result of discovery.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::Result;
use crate::refusal::Refusal;
use crate::scope::{Scope, name_of};
use crate::skill::Skill;
use crate::tree::{Look, Place, Tree, Visit};
use crate::trie::{Below, Trie};
use crate::walk::{Collector, walk};
use crate::workers::{Interrupted, Workers};

#[derive(Clone)]
pub struct Index {
    pub tree: Arc<Tree>,
    /// Whether the whole tree has been walked, and not only the ancestors of some paths.
    pub walked: bool,
    /// The `SKILL.md` files that the last whole walk saw outside any container, sorted. They are no skills.
    pub outside: Arc<[PathBuf]>,
    global: Option<Arc<Scope>>,
    trie: Arc<Trie>,
}

struct Scopes;

/// What the walk found in one directory.
struct Held {
    relative: PathBuf,
    scope: Option<Scope>,
    skill_file: Option<PathBuf>,
}

impl Collector for Scopes {
    type Found = Held;

    fn entered(&self, tree: &Tree, visit: &mut Visit, workers: &Workers) -> Option<Held> {
        let scope = Scope::read(tree, visit, workers);
        let skill_file = visit.contents.skill_file.as_ref().map(|name| visit.place.path.join(name));
        (scope.is_some() || skill_file.is_some()).then(|| Held {
            relative: tree.relative(&visit.place.path).to_owned(),
            scope,
            skill_file,
        })
    }

    fn refused(&self, tree: &Tree, path: &Path, refusal: Refusal) -> Option<Held> {
        let scope = Scope::refused(refusal.diagnostic(tree, path)?);
        Some(Held { relative: tree.relative(path).to_owned(), scope: Some(scope), skill_file: None })
    }
}

impl Index {
    pub fn discover(tree: Arc<Tree>, interrupted: Interrupted) -> Result<Self> {
        let (mut scopes, mut outside) = (Vec::new(), Vec::new());
        for Held { relative, scope, skill_file } in walk(&tree, Scopes, interrupted)? {
            scopes.extend(scope.map(|scope| (Some(relative), scope)));
            outside.extend(skill_file);
        }
        scopes.extend(Scope::global(&tree, &Workers::new(tree.options.threads)).map(|scope| (None, scope)));
        // Comparing bytes is many times quicker than comparing paths.
        outside.sort_unstable_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
        Ok(Self { outside: outside.into(), ..Self::from_scopes(tree, true, scopes) })
    }

    /// The inverse of `scopes`.
    pub fn from_scopes(tree: Arc<Tree>, walked: bool, scopes: Vec<(Option<PathBuf>, Scope)>) -> Self {
        let (mut trie, mut global) = (Trie::default(), None);
        for (path, scope) in scopes {
            match path {
                Some(path) => trie.set(&path, Some(scope), Below::Keep),
                None => global = Some(Arc::new(scope)),
            }
        }
        Self { tree, walked, outside: Arc::default(), global, trie: Arc::new(trie) }
    }

    /// The global scope, which has no path, then the root, then the rest by name.
    pub fn scopes(&self) -> Vec<(Option<PathBuf>, &Scope)> {
        let mut scopes = self.trie.scopes();
        scopes.sort_by_cached_key(|(path, _)| (!path.as_os_str().is_empty(), name_of(path)));
        let global = self.global.as_deref().map(|scope| (None, scope));
        global.into_iter().chain(scopes.into_iter().map(|(path, scope)| (Some(path), scope))).collect()
    }

    pub fn stamp(&self) -> Option<crate::stamp::Stamp> {
        let stamps: Option<Vec<_>> = self.stamped_skills().into_iter().map(|(_, stamp)| stamp).collect();
        stamps.map(|stamps| crate::stamp::Stamp(crate::stamp::digest(stamps)))
    }

    pub fn stamped_skills(&self) -> Vec<(&Arc<Skill>, Option<crate::stamp::Stamp>)> {
        let skills = self.scopes().into_iter().flat_map(|(_, scope)| &scope.skills);
        skills.map(|skill| (skill, crate::stamp::Stamp::of(&skill.path))).collect()
    }

    /// The skills that cover `path`, deepest first. One whose name a deeper scope has is shadowed. Touches no file.
    pub fn skills_for(&self, path: &Path, with_shadowed: bool) -> Vec<&Arc<Skill>> {
        let segments = self.tree.segments(path);
        let mut scopes: Vec<&Scope> = self.global.as_deref().into_iter().collect();
        scopes.extend(segments.iter().flat_map(|segments| self.trie.along(segments.iter().copied())));
        let covers = |skill: &Arc<Skill>| skill.covers(segments.as_deref().unwrap_or_default());
        let mut skills = Vec::new();
        for (depth, scope) in scopes.iter().enumerate().rev() {
            let deeper = if with_shadowed { &[] } else { &scopes[depth + 1..] };
            let is_shadowed = |name| deeper.iter().any(|other| other.named(name).is_some_and(covers));
            skills.extend(scope.skills.iter().filter(|skill| covers(skill) && !is_shadowed(&skill.name)));
        }
        skills
    }

    /// The skills of exactly one scope; of the global one for `None`.
    pub fn skills_in(&self, scope: Option<&Path>) -> &[Arc<Skill>] {
        let scope = match scope {
            Some(path) => self.tree.segments(path).and_then(|names| self.trie.get(&PathBuf::from_iter(names))),
            None => self.global.as_deref(),
        };
        scope.map_or(&[], |scope| &scope.skills)
    }

    /// Walks again. `None` if nothing has changed.
    pub fn refresh(&self, interrupted: Interrupted) -> Result<Option<Self>> {
        let fresh = Self::discover(self.tree.clone(), interrupted)?;
        let is_same = fresh.trie == self.trie && fresh.global == self.global && fresh.outside == self.outside;
        Ok((!self.walked || !is_same).then_some(fresh))
    }

    /// Reads again the global scope and the directories from the root down to each path, each once. Files are read
    /// and not compared by size or time, which an edit can keep. `None` if nothing has changed.
    pub fn refresh_paths(&self, paths: &[PathBuf]) -> Result<Option<Self>> {
        let workers = Workers::new(self.tree.options.threads);
        let mut fresh = self.clone();
        let global = Scope::global(&self.tree, &workers);
        let global_changed = global.as_ref() != self.global.as_deref();
        fresh.global = global.map(Arc::new);

        // Sorted, each path shares with the one before it all the ancestors that have been entered.
        let mut paths: Vec<_> = paths.iter().filter_map(|path| self.tree.segments(path)).collect();
        paths.sort_unstable();
        let mut places = vec![fresh.read(self.tree.enter_root(Look::Probe)?, &workers)];
        let mut previous: &[_] = &[];
        for segments in &paths {
            places.truncate(1 + previous.iter().zip(segments).take_while(|(one, other)| one == other).count());
            previous = segments;
            while let Some((name, parent)) = segments.get(places.len() - 1).zip(places.last()) {
                match self.tree.probe(parent, name) {
                    Ok(visit) => places.push(fresh.read(visit, &workers)),
                    Err(refusal) => {
                        let path = parent.path.join(name);
                        fresh.update(&path, refusal.diagnostic(&self.tree, &path).map(Scope::refused), Below::Remove);
                        break;
                    }
                }
            }
        }
        Ok((global_changed || !Arc::ptr_eq(&fresh.trie, &self.trie)).then_some(fresh))
    }

    fn read(&mut self, mut visit: Visit, workers: &Workers) -> Place {
        let scope = Scope::read(&self.tree, &mut visit, workers);
        self.update(&visit.place.path, scope, Below::Keep);
        visit.place
    }

    fn update(&mut self, directory: &Path, scope: Option<Scope>, below: Below) {
        let path = self.tree.relative(directory);
        if self.trie.differs(path, scope.as_ref(), below) {
            Arc::make_mut(&mut self.trie).set(path, scope, below);
        }
    }
}
