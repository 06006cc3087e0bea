//! Paths, and files that are safe to read.

use std::ffi::OsStr;
use std::fs::{File, FileType, OpenOptions};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub use dunce::canonicalize;

use crate::diagnostic::{Code, Fault};
use crate::directory::Directory;

pub const MAX_FILE_BYTES: u64 = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

/// What is at `path`, without following a link there.
pub(crate) fn kind(path: &Path) -> io::Result<Kind> {
    Ok(path.symlink_metadata()?.file_type().into())
}

/// Whether an error only means that nothing is there, or is there no longer.
pub(crate) fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Whether two paths lead to one file or folder.
pub(crate) fn is_same(one: &Path, other: &Path) -> bool {
    #[cfg(unix)]
    let identity = |path: &Path| rustix::fs::stat(path).ok().map(|status| (status.st_dev, status.st_ino));
    #[cfg(not(unix))]
    let identity = |path: &Path| canonicalize(path).ok();
    identity(one).is_some_and(|one| Some(one) == identity(other))
}

/// `Path::join` in one allocation.
pub(crate) fn join(directory: &Path, name: impl AsRef<OsStr>) -> PathBuf {
    let mut path = PathBuf::with_capacity(directory.as_os_str().len() + 1 + name.as_ref().len());
    path.push(directory);
    path.push(name.as_ref());
    path
}

/// A directory's entries, by name.
pub(crate) fn sorted_entries(path: &Path) -> io::Result<Vec<(std::ffi::OsString, Kind)>> {
    let mut entries = Vec::new();
    Directory::open(path, None)?.list(|name, kind| entries.push((name.to_owned(), kind)))?;
    entries.sort_unstable();
    Ok(entries)
}

/// An open regular file within the size limit, and what has been read of it.
pub(crate) struct Source {
    file: File,
    size: usize,
    pub bytes: Vec<u8>,
}

impl Source {
    /// `None` if there is no such file.
    pub fn open(path: &Path) -> Result<Option<Self>, Fault> {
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
        let (metadata, file) = match options.read(true).open(path).and_then(|file| Ok((file.metadata()?, file))) {
            Ok(opened) => opened,
            Err(error) if is_absent(&error) => return Ok(None),
            Err(error) => return Err(Fault::unreadable(&error)),
        };
        if !metadata.is_file() {
            return Err(Fault::new(Code::NotAFile, "is a directory, pipe or device; make it a regular file"));
        }
        if metadata.len() > MAX_FILE_BYTES {
            let message = format!("is {} bytes, over the limit of 4 MiB; split it into smaller files", metadata.len());
            return Err(Fault::new(Code::TooLarge, message));
        }
        Ok(Some(Self { file, size: metadata.len() as usize, bytes: Vec::new() }))
    }

    /// Reads until `bytes` is `limit` long, and says whether that is the whole file.
    pub fn read_up_to(&mut self, limit: usize) -> Result<bool, Fault> {
        let wanted = limit.min(self.size) - self.bytes.len();
        self.bytes.reserve_exact(wanted);
        let read = (&self.file).take(wanted as u64).read_to_end(&mut self.bytes).map_err(|e| Fault::unreadable(&e))?;
        Ok(read < wanted || self.bytes.len() == self.size)
    }
}

/// A whole file, under the same limits as `Source`.
pub(crate) fn read(path: &Path) -> Result<Option<Vec<u8>>, Fault> {
    let Some(mut source) = Source::open(path)? else { return Ok(None) };
    source.read_up_to(usize::MAX)?;
    Ok(Some(source.bytes))
}
