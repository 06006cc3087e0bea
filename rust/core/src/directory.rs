//! A `Directory` lists its entries, which is nearly all that a walk does.
//!
//! It answers from memory while `files` stands in for the disk, and otherwise from the system's lister: `by_descriptor`
//! on Linux and macOS, and `by_path` elsewhere. Opening a directory notes its stamp as a fact, before anything is
//! listed.

#![allow(clippy::disallowed_methods, reason = "this is where they are wrapped")]

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::sync::Arc;

pub(crate) use platform::Anchor;

use crate::facts::{self, Question};
use crate::files::Node;
use crate::fs::{self, Kind};

#[allow(
    clippy::large_enum_variant,
    reason = "it lives on the stack for one listing, and a box would cost an allocation"
)]
pub(crate) enum Directory {
    OnDisk(platform::Directory),
    InMemory(Arc<Vec<(OsString, Kind)>>),
}

impl Directory {
    /// Opens the directory at `path`. `entry` is the same directory, as a name in its open parent.
    pub fn open(path: &Path, entry: Option<(&Anchor, &OsStr)>) -> io::Result<Self> {
        match Node::at(path).transpose()? {
            Some(Node::Directory(entries)) => return Ok(Self::InMemory(entries)),
            Some(Node::File(_)) => return Err(io::ErrorKind::NotADirectory.into()),
            None => {}
        }
        let directory = platform::Directory::open(path, entry).inspect_err(|error| fs::note_failure(path, error))?;
        facts::note(Question::Content, path, || directory.stamp());
        Ok(Self::OnDisk(directory))
    }

    pub fn list(&mut self, mut each: impl FnMut(&OsStr, Kind)) -> io::Result<()> {
        match self {
            Self::OnDisk(directory) => directory.list(each).inspect_err(|_| facts::note_unknown())?,
            Self::InMemory(entries) => entries.iter().for_each(|(name, kind)| each(name, *kind)),
        }
        Ok(())
    }

    /// Gives the `fs::kind` of an entry. `path` is this directory's.
    pub fn kind(&self, path: &Path, name: &OsStr) -> io::Result<Kind> {
        #[cfg(any(target_os = "linux", target_os = "macos"))]
        if let Self::OnDisk(directory) = self
            && !facts::is_recording()
        {
            return directory.look_up(name);
        }
        fs::kind(&fs::join(path, name))
    }

    pub fn into_anchor(self) -> Option<Anchor> {
        match self {
            Self::OnDisk(directory) => directory.into_anchor(),
            Self::InMemory(_) => None,
        }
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
