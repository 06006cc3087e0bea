//! Whether a directory is a repository, where that keeps its files, and how it stands to other repositories.

use std::path::{Path, PathBuf};

use bstr::BString;

use crate::fs::{self, Kind, Target};

/// The length of a SHA-1 in hexadecimal. A SHA-256 is longer.
const OBJECT_ID_DIGITS: usize = 40;

pub(crate) struct Repository {
    pub worktree: PathBuf,
    pub(super) git_dir: PathBuf,
    /// Shared by all worktrees of the repository.
    pub common_dir: PathBuf,
    /// Such as `refs/heads/main`. `None` if `HEAD` is detached.
    pub(super) branch: Option<BString>,
}

impl Repository {
    /// The repository whose worktree is exactly `directory`. As for git, it needs a valid `HEAD`, `objects` and `refs`.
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

/// The branch that a valid `HEAD` names, if it names one.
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

/// The real path that one of git's one-line pointer files names.
fn follow(directory: &Path, file: &str, prefix: &str) -> Option<PathBuf> {
    let bytes = fs::read(&directory.join(file)).ok()??;
    let target = gix_path::from_byte_slice(bytes.strip_prefix(prefix.as_bytes())?.trim_ascii()).ok()?;
    fs::canonicalize(directory.join(target)).ok()
}

/// Whether `directory` is the top of a git worktree.
pub fn is_worktree(directory: &Path) -> bool {
    Repository::at(directory).is_some()
}

/// The top of the git worktree that holds `directory`.
pub fn worktree_around(directory: &Path) -> Option<PathBuf> {
    Repository::around(directory).map(|repository| repository.worktree)
}

/// If `directory` is a linked worktree, its repository's main worktree (for a bare one, the repository itself).
pub fn main_worktree(directory: &Path) -> Option<PathBuf> {
    let Repository { git_dir, common_dir, .. } = Repository::at(directory)?;
    // Anyone can write a `.git` file, so the repository must point back.
    let registered = git_dir.parent() == Some(&common_dir.join("worktrees"))
        && follow(&git_dir, "gitdir", "")? == fs::canonicalize(directory).ok()?.join(".git");
    let main = if common_dir.ends_with(".git") { common_dir.parent()? } else { &common_dir };
    registered.then(|| main.to_owned())
}

/// If `directory` is the top of a submodule, the top of the worktree that registers it.
pub fn superproject(directory: &Path) -> Option<PathBuf> {
    let inner = Repository::at(&fs::canonicalize(directory).ok()?)?;
    let outer = Repository::around(inner.worktree.parent()?)?;
    outer.has_submodule(&inner).then_some(outer.worktree)
}
