//! The globs of `paths` keep a skill hidden until a file of its kind is touched.
//!
//! They mean what they do in Claude Code: braces are expanded, and each result is a line of a `.gitignore`.

use std::ffi::OsStr;

use bstr::ByteSlice;
use gix_glob::Pattern;
use gix_glob::pattern::{Case, Mode};

use crate::diagnostic::{Code, Fault};

const MAX_BYTES: usize = 1024;
/// The braces of one glob may stand for this many patterns.
const MAX_EXPANSIONS: usize = 256;
/// Each `**` can double the time that a match takes.
const MAX_DOUBLE_STARS: usize = 6;

/// Gives the globs in `texts` that can be used, and a fault for each that cannot. `origin` says where they were
/// written.
pub(crate) fn usable<'a>(texts: impl IntoIterator<Item = &'a str>, origin: &str) -> (Vec<String>, Vec<Fault>) {
    let (mut globs, mut faults) = (Vec::new(), Vec::new());
    let mut refuse = |glob: &str, problem: &str| {
        let start: String = glob.chars().take(80).collect();
        faults.push(Fault::new(Code::BadGlob, format!("the glob {start:?} in {origin} is not used: it {problem}")));
    };
    for glob in texts.into_iter().flat_map(split) {
        match patterns(glob) {
            Ok(_) => globs.push(glob.to_owned()),
            Err(problem) => refuse(glob, problem),
        }
    }
    if globs.iter().all(|glob| glob.starts_with('!')) {
        globs.drain(..).for_each(|glob| refuse(&glob, "only leaves files out; put a glob that matches some before it"));
    }
    // What matches every file holds nothing back.
    if globs.iter().all(|glob| glob == "**") {
        globs.clear();
    }
    (globs, faults)
}

/// Says whether `globs` match the path with these segments, or a folder above it. The last glob that matches decides.
pub(crate) fn matches(globs: &[String], segments: &[&OsStr]) -> bool {
    let path = segments.join(OsStr::new("/"));
    let path = path.as_encoded_bytes();
    let applies = |pattern: &Pattern| {
        let mut start = 0;
        segments.iter().any(|name| {
            let (name_start, end) = (start, start + name.len());
            start = end + 1;
            // The disk is not asked, so a last segment with no extension may be a folder.
            let is_folder = end < path.len() || !name.as_encoded_bytes().contains(&b'.');
            let mode = gix_glob::wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
            pattern.matches_repo_relative_path(
                path[..end].as_bstr(),
                (name_start > 0).then_some(name_start),
                Some(is_folder),
                Case::Fold,
                mode,
            )
        })
    };
    let mut backwards = globs.iter().rev().flat_map(|glob| patterns(glob).unwrap_or_default());
    backwards.find(applies).is_some_and(|pattern| !pattern.is_negative())
}

/// Splits at the commas and line ends that are outside braces and brackets.
fn split(text: &str) -> impl Iterator<Item = &str> {
    // `[*.a, *.b]` is not valid YAML, so it arrives as text.
    let list = text.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let list = list.filter(|inner| inner.find(']').is_none_or(|close| inner[..close].contains('[')));
    let parts = list.unwrap_or(text).lines().flat_map(alternatives);
    parts.map(|part| part.trim().trim_matches(['"', '\''])).filter(|part| !part.is_empty())
}

fn alternatives(text: &str) -> Vec<&str> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for (at, _) in outermost(text).filter(|&(_, mark)| mark == b',') {
        parts.push(&text[std::mem::replace(&mut start, at + 1)..at]);
    }
    parts.push(&text[start..]);
    parts
}

/// Yields the commas and braces that are not escaped, in a class or inside other braces, and each `[` that never
/// closes.
fn outermost(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let bytes = text.as_bytes();
    let last_close = text.rfind(']').unwrap_or(0);
    let (mut next, mut depth) = (0, 0_usize);
    std::iter::from_fn(move || {
        loop {
            let (at, byte) = (next, *bytes.get(next)?);
            next += 1;
            match byte {
                b'\\' => next += 1,
                // A `]` that comes first in a class is one of its members.
                b'[' if last_close > at + 1 => next = at + 3 + bytes[at + 2..].find_byte(b']')?,
                b'[' => return Some((at, byte)),
                b'{' => depth += 1,
                b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            if matches!((byte, depth), (b'{', 1) | (b'}' | b',', 0)) {
                return Some((at, byte));
            }
        }
    })
}

/// Expands a glob into its patterns. An error says what is wrong with it, as the rest of a sentence.
fn patterns(glob: &str) -> Result<Vec<Pattern>, &'static str> {
    if glob.len() > MAX_BYTES {
        return Err("is over the limit of 1024 bytes; split it");
    }
    let (mut patterns, mut pending) = (Vec::new(), vec![glob.to_owned()]);
    while let Some(text) = pending.pop() {
        let mut marks = outermost(&text).filter(|&(_, mark)| mark != b',');
        match (marks.next(), marks.next()) {
            (None, _) => patterns.push(pattern(&text)?),
            (Some((open, b'{')), Some((close, b'}'))) => {
                let choices = alternatives(&text[open + 1..close]).into_iter();
                pending.extend(choices.map(|choice| [&text[..open], choice.trim(), &text[close + 1..]].concat()));
            }
            _ => return Err("has a bracket or brace with no partner; add that, or put \\ before it"),
        }
        if patterns.len() + pending.len() > MAX_EXPANSIONS {
            return Err("has braces that stand for over 256 patterns; use * for some of them");
        }
    }
    Ok(patterns)
}

fn pattern(text: &str) -> Result<Pattern, &'static str> {
    let (is_negative, text) = text.strip_prefix('!').map_or((false, text), |rest| (true, rest));
    if text.split('/').any(|segment| segment == "..") || text.starts_with("~/") {
        return Err("leads out of the skill's scope; write it from that directory down");
    }
    if text.matches("**").count() > MAX_DOUBLE_STARS {
        return Err("has ** over 6 times; remove some");
    }
    if text.ends_with('\\') || text.contains("\\*") && !text.contains('/') {
        return Err("has \\ between folders; write /");
    }
    let text = text.strip_prefix("./").map_or(text.into(), |rest| format!("/{rest}"));
    // Unlike in git, `web/**` matches `web` too: to list that folder is to work in it.
    let folder = text.strip_suffix("/**").filter(|folder| !folder.is_empty());
    let line = folder.map(|folder| format!("/{}/", folder.trim_start_matches('/'))).unwrap_or(text);
    let pattern = Pattern::from_bytes_without_negation(line.as_bytes()).filter(|pattern| !pattern.text.is_empty());
    let mut pattern = pattern.ok_or("names nothing; write ** for every file")?;
    pattern.mode.set(Mode::NEGATIVE, is_negative);
    Ok(pattern)
}
