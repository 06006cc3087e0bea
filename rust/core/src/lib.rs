//! This crate finds agent skills below a root, and indexes them by scope.
//!
//! Data flows one way: `directory` lists a directory, `tree` and `git` say whether to enter it, `scope` and `container`
//! find its skill files, `frontmatter` and `head` read them, and `trie` and `index` hold the result. On the way `facts`
//! records what each step learnt from the disk, so that `survey` and `ancestors` can skip that step next time.

mod ancestors;
mod basis;
mod cache;
mod container;
mod diagnostic;
mod directory;
mod elsewhere;
mod error;
mod exchange;
mod facts;
mod files;
mod fingerprints;
mod fixed;
mod folders;
pub mod frontmatter;
mod fs;
mod gating;
mod git;
mod globs;
mod head;
mod held;
mod index;
mod keys;
mod links;
mod lint;
mod locate;
mod options;
mod refusal;
mod resources;
mod scope;
mod search;
mod skill;
mod spelling;
mod stamp;
mod stored;
mod survey;
mod text;
mod tokens;
mod tree;
mod trie;
mod walk;
mod workers;

pub use diagnostic::{Code, Diagnostic, Fault, Severity};
pub use error::{Error, Result};
pub use exchange::exchange;
pub use fixed::{Contents, Kept};
pub use folders::find_skill_dirs;
pub use fs::MAX_FILE_BYTES;
pub use gating::start_checksum;
pub use git::{is_git_ignored, is_worktree, main_worktree, superproject, worktree_around};
pub use head::name_problem;
pub use index::Index;
pub use keys::{deciding_keys, wildcard_matches};
pub use links::{Links, links_in};
pub use options::{DEFAULT_CONTAINERS, GLOBAL_CONTAINER, Options, Strictness};
pub use resources::private_entries;
pub use scope::{Scope, name_of};
pub use search::{Allowed, Match};
pub use skill::{Skill, read_skill};
pub use spelling::{as_stored, folded, real_path};
#[cfg(fuzzing)]
pub use survey::fuzz_stored_index;
pub use text::read_text;
pub use tokens::{TOKENIZER, count_tokens, count_tokens_of_each};
pub use tree::Tree;
pub use workers::Interrupted;
