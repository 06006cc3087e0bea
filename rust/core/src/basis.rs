//! A `Basis` is what a scope was read from, and says whether reading it again would give the same.
//!
//! It has each skill file with its outcome and its own facts, and the facts of the search that found those files. So
//! when one file changes, the next reading of the scope takes over all the others.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::diagnostic::Diagnostic;
use crate::facts::{Checker, Facts};
use crate::skill::Skill;
use crate::stamp::{Base, Stamp, digest};
use crate::workers::Workers;

const FILES_IN_A_BATCH: usize = 128;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Outcome {
    Skill(Arc<Skill>),
    Unusable(#[serde(with = "crate::fs::path_as_bytes")] PathBuf),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SkillFile {
    pub outcome: Outcome,
    /// The file earns these by itself, whatever else is in the scope.
    pub findings: Vec<Diagnostic>,
    pub facts: Facts,
}

impl SkillFile {
    pub fn skill(&self) -> Option<&Arc<Skill>> {
        match &self.outcome {
            Outcome::Skill(skill) => Some(skill),
            Outcome::Unusable(_) => None,
        }
    }

    pub fn path(&self) -> &Path {
        match &self.outcome {
            Outcome::Skill(skill) => &skill.path,
            Outcome::Unusable(path) => path,
        }
    }

    /// Gives the folder to which the facts about the file at `path` are relative.
    pub fn base(path: &Path) -> &Path {
        path.parent().unwrap_or(path)
    }

    pub fn holds(&self, checker: &mut Checker) -> bool {
        checker.holds(&self.facts, Self::base(self.path()))
    }

    pub fn stamp(&self) -> Option<Stamp> {
        self.facts.stamp(self.path())
    }
}

/// The default basis never holds. It is for a scope whose files are not known, such as one from a pickle.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Basis {
    /// The scope answers the request with this digest.
    pub request: u64,
    /// The search for the files and the settling of their names rest on these.
    facts: Facts,
    /// The first `named` of these are the scope's skills, in their order.
    #[serde(skip)]
    pub files: Vec<SkillFile>,
    named: usize,
    /// This one stamp covers the files of all the skills.
    pub stamp: Option<Stamp>,
}

impl Basis {
    pub fn new(request: u64, facts: Facts, mut named: Vec<SkillFile>, others: Vec<SkillFile>) -> Self {
        let stamps: Option<Vec<_>> = named.iter().map(SkillFile::stamp).collect();
        let count = named.len();
        named.extend(others);
        Self { request, facts, files: named, named: count, stamp: stamps.map(|stamps| Stamp(digest(stamps))) }
    }

    pub fn of_no_files() -> Self {
        Self::new(0, Facts::of_nothing(), Vec::new(), Vec::new())
    }

    pub fn skills(&self) -> Vec<Arc<Skill>> {
        self.files.iter().take(self.named).filter_map(SkillFile::skill).cloned().collect()
    }

    /// Says whether reading the scope in `directory` again would give the same.
    pub fn holds(&self, directory: &Path, near: &Base, workers: &Workers) -> bool {
        let batch_holds = |batch: Range<usize>| {
            // A full batch opens the directory again, because threads that share a descriptor contend for it.
            let own = (batch.len() == FILES_IN_A_BATCH).then(|| Base::open(directory));
            let mut checker = Checker::new(own.as_ref().unwrap_or(near));
            self.files[batch].iter().all(|file| file.holds(&mut checker))
        };
        Checker::new(near).holds(&self.facts, directory)
            && !workers.batches(self.files.len(), FILES_IN_A_BATCH, batch_holds).contains(&false)
    }

    /// Counts the files that need not be read while their stamps hold.
    pub fn stamped_files(&self) -> usize {
        self.files.iter().filter(|file| file.facts.packed().is_some()).count()
    }
}
