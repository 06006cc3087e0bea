//! A `Segment` holds the postings of some skills: for each term, which of them have it, and how often. It never
//! changes.
//!
//! It is a row of blocks, and then a table with the end and the checksum of each, so that a query reads and checks only
//! what it needs. The blocks are the skills' lengths, their keys, their labels in groups, and the terms in buckets by
//! their first bits. A term is its last 32 bits, a count of 16 bits, and that many postings of 24 bits.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fs::File;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::words::{TERM_BITS, Term, Token};
use crate::cache::read_at;

pub const FIELDS: usize = 3;
pub const MAX_SKILLS: usize = 1 << 12;
/// This bounds the memory that one thread needs, at 8 bytes each.
const MAX_ENTRIES: usize = 6 << 20;

/// A posting holds the skill's number, and below it the counts in the name, the description and the body.
const COUNT_SHIFTS: [u32; FIELDS] = [10, 7, 0];
const MAX_COUNTS: [u32; FIELDS] = [3, 7, 127];
const COUNT_BITS: u32 = 12;
const POSTING_BITS: u32 = 24;

const LENGTHS: usize = 0;
const KEYS: usize = 1;
const FIRST_LABELS: usize = 2;
const LABELS_IN_A_BLOCK: usize = 64;
const FIRST_BUCKET: usize = FIRST_LABELS + MAX_SKILLS / LABELS_IN_A_BLOCK;
const MIN_BUCKET_BITS: u32 = TERM_BITS - u32::BITS;
const MAX_BUCKET_BITS: u32 = 13;
const ENTRIES_IN_A_BUCKET: usize = 256;
const ROW_BYTES: usize = 8;

/// A stored block is not what was written.
pub struct Damaged;

/// A label is a skill's scope and name, by which an index finds it.
pub type Label = (Option<OsString>, String);

#[derive(Clone, Copy)]
pub struct Posting(u32);

impl Posting {
    pub fn all(bytes: &[u8]) -> impl ExactSizeIterator<Item = Self> {
        bytes.as_chunks().0.iter().map(Self::read)
    }

    pub fn find(bytes: &[u8], skill: usize) -> Option<Self> {
        let postings = bytes.as_chunks().0;
        postings.binary_search_by_key(&skill, |each| Self::read(each).skill()).ok().map(|at| Self::read(&postings[at]))
    }

    fn read(&[low, middle, high]: &[u8; 3]) -> Self {
        Self(u32::from_le_bytes([low, middle, high, 0]))
    }

    fn of_entry(entry: u64) -> Self {
        Self(entry as u32 & ((1 << POSTING_BITS) - 1))
    }

    pub fn skill(self) -> usize {
        (self.0 >> COUNT_BITS) as usize
    }

    pub fn count(self, field: usize) -> u32 {
        self.0 >> COUNT_SHIFTS[field] & MAX_COUNTS[field]
    }

    fn plus(self, other: Self) -> Self {
        let sum = |field: usize| (self.count(field) + other.count(field)).min(MAX_COUNTS[field]) << COUNT_SHIFTS[field];
        Self(self.0 >> COUNT_BITS << COUNT_BITS | (0..FIELDS).map(sum).sum::<u32>())
    }
}

/// A seal is what is needed to open a segment and trust it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Seal {
    /// This is the table's checksum, which so covers every block.
    pub id: u64,
    table_start: usize,
    bucket_bits: u32,
}

enum Source {
    Memory(Vec<u8>),
    File(File),
}

pub struct Segment {
    pub seal: Seal,
    source: Source,
    table: Vec<u8>,
    /// These are the lengths of each skill's fields, in tokens.
    pub lengths: Vec<[u16; FIELDS]>,
}

impl Segment {
    pub fn open(file: File, seal: Seal) -> Result<Self, Damaged> {
        let size = (FIRST_BUCKET + (1 << seal.bucket_bits)) * ROW_BYTES;
        let table = read_at(&file, seal.table_start, size).filter(|table| XxHash3_64::oneshot(table) == seal.id);
        let mut segment = Self { seal, source: Source::File(file), table: table.ok_or(Damaged)?, lengths: Vec::new() };
        segment.lengths = segment.decoded(LENGTHS)?;
        Ok(segment)
    }

    /// Gives the bytes to store, for a segment that was built in this process.
    pub fn bytes(&self) -> Option<&[u8]> {
        if let Source::Memory(bytes) = &self.source { Some(bytes) } else { None }
    }

    /// Says whether several such segments fit in one.
    pub fn is_small(&self, skills_in_use: usize, several: usize) -> bool {
        // An entry takes at least three bytes.
        skills_in_use <= MAX_SKILLS / several
            && self.seal.table_start / 3 * skills_in_use / self.lengths.len() <= MAX_ENTRIES / several
    }

    /// Gives each skill's key, which says what its postings were made from.
    pub fn keys(&self) -> Result<Vec<u64>, Damaged> {
        Ok(self.block(KEYS)?.as_chunks().0.iter().map(|&key| u64::from_le_bytes(key)).collect())
    }

    pub fn label(&self, skill: usize) -> Result<Label, Damaged> {
        let labels: Vec<Label> = self.decoded(FIRST_LABELS + skill / LABELS_IN_A_BLOCK)?;
        labels.into_iter().nth(skill % LABELS_IN_A_BLOCK).ok_or(Damaged)
    }

    pub fn postings(&self, term: Term) -> Result<Vec<u8>, Damaged> {
        let bucket = self.block(FIRST_BUCKET + (term.0 >> (TERM_BITS - self.seal.bucket_bits)) as usize)?;
        let found = terms_in(&bucket).find(|&(last_bits, _)| last_bits == term.0 as u32);
        Ok(found.map(|(_, postings)| postings.to_vec()).unwrap_or_default())
    }

    fn decoded<T: for<'a> Deserialize<'a>>(&self, block: usize) -> Result<T, Damaged> {
        postcard::from_bytes(&self.block(block)?).map_err(|_| Damaged)
    }

    fn block(&self, block: usize) -> Result<Cow<'_, [u8]>, Damaged> {
        let number = |at: usize| u32::from_le_bytes(self.table.as_chunks().0[at]);
        let start = block.checked_sub(1).map_or(0, |before| number(2 * before)) as usize;
        let end = number(2 * block) as usize;
        match &self.source {
            Source::Memory(bytes) => Ok(Cow::Borrowed(&bytes[start..end])),
            Source::File(file) => {
                let bytes = read_at(file, start, end - start).filter(|bytes| checksum(bytes) == number(2 * block + 1));
                bytes.map(Cow::Owned).ok_or(Damaged)
            }
        }
    }
}

fn checksum(block: &[u8]) -> u32 {
    XxHash3_64::oneshot(block) as u32
}

fn terms_in(mut bucket: &[u8]) -> impl Iterator<Item = (u32, &[u8])> {
    std::iter::from_fn(move || {
        let (last_bits, rest) = bucket.split_first_chunk()?;
        let (count, rest) = rest.split_first_chunk()?;
        let postings;
        (postings, bucket) = rest.split_at_checked(3 * usize::from(u16::from_le_bytes(*count)))?;
        Some((u32::from_le_bytes(*last_bits), postings))
    })
}

pub struct Builder {
    /// An entry is a term and below it a posting, so sorting groups them. They are kept apart by the term's first bits,
    /// which makes each part small enough to sort within the processor's cache.
    parts: Vec<Vec<u64>>,
    entries: usize,
    lengths: Vec<[u16; FIELDS]>,
    keys: Vec<u64>,
    labels: Vec<Label>,
}

impl Builder {
    pub fn new() -> Self {
        let (lengths, keys, labels) = Default::default();
        Self { parts: vec![Vec::new(); 1 << MIN_BUCKET_BITS], entries: 0, lengths, keys, labels }
    }

    pub fn is_full(&self) -> bool {
        self.keys.len() == MAX_SKILLS || self.entries >= MAX_ENTRIES
    }

    pub fn add(&mut self, key: u64, label: Label, fields: [Vec<Token>; FIELDS]) {
        let skill = self.begin(key, label, fields.each_ref().map(|tokens| tokens.len().try_into().unwrap_or(u16::MAX)));
        for (tokens, shift) in fields.iter().zip(COUNT_SHIFTS) {
            let once = Posting(skill | 1 << shift);
            tokens.iter().for_each(|token| self.push(token.term, once));
            tokens.windows(2).for_each(|pair| self.push(pair[0].pair_with(pair[1]), once));
        }
    }

    /// Takes over some skills of a segment, without reading their files.
    pub fn absorb(&mut self, segment: &Segment, is_wanted: impl Fn(usize) -> bool) -> Result<(), Damaged> {
        let (mut labels, mut renumbered) = (Vec::<Label>::new(), Vec::new());
        for (skill, key) in segment.keys()?.into_iter().enumerate() {
            if skill % LABELS_IN_A_BLOCK == 0 {
                labels = segment.decoded(FIRST_LABELS + skill / LABELS_IN_A_BLOCK)?;
            }
            let label = std::mem::take(&mut labels[skill % LABELS_IN_A_BLOCK]);
            renumbered.push(is_wanted(skill).then(|| self.begin(key, label, segment.lengths[skill])));
        }
        for bucket in 0..1 << segment.seal.bucket_bits {
            let first_bits = (bucket as u64) << (TERM_BITS - segment.seal.bucket_bits);
            for (last_bits, postings) in terms_in(&segment.block(FIRST_BUCKET + bucket)?) {
                for posting in Posting::all(postings) {
                    if let Some(skill) = renumbered[posting.skill()] {
                        let counts = posting.0 & ((1 << COUNT_BITS) - 1);
                        self.push(Term(first_bits | u64::from(last_bits)), Posting(skill | counts));
                    }
                }
            }
        }
        Ok(())
    }

    /// Returns the new skill's number, as a posting has it.
    fn begin(&mut self, key: u64, label: Label, lengths: [u16; FIELDS]) -> u32 {
        self.keys.push(key);
        self.labels.push(label);
        self.lengths.push(lengths);
        (self.keys.len() as u32 - 1) << COUNT_BITS
    }

    fn push(&mut self, term: Term, posting: Posting) {
        self.parts[(term.0 >> u32::BITS) as usize].push(term.0 << POSTING_BITS | u64::from(posting.0));
        self.entries += 1;
    }

    /// Writes the segment, unless no skill was added.
    pub fn finish(self) -> Option<Segment> {
        self.keys.first()?;
        let bucket_bits = (self.entries / ENTRIES_IN_A_BUCKET).max(1).ilog2().clamp(MIN_BUCKET_BITS, MAX_BUCKET_BITS);
        let mut blocks = Blocks { bytes: Vec::with_capacity(6 * self.entries), table: Vec::new(), start: 0 };
        blocks.add(&postcard::to_stdvec(&self.lengths).ok()?);
        blocks.add(&self.keys.iter().flat_map(|key| key.to_le_bytes()).collect::<Vec<_>>());
        for labels in self.labels.chunks(LABELS_IN_A_BLOCK) {
            blocks.add(&postcard::to_stdvec(labels).ok()?);
        }
        for mut part in self.parts {
            part.sort_unstable();
            for entries in part.chunk_by(|one, other| (one ^ other) >> POSTING_BITS == 0) {
                blocks.end_all_before(FIRST_BUCKET + (entries[0] >> (u64::BITS - bucket_bits)) as usize);
                write_term(entries, &mut blocks.bytes);
            }
        }
        blocks.end_all_before(FIRST_BUCKET + (1 << bucket_bits));
        let Blocks { mut bytes, table, .. } = blocks;
        let seal = Seal { id: XxHash3_64::oneshot(&table), table_start: bytes.len(), bucket_bits };
        bytes.extend(&table);
        bytes.shrink_to_fit();
        Some(Segment { seal, source: Source::Memory(bytes), table, lengths: self.lengths })
    }
}

fn write_term(entries: &[u64], bytes: &mut Vec<u8>) {
    bytes.extend_from_slice(&((entries[0] >> POSTING_BITS) as u32).to_le_bytes());
    let count_at = bytes.len();
    bytes.extend_from_slice(&[0; 2]);
    let mut count = 0_u16;
    for of_one_skill in entries.chunk_by(|one, other| (one ^ other) >> COUNT_BITS == 0) {
        let rest = of_one_skill[1..].iter().copied().map(Posting::of_entry);
        bytes.extend_from_slice(&rest.fold(Posting::of_entry(of_one_skill[0]), Posting::plus).0.to_le_bytes()[..3]);
        count += 1;
    }
    bytes[count_at..count_at + 2].copy_from_slice(&count.to_le_bytes());
}

struct Blocks {
    bytes: Vec<u8>,
    table: Vec<u8>,
    /// The block that is being written starts here.
    start: usize,
}

impl Blocks {
    fn add(&mut self, block: &[u8]) {
        self.bytes.extend_from_slice(block);
        self.end_all_before(self.table.len() / ROW_BYTES + 1);
    }

    #[inline]
    fn end_all_before(&mut self, block: usize) {
        while self.table.len() < block * ROW_BYTES {
            self.table.extend((self.bytes.len() as u32).to_le_bytes());
            self.table.extend(checksum(&self.bytes[self.start..]).to_le_bytes());
            self.start = self.bytes.len();
        }
    }
}
