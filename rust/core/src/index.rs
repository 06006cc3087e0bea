//! An `Index` is the result of discovery: a trie of scopes, and the global scope.
//!
//! Its skills and diagnostics never change. A refresh gives a new index, which shares all that is unchanged, or nothing
//! if all is. An index may be partial: a session starts with an unwalked one, and reads only the ancestors of what it
//! touches.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arc_swap::ArcSwap;

use crate::ancestors::{Reader, Update};
use crate::cache::Cache;
use crate::error::Result;
use crate::held::{Everything, Held};
use crate::scope::{Scope, name_of};
use crate::skill::Skill;
use crate::stamp::{Stamp, digest};
use crate::survey::Survey;
use crate::tree::Tree;
use crate::trie::{Below, Trie};
use crate::walk::walk;
use crate::workers::{Interrupted, Workers};

/// An index whose files cannot change has this stamp.
const FIXED: Stamp = Stamp(0);

#[derive(Clone)]
pub struct Index {
    pub tree: Arc<Tree>,
    /// This says whether the whole tree has been walked, and not only the ancestors of some paths.
    pub walked: bool,
    /// The last whole walk saw these `SKILL.md` files outside any container. They are sorted, and are no skills.
    pub outside: Arc<[PathBuf]>,
    /// This says whether its skills hold their contents.
    pub is_fixed: bool,
    global: Option<Arc<Scope>>,
    trie: Arc<Trie>,
    /// This has the same skills and diagnostics, with the newest stamps. A refresh that finds no change leaves its
    /// stamps here, so that the next one need not read again a file that was only touched, or that was too new to be
    /// trusted.
    newest: Arc<ArcSwap<Readings>>,
}

#[derive(Clone, Default)]
struct Readings {
    global: Option<Arc<Scope>>,
    trie: Arc<Trie>,
    survey: Option<Arc<Survey>>,
}

impl Index {
    /// Walks the whole tree, or checks the stored index if the option `cache` is on.
    pub fn discover(tree: Arc<Tree>, interrupted: Interrupted) -> Result<Self> {
        let unwalked = Self::from_scopes(tree, false, Vec::new());
        if unwalked.tree.options.cache {
            return unwalked.surveyed(interrupted);
        }
        Ok(unwalked.holding(walk(&unwalked.tree, Everything, interrupted)?.iter(), None))
    }

    /// Builds an index from what `scopes` gave.
    pub fn from_scopes(tree: Arc<Tree>, walked: bool, scopes: Vec<(Option<PathBuf>, Scope)>) -> Self {
        let (mut trie, mut global) = (Trie::default(), None);
        for (path, scope) in scopes {
            match path {
                Some(path) => trie.set(&path, Some(scope.into()), Below::Keep),
                None => global = Some(Arc::new(scope)),
            }
        }
        let trie = Arc::new(trie);
        let newest =
            Arc::new(ArcSwap::from_pointee(Readings { global: global.clone(), trie: trie.clone(), survey: None }));
        Self { tree, walked, outside: Arc::default(), is_fixed: false, global, trie, newest }
    }

    /// Lists the global scope, which has no path, then the root, and then the rest by name.
    pub fn scopes(&self) -> Vec<(Option<PathBuf>, &Scope)> {
        let mut scopes = self.trie.scopes();
        scopes.sort_by_cached_key(|(path, _)| (!path.as_os_str().is_empty(), name_of(path)));
        let global = self.global.as_deref().map(|scope| (None, scope));
        global.into_iter().chain(scopes.into_iter().map(|(path, scope)| (Some(path), scope))).collect()
    }

    /// Lists the skills that cover `path`, deepest first. One whose name a deeper scope has is shadowed. It reads no
    /// file.
    pub fn skills_for(&self, path: &Path, with_shadowed: bool) -> Vec<&Arc<Skill>> {
        let segments = self.tree.segments(path);
        let mut scopes: Vec<&Scope> = self.global.as_deref().into_iter().collect();
        scopes.extend(segments.iter().flat_map(|segments| self.trie.along(segments.iter().copied())));
        let covers = |skill: &Arc<Skill>| skill.covers(&self.tree.root, segments.as_deref().unwrap_or_default());
        let mut skills = Vec::new();
        for (depth, scope) in scopes.iter().enumerate().rev() {
            let deeper = if with_shadowed { &[] } else { &scopes[depth + 1..] };
            let is_shadowed = |name| deeper.iter().any(|other| other.named(name).is_some_and(covers));
            skills.extend(scope.skills.iter().filter(|skill| covers(skill) && !is_shadowed(&skill.name)));
        }
        skills
    }

    /// Lists the skills of exactly one scope, or of the global one for `None`.
    pub fn skills_in(&self, scope: Option<&Path>) -> &[Arc<Skill>] {
        self.scope(scope).map_or(&[], |scope| &scope.skills)
    }

    /// Finds the scope of the directory at `path`, or the global one for `None`.
    pub fn scope(&self, path: Option<&Path>) -> Option<&Arc<Scope>> {
        match path {
            Some(path) => self.trie.get(&PathBuf::from_iter(self.tree.segments(path)?)),
            None => self.global.as_ref(),
        }
    }

    /// Gives one stamp for the files of all skills. While it is the same, so are the skills, their order and their
    /// bodies.
    pub(crate) fn stamp(&self) -> Option<Stamp> {
        if self.is_fixed {
            return Some(FIXED);
        }
        let newest = self.newest.load();
        let mut stamps = Vec::from_iter(newest.global.iter().map(|scope| scope.basis.stamp));
        newest.trie.for_each(&mut |scope| stamps.push(scope.basis.stamp));
        (!stamps.contains(&None)).then(|| Stamp(digest(stamps)))
    }

    /// Lists each skill, in the order of `scopes`, with one stamp for its path and the files that it was read from.
    pub(crate) fn stamped_skills(&self) -> Vec<(&Arc<Skill>, Option<Stamp>)> {
        let newest = self.newest.load();
        let mut stamped = Vec::new();
        for (path, scope) in self.scopes() {
            let reading = path.map_or(newest.global.as_ref(), |path| newest.trie.get(&path));
            let stamp = |at: usize| {
                if self.is_fixed {
                    Some(Stamp(digest((&scope.skills[at].scope, at))))
                } else {
                    reading?.basis.files.get(at)?.stamp()
                }
            };
            stamped.extend(scope.skills.iter().enumerate().map(|(at, skill)| (skill, stamp(at))));
        }
        stamped
    }

    /// Checks the whole tree, and walks what has changed. It gives `None` if no skill or diagnostic has.
    pub fn refresh(&self, interrupted: Interrupted) -> Result<Option<Self>> {
        if !self.tree.is_on_disk {
            return Ok(None);
        }
        let fresh = self.surveyed(interrupted)?;
        let is_same = fresh.trie == self.trie && fresh.global == self.global && fresh.outside == self.outside;
        Ok(self.if_changed(fresh, !self.walked || self.is_fixed || !is_same))
    }

    /// Refreshes only the global scope and the directories from the root down to each path.
    pub fn refresh_paths(&self, paths: &[PathBuf]) -> Result<Option<Self>> {
        Ok(self.read_along(paths)?.0)
    }

    /// Does what `refresh_paths` does, and also gives the scopes that it came by.
    pub(crate) fn read_along(&self, paths: &[PathBuf]) -> Result<(Option<Self>, Vec<Arc<Scope>>)> {
        if !self.tree.is_on_disk {
            return Ok((None, Vec::new()));
        }
        let mut readings = Readings::clone(&self.newest.load());
        let reader = Reader::new(&self.tree);
        readings.global = reader.global(readings.global.as_ref());
        let mut has_changed = readings.global != self.global;
        let mut scopes = Vec::from_iter(readings.global.clone());
        for Update { relative, scope, below } in reader.along(paths, &readings.trie)? {
            scopes.extend(scope.clone());
            let differs = readings.trie.differs(&relative, scope.as_ref(), below);
            if differs || readings.trie.get(&relative).map(Arc::as_ptr) != scope.as_ref().map(Arc::as_ptr) {
                Arc::make_mut(&mut readings.trie).set(&relative, scope, below);
            }
            has_changed |= differs;
        }
        Ok((self.if_changed(self.with(readings), has_changed), scopes))
    }

    /// Walks the tree from its last survey, in memory or in the cache, and stores the new one.
    fn surveyed(&self, interrupted: Interrupted) -> Result<Self> {
        let newest = self.newest.load_full();
        let workers = Workers::new(self.tree.options.threads);
        let file = Cache::of(&self.tree).map(|cache| cache.file("index", ()));
        let stored = || Survey::decode(&file.as_ref()?.pieces()?, &workers).map(Arc::new);
        let mut survey = newest.survey.clone().or_else(stored).unwrap_or_default();
        if let Some(fresh) = Survey::take(&self.tree, &survey, &newest.trie, interrupted)? {
            if let Some(file) = file.filter(|_| fresh.is_worth_storing())
                && let Some(pieces) = fresh.encode(&workers)
            {
                file.write_pieces(&pieces);
            }
            survey = Arc::new(fresh);
        }
        Ok(self.holding(survey.held(), Some(survey.clone())))
    }

    /// Builds the index of a whole walk.
    fn holding<'a>(&self, found: impl Iterator<Item = &'a Held>, survey: Option<Arc<Survey>>) -> Self {
        let (mut trie, mut outside) = (Trie::default(), Vec::new());
        for held in found {
            if let Some(scope) = held.scope.as_ref().filter(|scope| !scope.is_empty()) {
                trie.set(&held.relative, Some(scope.clone()), Below::Keep);
            }
            outside.extend(held.skill_file.as_ref().map(|name| held.directory(&self.tree).join(name)));
        }
        // Comparing bytes is many times quicker than comparing paths.
        outside.sort_unstable_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
        let global = Reader::new(&self.tree).global(self.newest.load().global.as_ref());
        Self { walked: true, outside: outside.into(), ..self.with(Readings { global, trie: trie.into(), survey }) }
    }

    /// Makes a copy with the global scope as it is now.
    pub(crate) fn with_global(&self) -> Self {
        self.with(Readings { global: Reader::new(&self.tree).global(None), ..Readings::clone(&self.newest.load()) })
    }

    /// Takes over the stamps of `other`, so that a refresh of this index reads no more than one of that would.
    pub(crate) fn take_readings_of(&self, other: &Self) {
        self.newest.store(other.newest.load_full());
    }

    fn with(&self, readings: Readings) -> Self {
        let (global, trie) = (readings.global.clone(), readings.trie.clone());
        Self { global, trie, is_fixed: false, newest: Arc::new(ArcSwap::from_pointee(readings)), ..self.clone() }
    }

    fn if_changed(&self, fresh: Self, has_changed: bool) -> Option<Self> {
        if !has_changed {
            self.newest.store(fresh.newest.load_full());
        }
        has_changed.then_some(fresh)
    }
}
