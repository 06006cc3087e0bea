//! This lister serves Linux and macOS.
//!
//! It opens a directory as a name in its open parent, the `Anchor`, so that the kernel looks up one name and not a
//! whole path. Only a few anchors stay open, and a directory without one is opened by its path.

use std::ffi::{CStr, OsStr};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustix::fd::OwnedFd;
use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, openat, statat};

use crate::fs::Kind;
use crate::stamp::Stamp;

/// The limit is for the whole process, so that no depth of tree and no number of threads runs out of file descriptors.
const MAX_ANCHORS: usize = 32;
static ANCHORS: AtomicUsize = AtomicUsize::new(0);

const PATH_MAX: usize = if cfg!(target_os = "macos") { 1024 } else { 4096 };

pub struct Directory(OwnedFd);

/// An anchor keeps a directory open, so that the kernel need not look up its path again for each child.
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

    /// Lists the entries. Names are borrowed from the kernel's buffer, so an ordinary file costs no allocation.
    #[cfg(target_os = "linux")]
    pub fn list(&mut self, mut each: impl FnMut(&OsStr, Kind)) -> io::Result<()> {
        let mut buffer = [std::mem::MaybeUninit::uninit(); 32 << 10];
        let mut entries = rustix::fs::RawDir::new(&self.0, &mut buffer);
        while let Some(entry) = entries.next() {
            let entry = entry?;
            self.pass_on(entry.file_name(), entry.file_type(), &mut each);
            // ext4 marks its last entry with this offset, which saves the call that would return nothing.
            if entry.next_entry_cookie() == i64::MAX as u64 {
                break;
            }
        }
        Ok(())
    }

    #[cfg(target_os = "macos")]
    pub fn list(&mut self, each: impl FnMut(&OsStr, Kind)) -> io::Result<()> {
        self.list_as_stream(each)
    }

    /// Lists the entries through the C library. Its stream closes the descriptor, so it gets a copy.
    #[cfg(any(test, target_os = "macos"))]
    fn list_as_stream(&mut self, mut each: impl FnMut(&OsStr, Kind)) -> io::Result<()> {
        for entry in rustix::fs::Dir::new(self.0.try_clone()?)? {
            let entry = entry?;
            self.pass_on(entry.file_name(), entry.file_type(), &mut each);
        }
        Ok(())
    }

    fn pass_on(&self, name: &CStr, listed: FileType, each: &mut impl FnMut(&OsStr, Kind)) {
        let name = OsStr::from_bytes(name.to_bytes());
        if name != "." && name != ".." {
            each(name, self.kind_of(name, listed));
        }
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
    use std::collections::BTreeMap;

    use super::super::by_path;
    use super::*;

    #[test]
    fn the_listers_of_all_systems_agree() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path();
        // More names than one buffer holds.
        let mut expected = BTreeMap::from_iter((0..400).map(|n| (format!("{n:0>100}").into(), Kind::File)));
        expected.keys().for_each(|name| std::fs::write(path.join(name), "").unwrap());
        std::fs::create_dir(path.join("directory")).unwrap();
        std::os::unix::fs::symlink("directory", path.join("link")).unwrap();
        expected.extend([("directory".into(), Kind::Directory), ("link".into(), Kind::Link)]);

        let [mut native, mut streamed, mut portable] = [(); 3].map(|()| BTreeMap::new());
        let open = || Directory::open(path, None).unwrap();
        open().list(|name, kind| _ = native.insert(name.to_owned(), kind)).unwrap();
        let mut listed = open();
        listed.list_as_stream(|name, kind| _ = streamed.insert(name.to_owned(), kind)).unwrap();
        let mut by_path = by_path::Directory::open(path, None).unwrap();
        by_path.list(|name, kind| _ = portable.insert(name.to_owned(), kind)).unwrap();
        assert_eq!([&native, &streamed, &portable], [&expected; 3]);

        assert!(by_path.stamp().is_none() && by_path.into_anchor().is_none());
        let anchor = listed.into_anchor().unwrap();
        assert!(Directory::open(Path::new("elsewhere"), Some((&anchor, "directory".as_ref()))).is_ok());
        assert!(by_path::Directory::open(&path.join("absent"), None).is_err_and(|error| crate::fs::is_absent(&error)));
    }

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
