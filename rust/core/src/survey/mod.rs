//! A `Survey` is the record of a whole walk, from which the next one starts.
//!
//! A survey has a node for each directory that was entered, and for each that was refused because of something on the
//! disk. A node holds the facts that entering it rested on, which for most is just the directory's stamp. The next walk
//! first checks all those facts. It then goes down from the root as usual, but takes over unseen each subtree whose
//! facts all hold and whose parent hands down the same rules as before.

mod check;
mod draft;
#[cfg(fuzzing)]
mod fuzzing;
mod revisit;

use std::borrow::Cow;
use std::sync::Arc;

use bstr::BStr;
#[cfg(fuzzing)]
pub use fuzzing::fuzz_stored_index;
use serde::{Deserialize, Serialize};

use crate::cache::Pieces;
use crate::held::Held;
use crate::scope::Scope;
use crate::stored;
use crate::workers::Workers;

const ROOT: u32 = 0;
/// A survey is stored only if it has this many directories and skills. Fewer are as quick to walk as to load and check.
const WORTH_STORING: usize = 64;

#[derive(Serialize, Deserialize)]
struct Node<'a> {
    #[serde(borrow)]
    name: &'a BStr,
    is_link: bool,
    #[serde(with = "postcard::fixint::le")]
    handed_down: u64,
    #[serde(borrow)]
    facts: Option<&'a BStr>,
}

/// Nodes are numbered, each after its parent. They stay packed, so that reading a stored survey need not build them.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Survey {
    #[serde(skip)]
    packed: Vec<u8>,
    /// Each node ends at this offset in `packed`.
    ends: Vec<u32>,
    parents: Vec<u32>,
    /// These are sorted by the number of their node.
    held: Vec<(u32, Held)>,
}

impl Survey {
    pub fn held(&self) -> impl Iterator<Item = &Held> {
        self.held.iter().map(|(_, held)| held)
    }

    pub fn is_worth_storing(&self) -> bool {
        let is_stamped = |&number: &u32| self.node(number).is_some_and(|node| node.facts.is_some());
        let files = self.held().filter_map(|held| held.scope.as_ref()).map(|scope| scope.basis.stamped_files());
        (0..self.len() as u32).filter(is_stamped).take(WORTH_STORING).count() + files.sum::<usize>() >= WORTH_STORING
    }

    /// Encodes the survey, with the packed nodes as the last piece.
    pub fn encode(&self, workers: &Workers) -> Option<Vec<Cow<'_, [u8]>>> {
        let pieces = stored::encode(self, self.held().filter_map(|held| held.scope.as_ref()), workers)?;
        Some(pieces.into_iter().map(Cow::Owned).chain([Cow::Borrowed(self.packed.as_slice())]).collect())
    }

    /// Decodes a survey. Whatever the bytes are, one that it gives is safe to use.
    pub fn decode(pieces: &impl Pieces, workers: &Workers) -> Option<Self> {
        fn scopes(survey: &mut Survey) -> Vec<&mut Arc<Scope>> {
            survey.held.iter_mut().filter_map(|(_, held)| held.scope.as_mut()).collect()
        }
        let last = pieces.count().checked_sub(1)?;
        let survey = Self { packed: pieces.get(last)?, ..stored::decode(pieces, last, scopes, workers)? };
        let is_tree = survey.parents.len() == survey.len()
            && survey
                .parents
                .iter()
                .zip(0..)
                .all(|(&parent, number)| parent < number || (parent, number) == (ROOT, ROOT))
            && survey.held.is_sorted_by(|(one, _), (next, _)| one < next)
            && survey.held.iter().all(|(number, held)| (*number as usize) < survey.len() && held.is_below_root());
        is_tree.then_some(survey)
    }

    fn len(&self) -> usize {
        self.ends.len()
    }

    fn root(&self) -> Option<u32> {
        (self.len() > 0).then_some(ROOT)
    }

    fn parent(&self, number: u32) -> u32 {
        self.parents[number as usize]
    }

    fn packed_node(&self, number: u32) -> &[u8] {
        let start = number.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        self.packed.get(start as usize..self.ends[number as usize] as usize).unwrap_or_default()
    }

    fn node(&self, number: u32) -> Option<Node<'_>> {
        postcard::from_bytes(self.packed_node(number)).ok()
    }

    fn held_at(&self, number: u32) -> Option<&Held> {
        self.held.binary_search_by_key(&number, |(number, _)| *number).ok().map(|found| &self.held[found].1)
    }

    fn push(&mut self, parent: u32, packed_node: &[u8], held: Option<Held>) -> u32 {
        let number = self.len() as u32;
        self.packed.extend_from_slice(packed_node);
        self.ends.push(self.packed.len() as u32);
        self.parents.push(parent);
        self.held.extend(held.map(|held| (number, held)));
        number
    }
}
