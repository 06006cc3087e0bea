//! A build reads skills into new segments, until all are read or the time is up.
//!
//! Each thread takes skills from one list, and fills segments of its own. A build that stops at its deadline still
//! gives whole segments, so the next call goes on from there.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Instant;

use super::segment::{Builder, FIELDS, Segment};
use super::words::Tokenizer;
use crate::error::{Error, Result};
use crate::skill::Skill;
use crate::workers::{Interrupted, Workers};

/// This many skills are read however late it is, so that every call gets further, and a small tree needs only one.
pub const ALWAYS_READ: usize = 64;
/// Each thread leaves a segment of its own, and each segment slows a query a little.
const SKILLS_WORTH_A_THREAD: usize = 400;
const MAX_THREADS: usize = 4;

/// Gives the name, the description and the body. A skill whose body cannot be read is still found by the rest.
pub fn fields_of(skill: &Skill) -> [String; FIELDS] {
    [skill.name.clone(), format!("{}\n{}", skill.description, skill.when_to_use), skill.body().unwrap_or_default()]
}

struct Work<'a> {
    skills: &'a [(u64, &'a Skill)],
    next: AtomicUsize,
    stopped: AtomicBool,
    deadline: Option<Instant>,
}

/// Builds segments of `skills`, each of which comes with its key. `keep` is given each segment on the thread that built
/// it.
pub fn segments(
    skills: &[(u64, &Skill)],
    workers: &Workers,
    deadline: Option<Instant>,
    keep: impl Fn(&Segment) + Sync,
    interrupted: Interrupted,
) -> Result<Vec<Segment>> {
    let work = Work { skills, next: AtomicUsize::new(0), stopped: AtomicBool::new(false), deadline };
    let threads = workers.threads().min(MAX_THREADS).min(skills.len() / SKILLS_WORTH_A_THREAD);
    let run = |interrupted: Interrupted| {
        let mut tokenizer = Tokenizer::new();
        std::iter::from_fn(|| work.segment(&mut tokenizer, interrupted)).inspect(&keep).collect::<Vec<_>>()
    };
    let segments = thread::scope(|scope| {
        let start = |_| thread::Builder::new().spawn_scoped(scope, || run(&mut || false)).ok();
        let others: Vec<_> = (1..threads).filter_map(start).collect();
        let mut segments = run(interrupted);
        segments.extend(others.into_iter().flat_map(|other| other.join().unwrap_or_else(|panic| resume_unwind(panic))));
        segments
    });
    if work.stopped.into_inner() { Err(Error::Interrupted) } else { Ok(segments) }
}

impl Work<'_> {
    fn segment(&self, tokenizer: &mut Tokenizer, interrupted: Interrupted) -> Option<Segment> {
        let (mut builder, started) = (Builder::new(), Instant::now());
        // Sorting and storing a segment take up to twice as long as reading its skills did.
        let has_time = || self.deadline.is_none_or(|deadline| Instant::now() + 2 * started.elapsed() < deadline);
        for read in 1.. {
            if builder.is_full() || self.next.load(Relaxed) >= ALWAYS_READ && !has_time() {
                break;
            }
            // Asking takes Python's lock, for which another thread can make us wait.
            if self.stopped.load(Relaxed) || read % 512 == 0 && interrupted() {
                self.stopped.store(true, Relaxed);
                return None;
            }
            let Some(&(key, skill)) = self.skills.get(self.next.fetch_add(1, Relaxed)) else { break };
            let label = (skill.scope.clone(), skill.name.clone());
            builder.add(key, label, fields_of(skill).map(|text| tokenizer.tokens(&text)));
        }
        builder.finish()
    }
}
