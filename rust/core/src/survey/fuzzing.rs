//! `rust/fuzz` runs this on arbitrary pieces of a stored index.
//!
//! It starts behind the checksums, which no random input would pass, and touches no file.

use std::path::Path;

use super::check::Trail;
use super::draft::Draft;
use super::{ROOT, Survey};
use crate::cache::Pieces;
use crate::trie::{Below, Trie};
use crate::workers::Workers;

impl<T: AsRef<[u8]> + Sync> Pieces for Vec<T> {
    fn count(&self) -> usize {
        self.len()
    }

    fn get(&self, number: usize) -> Option<Vec<u8>> {
        self.as_slice().get(number).map(|piece| piece.as_ref().to_vec())
    }
}

/// Checks that whatever is accepted can be used as a walk uses it, and is the same after it has been stored again.
pub fn fuzz_stored_index(pieces: Vec<&[u8]>) {
    let workers = Workers::new(Some(1));
    let Some(survey) = Survey::decode(&pieces, &workers) else { return };
    let (mut trail, mut trie) = (Trail::new(&survey, Path::new("/root")), Trie::default());
    let mut draft = Draft::default();
    draft.survey.push(ROOT, &[], None);
    for number in 1..survey.len() as u32 {
        let path = survey.node(number).and_then(|node| trail.path_of(number, node.name));
        assert!(path.is_none_or(|path| path.starts_with(b"/root/")));
        draft.kept.extend((survey.parent(number) == ROOT).then_some((number, ROOT)));
    }
    for held in survey.held() {
        trie.set(&held.relative, held.scope.clone(), Below::Keep);
    }
    let kept = draft.finish(&survey);
    assert_eq!(kept.len(), survey.len().max(1), "a node was lost");
    let again = kept.encode(&workers).and_then(|pieces| Survey::decode(&pieces, &workers));
    assert!(again.is_some_and(|again| again.parents == kept.parents && again.held == kept.held));
}
