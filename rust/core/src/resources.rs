//! The files that a skill bundles.

use std::path::PathBuf;

use crate::container::is_never_a_skill;
use crate::fs::{self, Kind};
use crate::skill::Skill;

const MAX_RESOURCES: usize = 10_000;

impl Skill {
    /// The other files in the skill's folder, in path order. Links to directories are not followed.
    pub fn resources(&self) -> Vec<PathBuf> {
        let mut files = Vec::new();
        let mut pending = Vec::from_iter(self.path.parent().map(|folder| (folder.to_owned(), Kind::Directory)));
        for _ in 0..MAX_RESOURCES {
            match pending.pop() {
                Some((folder, Kind::Directory)) => {
                    let entries = fs::sorted_entries(&folder).unwrap_or_default().into_iter().rev();
                    let bundled = entries.filter(|(name, _)| !is_never_a_skill(name) && name != "__pycache__");
                    pending.extend(bundled.map(|(name, kind)| (folder.join(name), kind)));
                }
                Some((file, _)) if file != self.path && file.is_file() => files.push(file),
                Some(_) => {}
                None => break,
            }
        }
        files
    }
}
