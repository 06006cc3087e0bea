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
        #[cfg(target_os = "linux")]
        if !facts::is_recording() {
            return self.0.look_up(name);
        }
        fs::kind(&fs::join(path, name))
    }

    pub fn into_anchor(self) -> Option<Anchor> {
        self.0.into_anchor()
    }
}

#[cfg(target_os = "linux")]
mod platform {
    use std::ffi::OsStr;
    use std::io;
    use std::mem::MaybeUninit;
    use std::os::unix::ffi::OsStrExt;
    use std::path::Path;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use rustix::fd::OwnedFd;
    use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, RawDir, openat, statat};

    use crate::fs::Kind;
    use crate::stamp::Stamp;

    /// For the whole process, so that no depth of tree and no number of threads runs out of file descriptors.
    const MAX_ANCHORS: usize = 32;
    static ANCHORS: AtomicUsize = AtomicUsize::new(0);

    const PATH_MAX: usize = 4096;

    pub struct Directory(OwnedFd);

    /// A directory that is kept open, so that the kernel need not look up its path again for each child.
    pub struct Anchor(OwnedFd);

    impl Drop for Anchor {
        fn drop(&mut self) {
            ANCHORS.fetch_sub(1, Relaxed);
        }
    }

    impl Directory {
        pub fn open(path: &Path, entry: Option<(&Anchor, &OsStr)>) -> io::Result<Self> {
            let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
            // A path that is too long must fail in the same way whether or not there is an anchor.
            Ok(Self(match entry.filter(|_| path.as_os_str().len() < PATH_MAX) {
                Some((parent, name)) => openat(&parent.0, name, flags, Mode::empty())?,
                None => openat(CWD, path, flags, Mode::empty())?,
            }))
        }

        pub fn stamp(&self) -> Option<Stamp> {
            Stamp::of_directory(&self.0)
        }

        pub fn into_anchor(self) -> Option<Anchor> {
            let is_spare = ANCHORS.fetch_add(1, Relaxed) < MAX_ANCHORS;
            Some(Anchor(self.0)).filter(|_| is_spare)
        }

        /// Names are borrowed from the kernel's buffer, so an ordinary file costs no allocation.
        pub fn list(&mut self, mut each: impl FnMut(&OsStr, Kind)) -> io::Result<()> {
            let mut buffer = [MaybeUninit::uninit(); 32 << 10];
            let mut entries = RawDir::new(&self.0, &mut buffer);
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

        pub fn look_up(&self, name: &OsStr) -> io::Result<Kind> {
            Ok(FileType::from_raw_mode(statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW)?.st_mode).into())
        }

        fn kind_of(&self, name: &OsStr, listed: FileType) -> Kind {
            // Some file systems give no entry type. If it cannot be looked up either, opening it will say why.
            if listed == FileType::Unknown { self.look_up(name).unwrap_or(Kind::Directory) } else { listed.into() }
        }
    }

    #[cfg(test)]
    mod tests {
        use super::*;

        #[test]
        fn an_entry_without_a_type_is_looked_up() {
            let folder = tempfile::tempdir().unwrap();
            std::fs::create_dir(folder.path().join("directory")).unwrap();
            std::fs::write(folder.path().join("file"), "").unwrap();
            std::os::unix::fs::symlink("directory", folder.path().join("link")).unwrap();
            let directory = Directory::open(folder.path(), None).unwrap();
            let kinds = ["directory", "file", "link"].map(|n| directory.kind_of(n.as_ref(), FileType::Unknown));
            assert_eq!(kinds, [Kind::Directory, Kind::File, Kind::Link]);
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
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
            Ok(Self(path.read_dir()?, stamp))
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
}
