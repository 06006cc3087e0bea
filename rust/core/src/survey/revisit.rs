//! This walk skips what an earlier survey still vouches for.
//!
//! It goes down from the root as the plain walk does, and records the facts of each directory that it enters. An entry
//! is skipped, with all below it, if it needs no visit and its parent hands down the same rules as before. With an
//! empty survey, nothing is skipped.

use std::ffi::OsStr;
use std::sync::{Arc, Mutex, PoisonError};

use bstr::ByteSlice;

use super::check::Checked;
use super::draft::Draft;
use super::{Node, ROOT, Survey};
use crate::error::Result;
use crate::facts::{self, Facts, Recording};
use crate::fs::{self, Kind};
use crate::held::Held;
use crate::scope::{Request, Scope};
use crate::tree::{Look, Place, Tree, Visit};
use crate::trie::Trie;
use crate::walk::descend;
use crate::workers::{Interrupted, Workers};

impl Survey {
    /// Walks what has changed since `earlier`, and gives `None` if nothing has. `known` may have newer readings of
    /// scopes.
    pub fn take(tree: &Tree, earlier: &Self, known: &Trie, interrupted: Interrupted) -> Result<Option<Self>> {
        let workers = Workers::new(tree.options.threads);
        let checked = Checked::new(earlier, tree, &workers);
        let walk = Walk { tree, workers: &workers, checked: &checked, known, draft: Mutex::default() };
        let recording = Recording::start();
        // The root's rules come from git's configuration and the directories above.
        facts::note_unknown();
        let root = tree.enter_root(Look::List)?;
        let facts = recording.finish(&tree.root);
        let root = walk.entered(root, &facts, Spot { parent: ROOT, name: "".as_ref(), is_link: false }, earlier.root());
        descend(&workers, root, |parent, mark, name, kind| walk.step(parent, mark, name, kind), interrupted)?;
        let draft = walk.draft.into_inner().unwrap_or_else(PoisonError::into_inner);
        let is_same = !draft.has_news && draft.survey.len() + draft.kept.len() == 1 + checked.entries.len();
        Ok((!is_same).then(|| draft.finish(earlier)))
    }
}

struct Walk<'a> {
    tree: &'a Tree,
    workers: &'a Workers,
    checked: &'a Checked<'a>,
    known: &'a Trie,
    draft: Mutex<Draft>,
}

/// A mark is what an entered directory tells its entries.
struct Mark {
    number: u32,
    /// This is its number in the earlier survey, if it hands down the same rules as it did then.
    earlier: Option<u32>,
}

/// A spot is where a new node goes.
struct Spot<'a> {
    parent: u32,
    name: &'a OsStr,
    is_link: bool,
}

impl Walk<'_> {
    fn step(&self, parent: &Place, mark: &Mark, name: &OsStr, kind: Kind) -> Option<(Visit, Mark)> {
        let Checked { survey, needs_visit, entries, .. } = self.checked;
        let spot = Spot { parent: mark.number, name, is_link: kind == Kind::Link };
        let earlier =
            mark.earlier.and_then(|parent| entries.get(&(parent, name.as_encoded_bytes().as_bstr())).copied());
        if let Some(earlier) = earlier.filter(|&earlier| !needs_visit[earlier as usize])
            && survey.node(earlier).is_some_and(|node| node.is_link == spot.is_link)
        {
            self.draft.lock().unwrap_or_else(PoisonError::into_inner).kept.push((earlier, mark.number));
            return None;
        }
        let recording = Recording::start();
        match self.tree.enter(parent, name, kind, Look::List) {
            Ok(visit) => {
                let facts = recording.finish(&visit.place.path);
                Some(self.entered(visit, &facts, spot, earlier))
            }
            Err(refusal) => {
                let path = fs::join(&parent.path, name);
                let held = Held::refused(self.tree, &path, &refusal);
                let facts = recording.finish(&path);
                // Most refusals follow from the name and the parent's rules alone.
                if held.is_some() || facts.packed().is_none_or(|packed| !packed.is_empty()) {
                    self.add(spot, 0, &facts, held, earlier);
                }
                None
            }
        }
    }

    fn entered(&self, mut visit: Visit, facts: &Facts, spot: Spot, earlier: Option<u32>) -> (Visit, Mark) {
        let scope = Request::of(self.tree, &mut visit).map(|request| self.read_scope(request));
        let handed_down = visit.place.handed_down();
        let number = self.add(spot, handed_down, facts, Held::entered(self.tree, &visit, scope), earlier);
        let has_same_rules = |&earlier: &u32| {
            self.checked.needs_visit[earlier as usize]
                && self.checked.survey.node(earlier).is_some_and(|node| node.handed_down == handed_down)
        };
        (visit, Mark { number, earlier: earlier.filter(has_same_rules) })
    }

    fn read_scope(&self, request: Request) -> Arc<Scope> {
        let relative = self.tree.relative(&request.directory);
        let checked = self.checked.scopes.get(relative.as_os_str());
        match (checked, self.known.get(relative)) {
            (Some((scope, true)), _) if scope.answers(&request) => Arc::clone(scope),
            (_, known) => request.read(known.or(checked.map(|(scope, _)| *scope)).map(Arc::as_ref), self.workers),
        }
    }

    fn add(&self, spot: Spot, handed_down: u64, facts: &Facts, held: Option<Held>, earlier: Option<u32>) -> u32 {
        let name = spot.name.as_encoded_bytes().as_bstr();
        let node = Node { name, is_link: spot.is_link, handed_down, facts: facts.packed() };
        let packed = postcard::to_extend(&node, Vec::with_capacity(64)).expect("a vector takes any bytes");
        let survey = self.checked.survey;
        let is_as_before = earlier
            .is_some_and(|earlier| survey.packed_node(earlier) == packed && survey.held_at(earlier) == held.as_ref());
        let mut draft = self.draft.lock().unwrap_or_else(PoisonError::into_inner);
        draft.has_news |= !is_as_before;
        draft.survey.push(spot.parent, &packed, held)
    }
}
