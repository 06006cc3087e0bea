//! A `Scope` is what one directory adds to the index: its skills and its diagnostics.
//!
//! A `Request` has all that reading it depends on besides the disk. Reading searches each container in the order of its
//! rank, and the first file to claim a name keeps it. The scope remembers its basis, so that a later reading can take
//! over what has not changed.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use indexmap::map::Entry;
use serde::{Deserialize, Serialize};

use crate::basis::{Basis, Outcome, SkillFile};
use crate::container::{Found, Search};
use crate::diagnostic::{Code, Diagnostic, Fault, Severity};
use crate::elsewhere::Elsewhere;
use crate::facts::{Checker, Recording};
use crate::fs;
use crate::options::{GLOBAL_CONTAINER, Options, Strictness};
use crate::skill::{Reading, Skill};
use crate::stamp::{Base, digest};
use crate::tree::{Tree, Visit};
use crate::workers::Workers;

/// A scope has the skills of one directory, or the global ones. Two are equal if their skills and diagnostics are.
#[derive(Debug, Serialize, Deserialize)]
pub struct Scope {
    /// These are sorted by name, and no two share one.
    #[serde(skip)]
    pub skills: Vec<Arc<Skill>>,
    pub diagnostics: Vec<Diagnostic>,
    pub(crate) basis: Basis,
}

impl PartialEq for Scope {
    fn eq(&self, other: &Self) -> bool {
        self.skills == other.skills && self.diagnostics == other.diagnostics
    }
}

impl Eq for Scope {}

impl Scope {
    /// Makes a scope that did not come from the disk, and so will be read again by a refresh.
    pub fn new(skills: Vec<Arc<Skill>>, diagnostics: Vec<Diagnostic>) -> Self {
        Self { skills, diagnostics, basis: Basis::default() }
    }

    /// Takes in those of another scope's skills whose names are free.
    pub(crate) fn add(&mut self, other: Self) {
        self.skills.extend(other.skills);
        self.skills.sort_by(|one, other| one.name.cmp(&other.name));
        self.skills.dedup_by(|later, earlier| later.name == earlier.name);
        self.diagnostics.extend(other.diagnostics);
    }

    pub(crate) fn refused(diagnostic: Diagnostic) -> Arc<Self> {
        Arc::new(Self { skills: Vec::new(), diagnostics: vec![diagnostic], basis: Basis::of_no_files() })
    }

    /// Completes a scope that has been deserialised.
    pub(crate) fn restore(&mut self, files: Vec<SkillFile>) {
        self.basis.files = files;
        self.skills = self.basis.skills();
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.skills.is_empty() && self.diagnostics.is_empty()
    }

    pub(crate) fn answers(&self, request: &Request) -> bool {
        self.basis.request == request.digest
    }

    /// Says whether the two are equal and also rest on the same facts.
    pub(crate) fn is_same_reading(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || (self.basis == other.basis && self.diagnostics == other.diagnostics)
    }

    pub fn named(&self, name: &str) -> Option<&Arc<Skill>> {
        self.skills.binary_search_by(|skill| skill.name.as_str().cmp(name)).ok().map(|at| &self.skills[at])
    }
}

pub(crate) struct Request<'a> {
    pub directory: PathBuf,
    pub digest: u64,
    /// The global scope has no name.
    name: Option<OsString>,
    containers: Vec<(&'a str, &'a Path)>,
    /// Entering the directory has reported these.
    diagnostics: Vec<Diagnostic>,
    elsewhere: &'a Elsewhere,
    tree: &'a Tree,
}

impl<'a> Request<'a> {
    /// Makes the request for an entered directory, or `None` for the usual one, which adds nothing.
    pub fn of(tree: &'a Tree, visit: &mut Visit) -> Option<Self> {
        let elsewhere = tree.elsewhere_for(&visit.place);
        if visit.contents.containers == 0 && visit.diagnostics.is_empty() && elsewhere.is_empty() {
            return None;
        }
        let (directory, diagnostics) = (visit.place.path.clone(), std::mem::take(&mut visit.diagnostics));
        let name = name_of(tree.relative(&directory));
        let container =
            |(rank, _): (usize, _)| (tree.options.containers[rank].as_str(), tree.containers[rank].as_path());
        Some(Self::new(
            tree,
            directory,
            Some(name),
            visit.containers(tree).map(container).collect(),
            elsewhere,
            diagnostics,
        ))
    }

    pub fn global(tree: &'a Tree) -> Option<Self> {
        // A relative home would start in the project, whose skills would then pass for the user's own.
        let home = tree.options.global_skills.then(std::env::home_dir).flatten().filter(|home| home.is_absolute());
        let containers = Vec::from_iter(home.is_some().then_some((GLOBAL_CONTAINER, Path::new(GLOBAL_CONTAINER))));
        let directory = home.or_else(|| (!tree.for_global.is_empty()).then(|| tree.root.clone()))?;
        Some(Self::new(tree, directory, None, containers, &tree.for_global, Vec::new()))
    }

    fn new(
        tree: &'a Tree,
        directory: PathBuf,
        name: Option<OsString>,
        containers: Vec<(&'a str, &'a Path)>,
        elsewhere: &'a Elsewhere,
        diagnostics: Vec<Diagnostic>,
    ) -> Self {
        let digest = digest((directory.as_os_str(), &name, &containers, elsewhere, &diagnostics));
        Self { directory, digest, name, containers, diagnostics, elsewhere, tree }
    }

    /// Reads the scope. `earlier` is a reading of the same one, whose files are not read again if their facts hold.
    pub fn read(mut self, earlier: Option<&Scope>, workers: &Workers) -> Arc<Scope> {
        let recording = Recording::start();
        let earlier = earlier.map_or(&[][..], |scope| &scope.basis.files);
        let near = (!earlier.is_empty()).then(|| Base::open(&self.directory));
        let earlier: HashMap<_, _> = earlier.iter().map(|file| (file.path().as_os_str(), file)).collect();
        let recall = |path: &Path| {
            let file = *earlier.get(path.as_os_str())?;
            file.holds(&mut Checker::new(near.as_ref()?)).then(|| file.clone())
        };
        let mut names = Names { diagnostics: std::mem::take(&mut self.diagnostics), ..Names::default() };
        let Tree { root, containers, options, .. } = self.tree;
        let mut search = Search::new(|path: &Path| recall(path).or_else(|| self.read_file(path)), options, workers);
        let mut read = |owner: &Path, path: &Path, container: &str, may_be_overridden: bool| {
            let mut found = search.container(owner, path);
            found.sort_by_cached_key(claim);
            names.named.reserve(found.len());
            found.into_iter().for_each(|found| names.settle(found, container, may_be_overridden, &self));
        };
        for &(container, path) in &self.containers {
            read(&self.directory, path, container, false);
        }
        for folder in self.elsewhere.folders(root, containers, options) {
            read(&folder.owner, &folder.path, &folder.label, folder.is_superprojects);
        }
        let Names { named, others, mut diagnostics, .. } = names;
        diagnostics.append(&mut search.diagnostics);
        diagnostics.extend(self.elsewhere.faults(root, options));
        diagnostics.sort_unstable();
        diagnostics.dedup();
        let named = named.sorted_by(|one, _, other, _| one.cmp(other)).map(|(_, file)| file).collect();
        let basis = Basis::new(self.digest, recording.finish(&self.directory), named, others);
        Arc::new(Scope { skills: basis.skills(), diagnostics, basis })
    }

    /// Reads one skill file. If there is none, that becomes one of the scope's own facts.
    fn read_file(&self, path: &Path) -> Option<SkillFile> {
        let recording = Recording::start();
        let Options { strictness, skill_paths, .. } = &self.tree.options;
        let Reading { head, faults } = Reading::of(path, *strictness)?;
        let mut findings = faults.into_iter().map(|fault| fault.judged(path, *strictness)).collect();
        let skill = head.map(|head| Skill::new(head, self.name.as_deref(), "", path.to_owned()));
        let outcome = match skill {
            Some(skill) => Outcome::Skill(Arc::new(skill.with_paths(skill_paths, &mut findings))),
            None => Outcome::Unusable(path.to_owned()),
        };
        Some(SkillFile { outcome, findings, facts: recording.finish(SkillFile::base(path)) })
    }
}

/// This has the files of a scope so far, and knows which of them have got their names.
#[derive(Default)]
struct Names {
    named: IndexMap<String, SkillFile>,
    others: Vec<SkillFile>,
    diagnostics: Vec<Diagnostic>,
    reported_files: HashSet<PathBuf>,
}

impl Names {
    /// Gives a file its name if that is free, and keeps its findings.
    fn settle(
        &mut self,
        Found { file: path, level, read: mut file }: Found<SkillFile>,
        container: &str,
        may_be_overridden: bool,
        request: &Request,
    ) {
        let strictness = request.tree.options.strictness;
        if let Outcome::Skill(skill) = &mut file.outcome
            && skill.container != container
        {
            Arc::make_mut(skill).container = container.into();
        }
        let mut findings = file.findings.clone();
        if level > 0 && strictness != Strictness::Lenient {
            let message = "is in a folder that groups skills, where several agents do not look; \
                           move the skill's folder directly into the container";
            findings.push(Fault::new(Code::Grouped, message).judged(&path, strictness));
        }
        let refused = strictness == Strictness::Strict && findings.iter().any(|d| d.severity == Severity::Error);
        match file.skill().filter(|_| !refused).map(|skill| self.named.entry(skill.name.clone())) {
            Some(Entry::Vacant(vacant)) => _ = vacant.insert(file),
            taken => {
                let winner = if let Some(Entry::Occupied(winner)) = &taken { winner.get().skill() } else { None };
                match winner {
                    Some(winner) if fs::is_same(&winner.path, &path) => findings.clear(),
                    Some(winner) if !may_be_overridden && !is_copy_for_another_agent(winner, container, &path) => {
                        findings.push(duplicate(winner, &request.directory).at(&path));
                    }
                    _ => {}
                }
                self.others.push(file);
            }
        }
        // A faulty file that is linked into several containers is reported once.
        if !findings.is_empty() && self.reported_files.insert(fs::canonicalize(&path).unwrap_or(path)) {
            self.diagnostics.append(&mut findings);
        }
    }
}

/// Ranks a file's claim to its name, the strongest lowest, so that a backup never beats the live skill.
fn claim(found: &Found<SkillFile>) -> (bool, usize) {
    let folder = found.file.parent().and_then(Path::file_name).unwrap_or_default();
    (found.read.skill().is_none_or(|skill| folder != skill.name.as_str()), found.level)
}

/// Says whether `file` only repeats the winner. Each agent reads its own container, so people keep the same file in
/// several.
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

/// Writes a path from the root as scopes are written: with `/` on every platform, and `.` for the root.
pub fn name_of(relative: &Path) -> OsString {
    let segments: Vec<&OsStr> = relative.iter().collect();
    if segments.is_empty() { ".".into() } else { segments.join(OsStr::new("/")) }
}
