//! A skill is gated if it waits for a touch: of its scope, or of a file that its globs match.
//!
//! Python decides what a touch reveals. The questions that it asks on every touch are answered here, because a loop in
//! Python would grow with the number of the root's skills.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use crate::index::Index;
use crate::skill::Skill;

impl Skill {
    pub fn is_nested(&self) -> bool {
        self.scope.as_ref().is_some_and(|scope| scope != ".")
    }

    pub fn is_gated(&self) -> bool {
        self.is_nested() || !self.paths.is_empty()
    }
}

/// Gives a checksum that changes with what a model would be told of the root's and the global skills.
pub fn start_checksum(index: &Index) -> u64 {
    let mut hasher = DefaultHasher::new();
    for skill in index.skills_in(Some(Path::new("."))).iter().chain(index.skills_in(None)) {
        (&skill.name, &skill.description, skill.model_invocable, skill.is_gated()).hash(&mut hasher);
    }
    hasher.finish()
}
