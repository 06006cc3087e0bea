//! `Files` are files in memory that stand in for the disk.
//!
//! While `Files::in_place_of_disk` runs, `fs` and `directory` answer from them, on the caller's thread and on those
//! that help it. So the rules of discovery are written once, and do not know where the bytes come from.

use std::cell::RefCell;
use std::ffi::OsString;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::error::{Error, Result};
use crate::fs::{self, Kind};
use crate::skill::SKILL_FILE;

const MAX_PATH_BYTES: usize = 4096;

#[derive(Clone)]
pub(crate) enum Node {
    File(Arc<[u8]>),
    Directory(Arc<Vec<(OsString, Kind)>>),
}

/// Each file and directory is kept under its absolute path. There are no links.
#[derive(Default)]
pub(crate) struct Files(FxHashMap<PathBuf, Node>);

thread_local!(static IN_USE: RefCell<Option<Arc<Files>>> = const { RefCell::new(None) });

impl Files {
    /// Builds the tree of `contents`. Relative paths start at `root`, which is absolute.
    pub fn new(root: &Path, contents: Vec<(PathBuf, Arc<[u8]>)>) -> Result<Self> {
        let mut files = Self::default();
        files.0.reserve(2 * contents.len());
        files.add(root.to_owned(), Node::Directory(Arc::default()))?;
        for (given, bytes) in contents {
            let given = with_slashes(given);
            let path = fs::normalized(&root.join(&given));
            let has_parent_step = given.components().any(|part| part == Component::ParentDir);
            if has_parent_step || path.as_os_str().len() > MAX_PATH_BYTES {
                return Err(invalid(&given, "must have no \"..\" and at most 4,096 bytes"));
            }
            // Archives list their directories too, with a slash at the end.
            let is_directory = given.as_os_str().as_encoded_bytes().ends_with(b"/");
            // A repository's own files would send git's libraries to the real disk.
            if !is_directory && given.iter().all(|name| !name.eq_ignore_ascii_case(".git")) {
                files.add(path, Node::File(bytes))?;
            }
        }
        Ok(files)
    }

    /// Lists the skill files that do not lie below `root`.
    pub fn skill_files_outside<'a>(&'a self, root: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        self.0.keys().filter(move |path| path.ends_with(SKILL_FILE) && !path.starts_with(root))
    }

    /// Holds one file, with no directory around it.
    pub fn only(path: &Path, bytes: Option<Arc<[u8]>>) -> Self {
        Self(bytes.map(|bytes| (path.to_owned(), Node::File(bytes))).into_iter().collect())
    }

    /// Adds a node, and the directories above it.
    fn add(&mut self, mut path: PathBuf, node: Node) -> Result<()> {
        let mut kind = node.kind();
        if self.0.insert(path.clone(), node).is_some() {
            return Err(invalid(&path, "is given twice, or is a directory too"));
        }
        while let Some(name) = path.file_name().map(OsString::from) {
            path.pop();
            match self.0.get_mut(&path) {
                Some(Node::Directory(entries)) => {
                    Arc::make_mut(entries).push((name, kind));
                    break;
                }
                Some(Node::File(_)) => return Err(invalid(&path, "is a file, and a directory too")),
                None => _ = self.0.insert(path.clone(), Node::Directory(vec![(name, kind)].into())),
            }
            kind = Kind::Directory;
        }
        Ok(())
    }

    /// Gives the files that this thread reads in place of the disk, for a helping thread to take over.
    pub fn in_use() -> Option<Arc<Self>> {
        IN_USE.with_borrow(Clone::clone)
    }

    /// Runs `work` on `files`, or on the disk for `None`.
    pub fn in_place_of_disk<T>(files: Option<Arc<Self>>, work: impl FnOnce() -> T) -> T {
        struct Restore(Option<Arc<Files>>);
        impl Drop for Restore {
            fn drop(&mut self) {
                IN_USE.set(self.0.take());
            }
        }
        let _restore = Restore(IN_USE.replace(files));
        work()
    }
}

impl Node {
    /// Looks up a path in the files in use. It gives `None` if this thread reads the disk.
    pub fn at(path: &Path) -> Option<io::Result<Self>> {
        IN_USE.with_borrow(|files| Some(files.as_ref()?.0.get(path).cloned().ok_or(io::ErrorKind::NotFound.into())))
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self::File(_) => Kind::File,
            Self::Directory(_) => Kind::Directory,
        }
    }
}

/// Reads a path that was written on Windows as it was meant. In one that has a slash, a backslash is part of a name.
fn with_slashes(path: PathBuf) -> PathBuf {
    let from_windows = path.to_str().filter(|text| !text.contains('/'));
    from_windows.map(|text| text.replace('\\', "/").into()).unwrap_or(path)
}

fn invalid(path: &Path, problem: &str) -> Error {
    let shown: String = path.to_string_lossy().chars().take(200).collect();
    Error::InvalidOption(format!("the path {shown:?} in files {problem}"))
}
