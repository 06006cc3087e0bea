//! ripgrep's walker, the `ignore` crate, set up for this job alone and called in the benchmark's own process.

use std::collections::HashSet;
use std::ffi::{CStr, OsStr, OsString, c_char};
use std::os::unix::ffi::OsStrExt;
use std::sync::Mutex;

use ignore::{WalkBuilder, WalkState};

/// Gives `receive` the path of every SKILL.md that is not ignored, relative to `root` and each ended by a NUL.
///
/// # Safety
///
/// `root` and the slash-separated `skip` must be NUL-terminated strings that outlive the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn list_with_ignore(
    root: *const c_char,
    skip: *const c_char,
    threads: usize,
    receive: extern "C" fn(*const u8, usize),
) {
    // SAFETY: the caller's promise, above.
    let (root, skip) = unsafe { (CStr::from_ptr(root).to_bytes(), CStr::from_ptr(skip).to_bytes()) };
    let skip: HashSet<OsString> = skip.split(|&byte| byte == b'/').map(|name| OsStr::from_bytes(name).into()).collect();
    let is_directory = |entry: &ignore::DirEntry| entry.file_type().is_some_and(|kind| kind.is_dir());
    let mut builder = WalkBuilder::new(OsStr::from_bytes(root));
    builder.hidden(false).ignore(false).require_git(false).threads(threads).filter_entry(move |entry| {
        if is_directory(entry) { !skip.contains(entry.file_name()) } else { entry.file_name() == "SKILL.md" }
    });
    let listing = Mutex::new(Vec::new());
    builder.build_parallel().run(|| {
        Box::new(|entry| {
            if let Some(file) = entry.ok().filter(|entry| !is_directory(entry)) {
                let mut listing = listing.lock().unwrap();
                listing.extend_from_slice(&file.path().as_os_str().as_bytes()[root.len() + 1..]);
                listing.push(0);
            }
            WalkState::Continue
        })
    });
    let listing = listing.into_inner().unwrap();
    receive(listing.as_ptr(), listing.len());
}
