//! `Postings` are the segments that together hold an index's skills. They follow the disk.
//!
//! A skill's key changes with its file. So to catch up is to see which keys the segments have, and to read the other
//! skills into a new segment. The old postings of an edited skill stay where they are, unused, until their segment is
//! merged.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::build::{self, ALWAYS_READ};
use super::segment::{Builder, Damaged, Seal, Segment};
use crate::cache::Cache;
use crate::error::Result;
use crate::index::Index;
use crate::skill::Skill;
use crate::stamp::{Stamp, digest};
use crate::workers::{Interrupted, Workers};

const MANIFEST: &str = "search";
const SEGMENT: &str = "postings";
const MAX_SMALL_SEGMENTS: usize = 6;
const MERGED_AT_ONCE: usize = 4;

/// A skill that the index no longer has gets this position.
pub const UNUSED: u32 = u32::MAX;

pub struct Part {
    pub segment: Arc<Segment>,
    /// This has the position in the index of each of the segment's skills.
    pub positions: Vec<u32>,
}

#[derive(Default)]
pub struct Postings {
    pub parts: Vec<Part>,
    /// This is the stamp of the index, if the parts hold all of it.
    stamp: Option<Stamp>,
    pub is_whole: bool,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    stamp: Option<Stamp>,
    parts: Vec<(Seal, Vec<u32>)>,
}

/// The refreshed copies of an index share this, which has the postings that were last used with their tree.
#[derive(Default)]
pub struct Latest(Mutex<Option<Arc<Postings>>>);

impl Latest {
    /// Holds the lock for one quick step, so that neither a `fork` nor a caller's predicate can meet it.
    fn with<T>(&self, use_it: impl FnOnce(&mut Option<Arc<Postings>>) -> T) -> T {
        use_it(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Part {
    fn skills_in_use(&self) -> usize {
        self.positions.iter().filter(|&&position| position != UNUSED).count()
    }
}

impl Postings {
    /// Gives the postings of as much of `index` as can be had by the deadline.
    pub fn of(index: &Index, deadline: Option<Instant>, interrupted: Interrupted) -> Result<Arc<Self>> {
        // The few skills of a partial index must not take the place of the whole tree's postings.
        if !index.walked {
            return Ok(Arc::new(Self::default().caught_up(index, None, deadline, interrupted)?));
        }
        let stamp = index.stamp();
        let is_current = |postings: &Arc<Self>| stamp.is_some() && postings.stamp == stamp;
        let latest = index.tree.postings.with(|latest| latest.clone());
        if let Some(latest) = latest.clone().filter(is_current) {
            return Ok(latest);
        }
        let stored = Cache::of(&index.tree).and_then(|cache| Self::stored(&cache)).map(Arc::new);
        if let Some(stored) = stored.clone().filter(is_current) {
            index.tree.postings.with(|latest| latest.replace(stored.clone()));
            return Ok(stored);
        }
        // Another process may have got further. Among equals the stored ones win, since all their files exist.
        let fullest = latest.into_iter().chain(stored).max_by_key(|postings| postings.skills());
        fullest.unwrap_or_default().replaced(index, deadline, interrupted)
    }

    pub fn skills(&self) -> usize {
        self.parts.iter().map(Part::skills_in_use).sum()
    }

    /// Builds postings from the files alone. They are all in memory, so they cannot be damaged.
    pub fn rebuilt(index: &Index, deadline: Option<Instant>, interrupted: Interrupted) -> Result<Arc<Self>> {
        Self::default().replaced(index, deadline, interrupted)
    }

    fn replaced(&self, index: &Index, deadline: Option<Instant>, interrupted: Interrupted) -> Result<Arc<Self>> {
        let cache = Cache::of(&index.tree);
        let fresh = Arc::new(self.caught_up(index, cache.as_ref(), deadline, interrupted)?);
        if let Some(cache) = &cache {
            fresh.store(cache);
        }
        index.tree.postings.with(|latest| latest.replace(fresh.clone()));
        Ok(fresh)
    }

    fn stored(cache: &Cache) -> Option<Self> {
        let manifest = Manifest::read(cache)?;
        let expected = manifest.parts.len();
        let open = |(seal, positions): (Seal, _)| {
            let segment = Segment::open(cache.file(SEGMENT, seal.id).open()?.0, seal).ok()?;
            Some(Part { segment: Arc::new(segment), positions })
        };
        let parts: Vec<_> = manifest.parts.into_iter().filter_map(open).collect();
        let stamp = manifest.stamp.filter(|_| parts.len() == expected);
        Some(Self { parts, stamp, is_whole: stamp.is_some() })
    }

    /// Writes the manifest, and removes the segments that only the one before it had.
    fn store(&self, cache: &Cache) {
        let before = Manifest::read(cache).map(|manifest| manifest.parts).unwrap_or_default();
        let parts = self.parts.iter().map(|part| (part.segment.seal, part.positions.clone())).collect();
        let Ok(bytes) = postcard::to_stdvec(&Manifest { stamp: self.stamp, parts }) else { return };
        cache.file(MANIFEST, ()).write(&bytes);
        for (seal, _) in before {
            if self.parts.iter().all(|part| part.segment.seal.id != seal.id) {
                cache.file(SEGMENT, seal.id).remove();
            }
        }
    }

    /// Keeps the segments that still have skills of `index`, and reads the other skills into new ones.
    fn caught_up(
        &self,
        index: &Index,
        cache: Option<&Cache>,
        deadline: Option<Instant>,
        interrupted: Interrupted,
    ) -> Result<Self> {
        let workers = Workers::new(index.tree.options.threads);
        let is_late = || deadline.is_some_and(|deadline| Instant::now() >= deadline);
        let keep = |segment: &Segment| {
            if let Some((cache, bytes)) = cache.zip(segment.bytes()) {
                cache.file(SEGMENT, segment.seal.id).write(bytes);
            }
        };

        let (stamp, skills) = (index.stamp(), index.stamped_skills());
        let may_give_up = skills.iter().filter(|(_, stamp)| stamp.is_none()).count() > ALWAYS_READ;
        let keys = workers.map(&skills, |&(skill, stamp)| {
            (stamp.is_some() || !may_give_up || !is_late()).then(|| key_of(skill, stamp))
        });
        let Some(keys) = keys.into_iter().collect::<Option<Vec<u64>>>() else {
            // It is not known which postings are still right. They are kept for the next call, and not used in this
            // one.
            let unused =
                |part: &Part| Part { segment: part.segment.clone(), positions: vec![UNUSED; part.positions.len()] };
            return Ok(Self { parts: self.parts.iter().map(unused).collect(), stamp: None, is_whole: false });
        };

        let mut wanted: FxHashMap<u64, u32> = keys.iter().copied().zip(0..).collect();
        let mut parts: Vec<_> = self.parts.iter().filter_map(|part| claim(part.segment.clone(), &mut wanted)).collect();
        let missing = keys.iter().zip(&skills).filter(|(key, _)| wanted.contains_key(key));
        let missing: Vec<(u64, &Skill)> = missing.map(|(&key, (skill, _))| (key, skill.as_ref())).collect();
        let built = build::segments(&missing, &workers, deadline, keep, interrupted)?;
        parts.extend(built.into_iter().filter_map(|segment| claim(Arc::new(segment), &mut wanted)));

        // One merge is made however late it is, or a build in many short calls would leave a segment for each.
        while let Some(merged) = merged_smallest(&mut parts) {
            for part in parts.drain(..MERGED_AT_ONCE) {
                cache.inspect(|cache| cache.file(SEGMENT, part.segment.seal.id).remove());
            }
            keep(&merged.segment);
            parts.push(merged);
            if is_late() {
                break;
            }
        }
        let is_whole = wanted.is_empty();
        Ok(Self { parts, stamp: stamp.filter(|_| is_whole), is_whole })
    }
}

impl Manifest {
    fn read(cache: &Cache) -> Option<Self> {
        postcard::from_bytes(&cache.file(MANIFEST, ()).read()?).ok()
    }
}

/// Gives a key that changes with the skill's file. Without a stamp, only the text can tell whether it has.
fn key_of(skill: &Skill, stamp: Option<Stamp>) -> u64 {
    digest((&skill.scope, &skill.name, stamp, stamp.is_none().then(|| build::fields_of(skill))))
}

/// Takes out of `wanted` the skills that a segment has. `None` if it has none, or is damaged.
fn claim(segment: Arc<Segment>, wanted: &mut FxHashMap<u64, u32>) -> Option<Part> {
    let positions = segment.keys().ok()?.iter().map(|key| wanted.remove(key).unwrap_or(UNUSED)).collect();
    Some(Part { segment, positions }).filter(|part| part.skills_in_use() > 0)
}

/// Merges the smallest segments into one, if there are many small ones, and moves them to the front of `parts`.
fn merged_smallest(parts: &mut [Part]) -> Option<Part> {
    let is_small = |part: &Part| part.segment.is_small(part.skills_in_use(), MERGED_AT_ONCE);
    if parts.iter().filter(|part| is_small(part)).count() <= MAX_SMALL_SEGMENTS {
        return None;
    }
    parts.sort_by_cached_key(|part| (!is_small(part), part.skills_in_use()));
    let mut builder = Builder::new();
    let absorb = |part: &Part| builder.absorb(&part.segment, |skill| part.positions[skill] != UNUSED);
    parts[..MERGED_AT_ONCE].iter().try_for_each::<_, std::result::Result<(), Damaged>>(absorb).ok()?;
    let segment = Arc::new(builder.finish()?);
    let positions = parts[..MERGED_AT_ONCE].iter().flat_map(|part| part.positions.iter().copied());
    Some(Part { segment, positions: positions.filter(|&position| position != UNUSED).collect() })
}
