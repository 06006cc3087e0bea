//! The patterns of one ignore file.

use gix_glob::pattern::Case;
use gix_glob::{Pattern, wildmatch};

pub(super) struct Patterns {
    /// For each pattern, the bytes that a name must contain to match. Nearly every test ends at this mask.
    required: Vec<ByteSet>,
    patterns: Vec<(Pattern, usize)>,
}

/// A set of bytes that may hold too many: case is folded, and bytes outside ASCII share bits with others.
#[derive(Clone, Copy)]
pub(super) struct ByteSet(u64);

impl ByteSet {
    pub fn of(bytes: &[u8]) -> Self {
        Self(bytes.iter().fold(0, |set, byte| set | 1 << (byte.to_ascii_uppercase().wrapping_sub(b' ') % 64)))
    }

    /// The literal bytes of the pattern's last segment, up to any class or escape.
    fn required_by(pattern: &[u8]) -> Self {
        let (plain, rest) = pattern.split_at(pattern.iter().position(|b| b"[\\".contains(b)).unwrap_or(pattern.len()));
        if rest.contains(&b'/') {
            return Self(0);
        }
        let segment = plain.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        Self(segment.split(|byte| b"*?".contains(byte)).fold(0, |set, literal| set | Self::of(literal).0))
    }
}

impl Patterns {
    pub fn parse(bytes: &[u8]) -> Self {
        let patterns: Vec<_> = gix_ignore::parse(bytes, false).map(|(pattern, line, _)| (pattern, line)).collect();
        Self { required: patterns.iter().map(|(pattern, _)| ByteSet::required_by(&pattern.text)).collect(), patterns }
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// The last pattern that matches `path`, with its line. `name` holds the bytes of the path's last segment.
    pub fn last_match(&self, path: &[u8], name: ByteSet, is_dir: bool, case: Case) -> Option<&(Pattern, usize)> {
        let name_start = path.iter().rposition(|&byte| byte == b'/').map(|slash| slash + 1);
        let mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
        let mut candidates = self.required.iter().zip(&self.patterns).rev().filter(|(set, _)| set.0 & !name.0 == 0);
        candidates
            .find(|(_, (pattern, _))| {
                pattern.matches_repo_relative_path(path.into(), name_start, Some(is_dir), case, mode)
            })
            .map(|(_, pattern)| pattern)
    }
}
