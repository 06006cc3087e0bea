//! A skill's folder holds the files that it bundles, and may hold some that are private to this machine.
//!
//! Private ones are `.env` files, dependency folders and what git ignores. One listing tells the two apart, so that a
//! model is not shown what a copy of the skill would leave out.

use std::cell::LazyCell;
use std::collections::{HashSet, VecDeque};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::fs::{self, Kind};
use crate::git::{Rules, tracked_below};
use crate::skill::{SKILL_FILE, Skill};

const MAX_ENTRIES: usize = 10_000;

/// A package manager, an interpreter or git fills these.
#[rustfmt::skip]
const DEPENDENCY_FOLDERS: &[&str] = &[
    ".git", "node_modules", "bower_components", "__pycache__", "__pypackages__", "site-packages", ".venv", "venv",
    ".tox", ".mypy_cache", ".pytest_cache", ".ruff_cache",
];

/// These endings mark a `.env.*` file as a template, with no secret in it.
const TEMPLATE_ENDINGS: &[&str] = &["example", "sample", "template", "dist", "defaults"];

/// This says which entries of a directory git's patterns match.
enum Matched {
    Nothing,
    ByRules(Rules),
    /// The directory itself is matched.
    Everything,
}

impl Matched {
    /// Chooses the rules for a skill's folder. Rules that ignore the `SKILL.md` too are left out: they say that the
    /// skill is personal, and not which of its files are private.
    fn in_skill(folder: &Path, is_tracked: impl Fn(&Path) -> bool) -> Self {
        let file = folder.join(SKILL_FILE);
        let by = |above: Rules| Self::ByRules(above.with_gitignore(folder, &mut Vec::new()));
        let spares_skill = |matched: &Self| !matched.has(&file, Kind::File) || is_tracked(&file);
        let by_all_rules = Some(Rules::above(folder, folder).map_or(Self::Everything, by)).filter(spares_skill);
        by_all_rules.or_else(|| Some(by(Rules::default())).filter(spares_skill)).unwrap_or(Self::Nothing)
    }

    fn has(&self, path: &Path, kind: Kind) -> bool {
        match self {
            Self::Nothing => false,
            Self::ByRules(rules) => rules.excluding(path, kind == Kind::Directory).is_some(),
            Self::Everything => true,
        }
    }

    fn below(&self, directory: &Path) -> Self {
        match self {
            _ if self.has(directory, Kind::Directory) => Self::Everything,
            Self::ByRules(rules) => Self::ByRules(rules.clone().with_gitignore(directory, &mut Vec::new())),
            _ => Self::Nothing,
        }
    }
}

/// A bundle is what a skill's folder holds, by path from the folder, shallowest first.
#[derive(Default)]
struct Bundle {
    /// Links count as files.
    files: Vec<PathBuf>,
    private: Vec<PathBuf>,
}

impl Bundle {
    /// Sorts the entries for which `is_wanted` is true. It follows no link to a directory.
    fn of(folder: &Path, is_wanted: impl Fn(&Path, Kind) -> bool) -> Self {
        let mut bundle = Self::default();
        let tracked = LazyCell::new(|| tracked_below(folder));
        let mut pending = VecDeque::from([(PathBuf::new(), Matched::in_skill(folder, |file| tracked.contains(file)))]);
        let mut room = MAX_ENTRIES;
        while let Some((directory, matched)) = pending.pop_front().filter(|_| room > 0) {
            for (name, kind) in fs::sorted_entries(&folder.join(&directory)).unwrap_or_default().into_iter().take(room)
            {
                room -= 1;
                let relative = directory.join(&name);
                let path = folder.join(&relative);
                if !is_wanted(&path, kind) {
                    continue;
                }
                if is_private(&path, &name, kind) || (matched.has(&path, kind) && !tracked.contains(&path)) {
                    bundle.private.push(relative);
                } else if kind == Kind::Directory {
                    pending.push_back((relative, matched.below(&path)));
                } else {
                    bundle.files.push(relative);
                }
            }
        }
        bundle
    }
}

fn is_private(path: &Path, name: &OsStr, kind: Kind) -> bool {
    let name = name.to_string_lossy().to_ascii_lowercase();
    let is_template = || name.rsplit('.').next().is_some_and(|ending| TEMPLATE_ENDINGS.contains(&ending));
    DEPENDENCY_FOLDERS.contains(&name.as_str())
        || matches!(name.as_str(), ".env" | ".envrc")
        || (name.starts_with(".env.") && !is_template())
        || (kind == Kind::Directory && fs::is_file(&path.join("pyvenv.cfg")))
}

/// Lists what a copy of a skill's folder leaves out. The paths start at the folder, and nothing is listed below one of
/// them.
pub fn private_entries(folder: &Path) -> Vec<PathBuf> {
    fs::canonicalize(folder).map(|real| Bundle::of(&real, |_, _| true).private).unwrap_or_default()
}

impl Skill {
    /// Lists the files that the skill bundles, shallowest first. It leaves out private files, dotfiles, and those of a
    /// skill inside it.
    pub fn resources(&self) -> Vec<PathBuf> {
        if let Some(kept) = &self.kept.0 {
            return kept.resources.clone();
        }
        // Most skills bundle nothing, and git's rules cost far more to read than one folder.
        if fs::sorted_entries(self.folder()).is_ok_and(|entries| entries.len() == 1) && fs::is_file(&self.path) {
            return Vec::new();
        }
        let Ok(real) = fs::canonicalize(self.folder()) else { return Vec::new() };
        let is_hidden = |name: &OsStr| name.as_encoded_bytes().starts_with(b".");
        let is_skill = |folder: &Path| [SKILL_FILE, "skill.md"].iter().any(|name| fs::exists(&folder.join(name)));
        let is_wanted = |path: &Path, kind| {
            !(path.file_name().is_some_and(is_hidden) || (kind == Kind::Directory && is_skill(path)))
        };
        let files = Bundle::of(&real, is_wanted).files;
        // A link is no way round the rules: one that stays in the folder must lead to a file that is bundled too.
        let known: HashSet<&Path> = files.iter().map(PathBuf::as_path).collect();
        let is_bundled = |file: &Path| match fs::kind(file) {
            Ok(Kind::Link) => fs::canonicalize(file).is_ok_and(|target| match target.strip_prefix(&real) {
                Ok(inside) => known.contains(inside),
                Err(_) => !target.file_name().is_some_and(is_hidden),
            }),
            _ => true,
        };
        let paths = files.iter().map(|relative| self.folder().join(relative));
        paths.filter(|file| *file != self.path && fs::is_file(file) && is_bundled(file)).collect()
    }
}
