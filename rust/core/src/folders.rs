//! `find_skill_dirs` lists the folders of all skills, in a container or not.
//!
//! It is the ordinary walk with another `Collector`, which only asks whether each `SKILL.md` is there and parses
//! nothing.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::container::Search;
use crate::error::Result;
use crate::fs;
use crate::options::PACKAGE_LIKE_NAMES;
use crate::refusal::Refusal;
use crate::skill::SKILL_FILE;
use crate::tree::{Tree, Visit};
use crate::walk::{Collector, walk};
use crate::workers::{Interrupted, Workers};

struct Folders;

/// These are the skills' folders that one directory adds.
struct Finds {
    /// This is the directory itself, if it is a skill's folder.
    itself: Option<PathBuf>,
    in_containers: Vec<PathBuf>,
}

impl Collector for Folders {
    type Found = Finds;

    fn entered(&self, tree: &Tree, visit: &mut Visit, workers: &Workers) -> Option<Finds> {
        let elsewhere = tree.elsewhere_for(&visit.place);
        if visit.contents.containers == 0 && visit.contents.skill_file.is_none() && elsewhere.is_empty() {
            return None;
        }
        let mut search = Search::new(|file: &Path| fs::is_file(file).then_some(()), &tree.options, workers);
        let others = elsewhere.folders(&tree.root, &tree.containers, &tree.options);
        let own = visit.containers(tree).map(|(_, container)| (&visit.place.path, container));
        let below_root = others.iter().filter(|folder| !folder.is_superprojects);
        let containers = own.chain(below_root.map(|folder| (&folder.owner, folder.path.as_path())));
        let files = containers.flat_map(|(owner, container)| search.container(owner, container));
        let in_containers = files.filter_map(|mut found| found.file.pop().then_some(found.file)).collect();
        let is_skill = visit.contents.skill_file.as_ref().is_some_and(|name| fs::is_file(&visit.place.path.join(name)));
        Some(Finds { itself: is_skill.then(|| visit.place.path.clone()), in_containers })
    }

    /// Keeps a folder such as `skills/build`, which is a skill called build and no build folder.
    fn refused(&self, _: &Tree, path: &Path, refusal: Refusal) -> Option<Finds> {
        let name = path.file_name()?;
        let is_skill = matches!(refusal, Refusal::IgnoredName { .. })
            && PACKAGE_LIKE_NAMES.iter().any(|&package| name == package)
            && path.parent()?.ends_with("skills")
            && fs::is_file(&path.join(SKILL_FILE));
        is_skill.then(|| Finds { itself: Some(path.to_owned()), in_containers: Vec::new() })
    }
}

/// Lists the folders in path order. A `SKILL.md` inside another skill's folder is part of that skill, unless that
/// folder is the root.
pub fn find_skill_dirs(tree: &Tree, interrupted: Interrupted) -> Result<Vec<PathBuf>> {
    let (mut folders, mut loose) = (Vec::new(), HashSet::new());
    for finds in walk(tree, Folders, interrupted)? {
        folders.extend(finds.in_containers);
        loose.extend(finds.itself);
    }
    let is_bundled =
        |folder: &Path| folder.ancestors().skip(1).any(|above| above != tree.root && loose.contains(above));
    folders.extend(loose.iter().filter(|folder| !is_bundled(folder)).cloned());
    folders.sort_unstable();
    folders.dedup();
    Ok(folders)
}
