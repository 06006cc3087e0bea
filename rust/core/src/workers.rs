//! Threads that start only when there is enough to do, and end with the call. A global pool would hang after `fork`.

use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Starting the threads costs about as much as reading this many files or directories.
pub(crate) const WORTH_THREADS: usize = 48;

pub(crate) struct Workers {
    threads: Option<usize>,
    pool: OnceLock<Option<ThreadPool>>,
    handles: Mutex<Vec<JoinHandle<()>>>,
}

impl Workers {
    pub fn new(threads: Option<usize>) -> Self {
        Self { threads, pool: OnceLock::new(), handles: Mutex::default() }
    }

    /// `None` when the caller's thread has to do: one was asked for, or the system allows no more.
    pub fn pool(&self) -> Option<&ThreadPool> {
        let start = || {
            let threads = self.threads.or_else(|| Some(thread::available_parallelism().ok()?.get()))?;
            let spawn = |worker: rayon::ThreadBuilder| {
                let handle = thread::Builder::new().spawn(|| worker.run())?;
                self.handles.lock().unwrap_or_else(PoisonError::into_inner).push(handle);
                Ok(())
            };
            (threads > 1).then(|| ThreadPoolBuilder::new().num_threads(threads).spawn_handler(spawn).build().ok())?
        };
        self.pool.get_or_init(start).as_ref()
    }

    /// The results are in the order of the items.
    pub fn map<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
        match (items.len() > 2 * WORTH_THREADS).then(|| self.pool()).flatten() {
            Some(pool) => pool.install(|| items.par_iter().map(work).collect()),
            None => items.iter().map(work).collect(),
        }
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.pool.take();
        for handle in self.handles.get_mut().unwrap_or_else(PoisonError::into_inner).drain(..) {
            // A worker's panic has already reached the caller through rayon.
            let _ = handle.join();
        }
    }
}
