//! A key of `permissions` or `skill_paths` is a pattern of a skill's name or id.
//!
//! Several keys may match one skill. A key gives way to any narrower one, so the order in which they were written does
//! not matter.

use std::ffi::OsStr;
use std::path::Path;

use bstr::ByteSlice;

use crate::skill::Skill;
use crate::spelling::{folded, takes_other_spellings};

/// Gives the positions of the keys that match a skill and give way to no other.
pub fn deciding_keys(keys: &[impl AsRef<OsStr>], skill: &Skill) -> Vec<usize> {
    let key = |at: usize| keys[at].as_ref().as_encoded_bytes();
    let matching: Vec<usize> = (0..keys.len()).filter(|&at| applies(key(at), skill)).collect();
    let gives_way =
        |&at: &usize| matching.iter().any(|&other| covers(key(at), key(other)) && !covers(key(other), key(at)));
    let narrowest: Vec<usize> = matching.iter().copied().filter(|at| !gives_way(at)).collect();
    if narrowest.is_empty() { matching } else { narrowest }
}

/// Says whether a key matches a skill. Only a key that looks like an id is tried on one, so that `db-*` does not cover
/// `db-tools:deploy`.
fn applies(key: &[u8], skill: &Skill) -> bool {
    wildcard_matches(key, skill.name.as_bytes())
        || is_for_ids(key) && matches_id(key, skill.qualified_name().as_encoded_bytes(), skill)
}

/// Says whether a key matches an id. An id holds a path, so the key may spell it in any way that the skill's disk
/// takes.
fn matches_id(key: &[u8], id: &[u8], skill: &Skill) -> bool {
    let is_folded = |text: &[u8]| text.iter().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase());
    let fold = |text: &[u8]| folded(&text.to_str_lossy()).into_bytes();
    wildcard_matches(key, id)
        || !(is_folded(key) && is_folded(id))
            && wildcard_matches(&fold(key), &fold(id))
            && skill.path.parent().and_then(Path::parent).is_some_and(takes_other_spellings)
}

fn covers(key: &[u8], other: &[u8]) -> bool {
    wildcard_matches(key, if is_for_ids(key) { other } else { name_part(other) })
}

/// Gives the pattern of the names that a key can match. For `packages/*` that is any name.
fn name_part(key: &[u8]) -> &[u8] {
    match key.rfind_byte(b':') {
        Some(colon) => &key[colon + 1..],
        None if is_for_ids(key) => b"*",
        None => key,
    }
}

fn is_for_ids(key: &[u8]) -> bool {
    key.find_byteset(b":/").is_some()
}

/// Matches `text` against a pattern with `*` and `?`. Brackets are plain, because directories have names like
/// `app/[id]`.
pub fn wildcard_matches(pattern: &[u8], text: &[u8]) -> bool {
    if pattern.find_byteset(b"*?").is_none() {
        return pattern == text;
    }
    wildmatch::WildMatch::new(&pattern.to_str_lossy()).matches(&text.to_str_lossy())
}
