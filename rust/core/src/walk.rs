//! The parallel walk of a whole tree.

use std::ffi::OsString;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::diagnostic::Diagnostic;
use crate::error::{Error, Result};
use crate::fs::{self, Kind};
use crate::tree::{Look, Place, Tree, Visit};
use crate::workers::{WORTH_THREADS, Workers};

const POLL: Duration = Duration::from_millis(50);

/// Asked now and then, on the caller's thread, whether to give up.
pub type Interrupted<'a> = &'a mut dyn FnMut() -> bool;

/// What a walk is for.
pub(crate) trait Collector: Sync {
    type Found: Send;
    fn entered(&self, tree: &Tree, visit: &mut Visit, workers: &Workers) -> Option<Self::Found>;
    fn refused(&self, tree: &Tree, diagnostic: Diagnostic) -> Option<Self::Found>;
}

struct Entry {
    parent: Arc<Place>,
    name: OsString,
    kind: Kind,
}

struct Walk<'a, C: Collector> {
    tree: &'a Tree,
    collector: C,
    workers: Workers,
    found: Mutex<Vec<C::Found>>,
    stopped: AtomicBool,
}

/// What `collector` finds, in no particular order.
pub(crate) fn walk<C: Collector>(tree: &Tree, collector: C, interrupted: Interrupted) -> Result<Vec<C::Found>> {
    let workers = Workers::new(tree.options.threads);
    let walk = Walk { tree, collector, workers, found: Mutex::default(), stopped: AtomicBool::new(false) };
    let mut pending = Vec::new();
    walk.collect(tree.enter_root(Look::List)?, |entry| pending.push(entry));

    // A small tree is done before threads would have started.
    let (mut entered, mut polled) = (0, Instant::now());
    while !walk.stopped.load(Relaxed) {
        if entered + pending.len() > WORTH_THREADS
            && let Some(pool) = walk.workers.pool()
        {
            walk.finish_on(pool, pending, interrupted);
            break;
        }
        let Some(entry) = pending.pop() else { break };
        walk.step(entry, |entry| pending.push(entry));
        entered += 1;
        if polled.elapsed() > POLL {
            walk.stopped.store(interrupted(), Relaxed);
            polled = Instant::now();
        }
    }
    if walk.stopped.into_inner() {
        return Err(Error::Interrupted);
    }
    Ok(walk.found.into_inner().unwrap_or_else(PoisonError::into_inner))
}

impl<C: Collector> Walk<'_, C> {
    fn finish_on(&self, pool: &rayon::ThreadPool, pending: Vec<Entry>, interrupted: Interrupted) {
        let (working, done) = mpsc::channel::<()>();
        pool.in_place_scope(|caller| {
            caller.spawn(|_| {
                rayon::scope(|scope| pending.into_iter().for_each(|entry| self.spawn(scope, entry)));
                drop(working);
            });
            while !self.stopped.load(Relaxed) && done.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                self.stopped.store(interrupted(), Relaxed);
            }
        });
    }

    /// Each directory is a task of its own, so depth costs neither stack nor open files.
    fn spawn<'s>(&'s self, scope: &rayon::Scope<'s>, entry: Entry) {
        scope.spawn(move |scope| {
            if !self.stopped.load(Relaxed) {
                self.step(entry, |child| self.spawn(scope, child));
            }
        });
    }

    fn step(&self, Entry { parent, name, kind }: Entry, queue: impl FnMut(Entry)) {
        match self.tree.enter(&parent, &name, kind, Look::List) {
            Ok(visit) => self.collect(visit, queue),
            Err(refusal) => {
                let diagnostic = refusal.diagnostic(self.tree, &fs::join(&parent.path, name));
                self.keep(diagnostic.and_then(|diagnostic| self.collector.refused(self.tree, diagnostic)));
            }
        }
    }

    fn collect(&self, mut visit: Visit, mut queue: impl FnMut(Entry)) {
        self.keep(self.collector.entered(self.tree, &mut visit, &self.workers));
        if !visit.contents.children.is_empty() {
            let parent = Arc::new(visit.place);
            for (name, kind) in visit.contents.children {
                queue(Entry { parent: parent.clone(), name, kind });
            }
        }
    }

    fn keep(&self, found: Option<C::Found>) {
        if let Some(found) = found {
            self.found.lock().unwrap_or_else(PoisonError::into_inner).push(found);
        }
    }
}
