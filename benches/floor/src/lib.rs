//! The kernel's floor: list every directory and read the head of every skill, on all cores.
//! No ignore rules, paths, parsing or results; only a count, to show that the work was done.

mod ignore_crate;
mod stat_pass;

use std::collections::HashSet;
use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread;

use rustix::fs::{CWD, FileType, Mode, OFlags, RawDir, openat};
use rustix::thread::{sched_getaffinity, sched_getcpu, sched_setaffinity};

const DIRECTORY: OFlags = OFlags::DIRECTORY.union(OFlags::CLOEXEC);

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Ordinary,
    /// A dotted directory, such as `.agents`, which may hold a container.
    Dotted,
    Container,
    /// A folder in a container: a skill or a group of skills.
    Contained,
}

struct Job {
    parent: Arc<OwnedFd>,
    name: CString,
    place: Place,
}

struct Walk<'a> {
    skip: HashSet<&'a [u8]>,
    /// Jobs that a busy thread has set aside for an idle one.
    spare: Mutex<Vec<Job>>,
    idle: AtomicUsize,
    threads: usize,
}

impl Walk<'_> {
    /// Works depth first on a private stack, so threads meet only when one runs dry.
    fn work(&self, mut stack: Vec<Job>) -> usize {
        let mut buffer = [MaybeUninit::uninit(); 64 * 1024];
        let mut skills = 0;
        while let Some(job) = stack.pop().or_else(|| self.refill(&mut stack)) {
            if job.place == Place::Contained && read_head(&job, &mut buffer[..4096]) {
                skills += 1;
            } else {
                self.list(&job, &mut buffer, &mut stack);
            }
            if stack.len() > 1 && self.idle.load(Relaxed) > 0 {
                let mut spare = self.spare.lock().unwrap();
                if spare.is_empty() {
                    // The oldest jobs are nearest the root, so they are the biggest.
                    spare.extend(stack.drain(..stack.len() / 2));
                }
            }
        }
        skills
    }

    /// Waits for spare jobs, or for every thread to be idle. It spins, as waking a thread costs more.
    fn refill(&self, stack: &mut Vec<Job>) -> Option<Job> {
        self.idle.fetch_add(1, Relaxed);
        loop {
            let mut spare = self.spare.lock().unwrap();
            if !spare.is_empty() {
                self.idle.fetch_sub(1, Relaxed);
                stack.append(&mut spare);
                return stack.pop();
            }
            if self.idle.load(Relaxed) == self.threads {
                return None;
            }
            drop(spare);
            thread::yield_now();
        }
    }

    fn list(&self, job: &Job, buffer: &mut [MaybeUninit<u8>], stack: &mut Vec<Job>) {
        let Ok(directory) = openat(&job.parent, &job.name, DIRECTORY, Mode::empty()) else {
            return;
        };
        let directory = Arc::new(directory);
        let mut entries = RawDir::new(&directory, buffer);
        while let Some(Ok(entry)) = entries.next() {
            if entry.file_type() != FileType::Directory {
                continue;
            }
            let place = match (job.place, entry.file_name().to_bytes()) {
                (_, b"." | b"..") => continue,
                (Place::Container | Place::Contained, _) => Place::Contained,
                (Place::Dotted, b"skills" | b"skill") => Place::Container,
                (_, name) if self.skip.contains(name) => continue,
                (_, [b'.', ..]) => Place::Dotted,
                _ => Place::Ordinary,
            };
            stack.push(Job { parent: Arc::clone(&directory), name: entry.file_name().to_owned(), place });
        }
    }
}

/// Opens `SKILL.md` straight from the container: a skill's own folder need not be opened or listed.
fn read_head(job: &Job, buffer: &mut [MaybeUninit<u8>]) -> bool {
    let path = [job.name.as_bytes(), b"/SKILL.md"].concat();
    openat(&job.parent, path.as_slice(), OFlags::CLOEXEC, Mode::empty())
        .and_then(|file| rustix::io::read(file, buffer))
        .is_ok()
}

/// The scheduler often starts a thread on its parent's core and leaves it there for longer than a small walk takes.
fn leave_core(core: usize) {
    if let Ok(allowed) = sched_getaffinity(None) {
        let mut others = allowed;
        others.unset(core);
        let _ = sched_setaffinity(None, &others);
        let _ = sched_setaffinity(None, &allowed);
    }
}

/// Counts the skills below `root`, entering no directory named in the slash-separated `skip`.
///
/// # Safety
///
/// Both arguments must be NUL-terminated strings that outlive the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn count_skills(root: *const c_char, skip: *const c_char, threads: usize) -> usize {
    // SAFETY: the caller's promise, above.
    let (root, skip) = unsafe { (CStr::from_ptr(root), CStr::from_ptr(skip)) };
    let Ok(root) = openat(CWD, root, DIRECTORY, Mode::empty()) else {
        return 0;
    };
    let first = Job { parent: Arc::new(root), name: c".".to_owned(), place: Place::Ordinary };
    let walk = Walk {
        skip: skip.to_bytes().split(|&byte| byte == b'/').collect(),
        spare: Mutex::default(),
        idle: AtomicUsize::new(0),
        threads,
    };
    on_threads(threads, || walk.work(vec![first]), || walk.work(Vec::new()))
}

/// Adds up what the caller's thread and each of the others count.
fn on_threads(threads: usize, own: impl FnOnce() -> usize, other: impl Fn() -> usize + Sync) -> usize {
    let core = sched_getcpu();
    let assist = || {
        leave_core(core);
        other()
    };
    thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(assist)).collect();
        thread::yield_now(); // so that a thread queued on this core gets to leave it
        own() + others.into_iter().map(|other| other.join().unwrap()).sum::<usize>()
    })
}
