//! `links_in` finds where the links in containers lead.
//!
//! Writing to such a place changes a skill, so the guard protects it too. The search goes on inside each target, level
//! by level, up to a limit.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use crate::fs::{self, Kind};
use crate::workers::Workers;

const MAX_FOLDERS: usize = 100_000;
const PASSED_OVER: [&str; 3] = ["node_modules", ".git", ".venv"];

#[derive(Default)]
pub struct Links {
    /// These are real paths.
    pub targets: Vec<PathBuf>,
    /// These links lead to nothing yet.
    pub dangling: Vec<PathBuf>,
}

/// Follows the links on the way to each of `containers`, inside them, and inside what those lead to. A container need
/// not exist.
pub fn links_in(containers: &[PathBuf]) -> Links {
    let workers = Workers::new(None);
    let existing = workers.map(containers, |container| fs::kind(container).is_ok());
    let mut links = Links::default();
    let mut pending = Vec::new();
    for (container, _) in containers.iter().zip(existing).filter(|(_, exists)| *exists) {
        match fs::canonicalize(container) {
            Ok(real) => {
                links.targets.extend((real != *container).then(|| real.clone()));
                pending.push(real);
            }
            Err(_) => links.dangling.push(container.clone()),
        }
    }
    let mut searched = FxHashSet::default();
    while !pending.is_empty() {
        pending.retain(|folder| searched.len() < MAX_FOLDERS && searched.insert(folder.clone().into_os_string()));
        for (folders, found) in workers.map(&std::mem::take(&mut pending), |folder| look_in(folder)) {
            pending.extend(folders.into_iter().chain(found.targets.iter().cloned()));
            links.targets.extend(found.targets);
            links.dangling.extend(found.dangling);
        }
    }
    links
}

/// Lists the folders and the links that lie directly in `folder`.
fn look_in(folder: &Path) -> (Vec<PathBuf>, Links) {
    let (mut folders, mut links) = (Vec::new(), Links::default());
    for (name, kind) in fs::sorted_entries(folder).unwrap_or_default() {
        match kind {
            Kind::Directory if !PASSED_OVER.iter().any(|&passed| name == passed) => {
                folders.push(fs::join(folder, name))
            }
            Kind::Link => match fs::canonicalize(fs::join(folder, &name)) {
                Ok(target) => links.targets.push(target),
                Err(_) => links.dangling.push(fs::join(folder, name)),
            },
            _ => {}
        }
    }
    (folders, links)
}
