//! This module reads what git's configuration says about ignoring, and about submodules.
//!
//! It finds the same files as git, from the system's to the worktree's. Parsing takes longer than the rest of a touch,
//! so a file is parsed only if its text mentions a key that matters.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use gix_config::file::{Metadata, includes, init};
use gix_config::{File, Source, path::interpolate};
use gix_glob::pattern::Case;

use super::repository::Repository;
use crate::spelling::takes_other_spellings;
use crate::{facts, fs};

/// This says how ignore patterns treat the names on disk.
#[derive(Clone, Copy, Default, Hash)]
pub(crate) struct Matching {
    pub case: Case,
    /// This says whether a letter and its accent are joined into one character first.
    pub precomposes: bool,
}

/// This is a configuration file that has been read, and can be searched for a word.
struct Unparsed {
    origin: Metadata,
    bytes: Vec<u8>,
    lowercase: Vec<u8>,
}

impl Unparsed {
    fn read(path: PathBuf, source: Source) -> Option<Self> {
        let bytes = fs::read(&path).ok()??;
        Some(Self { origin: Metadata::from(source).at(path), lowercase: bytes.to_ascii_lowercase(), bytes })
    }

    fn mentions(&self, word: &str) -> bool {
        self.lowercase.contains_str(word)
    }

    /// Parses the file, without following its includes.
    fn parse(&self) -> Option<File> {
        let mut bytes = self.bytes.clone();
        // Git takes these section names in any case, and gix only as its manual spells them.
        for name in ["[include]", "[includeIf "] {
            for start in self.lowercase.find_iter(&name.to_ascii_lowercase()) {
                bytes[start..start + name.len()].copy_from_slice(name.as_bytes());
            }
        }
        File::from_bytes_owned(&mut bytes, self.origin.clone(), init::Options { lossy: true, ..Default::default() })
            .ok()
    }
}

fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

fn is_on(config: &File, key: &str) -> bool {
    matches!(config.boolean(key), Ok(Some(true)))
}

impl Repository {
    /// Lists the files of patterns that apply to the whole worktree, weakest first, and says how patterns treat names.
    pub fn exclude_files(&self) -> (Vec<PathBuf>, Matching) {
        // The environment has a say, and gix reads included files by itself.
        facts::note_unknown();
        let home = gix_path::env::home_dir();
        let context = interpolate::Context { home_dir: home.as_deref(), ..Default::default() };
        let config = self.ignore_config(context);
        let excludes_file = match config.as_ref().and_then(|config| config.path("core.excludesFile")) {
            Some(path) => path.interpolate(context).ok().map(|path| self.worktree.join(path)),
            None => gix_path::env::xdg_config("ignore", &mut variable),
        };
        let is_set = |key| config.as_ref().is_some_and(|config| is_on(config, key));
        // Only a Mac's git obeys this setting, so it does not count in a clone that was copied to another kind of disk.
        let is_macs_disk =
            || cfg!(target_os = "macos") || cfg!(unix) && takes_other_spellings(&self.worktree.join(".git"));
        let matching = Matching {
            case: if is_set("core.ignoreCase") { Case::Fold } else { Case::Sensitive },
            precomposes: is_set("core.precomposeUnicode") && is_macs_disk(),
        };
        let files = excludes_file.into_iter().chain([self.common_dir.join("info").join("exclude")]);
        (files.collect(), matching)
    }

    /// Merges the files that bear on ignoring. gix's own loader would start `git` to find one more file, which costs
    /// more than a small walk.
    fn ignore_config(&self, context: interpolate::Context) -> Option<File> {
        let files = self.config_files();
        let from_environment = File::from_env(init::Options::default()).ok().flatten();
        // An include may depend on a remote, which any of the files can define.
        let may_include = from_environment.is_some() || files.iter().any(|file| file.mentions("include"));
        let matters = |file: &&Unparsed| {
            may_include || ["excludesfile", "ignorecase", "precomposeunicode"].iter().any(|key| file.mentions(key))
        };
        let mut parts = files.iter().filter(matters).filter_map(Unparsed::parse).chain(from_environment);
        let mut config = parts.next()?;
        for part in parts {
            config.append(part).ok()?;
        }
        let branch_name = self.branch.as_ref().and_then(|name| name.as_bstr().try_into().ok());
        let conditions = includes::conditional::Context { git_dir: Some(&self.git_dir), branch_name };
        let includes = includes::Options::follow(context, conditions);
        // An include that cannot be read leaves the rest in force.
        _ = config.resolve_includes(init::Options { includes, lossy: true, ignore_io_errors: true });
        Some(config)
    }

    /// Reads the configuration files, weakest first.
    fn config_files(&self) -> Vec<Unparsed> {
        let read = |folder: &Path, source: Source| {
            Unparsed::read(folder.join(source.storage_location(&mut variable)?), source)
        };
        let shared = [Source::System, Source::Git, Source::User].map(|source| read(&self.worktree, source));
        let local = read(&self.common_dir, Source::Local);
        let extended = local.as_ref().filter(|local| local.mentions("worktreeconfig")).and_then(Unparsed::parse);
        let of_worktree = extended
            .filter(|config| is_on(config, "extensions.worktreeConfig"))
            .and_then(|_| read(&self.git_dir, Source::Worktree));
        shared.into_iter().chain([local, of_worktree]).flatten().collect()
    }

    /// Says whether `.gitmodules` names the place of `inner`, and `git submodule` has set that entry up in this clone.
    pub(super) fn has_submodule(&self, inner: &Self) -> bool {
        let parsed = |path: PathBuf| Unparsed::read(path, Source::Local)?.parse();
        let Some(modules) = parsed(self.worktree.join(".gitmodules")) else { return false };
        let place = |path: &[u8]| Some(self.worktree.join(gix_path::from_byte_slice(path).ok()?));
        let mut names = (modules.sections_by_name("submodule").into_iter().flatten())
            .filter(|entry| entry.value("path").and_then(|path| place(&path)).as_ref() == Some(&inner.worktree))
            .filter_map(|entry| Some(entry.header().subsection_name()?.to_owned()));
        names.any(|name| {
            let is_stored_here = gix_path::from_byte_slice(&name)
                .is_ok_and(|name| inner.git_dir == self.git_dir.join("modules").join(name));
            is_stored_here
                || parsed(self.common_dir.join("config"))
                    .is_some_and(|config| config.string_by("submodule", Some(name.as_bstr()), "url").is_some())
        })
    }
}
