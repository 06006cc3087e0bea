//! The parallel walk of a whole tree.

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use crossbeam_deque::Worker;

use crate::error::Result;
use crate::fs::{self, Kind};
use crate::refusal::Refusal;
use crate::tree::{Look, Place, Tree, Visit};
use crate::workers::{Interrupted, Workers};

/// What a walk is for.
pub(crate) trait Collector: Sync {
    type Found: Send;
    fn entered(&self, tree: &Tree, visit: &mut Visit, workers: &Workers) -> Option<Self::Found>;
    fn refused(&self, tree: &Tree, path: &Path, refusal: Refusal) -> Option<Self::Found>;
}

struct Entry {
    parent: Arc<Place>,
    name: OsString,
    kind: Kind,
}

/// What `collector` finds, in no particular order.
pub(crate) fn walk<C: Collector>(tree: &Tree, collector: C, interrupted: Interrupted) -> Result<Vec<C::Found>> {
    let workers = Workers::new(tree.options.threads);
    let all = Mutex::new(Vec::new());
    let keep = |found: Option<C::Found>| {
        if let Some(found) = found {
            all.lock().unwrap_or_else(PoisonError::into_inner).push(found);
        }
    };
    let collect = |mut visit: Visit, entries: &Worker<Entry>| {
        keep(collector.entered(tree, &mut visit, &workers));
        if !visit.contents.children.is_empty() {
            let parent = Arc::new(visit.place);
            for (name, kind) in visit.contents.children {
                entries.push(Entry { parent: parent.clone(), name, kind });
            }
        }
    };
    let step =
        |Entry { parent, name, kind }, entries: &Worker<Entry>| match tree.enter(&parent, &name, kind, Look::List) {
            Ok(visit) => collect(visit, entries),
            Err(refusal) => keep(collector.refused(tree, &fs::join(&parent.path, name), refusal)),
        };
    let entries = Worker::new_lifo();
    collect(tree.enter_root(Look::List)?, &entries);
    workers.drain(entries, step, interrupted)?;
    Ok(all.into_inner().unwrap_or_else(PoisonError::into_inner))
}
