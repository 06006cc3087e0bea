//! These methods of `Tree` take a path as a caller writes it to its place in the tree.
//!
//! `segments` and `container_around` go by the text alone. `locate` also asks the disk, so that every link to a
//! directory and every spelling of it gives the path under which the walk found it.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use crate::fs::{self, Kind};
use crate::spelling::{self, SYSTEM_RESPELLS, folded};
use crate::tree::Tree;

/// This names the container around a path, and the scope that owns it.
pub struct InContainer {
    pub scope: PathBuf,
    pub container: PathBuf,
}

impl Tree {
    /// Gives the segments of `path` below the root, by its text alone, or `None` if it is outside.
    pub(crate) fn segments<'a>(&self, path: &'a Path) -> Option<Vec<&'a OsStr>> {
        let is_plain =
            |path: &Path| path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        let inside = path.strip_prefix(&self.root).or_else(|_| path.strip_prefix(&self.given_root)).unwrap_or(path);
        if is_plain(inside) {
            return Some(inside.iter().filter(|&name| name != ".").collect());
        }
        // A `..` may leave the root and come back. The segments that remain below the root all come from `path`.
        let mut whole = PathBuf::new();
        let mut names = Vec::new();
        for part in self.root.components().filter(|_| !inside.has_root()) {
            whole.push(part);
        }
        for part in inside.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => _ = (whole.pop(), names.pop()),
                _ => _ = (whole.push(part), names.push(part.as_os_str())),
            }
        }
        let below = whole.strip_prefix(&self.root).ok()?.iter().count();
        Some(names.split_off(names.len().checked_sub(below)?))
    }

    /// Makes `path` relative to the root, with names and links as the walk sees them. It gives `None` for a path
    /// outside.
    ///
    /// A link that leaves the root keeps its own path, and so does everything inside a container.
    pub fn locate(&self, path: &Path) -> Option<PathBuf> {
        let path = self.root.join(spelling::without_verbatim_prefix(path));
        let mut reached = self.follow_links(&path);
        if !self.is_on_disk {
            return reached.strip_prefix(&self.root).ok().map(Path::to_owned);
        }
        let resembles_root = |path: &Path| {
            let text = |path: &Path| folded(&path.to_string_lossy());
            text(path).starts_with(&text(&self.root))
        };
        let may_be_respelled = match reached.strip_prefix(&self.root) {
            Ok(inside) => inside.iter().next().is_some_and(|first| self.takes_other_spellings(first)),
            Err(_) => SYSTEM_RESPELLS || resembles_root(&reached) || resembles_root(&path),
        };
        if may_be_respelled {
            reached = self.follow_links(&spelling::as_stored(&path));
        }
        reached.strip_prefix(&self.root).ok().map(Path::to_owned)
    }

    /// Says whether names below `first`, which is in the root, may be stored in another spelling than they were given
    /// in. A disk that tells case apart is asked only once.
    pub(crate) fn takes_other_spellings(&self, first: &OsStr) -> bool {
        if SYSTEM_RESPELLS || self.tells_case_apart.get().is_some() {
            return SYSTEM_RESPELLS;
        }
        let path = fs::join(&self.root, first);
        let is_exact = spelling::answers_to_another_name(&path) == Some(false);
        if is_exact && fs::kind(&path).is_ok() {
            _ = self.tells_case_apart.set(());
        }
        !is_exact
    }

    fn follow_links(&self, path: &Path) -> PathBuf {
        let (mut reached, rest) = match path.strip_prefix(&self.root) {
            Ok(rest) => (self.root.clone(), rest),
            Err(_) => (PathBuf::new(), path),
        };
        let mut resolving = self.is_on_disk;
        let mut parts = rest.components();
        while let Some(part) = parts.next() {
            if part == Component::ParentDir {
                // Windows takes `..` by the text, and other systems from where a link leads.
                if cfg!(unix) && self.is_on_disk && matches!(fs::kind(&reached), Ok(Kind::Link)) {
                    reached = fs::canonicalize(&reached).unwrap_or(reached);
                }
                reached.pop();
                resolving = self.is_on_disk;
                continue;
            }
            let was_inside = reached.starts_with(&self.root);
            reached.push(part);
            resolving &= !(was_inside && self.leads_into_container(&reached, parts.as_path()));
            match resolving.then(|| fs::kind(&reached)) {
                Some(Ok(Kind::Link)) => {
                    let stays_in_view = |real: &PathBuf| real.starts_with(&self.root) || self.root.starts_with(real);
                    let real = fs::canonicalize(&reached).ok().filter(|real| !was_inside || stays_in_view(real));
                    reached = real.unwrap_or(reached);
                }
                Some(Err(_)) => resolving = false,
                _ => {}
            }
        }
        reached
    }

    /// Says whether `reached` is the first segment of a container that `rest` completes.
    fn leads_into_container(&self, reached: &Path, rest: &Path) -> bool {
        self.containers.iter().any(|container| {
            let mut segments = container.iter();
            segments.next() == reached.file_name() && rest.starts_with(segments.as_path())
        })
    }

    /// Gives the option `skill_dirs` as absolute patterns.
    pub fn skill_dirs(&self) -> Vec<PathBuf> {
        let patterns = self.for_root.patterns.iter().chain(&self.for_global.patterns);
        patterns.map(|pattern| fs::normalized(&self.root.join(pattern))).collect()
    }

    /// Finds the outermost container that holds `relative`, or is it.
    pub fn container_around(&self, relative: &Path) -> Option<InContainer> {
        let mut path = PathBuf::new();
        relative.iter().find_map(|name| {
            path.push(name);
            if self.for_root.names(&path, &self.options) {
                return Some(InContainer { scope: PathBuf::new(), container: path.clone() });
            }
            let container = self.container_at(&path)?.to_owned();
            Some(InContainer { scope: path.ancestors().nth(container.iter().count())?.to_owned(), container })
        })
    }
}
