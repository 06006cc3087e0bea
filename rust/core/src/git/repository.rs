//! A `Repository` is a worktree, and the folders in which git keeps its files.
//!
//! A directory counts as one only by git's own test, so an empty or damaged `.git` makes none. A link to a main
//! worktree or a superproject counts only if that one points back, because trust follows these links.

use std::path::{Path, PathBuf};

use bstr::BString;

use crate::fs::{self, Kind, Target};

/// A SHA-1 has this many hexadecimal digits, and a SHA-256 has more.
const OBJECT_ID_DIGITS: usize = 40;

pub(crate) struct Repository {
    pub worktree: PathBuf,
    pub(super) git_dir: PathBuf,
    /// All worktrees of the repository share this.
    pub common_dir: PathBuf,
    /// This is a name such as `refs/heads/main`, unless `HEAD` is detached.
    pub(super) branch: Option<BString>,
}

impl Repository {
    /// Finds the repository whose worktree is exactly `directory`. As for git, it needs a valid `HEAD`, `objects` and
    /// `refs`.
    pub fn at(directory: &Path) -> Option<Self> {
        let dot_git = fs::join(directory, ".git");
        let git_dir = if fs::target(&dot_git).ok()? == Target::Directory {
            fs::canonicalize(dot_git).ok()?
        } else {
            follow(directory, ".git", "gitdir: ")?
        };
        let branch = read_head(&git_dir.join("HEAD"))?;
        let common_dir = follow(&git_dir, "commondir", "").unwrap_or_else(|| git_dir.clone());
        let is_whole = ["objects", "refs"].iter().all(|name| fs::is_dir(&common_dir.join(name)));
        is_whole.then(|| Self { worktree: directory.to_owned(), git_dir, common_dir, branch })
    }

    pub fn around(directory: &Path) -> Option<Self> {
        directory.ancestors().find_map(Self::at)
    }
}

/// Reads the branch that `HEAD` names. The outer `None` is for an invalid file, and the inner for a detached one.
fn read_head(file: &Path) -> Option<Option<BString>> {
    let name = if fs::kind(file).ok()? == Kind::Link {
        fs::read_link(file).ok()?.into_os_string().into_encoded_bytes()
    } else {
        let bytes = fs::read(file).ok()??;
        match bytes.strip_prefix(b"ref:") {
            Some(name) => name.trim_ascii().to_vec(),
            None => return bytes.get(..OBJECT_ID_DIGITS)?.iter().all(u8::is_ascii_hexdigit).then_some(None),
        }
    };
    name.starts_with(b"refs/").then(|| Some(name.into()))
}

/// Gives the real path that one of git's one-line pointer files names.
fn follow(directory: &Path, file: &str, prefix: &str) -> Option<PathBuf> {
    let bytes = fs::read(&directory.join(file)).ok()??;
    let target = gix_path::from_byte_slice(bytes.strip_prefix(prefix.as_bytes())?.trim_ascii()).ok()?;
    fs::canonicalize(directory.join(target)).ok()
}

/// Says whether `directory` is the top of a git worktree.
pub fn is_worktree(directory: &Path) -> bool {
    Repository::at(directory).is_some()
}

/// Finds the top of the git worktree that holds `directory`.
pub fn worktree_around(directory: &Path) -> Option<PathBuf> {
    Repository::around(directory).map(|repository| repository.worktree)
}

/// Finds the main worktree of a linked one. For a bare repository that is the repository itself.
pub fn main_worktree(directory: &Path) -> Option<PathBuf> {
    let Repository { git_dir, common_dir, .. } = Repository::at(directory)?;
    // Anyone can write a `.git` file, so the repository must point back.
    let registered = git_dir.parent() == Some(&common_dir.join("worktrees"))
        && follow(&git_dir, "gitdir", "")? == fs::canonicalize(directory).ok()?.join(".git");
    let main = if common_dir.ends_with(".git") { common_dir.parent()? } else { &common_dir };
    registered.then(|| main.to_owned())
}

/// Finds the worktree that registers `directory` as a submodule.
pub fn superproject(directory: &Path) -> Option<PathBuf> {
    let inner = Repository::at(&fs::canonicalize(directory).ok()?)?;
    let outer = Repository::around(inner.worktree.parent()?)?;
    outer.has_submodule(&inner).then_some(outer.worktree)
}
