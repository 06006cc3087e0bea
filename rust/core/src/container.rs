//! A `Search` finds the skill files in the containers of one scope.
//!
//! Each folder in a container is a skill if it has a `SKILL.md`, and otherwise a group, which is searched in turn.
//! Anything else that looks like a mistake becomes a diagnostic. The search parses nothing itself: the caller gives it
//! a function that reads a file.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::diagnostic::{Code, Diagnostic, Fault};
use crate::fs::{self, Kind, Target};
use crate::options::{Options, Strictness};
use crate::skill::SKILL_FILE;
use crate::workers::Workers;

const MAX_GROUP_LEVELS: usize = 16;
const MAX_GROUPS: usize = 10_000;

/// People keep Markdown files with these names beside skills on purpose.
const COMPANION_FILES: &[&str] = &["readme", "agents", "claude", "gemini", "license", "changelog", "contributing"];

/// A find is a skill file, and what the caller's function made of it.
pub(crate) struct Found<T> {
    pub file: PathBuf,
    /// This many groups lie between the container and the skill's folder.
    pub level: usize,
    pub read: T,
}

/// `read` gives `None` for a file that is not there. The search tries it first, which saves listing each skill's
/// folder.
pub(crate) struct Search<'a, R> {
    read: R,
    options: &'a Options,
    workers: &'a Workers,
    /// Most scopes have one container, so its identity is asked for only when there is a second.
    first_container: Option<PathBuf>,
    containers: HashSet<u64>,
    /// These are real paths, so that no chain of links has a group searched twice.
    groups: HashSet<PathBuf>,
    excluded_groups: usize,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a, T: Send, R: Fn(&Path) -> Option<T> + Sync> Search<'a, R> {
    pub fn new(read: R, options: &'a Options, workers: &'a Workers) -> Self {
        Self {
            read,
            options,
            workers,
            first_container: None,
            containers: HashSet::new(),
            groups: HashSet::new(),
            excluded_groups: 0,
            diagnostics: Vec::new(),
        }
    }

    /// Finds the skill files of one container, in path order.
    pub fn container(&mut self, scope: &Path, container: &Path) -> Vec<Found<T>> {
        let mut found = Vec::new();
        if let Some(path) = self.reach(scope, container)
            && self.is_new(&path)
            && let Some(entries) = self.entries(&path)
        {
            self.search(&path, &entries, 0, &mut found);
        }
        found
    }

    /// Says whether a container has not been searched yet under another path.
    fn is_new(&mut self, container: &Path) -> bool {
        let Some(first) = &self.first_container else {
            self.first_container = Some(container.to_owned());
            return true;
        };
        if self.containers.is_empty() {
            self.containers.extend(fs::identity(first));
        }
        fs::identity(container).is_none_or(|identity| self.containers.insert(identity))
    }

    /// Goes from `scope` down to a container, and reports what is in the way.
    fn reach(&mut self, scope: &Path, container: &Path) -> Option<PathBuf> {
        let mut path = scope.to_owned();
        let mut is_dir = true;
        for name in container {
            path.push(name);
            is_dir = match fs::kind(&path) {
                Ok(Kind::Link) => self.follow(&path)?,
                Ok(kind) => kind == Kind::Directory,
                Err(error) if fs::is_absent(&error) => return None,
                Err(error) => return self.report(Fault::unreadable(&error), path.parent()?),
            };
        }
        if !is_dir {
            let message = if path.ends_with(SKILL_FILE) {
                "is a file; in skill_dirs, name the folder that holds the skill's folder"
            } else {
                "is a file where a container belongs; if it is a link that git checked out as text, turn on \
                 core.symlinks"
            };
            return self.report(Fault::new(Code::NotADirectory, message), &path);
        }
        Some(path)
    }

    /// Searches a container or a group.
    fn search(&mut self, folder: &Path, entries: &[(OsString, Kind)], level: usize, found: &mut Vec<Found<T>>) {
        let (read, follow_symlinks) = (&self.read, self.options.follow_symlinks);
        let checks_case = self.options.strictness != Strictness::Lenient;
        let attempts = self.workers.map(entries, |(name, kind)| {
            let file = fs::join(&fs::join(folder, name), SKILL_FILE);
            let is_plain = || *kind == Kind::Directory && !matches!(fs::kind(&file), Ok(Kind::Link));
            let may_read = *kind != Kind::File && !is_never_a_skill(name) && (follow_symlinks || is_plain());
            let is_broken_link = || *kind == Kind::Link && !fs::is_dir(&folder.join(name));
            // Where case is ignored, only a listing tells how the file's name is spelled.
            let needs_listing = || checks_case && fs::kind(&file.with_file_name("skill.md")).is_ok();
            (may_read && !is_broken_link() && !needs_listing())
                .then(|| Some(Found { level, read: read(&file)?, file }))?
        });
        for ((name, kind), attempt) in entries.iter().zip(attempts) {
            if attempt.is_some() || is_never_a_skill(name) {
                found.extend(attempt);
                continue;
            }
            let path = fs::join(folder, name);
            match if *kind == Kind::Link { self.follow(&path) } else { Some(*kind == Kind::Directory) } {
                Some(true) => self.open_folder(&path, level, found),
                Some(false) => self.note_stray_file(&path, level),
                _ => {}
            }
        }
    }

    /// Looks into a folder that gave no `SKILL.md`. It is a skill whose file is spelled another way, a group, or a
    /// mistake.
    fn open_folder(&mut self, path: &Path, level: usize, found: &mut Vec<Found<T>>) {
        let Some(entries) = self.entries(path) else { return };
        if let Some((name, kind)) = entries.iter().find(|(name, _)| name.eq_ignore_ascii_case(SKILL_FILE)) {
            let file = path.join(name);
            if *kind != Kind::Link || self.follow(&file).is_some() {
                found.extend((self.read)(&file).map(|read| Found { file, level, read }));
            }
            return;
        }
        if path.file_name().is_some_and(|name| self.options.names_in_ignore(name)) {
            self.excluded_groups += 1;
            return;
        }
        if self.admit_group(path, level).is_none() {
            return;
        }
        let (met_before, reported_before) = (found.len() + self.excluded_groups, self.diagnostics.len());
        self.search(path, &entries, level + 1, found);
        let reported = &self.diagnostics[reported_before..];
        let has_content = entries.iter().any(|(name, _)| !name.as_encoded_bytes().starts_with(b"."));
        let is_barren = found.len() + self.excluded_groups == met_before;
        if is_barren && has_content && reported.iter().all(|d| d.code == Code::NoSkillFile) {
            // One finding for the topmost folder is enough.
            self.diagnostics.truncate(reported_before);
            let near_miss =
                entries.iter().find(|(name, _)| name.to_ascii_lowercase().as_encoded_bytes().starts_with(b"skill"));
            let mend =
                near_miss.map_or("add one".into(), |(name, _)| format!("rename {} if it is one", name.display()));
            self.report::<()>(
                Fault::new(Code::NoSkillFile, format!("has no SKILL.md, so it is no skill; {mend}")),
                path,
            );
        }
    }

    /// Lets a group be searched once, unless it is a loop or lies past a limit.
    fn admit_group(&mut self, path: &Path, level: usize) -> Option<()> {
        if self.groups.len() > MAX_GROUPS {
            return None;
        }
        let real = fs::canonicalize(path).ok()?;
        if fs::canonicalize(path.parent()?).ok()?.starts_with(&real) {
            let message = "is a link to a folder above itself, so it is not followed; point it at a skill's folder";
            return self.report(Fault::new(Code::LinkNotFollowed, message), path);
        }
        if !self.groups.insert(real) {
            return None;
        }
        if level >= MAX_GROUP_LEVELS || self.groups.len() > MAX_GROUPS {
            let message = format!(
                "is not searched: a scope may have {MAX_GROUPS} folders that group skills, {MAX_GROUP_LEVELS} levels deep"
            );
            return self.report(Fault::new(Code::TooDeep, message), path);
        }
        Some(())
    }

    fn note_stray_file(&mut self, path: &Path, level: usize) {
        let stem = path.file_stem().unwrap_or_default();
        if COMPANION_FILES.iter().any(|companion| stem.eq_ignore_ascii_case(companion)) {
            return;
        }
        let starts_with =
            |start: &[u8]| fs::read(path).is_ok_and(|bytes| bytes.is_some_and(|bytes| bytes.starts_with(start)));
        let may_be_named_itself = level == 0 && !self.options.skill_dirs.is_empty() && path.ends_with(SKILL_FILE);
        let fault = match path.extension() {
            _ if may_be_named_itself => {
                let message = "lies directly in a folder of skills; if skill_dirs names this skill's own folder, \
                               name the one above, and otherwise move the file to NAME/SKILL.md";
                Fault::new(Code::LooseFile, message)
            }
            // Deeper down, most Markdown is reference material.
            Some(extension) if extension.eq_ignore_ascii_case("md") && (level == 0 || starts_with(b"---")) => {
                let folder = if stem.eq_ignore_ascii_case("skill") { OsStr::new("NAME") } else { stem };
                let message =
                    format!("is a loose file, and a skill is a folder; move it to {}/SKILL.md", folder.display());
                Fault::new(Code::LooseFile, message)
            }
            None if level == 0 && starts_with(b"../") => {
                Fault::new(Code::NotADirectory, "is a link that git checked out as text; turn on core.symlinks")
            }
            _ => return,
        };
        self.report::<()>(fault, path);
    }

    /// Says whether a link leads to a directory. If it cannot be followed, this reports why and gives `None`.
    fn follow(&mut self, link: &Path) -> Option<bool> {
        if !self.options.follow_symlinks {
            return self.report(Fault::new(Code::LinkNotFollowed, "is a link, and follow_symlinks is off"), link);
        }
        let fault = match fs::target(link) {
            Ok(target) => return Some(target == Target::Directory),
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => Fault::unreadable(&error),
            Err(_) => {
                let target = fs::read_link(link).ok()?;
                let message = format!("is a link to {}, which leads nowhere; mend or remove it", target.display());
                Fault::new(Code::DanglingLink, message)
            }
        };
        self.report(fault, link)
    }

    fn entries(&mut self, folder: &Path) -> Option<Vec<(OsString, Kind)>> {
        match fs::sorted_entries(folder) {
            Ok(entries) => Some(entries),
            Err(error) if fs::is_absent(&error) => None,
            Err(error) => self.report(Fault::unreadable(&error), folder),
        }
    }

    fn report<Nothing>(&mut self, fault: Fault, path: &Path) -> Option<Nothing> {
        self.diagnostics.push(fault.at(path));
        None
    }
}

pub(crate) fn is_never_a_skill(name: &OsStr) -> bool {
    name == "node_modules" || name == ".git"
}
