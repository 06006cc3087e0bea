//! The record of a whole walk, and the walk that starts from one.
//!
//! A survey has a node for each directory that was entered, and for each that was refused because of something on the
//! disk. A node holds the facts that entering it rested on, which for most is just the directory's stamp. The next walk
//! first checks all those facts. It then goes down from the root as usual, but takes over unseen each subtree whose
//! facts all hold and whose parent hands down the same rules as before.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::ops::Range;
use std::path::{MAIN_SEPARATOR, Path};
use std::sync::{Arc, Mutex, PoisonError};

use bstr::{BStr, ByteSlice};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::facts::{self, Checker, Facts, Recording};
use crate::fs::{self, Kind};
use crate::held::Held;
use crate::scope::{Request, Scope};
use crate::stamp::Base;
use crate::tree::{Look, Place, Tree, Visit};
use crate::trie::Trie;
use crate::walk::descend;
use crate::workers::{Interrupted, Workers};

const ROOT: u32 = 0;
const NODES_IN_A_BATCH: usize = 256;
const SCOPES_IN_A_BATCH: usize = 16;
/// With fewer directories and skills than this, a walk is as quick as reading a file and checking it.
const WORTH_STORING: usize = 64;

#[derive(Serialize, Deserialize)]
struct Node<'a> {
    #[serde(borrow)]
    name: &'a BStr,
    is_link: bool,
    #[serde(with = "postcard::fixint::le")]
    handed_down: u64,
    #[serde(borrow)]
    facts: Option<&'a BStr>,
}

/// Nodes are numbered, each after its parent. They stay packed, so that reading a stored survey need not build them.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Survey {
    #[serde(skip)]
    packed: Vec<u8>,
    /// Where each node ends in `packed`.
    ends: Vec<u32>,
    parents: Vec<u32>,
    /// By the number of the node.
    held: Vec<(u32, Held)>,
}

impl Survey {
    /// Walks what has changed since `earlier`. `known` may have newer readings of scopes. `None` if nothing has changed.
    pub fn take(tree: &Tree, earlier: &Self, known: &Trie, interrupted: Interrupted) -> Result<Option<Self>> {
        let workers = Workers::new(tree.options.threads);
        let checked = Checked::new(earlier, tree, &workers);
        let walk = Walk { tree, workers: &workers, checked: &checked, known, draft: Mutex::default() };
        let recording = Recording::start();
        // The root's rules come from git's configuration and the directories above.
        facts::note_unknown();
        let root = tree.enter_root(Look::List)?;
        let facts = recording.finish(&tree.root);
        let root = walk.entered(root, &facts, Spot { parent: ROOT, name: "".as_ref(), is_link: false }, earlier.root());
        descend(&workers, root, |parent, mark, name, kind| walk.step(parent, mark, name, kind), interrupted)?;
        let draft = walk.draft.into_inner().unwrap_or_else(PoisonError::into_inner);
        let is_same = !draft.has_news && draft.survey.len() + draft.kept.len() == 1 + checked.entries.len();
        Ok((!is_same).then(|| draft.finish(earlier)))
    }

    pub fn held(&self) -> impl Iterator<Item = &Held> {
        self.held.iter().map(|(_, held)| held)
    }

    pub fn is_worth_storing(&self) -> bool {
        let is_stamped = |&number: &u32| self.node(number).is_some_and(|node| node.facts.is_some());
        let files = self.held().filter_map(|held| held.scope.as_ref()).map(|scope| scope.basis.stamped_files());
        (0..self.len() as u32).filter(is_stamped).take(WORTH_STORING).count() + files.sum::<usize>() >= WORTH_STORING
    }

    pub fn encode(&self) -> Option<Vec<u8>> {
        let mut bytes = Vec::with_capacity(2 * self.packed.len());
        bytes.extend_from_slice(&self.packed);
        postcard::to_io(self, &mut bytes).ok()?;
        bytes.extend(u32::try_from(self.packed.len()).ok()?.to_le_bytes());
        Some(bytes)
    }

    /// Any bytes give a survey that is safe to use, or none.
    pub fn decode(mut bytes: Vec<u8>) -> Option<Self> {
        let (content, length) = bytes.split_last_chunk()?;
        let length = u32::from_le_bytes(*length) as usize;
        let survey: Self = postcard::from_bytes(content.get(length..)?).ok()?;
        let is_tree = survey.parents.len() == survey.len()
            && survey
                .parents
                .iter()
                .zip(0..)
                .all(|(&parent, number)| parent < number || (parent, number) == (ROOT, ROOT))
            && survey.held.is_sorted_by(|(one, _), (next, _)| one < next)
            && survey.held.iter().all(|(number, held)| (*number as usize) < survey.len() && held.is_below_root());
        bytes.truncate(length);
        is_tree.then_some(Self { packed: bytes, ..survey })
    }

    fn len(&self) -> usize {
        self.ends.len()
    }

    fn root(&self) -> Option<u32> {
        (self.len() > 0).then_some(ROOT)
    }

    fn parent(&self, number: u32) -> u32 {
        self.parents[number as usize]
    }

    fn packed_node(&self, number: u32) -> &[u8] {
        let start = number.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        self.packed.get(start as usize..self.ends[number as usize] as usize).unwrap_or_default()
    }

    fn node(&self, number: u32) -> Option<Node<'_>> {
        postcard::from_bytes(self.packed_node(number)).ok()
    }

    fn held_at(&self, number: u32) -> Option<&Held> {
        self.held.binary_search_by_key(&number, |(number, _)| *number).ok().map(|found| &self.held[found].1)
    }

    fn loose_nodes(&self) -> impl Iterator<Item = LooseNode<'_>> {
        let mut held = self.held.iter().peekable();
        (0..self.len() as u32).map(move |number| LooseNode {
            parent: self.parent(number),
            packed: self.packed_node(number),
            held: held.next_if(|(holder, _)| *holder == number).map(|(_, held)| held),
        })
    }

    fn push(&mut self, parent: u32, packed_node: &[u8], held: Option<Held>) -> u32 {
        let number = self.len() as u32;
        self.packed.extend_from_slice(packed_node);
        self.ends.push(self.packed.len() as u32);
        self.parents.push(parent);
        self.held.extend(held.map(|held| (number, held)));
        number
    }

    /// Those of these nodes whose facts do not hold.
    fn stale_nodes(&self, numbers: Range<usize>, root: &Path, base: &Base) -> Vec<u32> {
        let (mut checker, mut trail) = (Checker::new(base), Trail::new(self, root));
        let mut holds = |number| {
            let node = self.node(number)?;
            Some(checker.holds_packed(node.facts?, trail.path_of(number, node.name)?))
        };
        (numbers.start as u32..numbers.end as u32).filter(|&number| holds(number) != Some(true)).collect()
    }
}

/// The path of one node after another. It is quick when each is the child or sibling of one just before.
struct Trail<'a> {
    survey: &'a Survey,
    path: Vec<u8>,
    /// The nodes from the root down, each with the length of its path.
    steps: Vec<(u32, usize)>,
}

impl<'a> Trail<'a> {
    fn new(survey: &'a Survey, root: &Path) -> Self {
        let path = root.as_os_str().as_encoded_bytes().to_vec();
        Self { survey, steps: vec![(ROOT, path.len())], path }
    }

    fn path_of(&mut self, number: u32, name: &[u8]) -> Option<&[u8]> {
        let (mut ancestor, mut missing) = (self.survey.parent(number), Vec::new());
        // Numbers grow on the way down, so this meets the deepest step that the two paths share.
        loop {
            let &(last, length) = self.steps.last()?;
            if last == ancestor {
                self.path.truncate(length);
                break;
            } else if last > ancestor {
                self.steps.pop();
            } else {
                missing.push(ancestor);
                ancestor = self.survey.parent(ancestor);
            }
        }
        for &ancestor in missing.iter().rev() {
            self.go_down(ancestor, self.survey.node(ancestor)?.name);
        }
        self.go_down(number, name);
        Some(&self.path)
    }

    fn go_down(&mut self, number: u32, name: &[u8]) {
        if self.path.last() != Some(&(MAIN_SEPARATOR as u8)) {
            self.path.push(MAIN_SEPARATOR as u8);
        }
        self.path.extend_from_slice(name);
        self.steps.push((number, self.path.len()));
    }
}

/// An earlier survey, compared with the disk.
struct Checked<'a> {
    survey: &'a Survey,
    /// For each node, whether it or anything below it is stale.
    needs_visit: Vec<bool>,
    /// The children of the nodes that need a visit, by parent and name.
    entries: HashMap<(u32, &'a BStr), u32>,
    /// Each scope by its path, and whether its facts hold.
    scopes: HashMap<&'a OsStr, (&'a Arc<Scope>, bool)>,
}

impl<'a> Checked<'a> {
    fn new(survey: &'a Survey, tree: &Tree, workers: &Workers) -> Self {
        let base = Base::open(&tree.root);
        let mut stale = workers
            .batches(survey.len(), NODES_IN_A_BATCH, |nodes| survey.stale_nodes(nodes, &tree.root, &base))
            .concat();
        let holds = |held: &Held| {
            held.scope.as_ref().is_none_or(|scope| scope.basis.holds(&held.directory(tree), &base, workers))
        };
        let verdicts = workers.batches(survey.held.len(), SCOPES_IN_A_BATCH, |batch| {
            survey.held[batch].iter().map(|(_, held)| holds(held)).collect::<Vec<_>>()
        });
        let mut scopes = HashMap::with_capacity(survey.held.len());
        for ((number, held), holds) in survey.held.iter().zip(verdicts.concat()) {
            scopes.extend(held.scope.as_ref().map(|scope| (held.relative.as_os_str(), (scope, holds))));
            stale.extend((!holds).then_some(number));
        }
        let mut needs_visit = vec![false; survey.len()];
        for mut number in stale.into_iter().chain(survey.root()) {
            while !std::mem::replace(&mut needs_visit[number as usize], true) {
                number = survey.parent(number);
            }
        }
        let children = (1..survey.len() as u32).filter(|&number| needs_visit[survey.parent(number) as usize]);
        let entries = children.filter_map(|number| Some(((survey.parent(number), survey.node(number)?.name), number)));
        Self { survey, entries: entries.collect(), needs_visit, scopes }
    }
}

struct Walk<'a> {
    tree: &'a Tree,
    workers: &'a Workers,
    checked: &'a Checked<'a>,
    known: &'a Trie,
    draft: Mutex<Draft>,
}

/// What a directory that has been entered tells its entries.
struct Mark {
    number: u32,
    /// Its number in the earlier survey, if it hands down the same rules as it did then.
    earlier: Option<u32>,
}

/// Where a new node goes.
struct Spot<'a> {
    parent: u32,
    name: &'a OsStr,
    is_link: bool,
}

impl Walk<'_> {
    fn step(&self, parent: &Place, mark: &Mark, name: &OsStr, kind: Kind) -> Option<(Visit, Mark)> {
        let Checked { survey, needs_visit, entries, .. } = self.checked;
        let spot = Spot { parent: mark.number, name, is_link: kind == Kind::Link };
        let earlier =
            mark.earlier.and_then(|parent| entries.get(&(parent, name.as_encoded_bytes().as_bstr())).copied());
        if let Some(earlier) = earlier.filter(|&earlier| !needs_visit[earlier as usize])
            && survey.node(earlier).is_some_and(|node| node.is_link == spot.is_link)
        {
            self.draft.lock().unwrap_or_else(PoisonError::into_inner).kept.push((earlier, mark.number));
            return None;
        }
        let recording = Recording::start();
        match self.tree.enter(parent, name, kind, Look::List) {
            Ok(visit) => {
                let facts = recording.finish(&visit.place.path);
                Some(self.entered(visit, &facts, spot, earlier))
            }
            Err(refusal) => {
                let path = fs::join(&parent.path, name);
                let held = Held::refused(self.tree, &path, &refusal);
                let facts = recording.finish(&path);
                // Most refusals follow from the name and the parent's rules alone.
                if held.is_some() || facts.packed().is_none_or(|packed| !packed.is_empty()) {
                    self.add(spot, 0, &facts, held, earlier);
                }
                None
            }
        }
    }

    fn entered(&self, mut visit: Visit, facts: &Facts, spot: Spot, earlier: Option<u32>) -> (Visit, Mark) {
        let scope = Request::of(self.tree, &mut visit).map(|request| self.read_scope(request));
        let handed_down = visit.place.handed_down();
        let number = self.add(spot, handed_down, facts, Held::entered(self.tree, &visit, scope), earlier);
        let has_same_rules = |&earlier: &u32| {
            self.checked.needs_visit[earlier as usize]
                && self.checked.survey.node(earlier).is_some_and(|node| node.handed_down == handed_down)
        };
        (visit, Mark { number, earlier: earlier.filter(has_same_rules) })
    }

    fn read_scope(&self, request: Request) -> Arc<Scope> {
        let relative = self.tree.relative(&request.directory);
        let checked = self.checked.scopes.get(relative.as_os_str());
        match (checked, self.known.get(relative)) {
            (Some((scope, true)), _) if scope.answers(&request) => Arc::clone(scope),
            (_, known) => request.read(known.or(checked.map(|(scope, _)| *scope)).map(Arc::as_ref), self.workers),
        }
    }

    fn add(&self, spot: Spot, handed_down: u64, facts: &Facts, held: Option<Held>, earlier: Option<u32>) -> u32 {
        let name = spot.name.as_encoded_bytes().as_bstr();
        let node = Node { name, is_link: spot.is_link, handed_down, facts: facts.packed() };
        let packed = postcard::to_extend(&node, Vec::with_capacity(64)).expect("a vector takes any bytes");
        let survey = self.checked.survey;
        let is_as_before = earlier
            .is_some_and(|earlier| survey.packed_node(earlier) == packed && survey.held_at(earlier) == held.as_ref());
        let mut draft = self.draft.lock().unwrap_or_else(PoisonError::into_inner);
        draft.has_news |= !is_as_before;
        draft.survey.push(spot.parent, &packed, held)
    }
}

#[derive(Default)]
struct Draft {
    /// The nodes that were visited, in the order in which the threads came to them.
    survey: Survey,
    has_news: bool,
    /// The top of each subtree that is taken over from the earlier survey, with its new parent.
    kept: Vec<(u32, u32)>,
}

impl Draft {
    fn finish(self, earlier: &Survey) -> Survey {
        let mut nodes: Vec<_> = self.survey.loose_nodes().collect();
        let mut new_parents = vec![None; earlier.len()];
        for &(top, parent) in &self.kept {
            new_parents[top as usize] = Some(parent);
        }
        let mut new_numbers = vec![None; earlier.len()];
        for (number, node) in earlier.loose_nodes().enumerate() {
            if let Some(parent) = new_parents[number].or(new_numbers[node.parent as usize]) {
                new_numbers[number] = Some(nodes.len() as u32);
                nodes.push(LooseNode { parent, ..node });
            }
        }
        depth_first(&nodes)
    }
}

struct LooseNode<'a> {
    parent: u32,
    packed: &'a [u8],
    held: Option<&'a Held>,
}

/// Numbers the nodes so that each subtree is one run, which the kernel and `Trail` go through fastest.
fn depth_first(nodes: &[LooseNode]) -> Survey {
    let mut sizes = vec![1; nodes.len()];
    for (number, node) in nodes.iter().enumerate().skip(1).rev() {
        sizes[node.parent as usize] += sizes[number];
    }
    let (mut new_numbers, mut next_child, mut order) =
        (vec![ROOT; nodes.len()], vec![1; nodes.len()], vec![0; nodes.len()]);
    for (number, node) in nodes.iter().enumerate().skip(1) {
        let new_number = next_child[node.parent as usize];
        next_child[node.parent as usize] += sizes[number];
        (new_numbers[number], next_child[number], order[new_number as usize]) = (new_number, new_number + 1, number);
    }
    let packed = Vec::with_capacity(nodes.iter().map(|node| node.packed.len()).sum());
    let mut survey = Survey { packed, ..Survey::default() };
    for node in order.into_iter().map(|number| &nodes[number]) {
        survey.push(new_numbers[node.parent as usize], node.packed, node.held.cloned());
    }
    survey
}
