//! Every rule asks the disk through this module.
//!
//! Each function notes its answer as a fact, and answers from memory while `files` stands in for the disk. So the rules
//! know of neither the stored index nor `Index::from_files`. A file is read only if it is regular and within the size
//! limit, so no pipe or device can hang a walk.

#![allow(clippy::disallowed_methods, reason = "this is where they are wrapped")]

use std::ffi::OsStr;
use std::fs::{File, FileType, OpenOptions};
use std::hash::Hash;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::diagnostic::{Code, Fault};
use crate::directory::Directory;
use crate::facts::{self, Answer, Question};
use crate::files::Node;
use crate::spelling;
use crate::stamp::{Base, Stamp, digest};

pub const MAX_FILE_BYTES: u64 = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kind {
    Directory,
    Link,
    File,
}

impl From<FileType> for Kind {
    fn from(file_type: FileType) -> Self {
        match (file_type.is_symlink(), file_type.is_dir()) {
            (true, _) => Self::Link,
            (_, true) => Self::Directory,
            _ => Self::File,
        }
    }
}

#[cfg(unix)]
impl From<rustix::fs::FileType> for Kind {
    fn from(file_type: rustix::fs::FileType) -> Self {
        match file_type {
            rustix::fs::FileType::Symlink => Self::Link,
            rustix::fs::FileType::Directory => Self::Directory,
            _ => Self::File,
        }
    }
}

/// A target is what a path leads to, with links followed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    Directory,
    RegularFile,
    Other,
}

/// These ask the questions without noting them.
mod ask {
    use super::*;

    pub fn target(path: &Path) -> io::Result<Target> {
        Ok(match path.metadata()? {
            found if found.is_dir() => Target::Directory,
            found if found.is_file() => Target::RegularFile,
            _ => Target::Other,
        })
    }

    #[cfg(unix)]
    pub fn identity(path: &Path) -> io::Result<impl Hash + Eq + use<>> {
        Ok(rustix::fs::stat(path).map(|status| (status.st_dev, status.st_ino))?)
    }

    #[cfg(not(unix))]
    pub fn identity(path: &Path) -> io::Result<PathBuf> {
        spelling::canonicalize(path)
    }
}

/// Asks a question again, and gives the answer in the form in which it was noted.
pub(crate) fn answer(question: Question, path: &Path, near: &Base) -> Answer {
    match question {
        Question::Content => near.present_stamp(path).map_or_else(|error| failure(&error), Some),
        Question::Kind => digested(&near.kind(path)),
        Question::Target => digested(&ask::target(path)),
        Question::Identity => digested(&ask::identity(path)),
        Question::RealPath => digested(&spelling::canonicalize(path)),
        Question::LinkText => digested(&path.read_link()),
    }
}

fn digested(result: &io::Result<impl Hash>) -> Answer {
    result.as_ref().map_or_else(failure, |value| Some(Stamp(digest(value))))
}

/// Turns an error into an answer. That nothing is there is a fact, but any other failure may pass with no change to the
/// disk.
fn failure(error: &io::Error) -> Answer {
    is_absent(error).then_some(Stamp(0))
}

fn noted<T: Hash>(question: Question, path: &Path, result: io::Result<T>) -> io::Result<T> {
    facts::note(question, path, || digested(&result));
    result
}

/// Notes that a file or directory could not be opened.
pub(crate) fn note_failure(path: &Path, error: &io::Error) {
    facts::note(Question::Content, path, || failure(error));
}

/// Says what is at `path`, without following a link there.
pub(crate) fn kind(path: &Path) -> io::Result<Kind> {
    if let Some(node) = Node::at(path) {
        return node.map(|node| node.kind());
    }
    noted(Question::Kind, path, path.symlink_metadata().map(|found| found.file_type().into()))
}

pub(crate) fn target(path: &Path) -> io::Result<Target> {
    if let Some(node) = Node::at(path) {
        return node.map(|node| if node.kind() == Kind::File { Target::RegularFile } else { Target::Directory });
    }
    noted(Question::Target, path, ask::target(path))
}

pub(crate) fn exists(path: &Path) -> bool {
    target(path).is_ok()
}

pub(crate) fn is_dir(path: &Path) -> bool {
    target(path).is_ok_and(|target| target == Target::Directory)
}

pub(crate) fn is_file(path: &Path) -> bool {
    target(path).is_ok_and(|target| target == Target::RegularFile)
}

pub(crate) fn canonicalize(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    if let Some(node) = Node::at(path.as_ref()) {
        return node.map(|_| path.as_ref().to_owned());
    }
    noted(Question::RealPath, path.as_ref(), spelling::canonicalize(path.as_ref()))
}

pub(crate) fn read_link(path: &Path) -> io::Result<PathBuf> {
    noted(Question::LinkText, path, path.read_link())
}

/// Says whether an error only means that nothing is there, or is there no longer.
pub(crate) fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Gives a digest that is the same for all paths to one file or folder.
pub(crate) fn identity(path: &Path) -> Option<u64> {
    match Node::at(path) {
        Some(node) => node.ok().map(|_| digest(path)),
        None => noted(Question::Identity, path, ask::identity(path)).ok().map(digest),
    }
}

/// Says whether two paths lead to one file or folder.
pub(crate) fn is_same(one: &Path, other: &Path) -> bool {
    identity(one).is_some_and(|one| Some(one) == identity(other))
}

/// Removes `.` and `..`, by the text alone.
pub(crate) fn normalized(path: &Path) -> PathBuf {
    let mut whole = PathBuf::with_capacity(path.as_os_str().len());
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = whole.pop(),
            _ => whole.push(part),
        }
    }
    whole
}

/// Joins as `Path::join` does, in one allocation.
pub(crate) fn join(directory: &Path, name: impl AsRef<OsStr>) -> PathBuf {
    let mut path = PathBuf::with_capacity(directory.as_os_str().len() + 1 + name.as_ref().len());
    path.push(directory);
    path.push(name.as_ref());
    path
}

/// Lists a directory's entries by name.
pub(crate) fn sorted_entries(path: &Path) -> io::Result<Vec<(std::ffi::OsString, Kind)>> {
    let mut entries = Vec::new();
    Directory::open(path, None)?.list(|name, kind| entries.push((name.to_owned(), kind)))?;
    entries.sort_unstable();
    Ok(entries)
}

/// A source is an open regular file within the size limit, and what has been read of it.
pub(crate) struct Source {
    origin: Origin,
    size: usize,
    pub bytes: Vec<u8>,
}

enum Origin {
    Disk(File),
    Memory(Arc<[u8]>),
}

impl Source {
    /// Opens a file, or gives `None` if there is none.
    pub fn open(path: &Path) -> Result<Option<Self>, Fault> {
        match Node::at(path) {
            Some(Ok(Node::File(bytes))) => Self::within_limit(bytes.len() as u64, Origin::Memory(bytes)),
            Some(Ok(Node::Directory(_))) => Err(not_a_file()),
            Some(Err(_)) => Ok(None),
            None => Self::open_on_disk(path),
        }
    }

    fn open_on_disk(path: &Path) -> Result<Option<Self>, Fault> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        {
            // Opening a pipe would otherwise wait for a writer.
            use rustix::fs::OFlags;
            std::os::unix::fs::OpenOptionsExt::custom_flags(
                &mut options,
                (OFlags::NONBLOCK | OFlags::NOCTTY).bits() as _,
            );
        }
        // FILE_FLAG_BACKUP_SEMANTICS: without it a directory fails to open, as if access were denied.
        #[cfg(windows)]
        std::os::windows::fs::OpenOptionsExt::custom_flags(&mut options, 0x0200_0000);
        let opened = options.read(true).open(path).and_then(|file| Ok((file.metadata()?, file)));
        let (metadata, file) = match opened.inspect_err(|error| note_failure(path, error)) {
            Ok(opened) => opened,
            Err(error) if is_absent(&error) => return Ok(None),
            Err(error) => return Err(Fault::unreadable(&error)),
        };
        facts::note(Question::Content, path, || Stamp::of_file(&file, &metadata));
        if !metadata.is_file() {
            return Err(not_a_file());
        }
        Self::within_limit(metadata.len(), Origin::Disk(file))
    }

    fn within_limit(size: u64, origin: Origin) -> Result<Option<Self>, Fault> {
        if size > MAX_FILE_BYTES {
            let message = format!("is {size} bytes, over the limit of 4 MiB; split it into smaller files");
            return Err(Fault::new(Code::TooLarge, message));
        }
        Ok(Some(Self { origin, size: size as usize, bytes: Vec::new() }))
    }

    /// Reads until `bytes` is `limit` long, and says whether that is the whole file.
    pub fn read_up_to(&mut self, limit: usize) -> Result<bool, Fault> {
        let wanted = limit.min(self.size) - self.bytes.len();
        self.bytes.reserve_exact(wanted);
        let read = match &self.origin {
            Origin::Disk(file) => file.take(wanted as u64).read_to_end(&mut self.bytes),
            Origin::Memory(bytes) => (&bytes[self.bytes.len()..][..wanted]).read_to_end(&mut self.bytes),
        };
        let read = read.inspect_err(|_| facts::note_unknown()).map_err(|error| Fault::unreadable(&error))?;
        Ok(read < wanted || self.bytes.len() == self.size)
    }
}

fn not_a_file() -> Fault {
    Fault::new(Code::NotAFile, "is a directory, pipe or device; make it a regular file")
}

/// Reads a whole file if it can, with no copy of one that is in memory already.
pub(crate) fn read_shared(path: &Path) -> Option<Arc<[u8]>> {
    match Node::at(path) {
        Some(Ok(Node::File(bytes))) => Some(bytes),
        _ => Some(read(path).ok()??.into()),
    }
}

/// Reads a whole file, under the same limits as `Source`.
pub(crate) fn read(path: &Path) -> Result<Option<Vec<u8>>, Fault> {
    let Some(mut source) = Source::open(path)? else { return Ok(None) };
    source.read_up_to(usize::MAX)?;
    Ok(Some(source.bytes))
}

/// `#[serde(with)]` uses this for paths, because serde's own form cannot hold one that is not UTF-8.
pub(crate) mod path_as_bytes {
    use std::path::{Path, PathBuf};

    use bstr::ByteSlice;
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(path.as_os_str().as_encoded_bytes())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        <&[u8]>::deserialize(deserializer)?.to_path().map(Path::to_owned).map_err(de::Error::custom)
    }
}
