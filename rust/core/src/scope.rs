//! "Read this scope": its containers, its skill files, and which skill keeps a name.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::sync::Arc;

use crate::container::{Found, Search};
use crate::diagnostic::{Code, Diagnostic, Fault, Severity};
use crate::fs;
use crate::options::{GLOBAL_CONTAINER, Options, Strictness};
use crate::skill::{Reading, Skill};
use crate::tree::{Tree, Visit};
use crate::workers::Workers;

/// What one directory adds to the index.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Scope {
    /// By name, each name once.
    pub skills: Vec<Arc<Skill>>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Scope {
    /// `None` for the usual directory, which adds nothing.
    pub(crate) fn read(tree: &Tree, visit: &mut Visit, workers: &Workers) -> Option<Self> {
        if visit.contents.containers == 0 && visit.diagnostics.is_empty() {
            return None;
        }
        let name = name_of(tree.relative(&visit.place.path));
        let containers = visit.containers(tree).map(|(rank, path)| (tree.options.containers[rank].as_str(), path));
        let mut scope = Self::of_containers(&visit.place.path, Some(&name), containers, &tree.options, workers);
        scope.diagnostics.append(&mut visit.diagnostics);
        scope.finished()
    }

    pub(crate) fn global(tree: &Tree, workers: &Workers) -> Option<Self> {
        // A relative home would start in the project, whose skills would then pass for the user's own.
        let home = tree.options.global_skills.then(std::env::home_dir)?.filter(|home| home.is_absolute())?;
        let containers = [(GLOBAL_CONTAINER, Path::new(GLOBAL_CONTAINER))].into_iter();
        Self::of_containers(&home, None, containers, &tree.options, workers).finished()
    }

    pub(crate) fn refused(diagnostic: Diagnostic) -> Self {
        Self { skills: Vec::new(), diagnostics: vec![diagnostic] }
    }

    fn of_containers<'a>(
        directory: &Path,
        name: Option<&OsStr>,
        containers: impl Iterator<Item = (&'a str, &'a Path)>,
        options: &Options,
        workers: &Workers,
    ) -> Self {
        let strictness = options.strictness;
        let mut search = Search::new(|file: &Path| Reading::of(file, strictness), options, workers);
        let mut skills = BTreeMap::<String, Arc<Skill>>::new();
        let mut diagnostics = Vec::new();
        let mut reported_files = HashSet::new();
        for (container, path) in containers {
            let mut found = search.container(directory, path);
            found.sort_by_cached_key(claim);
            for Found { file, level, read: Reading { head, mut faults } } in found {
                if level > 0 && strictness != Strictness::Lenient {
                    let message = "is in a folder that groups skills, where several agents do not look; \
                                   move the skill's folder directly into the container";
                    faults.push(Fault::new(Code::Grouped, message));
                }
                let mut findings: Vec<_> = faults.into_iter().map(|fault| fault.judged(&file, strictness)).collect();
                let refused =
                    strictness == Strictness::Strict && findings.iter().any(|d| d.severity == Severity::Error);
                if let Some(head) = head.filter(|_| !refused) {
                    match skills.entry(head.name.clone()) {
                        Entry::Vacant(vacant) => {
                            let skill = Skill::new(head, name, container, file.clone());
                            vacant.insert(Arc::new(skill.with_paths(&options.skill_paths, &mut findings)));
                        }
                        Entry::Occupied(winner) if fs::is_same(&winner.get().path, &file) => continue,
                        Entry::Occupied(winner) if is_copy_for_another_agent(winner.get(), container, &file) => {}
                        Entry::Occupied(winner) => findings.push(duplicate(winner.get(), directory).at(&file)),
                    }
                }
                // A faulty file that is linked into several containers is reported once.
                if !findings.is_empty() && reported_files.insert(fs::canonicalize(&file).unwrap_or(file)) {
                    diagnostics.append(&mut findings);
                }
            }
        }
        diagnostics.append(&mut search.diagnostics);
        Self { skills: skills.into_values().collect(), diagnostics }
    }

    fn finished(mut self) -> Option<Self> {
        self.diagnostics.sort_unstable();
        self.diagnostics.dedup();
        (self != Self::default()).then_some(self)
    }

    pub(crate) fn named(&self, name: &str) -> Option<&Arc<Skill>> {
        self.skills.binary_search_by(|skill| skill.name.as_str().cmp(name)).ok().map(|at| &self.skills[at])
    }
}

/// Lowest first, the order in which the files of a container get a name, so that a backup never beats the live skill.
fn claim(found: &Found<Reading>) -> (bool, usize) {
    let folder = found.file.parent().and_then(Path::file_name).unwrap_or_default();
    (found.read.head.as_ref().is_none_or(|head| folder != head.name.as_str()), found.level)
}

/// Each agent reads its own container, so people keep the same file in several.
fn is_copy_for_another_agent(winner: &Skill, container: &str, file: &Path) -> bool {
    let bytes = |file: &Path| fs::read(file).ok().flatten();
    winner.container != container && bytes(file).is_some_and(|copy| Some(copy) == bytes(&winner.path))
}

fn duplicate(winner: &Skill, scope: &Path) -> Fault {
    let path = name_of(winner.path.strip_prefix(scope).unwrap_or(&winner.path));
    let message =
        format!("is shadowed by {}, which is also named {:?}; rename or remove one", path.display(), winner.name);
    Fault::new(Code::DuplicateName, message)
}

/// A path relative to the root as scopes are written: with `/` on every platform, and `.` for the root.
pub fn name_of(relative: &Path) -> OsString {
    let segments: Vec<&OsStr> = relative.iter().collect();
    if segments.is_empty() { ".".into() } else { segments.join(OsStr::new("/")) }
}
