//! This module reads which files are in git's index. Git ignores none of those, whatever its patterns say.
//!
//! Asking decodes the whole index, so a caller asks only after a pattern has matched.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use gix_index::{File, decode, hash};

use super::repository::Repository;

const MAX_ALLOCATION_BYTES: usize = 1 << 30;

/// Lists the tracked files below a real path, and the folders between. It lists nothing if no index can be read.
pub(crate) fn tracked_below(folder: &Path) -> HashSet<PathBuf> {
    let read = || {
        let repository = Repository::around(folder)?;
        let file = Some(repository.git_dir.join("index")).filter(|file| crate::fs::is_file(file))?;
        let options = decode::Options {
            thread_limit: Some(1),
            alloc_limit_bytes: Some(MAX_ALLOCATION_BYTES),
            ..Default::default()
        };
        let index = File::at(file, hash::Kind::Sha1, true, options).ok()?;
        let prefix = gix_path::into_bstr(folder.strip_prefix(&repository.worktree).ok()?).ok()?;
        let mut tracked = HashSet::new();
        for entry in index.prefixed_entries(&gix_path::to_unix_separators_on_windows(prefix))? {
            let path = repository.worktree.join(gix_path::from_byte_slice(entry.path(&index)).ok()?);
            tracked.extend(path.ancestors().take_while(|path| path.starts_with(folder)).map(Path::to_owned));
        }
        Some(tracked)
    };
    read().unwrap_or_default()
}
