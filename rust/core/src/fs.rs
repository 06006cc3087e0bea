//! The few file system calls that discovery makes.

use std::ffi::OsStr;
use std::fs::{File, FileType, OpenOptions};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub(crate) use dunce::canonicalize;

use crate::diagnostic::{Code, Fault};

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

/// `Path::join` in one allocation.
pub(crate) fn join(directory: &Path, name: impl AsRef<OsStr>) -> PathBuf {
    let mut path = PathBuf::with_capacity(directory.as_os_str().len() + 1 + name.as_ref().len());
    path.push(directory);
    path.push(name.as_ref());
    path
}

/// A directory that is open for listing.
#[cfg(target_os = "linux")]
pub(crate) struct Directory(rustix::fd::OwnedFd);

#[cfg(target_os = "linux")]
impl Directory {
    pub fn open(path: &Path) -> io::Result<Self> {
        use rustix::fs::{Mode, OFlags};
        Ok(Self(rustix::fs::open(path, OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?))
    }

    /// Names are borrowed from the kernel's buffer, so an ordinary file costs no allocation.
    pub fn list(self, mut each: impl FnMut(&OsStr, Kind)) -> io::Result<()> {
        use std::os::unix::ffi::OsStrExt;
        let mut buffer = [std::mem::MaybeUninit::uninit(); 32 << 10];
        let mut entries = rustix::fs::RawDir::new(&self.0, &mut buffer);
        while let Some(entry) = entries.next() {
            let entry = entry?;
            let name = OsStr::from_bytes(entry.file_name().to_bytes());
            if name != "." && name != ".." {
                each(name, self.kind_of(name, entry.file_type()));
            }
            // ext4 marks its last entry with this offset, which saves the call that would return nothing.
            if entry.next_entry_cookie() == i64::MAX as u64 {
                break;
            }
        }
        Ok(())
    }

    fn kind_of(&self, name: &OsStr, listed: rustix::fs::FileType) -> Kind {
        use rustix::fs::{AtFlags, FileType, statat};
        // Some file systems give no entry type.
        let looked_up = || statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW).map(|s| FileType::from_raw_mode(s.st_mode));
        match if listed == FileType::Unknown { looked_up() } else { Ok(listed) } {
            Ok(FileType::Symlink) => Kind::Link,
            // If it cannot be looked up, opening it will say why.
            Ok(FileType::Directory) | Err(_) => Kind::Directory,
            Ok(_) => Kind::File,
        }
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) struct Directory(std::fs::ReadDir);

#[cfg(not(target_os = "linux"))]
impl Directory {
    pub fn open(path: &Path) -> io::Result<Self> {
        path.read_dir().map(Self)
    }

    pub fn list(self, mut each: impl FnMut(&OsStr, Kind)) -> io::Result<()> {
        for entry in self.0 {
            let entry = entry?;
            each(&entry.file_name(), entry.file_type().map_or(Kind::Directory, Kind::from));
        }
        Ok(())
    }
}

/// A directory's entries, by name.
pub(crate) fn sorted_entries(path: &Path) -> io::Result<Vec<(std::ffi::OsString, Kind)>> {
    let mut entries = Vec::new();
    Directory::open(path)?.list(|name, kind| entries.push((name.to_owned(), kind)))?;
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

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn an_entry_without_a_type_is_looked_up() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("directory")).unwrap();
        std::fs::write(folder.path().join("file"), "").unwrap();
        std::os::unix::fs::symlink("directory", folder.path().join("link")).unwrap();
        let directory = Directory::open(folder.path()).unwrap();
        let kinds = ["directory", "file", "link"].map(|n| directory.kind_of(n.as_ref(), rustix::fs::FileType::Unknown));
        assert_eq!(kinds, [Kind::Directory, Kind::File, Kind::Link]);
    }
}
