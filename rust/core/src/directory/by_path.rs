//! This lister serves the systems that `by_descriptor` does not, such as Windows.
//!
//! It has the same methods, on top of the standard library. That opens a directory only by its path, so there is never
//! an `Anchor`.

use std::ffi::OsStr;
use std::io;
use std::path::Path;

use crate::fs::Kind;
use crate::stamp::Stamp;

pub struct Directory(std::fs::ReadDir);

pub enum Anchor {}

impl Directory {
    pub fn open(path: &Path, _: Option<(&Anchor, &OsStr)>) -> io::Result<Self> {
        // Which error a file gives depends on the file system, so each becomes ERROR_DIRECTORY.
        let explained = |error| if cfg!(windows) && path.is_file() { io::Error::from_raw_os_error(267) } else { error };
        Ok(Self(path.read_dir().map_err(explained)?))
    }

    /// Gives no stamp, because the change times of these systems cannot be relied on.
    pub fn stamp(&self) -> Option<Stamp> {
        None
    }

    pub fn into_anchor(self) -> Option<Anchor> {
        None
    }

    pub fn list(&mut self, mut each: impl FnMut(&OsStr, Kind)) -> io::Result<()> {
        for entry in &mut self.0 {
            let entry = entry?;
            each(&entry.file_name(), entry.file_type().map_or(Kind::Directory, Kind::from));
        }
        Ok(())
    }
}
