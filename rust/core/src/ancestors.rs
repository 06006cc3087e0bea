//! A `Reader` reads only the directories from the root down to some paths, as a touch needs.
//!
//! It asks each directory for the few names that matter and lists only containers, so its cost does not depend on the
//! size of the tree. It goes through `Tree::enter` and `Request::read` as the full walk does, so the two agree. The
//! result is an `Update` for each directory, which the index applies to its trie.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crossbeam_deque::Worker;

use crate::cache::{Cache, CacheFile, Pieces};
use crate::error::Result;
use crate::scope::{Request, Scope};
use crate::spelling::stored_name;
use crate::stamp::Base;
use crate::stored;
use crate::tree::{Look, Place, Tree, Visit};
use crate::trie::{Below, Trie};
use crate::workers::Workers;

/// A scope is stored only if it has this many skill files. Fewer are as quick to read again as to load and check.
const WORTH_STORING: usize = 64;
/// A call with this many paths also stores the small scopes on the way, together in one file.
const MANY_PATHS: usize = 32;

/// An update says what one directory holds now.
pub(crate) struct Update {
    pub relative: PathBuf,
    pub scope: Option<Arc<Scope>>,
    pub below: Below,
}

pub(crate) struct Reader<'a> {
    tree: &'a Tree,
    workers: Workers,
    root: Base,
    cache: OnceLock<Option<Cache>>,
}

/// A branch is the paths that share their first `depth + 1` segments. `parent` stands for all of those but the last.
struct Branch<'a> {
    parent: Arc<Place>,
    depth: usize,
    paths: &'a [Vec<&'a OsStr>],
}

impl<'a> Reader<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        Self { tree, workers: Workers::new(tree.options.threads), root: Base::open(&tree.root), cache: OnceLock::new() }
    }

    /// Reads the global scope, or reuses `known` if its facts hold.
    pub fn global(&self, known: Option<&Arc<Scope>>) -> Option<Arc<Scope>> {
        Some(self.scope(Request::global(self.tree)?, known)).filter(|scope| !scope.is_empty())
    }

    /// Reads each directory on the way to `paths` once. The updates are in no particular order.
    pub fn along(&self, paths: &[PathBuf], known: &Trie) -> Result<Vec<Update>> {
        let mut paths: Vec<_> = paths.iter().filter_map(|path| self.tree.segments(path)).collect();
        paths.sort_unstable();
        // An index that has about as many scopes already has no use for that file.
        let are_many = paths.len() >= MANY_PATHS && 2 * known.count() < paths.len();
        let together = are_many.then(|| self.cache_file("scopes", 0)).flatten();
        let stored = together.as_ref().and_then(|file| self.load(file)).unwrap_or_default();
        let stored: HashMap<_, _> = stored.iter().map(|scope| (scope.basis.request, scope)).collect();
        let updates = Mutex::new(Vec::new());
        let update = |directory: &Path, scope: Option<Arc<Scope>>, below| {
            let (relative, scope) = (self.tree.relative(directory).to_owned(), scope.filter(|scope| !scope.is_empty()));
            updates.lock().unwrap_or_else(PoisonError::into_inner).push(Update { relative, scope, below });
        };
        let read = |mut visit: Visit| {
            let scope = Request::of(self.tree, &mut visit).map(|request| {
                let known = known.get(self.tree.relative(&request.directory)).or(stored.get(&request.digest).copied());
                self.scope(request, known)
            });
            update(&visit.place.path, scope, Below::Keep);
            visit.place
        };
        let branches = Worker::new_lifo();
        branch_out(read(self.tree.enter_root(Look::Probe)?), 0, &paths, &branches);
        let step = |Branch { parent, depth, paths }, branches: &Worker<_>| {
            let given = paths[0][depth];
            let stored =
                self.tree.takes_other_spellings(paths[0][0]).then(|| stored_name(&parent.path, given)).flatten();
            let name = stored.as_deref().unwrap_or(given);
            if name != given {
                // The given spelling may have been the stored one before a rename.
                update(&parent.path.join(given), None, Below::Remove);
            }
            match self.tree.probe(&parent, name) {
                Ok(visit) => branch_out(read(visit), depth + 1, paths, branches),
                Err(refusal) => {
                    let path = parent.path.join(name);
                    update(&path, refusal.diagnostic(self.tree, &path).map(Scope::refused), Below::Remove);
                }
            }
        };
        self.workers.drain(branches, step, &mut || false)?;
        let updates = updates.into_inner().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = together {
            let scopes = updates.iter().filter_map(|update| update.scope.clone());
            let small: Vec<_> =
                scopes.filter(|scope| (1..WORTH_STORING).contains(&scope.basis.stamped_files())).collect();
            let is_stored =
                |scope: &Arc<Scope>| stored.get(&scope.basis.request).is_some_and(|was| was.is_same_reading(scope));
            let news = small.iter().filter(|scope| !is_stored(scope)).map(|scope| scope.basis.stamped_files());
            if news.sum::<usize>() >= WORTH_STORING {
                self.store(&file, &small);
            }
        }
        Ok(updates)
    }

    /// Reads one scope, unless an earlier reading still holds. A large scope has a cache file of its own, so that a new
    /// process need read neither its skills nor a whole survey.
    fn scope(&self, request: Request, known: Option<&Arc<Scope>>) -> Arc<Scope> {
        let digest = request.digest;
        let file = || self.cache_file("scope", digest);
        let earlier = known.cloned().or_else(|| self.load(&file()?)?.pop());
        if let Some(earlier) = &earlier
            && earlier.answers(&request)
            && earlier.basis.holds(&request.directory, &self.root, &self.workers)
        {
            return Arc::clone(earlier);
        }
        let scope = request.read(earlier.as_deref(), &self.workers);
        if scope.basis.stamped_files() >= WORTH_STORING
            && !earlier.is_some_and(|earlier| earlier.is_same_reading(&scope))
            && let Some(file) = file()
        {
            self.store(&file, std::slice::from_ref(&scope));
        }
        scope
    }

    fn cache_file(&self, kind: &str, request: u64) -> Option<CacheFile> {
        Some(self.cache.get_or_init(|| Cache::of(self.tree)).as_ref()?.file(kind, request))
    }

    fn load(&self, file: &CacheFile) -> Option<Vec<Arc<Scope>>> {
        let pieces = file.pieces()?;
        stored::decode(&pieces, pieces.count(), |scopes: &mut Vec<_>| scopes.iter_mut().collect(), &self.workers)
    }

    fn store(&self, file: &CacheFile, scopes: &[Arc<Scope>]) {
        if let Some(pieces) = stored::encode(&scopes, scopes.iter(), &self.workers) {
            file.write_pieces(&pieces);
        }
    }
}

/// Queues a branch for each name that follows `place`, which is `depth` levels below the root. `paths` are sorted, and
/// all lead through it.
fn branch_out<'a>(place: Place, depth: usize, paths: &'a [Vec<&'a OsStr>], branches: &Worker<Branch<'a>>) {
    let parent = Arc::new(place);
    for paths in paths.chunk_by(|one, next| one.get(depth) == next.get(depth)).filter(|paths| paths[0].len() > depth) {
        branches.push(Branch { parent: parent.clone(), depth, paths });
    }
}
