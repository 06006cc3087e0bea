//! The floor of checking a stored index: one `statat` for each of a list of paths, on all cores.

use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustix::fs::{AtFlags, CWD, Mode, openat, statat};

use crate::{DIRECTORY, on_threads};

const BATCH: usize = 256;

/// Counts how many of `paths`, which start at `root`, exist.
///
/// # Safety
///
/// `root` and each of the `count` paths must be NUL-terminated strings that outlive the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn count_present(
    root: *const c_char,
    paths: *const usize,
    count: usize,
    threads: usize,
) -> usize {
    // SAFETY: the caller's promise, above. The paths are taken as addresses, which threads may share.
    let (root, paths) = unsafe { (CStr::from_ptr(root), std::slice::from_raw_parts(paths, count)) };
    let Ok(root) = openat(CWD, root, DIRECTORY, Mode::empty()) else {
        return 0;
    };
    // SAFETY: the same promise.
    let exists = |path: usize| statat(&root, unsafe { CStr::from_ptr(path as _) }, AtFlags::empty()).is_ok();
    let next = AtomicUsize::new(0);
    let work = || {
        let batches = std::iter::from_fn(|| paths.chunks(BATCH).nth(next.fetch_add(1, Relaxed)));
        batches.flatten().filter(|&&path| exists(path)).count()
    };
    on_threads(threads, work, work)
}
