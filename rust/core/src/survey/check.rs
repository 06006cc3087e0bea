//! This module compares an earlier survey with the disk, on all cores.
//!
//! It asks again the facts of every node and scope, and lists no directory. A node whose facts fail needs a visit, and
//! so does each node above it, because the walk has to get there.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::ops::Range;
use std::path::{MAIN_SEPARATOR, Path};
use std::sync::Arc;

use bstr::{BStr, ByteSlice};

use super::{ROOT, Survey};
use crate::facts::Checker;
use crate::held::Held;
use crate::scope::Scope;
use crate::stamp::Base;
use crate::tree::Tree;
use crate::workers::Workers;

const NODES_IN_A_BATCH: usize = 128;
const SCOPES_IN_A_BATCH: usize = 16;

/// This is an earlier survey, and what the disk says of it now.
pub(super) struct Checked<'a> {
    pub survey: &'a Survey,
    /// This says for each node whether it or anything below it is stale.
    pub needs_visit: Vec<bool>,
    /// These are the children of the nodes that need a visit, by parent and name.
    pub entries: HashMap<(u32, &'a BStr), u32>,
    /// This has each scope by its path, and whether its facts hold.
    pub scopes: HashMap<&'a OsStr, (&'a Arc<Scope>, bool)>,
}

impl<'a> Checked<'a> {
    pub fn new(survey: &'a Survey, tree: &Tree, workers: &Workers) -> Self {
        let mut stale =
            workers.batches(survey.len(), NODES_IN_A_BATCH, |nodes| survey.stale_nodes(nodes, &tree.root)).concat();
        let holds = |held: &Held, base: &Base| {
            held.scope.as_ref().is_none_or(|scope| scope.basis.holds(&held.directory(tree), base, workers))
        };
        let verdicts = workers.batches(survey.held.len(), SCOPES_IN_A_BATCH, |batch| {
            let base = Base::open(&tree.root);
            survey.held[batch].iter().map(|(_, held)| holds(held, &base)).collect::<Vec<_>>()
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

impl Survey {
    /// Lists those of these nodes whose facts do not hold.
    fn stale_nodes(&self, numbers: Range<usize>, root: &Path) -> Vec<u32> {
        let mut trail = Trail::new(self, root);
        // The paths are looked up from the deepest directory that is above them all.
        let top = self.parents[numbers.clone()].iter().min().copied().filter(|&top| top != ROOT);
        let top = top.and_then(|top| trail.path_of(top, self.node(top)?.name)?.to_path().ok());
        let base = Base::open(top.unwrap_or(root));
        let mut checker = Checker::new(&base);
        let mut holds = |number| {
            let node = self.node(number)?;
            Some(checker.holds_packed(node.facts?, trail.path_of(number, node.name)?))
        };
        (numbers.start as u32..numbers.end as u32).filter(|&number| holds(number) != Some(true)).collect()
    }
}

/// A trail gives the path of one node after another. It is quick when each is the child or sibling of one just before.
pub(super) struct Trail<'a> {
    survey: &'a Survey,
    path: Vec<u8>,
    /// These are the nodes from the root down, each with the length of its path.
    steps: Vec<(u32, usize)>,
}

impl<'a> Trail<'a> {
    pub fn new(survey: &'a Survey, root: &Path) -> Self {
        let path = root.as_os_str().as_encoded_bytes().to_vec();
        Self { survey, steps: vec![(ROOT, path.len())], path }
    }

    pub fn path_of(&mut self, number: u32, name: &[u8]) -> Option<&[u8]> {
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
