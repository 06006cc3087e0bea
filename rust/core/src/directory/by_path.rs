//! The lister of the standard library, for the systems that `by_descriptor` does not serve.

use std::ffi::OsStr;
use std::io;
use std::path::Path;

use crate::facts;
use crate::fs::Kind;
use crate::stamp::Stamp;

pub struct Directory(std::fs::ReadDir, Option<Stamp>);

/// The standard library opens a directory only by its path.
pub enum Anchor {}

impl Directory {
    pub fn open(path: &Path, _: Option<(&Anchor, &OsStr)>) -> io::Result<Self> {
        // Opening may already read entries, so the stamp comes first.
        let stamp = facts::is_recording().then(|| Stamp::of(path)).flatten();
        // Which error a file gives depends on the file system, so each becomes ERROR_DIRECTORY.
        let explained = |error| if cfg!(windows) && path.is_file() { io::Error::from_raw_os_error(267) } else { error };
        Ok(Self(path.read_dir().map_err(explained)?, stamp))
    }

    pub fn stamp(&self) -> Option<Stamp> {
        self.1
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
