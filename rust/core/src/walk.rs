//! The walk goes through a whole tree, on several threads.
//!
//! Each entry of a directory is a task in a queue, and `Tree::enter` decides about it. A `Collector` takes what it
//! needs from each directory that is entered or refused. A survey uses `descend` directly, so that it can skip what has
//! not changed.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use crossbeam_deque::Worker;

use crate::error::Result;
use crate::fs::{self, Kind};
use crate::refusal::Refusal;
use crate::tree::{Look, Place, Tree, Visit};
use crate::workers::{Interrupted, Workers};

/// A collector says what a walk keeps of each directory.
pub(crate) trait Collector: Sync {
    type Found: Send;
    fn entered(&self, tree: &Tree, visit: &mut Visit, workers: &Workers) -> Option<Self::Found>;
    fn refused(&self, tree: &Tree, path: &Path, refusal: Refusal) -> Option<Self::Found>;
}

/// Walks the tree, and gives what `collector` finds, in no particular order.
pub(crate) fn walk<C: Collector>(tree: &Tree, collector: C, interrupted: Interrupted) -> Result<Vec<C::Found>> {
    let workers = Workers::new(tree.options.threads);
    let all = Mutex::new(Vec::new());
    let keep = |found: Option<C::Found>| {
        if let Some(found) = found {
            all.lock().unwrap_or_else(PoisonError::into_inner).push(found);
        }
    };
    let entered = |mut visit: Visit| {
        keep(collector.entered(tree, &mut visit, &workers));
        (visit, ())
    };
    let step = |parent: &Place, (): &(), name: &OsStr, kind| {
        let refused = |refusal| keep(collector.refused(tree, &fs::join(&parent.path, name), refusal));
        tree.enter(parent, name, kind, Look::List).map_err(refused).ok().map(entered)
    };
    descend(&workers, entered(tree.enter_root(Look::List)?), step, interrupted)?;
    Ok(all.into_inner().unwrap_or_else(PoisonError::into_inner))
}

struct Entry<Mark> {
    parent: Arc<(Place, Mark)>,
    name: OsString,
    kind: Kind,
}

/// Gives `step` each entry of `root`, and of each directory that a step has entered, with the mark of its parent.
pub(crate) fn descend<Mark: Send + Sync>(
    workers: &Workers,
    root: (Visit, Mark),
    step: impl Fn(&Place, &Mark, &OsStr, Kind) -> Option<(Visit, Mark)> + Sync,
    interrupted: Interrupted,
) -> Result<()> {
    let queue = |(visit, mark): (Visit, Mark), entries: &Worker<Entry<Mark>>| {
        if !visit.contents.children.is_empty() {
            let parent = Arc::new((visit.place, mark));
            for (name, kind) in visit.contents.children {
                entries.push(Entry { parent: parent.clone(), name, kind });
            }
        }
    };
    let entries = Worker::new_lifo();
    queue(root, &entries);
    let step = |Entry { parent, name, kind }, entries: &Worker<Entry<Mark>>| {
        if let Some(entered) = step(&parent.0, &parent.1, &name, kind) {
            queue(entered, entries);
        }
    };
    workers.drain(entries, step, interrupted)
}
