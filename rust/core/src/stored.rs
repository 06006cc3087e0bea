//! This module turns a value that holds scopes into the pieces of a cache file, and back.
//!
//! The first piece is the value, without the scopes' skill files. Those are most of the bytes, so they have pieces of
//! their own, which are written and read on all cores.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::basis::SkillFile;
use crate::cache::Pieces;
use crate::scope::Scope;
use crate::workers::Workers;

const FILES_IN_A_PIECE: usize = 128;

/// Encodes `value`, and then the files of `scopes`, which are the scopes in it.
pub(crate) fn encode<'a>(
    value: &impl Serialize,
    scopes: impl Iterator<Item = &'a Arc<Scope>>,
    workers: &Workers,
) -> Option<Vec<Vec<u8>>> {
    let (counts, files): (Vec<_>, Vec<_>) = scopes.map(|scope| (scope.basis.files.len(), &scope.basis.files)).unzip();
    let files: Vec<&SkillFile> = files.into_iter().flatten().collect();
    let rest = workers.batches(files.len(), FILES_IN_A_PIECE, |batch| postcard::to_stdvec(&files[batch]).ok());
    [postcard::to_stdvec(&(value, counts)).ok()].into_iter().chain(rest).collect()
}

/// Decodes the first `count` pieces. `scopes` must find the value's scopes in the order in which `encode` was given
/// them.
pub(crate) fn decode<T: DeserializeOwned>(
    pieces: &impl Pieces,
    count: usize,
    scopes: impl FnOnce(&mut T) -> Vec<&mut Arc<Scope>>,
    workers: &Workers,
) -> Option<T> {
    let (mut value, counts): (T, Vec<usize>) = postcard::from_bytes(&pieces.get(0)?).ok()?;
    let batches = workers.batches(count.checked_sub(1)?, 1, |batch| {
        postcard::from_bytes::<Vec<SkillFile>>(&pieces.get(1 + batch.start)?).ok()
    });
    let mut left: usize = batches.iter().map(|batch| batch.as_ref().map(Vec::len)).sum::<Option<_>>()?;
    let mut files = batches.into_iter().flatten().flatten();
    for (scope, count) in scopes(&mut value).into_iter().zip(counts) {
        left = left.checked_sub(count)?;
        let mut own = Vec::with_capacity(count);
        own.extend(files.by_ref().take(count));
        Arc::get_mut(scope)?.restore(own);
    }
    Some(value)
}
