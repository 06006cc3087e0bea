//! Swapping two folders in one step, so that no kill can leave a skill's place empty.

use std::path::Path;

/// False if either is missing, or the system or file system cannot do it. Nothing has then changed.
#[cfg(any(target_os = "linux", target_os = "macos"))]
pub fn exchange(one: &Path, other: &Path) -> bool {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE).is_ok()
}

/// This system cannot do it.
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub fn exchange(_: &Path, _: &Path) -> bool {
    false
}
