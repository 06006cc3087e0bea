//! `Workers` share work among threads, which start only when there is enough to do and end with the call.
//!
//! A global pool would hang after `fork`. The caller's thread works too, and does everything if the system allows no
//! more threads. `drain` is for tasks that make more tasks, and `map` and `batches` are for a list.

use std::num::NonZero;
use std::ops::Range;
use std::panic::resume_unwind;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_deque::{Stealer, Worker};

use crate::error::{Error, Result};
use crate::facts::{HandedOver, Recording};
use crate::files::Files;

/// Starting a thread costs about as much as this many tasks.
const TASKS_WORTH_A_THREAD: usize = 12;
const POLL: Duration = Duration::from_millis(50);

/// This is asked now and then, on the caller's thread, whether to give up.
pub type Interrupted<'a> = &'a mut dyn FnMut() -> bool;

pub(crate) struct Workers {
    threads: Option<usize>,
}

/// A team is what the threads of one `drain` share.
struct Team<T> {
    stealers: OnceLock<Vec<Stealer<T>>>,
    /// Only a busy thread can have or make tasks, so at zero all is done.
    busy: AtomicUsize,
    stopped: AtomicBool,
}

impl Workers {
    pub fn new(threads: Option<usize>) -> Self {
        Self { threads }
    }

    pub fn threads(&self) -> usize {
        // Asking reads several files under /proc, so it is done once. A lock could be held at a `fork`.
        static CORES: AtomicUsize = AtomicUsize::new(0);
        self.threads.unwrap_or_else(|| {
            if CORES.load(SeqCst) == 0 {
                CORES.store(thread::available_parallelism().map_or(1, NonZero::get), SeqCst);
            }
            CORES.load(SeqCst)
        })
    }

    /// Runs `step` on each task, and on each that a step adds. Tasks are queued, so their depth costs no stack.
    pub fn drain<T: Send>(
        &self,
        tasks: Worker<T>,
        step: impl Fn(T, &Worker<T>) + Sync,
        interrupted: Interrupted,
    ) -> Result<()> {
        let team = Team { stealers: OnceLock::new(), busy: AtomicUsize::new(1), stopped: AtomicBool::new(false) };
        let (team, step) = (&team, &step);
        thread::scope(|scope| {
            let mut unstarted: Option<Vec<Worker<T>>> = None;
            let (mut steps, mut polled) = (0, Instant::now());
            team.work(&tasks, step, || {
                steps += 1;
                if steps % TASKS_WORTH_A_THREAD != 0 {
                    return;
                }
                if tasks.len() > 1
                    && let Some(own) = unstarted.get_or_insert_with(|| team.enlist(&tasks, self.threads())).pop()
                {
                    let _ = helper(scope, move || {
                        team.busy.fetch_add(1, SeqCst);
                        team.work(&own, step, || {});
                    });
                }
                if polled.elapsed() > POLL {
                    // A signal handler may run, and must see the real disk.
                    team.stopped.fetch_or(Files::in_place_of_disk(None, &mut *interrupted), SeqCst);
                    polled = Instant::now();
                }
            });
        });
        if team.stopped.load(SeqCst) { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// Runs `work` on each item, and gives the results in the same order.
    pub fn map<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let batch = |batch: Range<usize>| items[batch].iter().map(&work).collect::<Vec<_>>();
        let mut batches = self.batches(items.len(), 4 * TASKS_WORTH_A_THREAD, batch).into_iter();
        let mut results = batches.next().unwrap_or_default();
        batches.for_each(|batch| results.extend(batch));
        results
    }

    /// Runs `work` on `0..count` in runs of `size`, each of which should take about as long as two threads take to
    /// start. The results are in order, and so are the facts, which the caller's recording gets whichever thread learnt
    /// them.
    pub fn batches<R: Send>(&self, count: usize, size: usize, work: impl Fn(Range<usize>) -> R + Sync) -> Vec<R> {
        let batch = |number: usize| number * size..count.min((number + 1) * size);
        let batches = count.div_ceil(size);
        // A walk's threads may be running already, so only a long list is worth more.
        if batches < 4 || self.threads() == 1 {
            return (0..batches).map(batch).map(work).collect();
        }
        let next = AtomicUsize::new(0);
        let share = || {
            let numbers = std::iter::repeat_with(|| next.fetch_add(1, SeqCst)).take_while(|&number| number < batches);
            let run = |number| {
                let recording = Recording::start();
                (number, work(batch(number)), recording.hand_over())
            };
            numbers.map(run).collect::<Vec<_>>()
        };
        let mut done = thread::scope(|scope| {
            let start = |_| helper(scope, share);
            let others: Vec<_> = (1..self.threads().min(batches / 2)).map_while(start).collect();
            let mut done = share();
            others.into_iter().for_each(|other| done.extend(other.join().unwrap_or_else(|panic| resume_unwind(panic))));
            done
        });
        done.sort_unstable_by_key(|(number, ..)| *number);
        let take_in = |(_, result, facts): (_, R, HandedOver)| {
            facts.take_in();
            result
        };
        done.into_iter().map(take_in).collect()
    }
}

/// Starts a thread that reads the same files as the caller's, if the system allows one more.
fn helper<'scope, R: Send + 'scope>(
    scope: &'scope thread::Scope<'scope, '_>,
    work: impl FnOnce() -> R + Send + 'scope,
) -> Option<thread::ScopedJoinHandle<'scope, R>> {
    let files = Files::in_use();
    thread::Builder::new().spawn_scoped(scope, || Files::in_place_of_disk(files, work)).ok()
}

impl<T> Team<T> {
    /// Makes the queues of the threads other than the caller's.
    fn enlist(&self, callers: &Worker<T>, threads: usize) -> Vec<Worker<T>> {
        let others: Vec<_> = (1..threads).map(|_| Worker::new_lifo()).collect();
        self.stealers.get_or_init(|| others.iter().chain([callers]).map(Worker::stealer).collect());
        others
    }

    /// Starts busy, and returns when all is done. `between` is called after each task, and each wait for one.
    fn work(&self, own: &Worker<T>, step: impl Fn(T, &Worker<T>), mut between: impl FnMut()) {
        let _guard = StopOnPanic(&self.stopped);
        let (mut is_busy, mut waits) = (true, 0);
        while !self.stopped.load(SeqCst) {
            if let Some(task) = own.pop() {
                step(task, own);
                waits = 0;
            } else if let Some(other) = self.stealers.get().into_iter().flatten().find(|other| !other.is_empty()) {
                self.busy.fetch_add(usize::from(!std::mem::replace(&mut is_busy, true)), SeqCst);
                let _ = other.steal_batch(own);
            } else if std::mem::take(&mut is_busy) {
                self.busy.fetch_sub(1, SeqCst);
            } else if self.busy.load(SeqCst) == 0 {
                return;
            } else {
                // Work usually appears within microseconds, which is less than waking a thread takes.
                waits += 1;
                if waits < 200 { thread::yield_now() } else { thread::sleep(Duration::from_micros(200)) }
            }
            between();
        }
    }
}

/// This stops the team when a thread panics. The others would otherwise wait for it for ever.
struct StopOnPanic<'a>(&'a AtomicBool);

impl Drop for StopOnPanic<'_> {
    fn drop(&mut self) {
        self.0.fetch_or(thread::panicking(), SeqCst);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs a binary tree of tasks, and counts them.
    fn count(threads: usize, levels: u32, each: impl Fn(usize) + Sync) -> Result<usize> {
        let (tasks, done) = (Worker::new_lifo(), AtomicUsize::new(0));
        tasks.push(levels);
        let step = |below: u32, tasks: &Worker<u32>| {
            each(done.fetch_add(1, SeqCst));
            below.checked_sub(1).into_iter().flat_map(|below| [below; 2]).for_each(|task| tasks.push(task));
        };
        Workers::new(Some(threads)).drain(tasks, step, &mut || false).map(|()| done.into_inner())
    }

    #[test]
    fn every_task_runs_once() {
        for (threads, levels) in (1..=8).flat_map(|threads| (0..14).map(move |levels| (threads, levels))) {
            assert_eq!(count(threads, levels, |_| {}).unwrap(), (2 << levels) - 1);
        }
    }

    #[test]
    #[should_panic]
    fn a_panic_ends_the_call() {
        let _ = count(4, 60, |done| assert_ne!(done, 100_000));
    }

    #[test]
    fn map_keeps_the_order() {
        let items: Vec<usize> = (0..1001).collect();
        for threads in 1..=12 {
            assert_eq!(Workers::new(Some(threads)).map(&items, |&item| item), items);
        }
    }
}
