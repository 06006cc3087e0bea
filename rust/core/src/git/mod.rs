//! This module says what git would about a directory, without running git.
//!
//! `repository` recognises a worktree, and `config` reads the settings that bear on ignoring. `patterns` matches one
//! ignore file, and `rules` chains those in force. `tracked` reads git's index, for the few questions that patterns
//! cannot settle.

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
