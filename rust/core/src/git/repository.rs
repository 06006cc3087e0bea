//! Where a repository keeps its files, and what its configuration says about ignoring.

use std::env;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use gix_config::file::{Metadata, includes, init};
use gix_config::{Source, path::interpolate};
use gix_glob::pattern::Case;

use crate::fs;

pub(crate) struct Repository {
    pub worktree: PathBuf,
    git_dir: PathBuf,
    /// Shared by all worktrees of the repository.
    pub common_dir: PathBuf,
}

impl Repository {
    /// The repository whose worktree is exactly `directory`.
    pub fn at(directory: &Path) -> Option<Self> {
        let dot_git = fs::join(directory, ".git");
        let (git_dir, common_dir) = if dot_git.metadata().ok()?.is_dir() {
            let git_dir = fs::canonicalize(dot_git).ok()?;
            (git_dir.clone(), git_dir)
        } else {
            let git_dir = follow(directory, ".git", "gitdir:")?;
            (git_dir.clone(), follow(&git_dir, "commondir", "").unwrap_or(git_dir))
        };
        Some(Self { worktree: directory.to_owned(), git_dir, common_dir })
    }

    pub fn around(directory: &Path) -> Option<Self> {
        directory.ancestors().find_map(Self::at)
    }

    /// The files of patterns that apply to the whole worktree, weakest first, and how patterns treat case.
    pub fn exclude_files(&self) -> (Vec<PathBuf>, Case) {
        let home = gix_path::env::home_dir();
        let context = interpolate::Context { home_dir: home.as_deref(), ..Default::default() };
        let config = self.config(context);
        let excludes_file = match config.as_ref().and_then(|config| config.path("core.excludesFile")) {
            Some(path) => path.interpolate(context).ok().map(|path| self.worktree.join(path)),
            None => gix_path::env::xdg_config("ignore", &mut |name| env::var_os(name).filter(|v| !v.is_empty())),
        };
        let folds = config.and_then(|config| config.boolean("core.ignoreCase").ok()?).unwrap_or(false);
        let files = excludes_file.into_iter().chain([self.common_dir.join("info").join("exclude")]);
        (files.collect(), if folds { Case::Fold } else { Case::Sensitive })
    }

    /// gix's own loader would start `git` to find one more file, which costs more than a small walk.
    fn config(&self, context: interpolate::Context) -> Option<gix_config::File> {
        let mut variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty());
        let files = [Source::System, Source::Git, Source::User, Source::Local].into_iter().filter_map(|source| {
            let path = self.common_dir.join(source.storage_location(&mut variable)?);
            // Parsing takes longer than the rest of a touch, and most files have nothing for us.
            let text = fs::read(&path).ok()??.to_ascii_lowercase();
            let matters = ["excludesfile", "ignorecase", "include"].iter().any(|word| text.contains_str(word));
            matters.then(|| Metadata::from(source).at(path))
        });
        let conditions = includes::conditional::Context { git_dir: Some(&self.git_dir), branch_name: None };
        let includes = includes::Options::follow(context, conditions);
        let options = init::Options { includes, lossy: true, ignore_io_errors: true };
        gix_config::File::from_paths_metadata(files, options).ok().flatten()
    }
}

/// The real path that one of git's one-line pointer files names.
fn follow(directory: &Path, file: &str, prefix: &str) -> Option<PathBuf> {
    let bytes = fs::read(&directory.join(file)).ok()??;
    let target = gix_path::from_byte_slice(bytes.strip_prefix(prefix.as_bytes())?.trim_ascii()).ok()?;
    fs::canonicalize(directory.join(target)).ok()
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
