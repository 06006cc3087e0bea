//! What a session asks of an index on every touch, where a loop in Python would grow with the root's skills.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use crate::index::Index;
use crate::skill::Skill;

impl Skill {
    pub fn is_nested(&self) -> bool {
        self.scope.as_ref().is_some_and(|scope| scope != ".")
    }

    /// Whether it waits for a touch: of its scope, or of a file that its globs match.
    pub fn is_gated(&self) -> bool {
        self.is_nested() || !self.paths.is_empty()
    }
}

/// Changes when what a model would be told of the root's or the global skills does.
pub fn start_checksum(index: &Index) -> u64 {
    let mut hasher = DefaultHasher::new();
    for skill in index.skills_in(Some(Path::new("."))).iter().chain(index.skills_in(None)) {
        (&skill.name, &skill.description, skill.model_invocable, skill.is_gated()).hash(&mut hasher);
    }
    hasher.finish()
}
