//! What git would say about a directory, without running git.

mod config;
mod patterns;
mod repository;
mod rules;
mod tracked;

pub(crate) use repository::Repository;
pub use repository::{is_worktree, main_worktree, superproject, worktree_around};
pub use rules::is_git_ignored;
pub(crate) use rules::{Rule, Rules};
pub(crate) use tracked::tracked_below;
