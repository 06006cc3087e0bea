//! Scopes as the pieces of a cache file. Their skill files are most of the bytes, so those have pieces of their own,
//! which are written and read on all cores.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::basis::SkillFile;
use crate::cache::Pieces;
use crate::scope::Scope;
use crate::workers::Workers;

const FILES_IN_A_PIECE: usize = 128;

/// The first piece is `value`, in which a scope leaves out its files. The rest are the files of `scopes`.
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

/// The inverse of `encode`, for the first `count` pieces. `scopes` must find them in the order in which they were given.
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
