//! A `Tree` is a root and its options, and decides which directories may be entered.
//!
//! `Tree::enter` takes a parent's `Place` and a name, and gives a `Visit` or a `Refusal`. A place hands down all that
//! the rules need from above, such as the ignore files in force. The full walk and the reading of a path's ancestors
//! both ask here, so they always agree.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::diagnostic::Diagnostic;
use crate::directory::{Anchor, Directory};
use crate::elsewhere::{Elsewhere, NOWHERE};
use crate::error::{Error, Result};
use crate::facts;
use crate::fs::{self, Kind};
use crate::git::{Repository, Rule, Rules};
use crate::index::Index;
use crate::options::{Options, PACKAGE_LIKE_NAMES, Strictness};
use crate::refusal::Refusal;
use crate::skill::SKILL_FILE;
use crate::stamp::digest;

pub(crate) const MAX_LEVELS: usize = 512;

pub struct Tree {
    /// The root has its links resolved.
    pub root: PathBuf,
    /// This is the absolute root as the caller spelled it.
    pub given_root: PathBuf,
    pub options: Options,
    /// This is false if the files were handed over, and the root is only a name.
    pub is_on_disk: bool,
    pub(crate) for_root: Elsewhere,
    pub(crate) for_global: Elsewhere,
    pub(crate) postings: crate::search::Latest,
    pub(crate) containers: Vec<PathBuf>,
    /// This says whether one container ends with another, as `.agents/skills` does with `skills`.
    containers_overlap: bool,
    /// These are the first and the last segment of each container.
    container_ends: Vec<(OsString, OsString)>,
    /// The names that `note` looks for start with these bytes. An ordinary file is dismissed by this alone.
    initials: [bool; 256],
    ignored_names: Vec<OsString>,
    /// This is set once the root's disk has been seen to tell letter case apart.
    pub(crate) tells_case_apart: OnceLock<()>,
}

/// A look is a way to learn what a directory holds.
#[derive(Clone, Copy)]
pub(crate) enum Look {
    /// List it, which also gives its subdirectories.
    List,
    /// Ask for the few names that matter, at a cost that does not depend on its size.
    Probe,
}

/// These are the entries of a directory that matter.
#[derive(Default)]
pub(crate) struct Contents {
    /// This has one bit for each container whose first segment is here.
    pub containers: u64,
    pub skill_file: Option<OsString>,
    has_git: bool,
    has_gitignore: bool,
    /// These are the directories and links. Only a listing fills them.
    pub children: Vec<(OsString, Kind)>,
}

/// A place is a directory that has been entered, with all that its children inherit.
pub(crate) struct Place {
    pub path: PathBuf,
    /// This rule has git ignore the directory. It is then no scope, and is entered only to look for repositories.
    pub ignored_by: Option<Rule>,
    anchor: Option<Anchor>,
    depth: usize,
    beneath_link: bool,
    inherited: Arc<Inherited>,
}

/// Places share this, because it changes only at a `.gitignore` or a repository.
#[derive(Clone, Default)]
struct Inherited {
    rules: Rules,
    /// These are the common directories of the repositories around.
    repositories: Vec<PathBuf>,
    digest: OnceLock<u64>,
}

impl Place {
    /// Gives a digest of all that `enter` takes from a parent, besides its path.
    pub fn handed_down(&self) -> u64 {
        let Inherited { rules, repositories, digest: known } = &*self.inherited;
        let flags = u64::from(self.ignored_by.is_some()) << 1 | u64::from(self.beneath_link);
        known.get_or_init(|| digest((rules.digest(), repositories))) ^ flags
    }

    fn change_inherited(&mut self) -> &mut Inherited {
        let inherited = Arc::make_mut(&mut self.inherited);
        inherited.digest.take();
        inherited
    }
}

pub(crate) struct Visit {
    pub place: Place,
    pub contents: Contents,
    pub diagnostics: Vec<Diagnostic>,
}

impl Visit {
    /// Lists the containers that the directory may own, with their ranks.
    pub fn containers<'a>(&'a self, tree: &'a Tree) -> impl Iterator<Item = (usize, &'a Path)> {
        let is_present = |rank: usize| self.contents.containers >> rank & 1 == 1;
        let is_own = |container: &Path| {
            !tree.containers_overlap || tree.container_at(&self.place.path.join(container)) == Some(container)
        };
        let all = tree.containers.iter().map(PathBuf::as_path).enumerate();
        all.filter(move |&(rank, container)| is_present(rank) && is_own(container))
    }
}

impl Tree {
    pub fn new(root: &Path, options: Options) -> Result<Self> {
        let real = fs::canonicalize(root).map_err(Error::io(root))?;
        Self::resolved(real, std::path::absolute(root).map_err(Error::io(root))?, options)
    }

    /// Makes a tree of a root whose links are resolved. It reads no file, unless it is to look for a superproject.
    pub fn resolved(root: PathBuf, given_root: PathBuf, options: Options) -> Result<Self> {
        options.check_threads()?;
        options.check_skill_dirs()?;
        let (for_root, for_global) = Elsewhere::of(&root, &given_root, &options);
        let containers = options.container_paths()?;
        let ends = |path: &PathBuf| Some((path.iter().next()?.to_owned(), path.file_name()?.to_owned()));
        let container_ends: Vec<_> = containers.iter().filter_map(ends).collect();
        let mut initials = [false; 256];
        let noted = container_ends
            .iter()
            .map(|(first, _)| first.as_encoded_bytes())
            .chain([".git", SKILL_FILE].map(str::as_bytes));
        for initial in noted.filter_map(<[u8]>::first) {
            initials[usize::from(initial.to_ascii_lowercase())] = true;
            initials[usize::from(initial.to_ascii_uppercase())] = true;
        }
        let ignored_names = options.ignored_names()?.into_iter().map(OsString::from).collect();
        let containers_overlap =
            containers.iter().any(|one| containers.iter().any(|end| one != end && one.ends_with(end)));
        Ok(Self {
            root,
            given_root,
            options,
            is_on_disk: true,
            for_root,
            for_global,
            postings: Default::default(),
            containers,
            containers_overlap,
            container_ends,
            initials,
            ignored_names,
            tells_case_apart: OnceLock::new(),
        })
    }

    pub(crate) fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    /// Gives what the directory's scope reads besides its own containers.
    pub(crate) fn elsewhere_for(&self, place: &Place) -> &Elsewhere {
        if place.depth == 0 { &self.for_root } else { &NOWHERE }
    }

    /// Finds the container that a directory below the root is. It takes the longest that fits, so that the directory
    /// has one scope.
    pub(crate) fn container_at(&self, path: &Path) -> Option<&Path> {
        let relative = self.relative(path);
        let fitting = self.containers.iter().map(PathBuf::as_path).filter(|container| relative.ends_with(container));
        fitting.max_by_key(|container| container.as_os_str().len())
    }

    pub(crate) fn enter_root(&self, look: Look) -> Result<Visit> {
        let (contents, anchor) = self.contents(&self.root, None, look).map_err(Error::io(&self.root))?;
        let mut inherited = Inherited::default();
        let mut diagnostics = Vec::new();
        if let Some(repository) = Repository::around(&self.root) {
            if self.options.gitignore {
                // A root that its repository ignores was chosen all the same: those rules are not about it.
                let at_top = Rules::of_repository(&repository, &mut diagnostics);
                inherited.rules =
                    at_top.down_to(&self.root, &repository.worktree, &mut diagnostics).unwrap_or_default();
            }
            inherited.repositories.push(repository.common_dir);
        }
        let (path, inherited) = (self.root.clone(), Arc::new(inherited));
        let place = Place { path, ignored_by: None, anchor, depth: 0, beneath_link: false, inherited };
        Ok(self.settle(Visit { place, contents, diagnostics }, None))
    }

    /// Enters the entry `name` of `parent`, or says why not.
    pub(crate) fn enter(
        &self,
        parent: &Place,
        name: &OsStr,
        kind: Kind,
        look: Look,
    ) -> std::result::Result<Visit, Refusal> {
        let path = fs::join(&parent.path, name);
        let depth = parent.depth + 1;
        if kind == Kind::File {
            return Err(Refusal::NotADirectory);
        }
        if self.container_ends.iter().any(|(_, last)| last == name) && self.container_at(&path).is_some() {
            return Err(Refusal::Container);
        }
        if !self.for_root.patterns.is_empty() && self.for_root.names(self.relative(&path), &self.options) {
            return Err(Refusal::Container);
        }
        if let Some(max_depth) = self.options.max_depth.filter(|&max_depth| depth > max_depth) {
            return Err(Refusal::BeyondMaxDepth(max_depth));
        }
        let ignored_by =
            parent.ignored_by.clone().or_else(|| parent.inherited.rules.excluding(&path, kind == Kind::Directory));
        if self.ignored_names.iter().any(|ignored| ignored == name) {
            return Err(Refusal::IgnoredName {
                looks_like_package: ignored_by.is_none() && self.is_package(&path, name, kind),
            });
        }
        if let Some(rule) = parent.ignored_by.as_ref().filter(|_| Repository::at(&path).is_none()) {
            return Err(Refusal::GitIgnored(rule.clone()));
        }
        if kind == Kind::Link {
            self.may_follow(parent, &path)?;
        }
        if depth > MAX_LEVELS {
            return Err(Refusal::TooDeep);
        }
        let entry = parent.anchor.as_ref().map(|anchor| (anchor, name));
        let (contents, anchor) = self.contents(&path, entry, look).map_err(|error| match &ignored_by {
            Some(rule) => Refusal::GitIgnored(rule.clone()),
            None if fs::is_absent(&error) => Refusal::NotADirectory,
            None => Refusal::Unreadable(error),
        })?;
        let repository = contents.has_git.then(|| Repository::at(&path)).flatten();
        if repository.as_ref().is_some_and(|found| parent.inherited.repositories.contains(&found.common_dir)) {
            return Err(Refusal::Worktree);
        }
        let beneath_link = parent.beneath_link || kind == Kind::Link;
        let place = Place { path, ignored_by, anchor, depth, beneath_link, inherited: parent.inherited.clone() };
        Ok(self.settle(Visit { place, contents, diagnostics: Vec::new() }, repository))
    }

    /// Enters a name that no listing gave.
    pub(crate) fn probe(&self, parent: &Place, name: &OsStr) -> std::result::Result<Visit, Refusal> {
        let kind = match fs::kind(&fs::join(&parent.path, name)) {
            Ok(kind) => kind,
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Kind::Directory,
            Err(_) => Kind::File,
        };
        self.enter(parent, name, kind, Look::Probe)
    }

    /// Applies what the directory itself says: that it is a repository, and its `.gitignore`.
    fn settle(&self, mut visit: Visit, repository: Option<Repository>) -> Visit {
        let Visit { place, contents, diagnostics } = &mut visit;
        if let Some(repository) = repository {
            place.ignored_by = None;
            let inherited = place.change_inherited();
            if self.options.gitignore {
                inherited.rules = Rules::of_repository(&repository, diagnostics);
            }
            inherited.repositories.push(repository.common_dir);
        }
        if place.ignored_by.is_some() {
            (contents.containers, contents.skill_file) = (0, None);
        } else if contents.has_gitignore && self.options.gitignore {
            let rules = place.inherited.rules.clone().with_gitignore(&place.path, diagnostics);
            place.change_inherited().rules = rules;
        }
        visit
    }

    fn may_follow(&self, parent: &Place, link: &Path) -> std::result::Result<(), Refusal> {
        let target = fs::is_dir(link).then(|| fs::canonicalize(link).ok()).flatten().ok_or(Refusal::NotADirectory)?;
        match target.strip_prefix(&self.root) {
            Ok(real) => Err(Refusal::Alias(real.to_owned())),
            Err(_) if !self.options.follow_symlinks => Err(Refusal::Link("follow_symlinks is off")),
            Err(_) if self.root.starts_with(&target) => Err(Refusal::Link("it leads to an ancestor of the root")),
            Err(_) if parent.beneath_link => Err(Refusal::Link("it lies beneath another link that leaves the root")),
            Err(_) => Ok(()),
        }
    }

    /// Says whether a directory that only a default name excludes has skills. Only `validate` pays to look below it.
    fn is_package(&self, path: &Path, name: &OsStr, kind: Kind) -> bool {
        let is_thorough = self.options.strictness == Strictness::Validate && kind == Kind::Directory;
        PACKAGE_LIKE_NAMES.iter().any(|&package| name == package)
            && !self.options.names_in_ignore(name)
            && (self.containers.iter().any(|container| fs::is_dir(&path.join(container)))
                || (is_thorough && self.has_skills_below(path)))
    }

    fn has_skills_below(&self, path: &Path) -> bool {
        // A survey cannot follow a walk within the walk.
        facts::note_unknown();
        let taken_back = PACKAGE_LIKE_NAMES.iter().map(|name| format!("!{name}"));
        let options = Options {
            ignore: taken_back.chain(self.options.ignore.iter().cloned()).collect(),
            max_depth: self.options.max_depth.map(|depth| depth.saturating_sub(self.relative(path).iter().count())),
            global_skills: false,
            skill_dirs: Vec::new(),
            superproject: false,
            strictness: Strictness::Lenient,
            threads: Some(1),
            cache: false,
            ..self.options.clone()
        };
        Self::new(path, options)
            .and_then(|tree| Index::discover(tree.into(), &mut || false))
            .is_ok_and(|index| index.scopes().iter().any(|(_, scope)| !scope.skills.is_empty()))
    }

    fn contents(
        &self,
        path: &Path,
        entry: Option<(&Anchor, &OsStr)>,
        look: Look,
    ) -> io::Result<(Contents, Option<Anchor>)> {
        // A probe opens the directory too, so that both find the same ones unreadable.
        let mut directory = Directory::open(path, entry)?;
        let mut contents = Contents::default();
        match look {
            Look::List => directory.list(|name, kind| {
                self.note(&mut contents, name, kind);
                if kind != Kind::File {
                    contents.children.push((name.to_owned(), kind));
                }
            })?,
            Look::Probe => {
                (contents.has_git, contents.has_gitignore) = (true, true);
                for (rank, (first, _)) in self.container_ends.iter().enumerate() {
                    if self.container_ends[..rank].iter().all(|(earlier, _)| earlier != first)
                        && let Ok(kind) = directory.kind(path, first)
                    {
                        self.note(&mut contents, first, kind);
                    }
                }
            }
        }
        let anchor = (!contents.children.is_empty()).then(|| directory.into_anchor()).flatten();
        Ok((contents, anchor))
    }

    /// Records an entry, if it matters. Letter case is ignored here and left to the file system, which a probe could
    /// not overrule anyway.
    fn note(&self, contents: &mut Contents, name: &OsStr, kind: Kind) {
        if !name.as_encoded_bytes().first().is_some_and(|&initial| self.initials[usize::from(initial)]) {
            return;
        }
        contents.has_git |= name.eq_ignore_ascii_case(".git");
        contents.has_gitignore |= name.eq_ignore_ascii_case(".gitignore");
        let is_usable = kind == Kind::File || (kind == Kind::Link && self.options.follow_symlinks);
        if is_usable && name.eq_ignore_ascii_case(SKILL_FILE) {
            contents.skill_file = Some(name.to_owned());
        }
        if kind != Kind::File {
            for (rank, (first, _)) in self.container_ends.iter().enumerate() {
                contents.containers |= u64::from(name.eq_ignore_ascii_case(first)) << rank;
            }
        }
    }
}
