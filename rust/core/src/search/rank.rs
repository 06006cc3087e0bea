//! A `Ranking` scores skills by BM25, once for each field, with that field's own measure of how rare a term is.
//!
//! `Hits` reads the postings of a query once. They can then be ranked several times, each time as if some skills did
//! not exist.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::postings::{Postings, UNUSED};
use super::query::Query;
use super::segment::{Damaged, FIELDS, Posting};

const FIELD_WEIGHTS: [f32; FIELDS] = [0.5, 0.75, 1.0];
/// These two are BM25's k1 and b.
const SATURATION: f32 = 1.2;
const LENGTH_EFFECT: f32 = 0.85;
/// This many skills with no word of the query are counted in. Among three skills, no word would otherwise be rare.
const IMAGINED_SKILLS: f32 = 10.0;
/// Past this many postings, the query's commonest terms, which tell skills apart the least, are not scored.
const MAX_POSTINGS: usize = 400_000;

/// A place says where a skill is in the postings.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub part: u32,
    pub skill: u32,
}

/// The hits are the postings of a query's terms.
pub struct Hits<'a> {
    postings: &'a Postings,
    query: &'a Query,
    /// These are by part, and then by term.
    lists: Vec<Vec<Vec<u8>>>,
    /// This says for each term whether it is within `MAX_POSTINGS`.
    is_scored: Vec<bool>,
}

pub struct Ranking<'a> {
    hits: &'a Hits<'a>,
    /// Each term can add at most this much in each field.
    worth: Vec<[f32; FIELDS]>,
    pub skills: usize,
    pub average_lengths: [f32; FIELDS],
    /// Scores wait here as their bits, which for positive numbers have the same order. Among equals, the first in the
    /// index comes first.
    waiting: BinaryHeap<(u32, Reverse<u32>, Place)>,
}

impl<'a> Hits<'a> {
    pub fn read(postings: &'a Postings, query: &'a Query) -> Result<Self, Damaged> {
        let lists =
            postings.parts.iter().map(|part| query.terms.keys().map(|&term| part.segment.postings(term)).collect());
        let lists: Vec<Vec<Vec<u8>>> = lists.collect::<Result<_, _>>()?;
        let size = |term: usize| lists.iter().map(|lists| Posting::all(&lists[term]).len()).sum::<usize>();
        let mut rarest_first: Vec<_> = (0..query.terms.len()).map(|term| (size(term), term)).collect();
        rarest_first.sort_unstable();
        let (mut is_scored, mut total) = (vec![false; query.terms.len()], 0);
        for (size, term) in rarest_first {
            is_scored[term] = total < MAX_POSTINGS;
            total += size;
        }
        Ok(Self { postings, query, lists, is_scored })
    }

    /// Ranks as if the skills at `left_out` did not exist.
    pub fn rank(&self, left_out: &[Place]) -> Ranking<'_> {
        let parts = &self.postings.parts;
        let mut positions: Vec<_> = parts.iter().map(|part| part.positions.clone()).collect();
        left_out.iter().for_each(|place| positions[place.part as usize][place.skill as usize] = UNUSED);

        let (mut skills, mut total_lengths) = (0, [0_u64; FIELDS]);
        let mut holders = vec![[0_u32; FIELDS]; self.query.terms.len()];
        for ((part, lists), positions) in parts.iter().zip(&self.lists).zip(&positions) {
            for (lengths, _) in part.segment.lengths.iter().zip(positions).filter(|&(_, &at)| at != UNUSED) {
                skills += 1;
                (0..FIELDS).for_each(|field| total_lengths[field] += u64::from(lengths[field]));
            }
            for ((list, holders), &is_scored) in lists.iter().zip(&mut holders).zip(&self.is_scored) {
                if !is_scored {
                    *holders = [skills as u32; FIELDS];
                    continue;
                }
                for posting in Posting::all(list).filter(|posting| positions[posting.skill()] != UNUSED) {
                    (0..FIELDS).for_each(|field| holders[field] += u32::from(posting.count(field) > 0));
                }
            }
        }

        // A term that one skill has counts as 1, so that scores are on one scale in trees of any size.
        let rarity = |holders: u32| ((skills as f32 + IMAGINED_SKILLS + 1.0) / (holders as f32 + 0.5)).ln();
        let worth = self.query.terms.values().zip(holders).map(|(asked, holders)| {
            std::array::from_fn(|field| asked.weight * FIELD_WEIGHTS[field] * rarity(holders[field]) / rarity(1))
        });
        let average_lengths = total_lengths.map(|total| (total as f32 / skills.max(1) as f32).max(1.0));
        let mut ranking =
            Ranking { hits: self, worth: worth.collect(), skills, average_lengths, waiting: BinaryHeap::new() };
        let mut found = Vec::new();
        for (part, positions) in (0..).zip(&positions) {
            let scores = (0..).zip(ranking.scores(part as usize)).zip(positions);
            let matching = scores.filter(|&((_, score), &position)| score > 0.0 && position != UNUSED);
            found.extend(matching.map(|((skill, score), &at)| (score.to_bits(), Reverse(at), Place { part, skill })));
        }
        ranking.waiting = found.into();
        ranking
    }
}

impl Ranking<'_> {
    /// Takes the best skill that has not been taken yet, with its score.
    pub fn take(&mut self) -> Option<(Place, f32)> {
        self.waiting.pop().map(|(score, _, place)| (place, f32::from_bits(score)))
    }

    pub fn lengths(&self, place: Place) -> [u16; FIELDS] {
        self.hits.postings.parts[place.part as usize].segment.lengths[place.skill as usize]
    }

    /// Gives what each term adds to one skill's score, in each field.
    pub fn gains(&self, place: Place) -> Vec<[f32; FIELDS]> {
        let damping = self.damping(self.lengths(place));
        let gain_of = |(list, worth): (&Vec<u8>, _)| {
            Posting::find(list, place.skill as usize).map(|posting| gain(posting, worth, &damping)).unwrap_or_default()
        };
        self.hits.lists[place.part as usize].iter().zip(&self.worth).map(gain_of).collect()
    }

    fn scores(&self, part: usize) -> Vec<f32> {
        let lengths = &self.hits.postings.parts[part].segment.lengths;
        let damping: Vec<_> = lengths.iter().map(|&lengths| self.damping(lengths)).collect();
        let mut scores = vec![0.0; lengths.len()];
        let terms = self.hits.lists[part].iter().zip(&self.worth).zip(&self.hits.is_scored);
        for ((list, worth), _) in terms.filter(|&(_, &is_scored)| is_scored) {
            for posting in Posting::all(list) {
                scores[posting.skill()] += gain(posting, worth, &damping[posting.skill()]).iter().sum::<f32>();
            }
        }
        scores
    }

    /// Says how many times a term must occur in each field to add half its worth.
    fn damping(&self, lengths: [u16; FIELDS]) -> [f32; FIELDS] {
        std::array::from_fn(|field| {
            SATURATION * (1.0 - LENGTH_EFFECT + LENGTH_EFFECT * f32::from(lengths[field]) / self.average_lengths[field])
        })
    }
}

#[inline]
fn gain(posting: Posting, worth: &[f32; FIELDS], damping: &[f32; FIELDS]) -> [f32; FIELDS] {
    std::array::from_fn(|field| {
        let count = posting.count(field) as f32;
        worth[field] * count / (count + damping[field])
    })
}
