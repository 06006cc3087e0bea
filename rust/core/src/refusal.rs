//! A `Refusal` is the reason why a directory is not walked.
//!
//! `Tree::enter` gives it as data, and it is put into words only when someone needs them: as a diagnostic if it may
//! hide a skill by surprise, or when the user asks why a directory is no scope.

use std::io;
use std::path::{Path, PathBuf};

use crate::diagnostic::{Code, Diagnostic, Fault};
use crate::git::Rule;
use crate::tree::{Look, MAX_LEVELS, Tree};

pub(crate) enum Refusal {
    NotADirectory,
    Container,
    BeyondMaxDepth(usize),
    IgnoredName {
        looks_like_package: bool,
    },
    GitIgnored(Rule),
    /// It is a link to this directory inside the root.
    Alias(PathBuf),
    /// It is a link that is not followed, for this reason.
    Link(&'static str),
    Worktree,
    TooDeep,
    Unreadable(io::Error),
}

impl Refusal {
    /// Gives a code to the refusals that may hide a skill by surprise. The others are what the user asked for.
    fn code(&self) -> Option<Code> {
        match self {
            Self::IgnoredName { looks_like_package: true } => Some(Code::IgnoredPackage),
            Self::TooDeep => Some(Code::TooDeep),
            Self::Unreadable(_) => Some(Code::Unreadable),
            _ => None,
        }
    }

    pub fn diagnostic(&self, tree: &Tree, path: &Path) -> Option<Diagnostic> {
        self.code().map(|code| Fault::new(code, self.reason(tree, path)).at(path))
    }

    fn reason(&self, tree: &Tree, path: &Path) -> String {
        let name = path.file_name().unwrap_or_default().display();
        match self {
            Self::NotADirectory => "is not a directory".into(),
            Self::Container => "is a container, and nothing inside a container is a scope".into(),
            Self::BeyondMaxDepth(max_depth) => format!("is deeper than max_depth = {max_depth}"),
            Self::IgnoredName { .. } => {
                format!("is skipped, because {name} is an ignore name; add \"!{name}\" to `ignore` to find its skills")
            }
            Self::GitIgnored(rule) => format!("is git-ignored by {}", rule.place(&tree.root)),
            Self::Alias(real) => format!("is a link to {}, and adds no scope", Path::new(".").join(real).display()),
            Self::Link(why) => format!("is a link that is not followed, because {why}"),
            Self::Worktree => "is a linked worktree of the same repository".into(),
            Self::TooDeep => format!("is more than {MAX_LEVELS} levels below the root, and is not walked"),
            Self::Unreadable(error) => Fault::unreadable(error).message,
        }
    }
}

impl Tree {
    /// Says why `directory`, relative to the root, cannot be a scope. It gives `None` if it can.
    pub fn why_no_scope(&self, directory: &Path) -> crate::Result<Option<String>> {
        if !self.is_on_disk {
            return Ok(None);
        }
        let because = |path: &Path, refusal: Refusal| {
            Some(format!("{} {}", crate::scope::name_of(self.relative(path)).display(), refusal.reason(self, path)))
        };
        let mut place = self.enter_root(Look::Probe)?.place;
        for name in self.segments(directory).unwrap_or_default() {
            match self.probe(&place, name) {
                Ok(visit) => place = visit.place,
                Err(refusal) => return Ok(because(&place.path.join(name), refusal)),
            }
        }
        Ok(place.ignored_by.and_then(|rule| because(&place.path, Refusal::GitIgnored(rule))))
    }
}
