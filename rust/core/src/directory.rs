//! Listing a directory, which is nearly all that a walk does.

#![allow(clippy::disallowed_methods, reason = "this is where they are wrapped")]

use std::ffi::OsStr;
use std::io;
use std::path::Path;

pub(crate) use platform::Anchor;

use crate::facts::{self, Question};
use crate::fs::{self, Kind};

/// An open directory. Its stamp is noted as a fact, before anything is listed.
pub(crate) struct Directory(platform::Directory);

impl Directory {
    /// `entry` is the same directory, as a name in its open parent.
    pub fn open(path: &Path, entry: Option<(&Anchor, &OsStr)>) -> io::Result<Self> {
        let directory = platform::Directory::open(path, entry).inspect_err(|error| fs::note_failure(path, error))?;
        facts::note(Question::Content, path, || directory.stamp());
        Ok(Self(directory))
    }

    pub fn list(&mut self, each: impl FnMut(&OsStr, Kind)) -> io::Result<()> {
        self.0.list(each).inspect_err(|_| facts::note_unknown())
    }

    /// `fs::kind` of an entry. `path` is this directory's.
    pub fn kind(&self, path: &Path, name: &OsStr) -> io::Result<Kind> {
        #[cfg(any(target_os = "linux", target_os = "macos"))]
        if !facts::is_recording() {
            return self.0.look_up(name);
        }
        fs::kind(&fs::join(path, name))
    }

    pub fn into_anchor(self) -> Option<Anchor> {
        self.0.into_anchor()
    }
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
mod by_descriptor;
#[cfg(any(test, not(any(target_os = "linux", target_os = "macos"))))]
mod by_path;

#[cfg(any(target_os = "linux", target_os = "macos"))]
use by_descriptor as platform;
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
use by_path as platform;
