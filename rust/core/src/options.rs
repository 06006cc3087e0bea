//! `Options` are what a caller can choose about discovery.
//!
//! Python defines each option for its users and checks its type. The checks here are those that need the core's own
//! rules, and a `Tree` makes them before it reads anything.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// Within a scope, an earlier container wins a name.
pub const DEFAULT_CONTAINERS: &[&str] = &[
    ".opencode/skills",
    ".opencode/skill",
    ".agents/skills",
    ".agents/skill",
    ".claude/skills",
    ".github/skills",
    ".codex/skills",
    ".gemini/skills",
    ".cursor/skills",
];

pub const GLOBAL_CONTAINER: &str = ".agents/skills";

/// These are ignored by default, but are also plausible names for a package.
pub(crate) const PACKAGE_LIKE_NAMES: &[&str] = &["build", "coverage", "dist", "obj", "out", "target", "vendor"];

#[rustfmt::skip]
const TOOL_NAMES: &[&str] = &[
    ".git", ".hg", ".jj", ".svn", "node_modules", "bower_components", ".next", ".nuxt", ".svelte-kit", ".turbo",
    ".parcel-cache", ".cache", ".venv", "venv", "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".tox",
    ".gradle", ".terraform", ".idea", ".vscode-test",
];

/// A directory records which containers it may own in one `u64`.
const MAX_CONTAINERS: usize = 64;
const MAX_THREADS: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Strictness {
    Lenient,
    /// Refuse skills that break the specification or that other agents drop.
    Strict,
    /// Read whole files and report every fault.
    Validate,
}

/// A field that is left out has its default, so that an index pickled before the field existed still opens.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub containers: Vec<String>,
    /// These are plain folders of skills, in which `*` and `?` stand for parts of one name.
    pub skill_dirs: Vec<String>,
    /// This says whether a root that is a submodule also has the skills that cover it in its superproject.
    pub superproject: bool,
    pub max_depth: Option<usize>,
    /// Directories with these names are skipped beside the defaults, and `!name` takes one back.
    pub ignore: Vec<String>,
    pub gitignore: bool,
    pub follow_symlinks: bool,
    pub global_skills: bool,
    /// This gives globs to skills, by a pattern of their name or id.
    pub skill_paths: BTreeMap<String, Vec<String>>,
    pub strictness: Strictness,
    pub threads: Option<usize>,
    /// This says whether to keep the index in the user's cache folder, and check it instead of listing the tree.
    pub cache: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            containers: DEFAULT_CONTAINERS.iter().map(|&container| container.to_owned()).collect(),
            skill_dirs: Vec::new(),
            superproject: false,
            max_depth: None,
            ignore: Vec::new(),
            gitignore: true,
            follow_symlinks: true,
            global_skills: false,
            skill_paths: BTreeMap::new(),
            strictness: Strictness::Lenient,
            threads: None,
            cache: false,
        }
    }
}

impl Options {
    pub fn check(&self) -> Result<()> {
        self.container_paths()?;
        self.ignored_names()?;
        self.check_skill_dirs()?;
        self.check_threads()
    }

    pub(crate) fn check_skill_dirs(&self) -> Result<()> {
        match self.skill_dirs.iter().find(|folder| folder.is_empty() || folder.contains("**") || folder.contains('\0'))
        {
            Some(folder) => Err(Error::InvalidOption(format!(
                "skill_dirs must be folders such as \"skills\" or \"plugins/*/skills\", with one * for each level, \
                 not {folder:?}"
            ))),
            None => Ok(()),
        }
    }

    pub(crate) fn check_threads(&self) -> Result<()> {
        match self.threads {
            Some(threads) if !(1..=MAX_THREADS).contains(&threads) => {
                Err(Error::InvalidOption(format!("threads must be from 1 to {MAX_THREADS}, not {threads}")))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn container_paths(&self) -> Result<Vec<PathBuf>> {
        if !(1..=MAX_CONTAINERS).contains(&self.containers.len()) {
            return Err(Error::InvalidOption(format!("containers must list from 1 to {MAX_CONTAINERS} paths")));
        }
        let normalised = |text: &String| {
            let path: PathBuf = Path::new(text).components().filter(|part| *part != Component::CurDir).collect();
            if path.file_name().is_some() && path.components().all(|part| matches!(part, Component::Normal(_))) {
                return Ok(path);
            }
            Err(Error::InvalidOption(format!(
                "containers must be paths below a scope, such as \".agents/skills\", not {text:?}"
            )))
        };
        self.containers.iter().map(normalised).collect()
    }

    /// Says whether the caller chose to skip `name`. Only such a name excludes a group in a container; the defaults do
    /// not.
    pub(crate) fn names_in_ignore(&self, name: &OsStr) -> bool {
        let last = self.ignore.iter().rfind(|entry| name == name_in(entry));
        last.is_some_and(|entry| !entry.starts_with('!'))
    }

    pub(crate) fn ignored_names(&self) -> Result<Vec<&str>> {
        let mut names = [PACKAGE_LIKE_NAMES, TOOL_NAMES].concat();
        for entry in &self.ignore {
            let name = name_in(entry);
            if name.is_empty() || name.contains(std::path::is_separator) || name.contains('*') {
                return Err(Error::InvalidOption(format!(
                    "ignore takes directory names, not paths or patterns such as {entry:?}; put those in .gitignore"
                )));
            }
            names.retain(|&other| other != name);
            if !entry.starts_with('!') {
                names.push(name);
            }
        }
        Ok(names)
    }
}

/// Gives the directory name in an entry of `ignore`.
fn name_in(entry: &str) -> &str {
    entry.strip_prefix('!').unwrap_or(entry).trim_end_matches(std::path::is_separator)
}
