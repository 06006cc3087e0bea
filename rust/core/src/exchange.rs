//! `exchange` swaps two folders in one step.
//!
//! A skill is replaced in this way where the system can, so that a process that is killed never leaves the skill's
//! place empty.

use std::path::Path;

/// Swaps two paths. It changes nothing and gives false if either is missing, or the file system cannot do it.
#[cfg(any(target_os = "linux", target_os = "macos"))]
pub fn exchange(one: &Path, other: &Path) -> bool {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE).is_ok()
}

/// Gives false, because this system cannot do it.
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub fn exchange(_: &Path, _: &Path) -> bool {
    false
}
