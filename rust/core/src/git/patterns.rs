//! `Patterns` are the lines of one ignore file.
//!
//! Each directory of a walk is tested against all of them, and nearly none matches. So each pattern has a mask of the
//! bytes that it requires, and gix matches only those whose mask fits.

use std::cell::LazyCell;

use gix_glob::pattern::Case;
use gix_glob::{Pattern, wildmatch};

pub(super) struct Patterns {
    /// A name must contain these bytes to match the pattern at the same position.
    in_name: Vec<ByteSet>,
    lines: Vec<Line>,
}

pub(super) struct Line {
    pub pattern: Pattern,
    pub number: usize,
    /// The whole path must contain these bytes.
    in_path: ByteSet,
}

/// This set of bytes may hold too many: case is folded, and bytes outside ASCII share bits with others.
#[derive(Clone, Copy, Default)]
pub(super) struct ByteSet(u64);

impl ByteSet {
    pub fn of(bytes: &[u8]) -> Self {
        bytes.iter().fold(Self(0), |set, &byte| set.with(byte))
    }

    fn with(self, byte: u8) -> Self {
        Self(self.0 | 1 << (byte.to_ascii_uppercase().wrapping_sub(b' ') % 64))
    }

    fn is_in(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }

    /// Gives the literal bytes of a pattern's last segment, and of all of it. Unusual syntax requires nothing.
    fn required_by(pattern: &[u8]) -> (Self, Self) {
        let (mut in_name, mut in_path) = <(Self, Self)>::default();
        let mut bytes = pattern.iter().copied();
        while let Some(byte) = bytes.next() {
            match byte {
                b'*' | b'?' => {}
                b'/' => in_name = Self(0),
                b'[' if is_simple_class(&mut bytes) => {}
                b'[' | b'\\' => return Default::default(),
                _ => (in_name, in_path) = (in_name.with(byte), in_path.with(byte)),
            }
        }
        (in_name, in_path)
    }
}

/// Reads to the end of a class such as `[Dd]` or `[0-9]`.
fn is_simple_class(bytes: &mut impl Iterator<Item = u8>) -> bool {
    bytes.next().is_some_and(|first| first.is_ascii_alphanumeric())
        && bytes.find(|&byte| !byte.is_ascii_alphanumeric() && byte != b'-') == Some(b']')
}

impl Patterns {
    pub fn parse(bytes: &[u8]) -> Self {
        let lines = gix_ignore::parse(bytes, false).map(|(pattern, number, _)| {
            let (in_name, in_path) = ByteSet::required_by(&pattern.text);
            (in_name, Line { pattern, number, in_path })
        });
        let (in_name, lines) = lines.unzip();
        Self { in_name, lines }
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// Finds the last line that matches `path`. `name` holds the bytes of the path's last segment.
    pub fn last_match(&self, path: &[u8], name: ByteSet, is_dir: bool, case: Case) -> Option<&Line> {
        let whole = LazyCell::new(|| ByteSet::of(path));
        let candidates = self.in_name.iter().zip(&self.lines).rev().filter(|(required, _)| required.is_in(name));
        candidates.map(|(_, line)| line).filter(|line| line.in_path.is_in(*whole)).find(|line| {
            let name_start = path.iter().rposition(|&byte| byte == b'/').map(|slash| slash + 1);
            let mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
            line.pattern.matches_repo_relative_path(path.into(), name_start, Some(is_dir), case, mode)
        })
    }
}
