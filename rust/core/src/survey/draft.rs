//! A `Draft` becomes the new survey when a walk ends.
//!
//! It has the nodes that the walk visited, and the tops of the subtrees that it skipped. Finishing copies those
//! subtrees from the earlier survey, and numbers all nodes depth first.

use super::{ROOT, Survey};
use crate::held::Held;

#[derive(Default)]
pub(super) struct Draft {
    /// This has the visited nodes, in the order in which the threads came to them.
    pub survey: Survey,
    pub has_news: bool,
    /// These are the tops of the subtrees that are taken over from the earlier survey, each with its new parent.
    pub kept: Vec<(u32, u32)>,
}

impl Draft {
    pub fn finish(self, earlier: &Survey) -> Survey {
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

impl Survey {
    fn loose_nodes(&self) -> impl Iterator<Item = LooseNode<'_>> {
        let mut held = self.held.iter().peekable();
        (0..self.len() as u32).map(move |number| LooseNode {
            parent: self.parent(number),
            packed: self.packed_node(number),
            held: held.next_if(|(holder, _)| *holder == number).map(|(_, held)| held),
        })
    }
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
