//! Frontmatter lies between two `---` lines, its fences.
//!
//! This module splits a text there, before any YAML is parsed. Only a whole line is a fence, so dashes inside a value
//! are safe.

use crate::diagnostic::{Code, Fault};

pub(super) const MAX_YAML_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parts<'a> {
    pub yaml: &'a str,
    /// `yaml` starts on this line of the file.
    pub first_line: usize,
    pub body: &'a str,
}

/// Splits text whose lines end in `\n`.
pub fn split(text: &str) -> Result<Parts<'_>, Fault> {
    // Tools that each add a byte-order mark leave a second one in the text.
    let opened = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let fence_line = crate::text::line_at(text, text.len() - opened.len());
    let mut lines = opened.split_inclusive('\n');
    let Some(opening) = lines.next().filter(|line| is_fence(line)) else {
        return Err(if text.contains('\0') {
            Fault::new(Code::Encoding, "is binary, UTF-32, or UTF-16 with no byte-order mark; save it as UTF-8")
        } else {
            Fault::new(Code::NoFrontmatter, "has no frontmatter; start it with ---, name:, description: and --- lines")
        }
        .on_line(1));
    };
    let rest = &opened[opening.len()..];
    let mut length = 0;
    for line in lines {
        if is_fence(line) {
            return Ok(Parts { yaml: &rest[..length], first_line: fence_line + 1, body: &rest[length + line.len()..] });
        }
        length += line.len();
        if length > MAX_YAML_BYTES {
            return Err(too_large());
        }
    }
    Err(Fault::new(Code::UnclosedFrontmatter, "the frontmatter never ends; add a --- line after it")
        .on_line(fence_line))
}

/// Splits at the first two `---`, whatever else is on their lines, as the reference library does.
pub fn split_anywhere(text: &str) -> Option<Parts<'_>> {
    let (yaml, body) = text.strip_prefix("---")?.split_once("---")?;
    (yaml.len() <= MAX_YAML_BYTES).then_some(Parts { yaml, first_line: 1, body })
}

pub(super) fn too_large() -> Fault {
    Fault::new(Code::TooLarge, "the frontmatter is over the limit of 64 KiB; shorten it, or add its closing ---")
        .on_line(1)
}

fn is_fence(line: &str) -> bool {
    line.strip_prefix("---").is_some_and(|rest| rest.trim().is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_line_is_a_fence() {
        let parts = split("\n--- \na: b --- c\n----\n  ---\n---\t\nBody\n---\n").unwrap();
        assert_eq!(parts, Parts { yaml: "a: b --- c\n----\n  ---\n", first_line: 3, body: "Body\n---\n" });
    }

    #[test]
    fn each_failure_has_its_cause() {
        let long = format!("---\n{}\n---\n", "a".repeat(MAX_YAML_BYTES));
        let codes = ["", "# Title\n---\n", "---\na: b\n", "-\0-\0-\0", &long].map(|text| split(text).unwrap_err().code);
        use Code::*;
        assert_eq!(codes, [NoFrontmatter, NoFrontmatter, UnclosedFrontmatter, Encoding, TooLarge]);
    }
}
