//! An `Entry` is a `key: value` pair or a list's item as it was typed, whether or not it is valid YAML.
//!
//! Entries are told apart by their indentation and by what looks like a key. So `repair` can try each by itself, and
//! take the value of one that fails as plain text.

use super::manual::MANUAL_ONLY_KEY;

/// A list's item has this as its key.
pub(super) const ITEM: &str = "-";

/// An entry is a line with a key, and the lines that continue it.
pub(super) struct Entry<'a> {
    pub indent: &'a str,
    pub key: &'a str,
    /// This is what follows the colon or the dash.
    pub value: &'a str,
    pub lines: &'a [&'a str],
    pub line: usize,
}

/// Lists the entries of a mapping, or the items of a list, that are indented as the first of them is.
pub(super) fn entries<'a>(lines: &'a [&'a str], first_line: usize) -> Vec<Entry<'a>> {
    let Some(first) = lines.iter().find(|line| has_content(line)) else { return Vec::new() };
    let indent = indent_of(first);
    let start_of = if item_of(first, indent).is_some() { item_of } else { key_of };
    let mut end = lines.len();
    let backwards = lines.iter().enumerate().rev().filter_map(|(at, line)| {
        let (key, value) = start_of(line, indent)?;
        Some(Entry { indent, key, value, lines: &lines[at..std::mem::replace(&mut end, at)], line: first_line + at })
    });
    let mut entries: Vec<_> = backwards.collect();
    entries.reverse();
    entries
}

impl<'a> Entry<'a> {
    /// Gives the entry that `lines` start with. They are valid YAML, so indentation says where it ends.
    pub fn first_of(lines: &'a [&'a str], line: usize) -> Option<Self> {
        let (first, rest) = lines.split_first()?;
        let indent = indent_of(first);
        let (key, value) = key_of(first, indent)?;
        let continues = |line: &&&str| {
            !has_content(line) || indent_of(line).len() > indent.len() || item_of(line, indent).is_some()
        };
        Some(Self { indent, key, value, lines: &lines[..=rest.iter().take_while(continues).count()], line })
    }

    /// Says whether the value is a mapping or a list, on the lines below the key.
    pub fn holds_entries(&self) -> bool {
        let starts_one = |line: &str| key_of(line, indent_of(line)).or(item_of(line, indent_of(line))).is_some();
        !has_content(self.value) && self.lines[1..].iter().find(|line| has_content(line)).is_some_and(|l| starts_one(l))
    }

    /// Says whether an item is a mapping that starts on the dash's line.
    pub fn is_compact_mapping(&self) -> bool {
        self.key == ITEM && key_of(self.value.trim_start(), "").is_some()
    }

    /// Says whether YAML would end an unquoted value at a word such as `#12`.
    pub fn is_cut_by_hash(&self) -> bool {
        let mut lines = self.value_lines().map(without_comment).filter(|line| !line.is_empty()).peekable();
        !lines.peek().is_some_and(|line| line.starts_with(['"', '\'', '|', '>', '&', '*', '!']))
            && lines.any(|line| line.split([' ', '\t']).any(|word| word.starts_with('#')))
    }

    /// Gives the value as it was typed, with wrapped lines joined.
    pub fn text(&self) -> Option<String> {
        // Prose after a heading is a body whose closing fence is missing, not part of a value.
        let mut after_heading = self.lines.iter().skip_while(|line| !self.is_comment_line(line));
        if after_heading.any(|line| has_content(line) && indent_of(line).len() <= self.indent.len()) {
            return None;
        }
        let header = without_comment(self.value.trim());
        if header.starts_with(['|', '>']) && header[1..].bytes().all(|byte| b"+-0123456789".contains(&byte)) {
            return Some(join(self.value_lines().skip(1), if header.starts_with('|') { '\n' } else { ' ' }));
        }
        let whole = join(self.value_lines(), ' ');
        let without_comment_lines = self.value_lines().filter(|l| l.is_empty() || !without_comment(l).is_empty());
        let uncommented = join(without_comment_lines.map(without_comment), ' ');
        Some(inside_quotes(&whole).or(inside_quotes(&uncommented)).unwrap_or(&uncommented).to_owned())
    }

    /// Yields the value's lines, without comment lines that stand no deeper than the key.
    fn value_lines(&self) -> impl Iterator<Item = &str> {
        let rest = self.lines[1..].iter().copied().filter(|line| !self.is_comment_line(line));
        std::iter::once(self.value).chain(rest).map(str::trim)
    }

    fn is_comment_line(&self, line: &str) -> bool {
        line.trim_start().starts_with('#') && indent_of(line).len() <= self.indent.len()
    }
}

/// Joins lines as YAML folds them: a blank line is a line break.
fn join<'a>(lines: impl Iterator<Item = &'a str>, separator: char) -> String {
    let mut text = String::new();
    for line in lines {
        if line.is_empty() {
            text.push('\n');
        } else if separator == '\n' || !text.ends_with('\n') {
            text.push(separator);
        }
        text.push_str(line);
    }
    text.trim().to_owned()
}

/// Gives what is inside the quotes around a whole text. `'It's here'` is in quotes. `"a" or "b"` is not, because its
/// first quote closes.
fn inside_quotes(text: &str) -> Option<&str> {
    let quote = text.chars().next().filter(|first| ['"', '\''].contains(first))?;
    let inner = text[1..].strip_suffix(quote)?;
    let closes = inner.split_once(quote).is_some_and(|(before, after)| {
        !before.ends_with([' ', '(']) && !after.starts_with(char::is_alphanumeric) && after.contains(quote)
    });
    (!closes).then_some(inner)
}

/// Cuts off a comment. That starts at a `#` that stands alone, or at a row of them that starts the line.
fn without_comment(line: &str) -> &str {
    let mut start = 0;
    for word in line.split([' ', '\t']) {
        if word == "#" || start == 0 && !word.is_empty() && word.bytes().all(|byte| byte == b'#') {
            return line[..start].trim_end();
        }
        start += word.len() + 1;
    }
    line
}

/// Splits a line that starts an entry at `indent` into its key and the rest.
fn key_of<'a>(line: &'a str, indent: &str) -> Option<(&'a str, &'a str)> {
    let (key, value) = line.strip_prefix(indent)?.split_once(':')?;
    let key = key.trim_end().trim_matches(['"', '\'']);
    let is_key = key == "<<"
        || key.starts_with(|c: char| c.is_alphanumeric() || "_$".contains(c))
            && key.chars().all(|c| c.is_alphanumeric() || "_-./$ ".contains(c));
    // `when to use:` is a key. `Use when:` and `and so on. Note:` are wrapped prose.
    let is_prose = key.contains(' ') && (key.contains(|c: char| c.is_uppercase() || c == '.') || key.len() > 16);
    // With no space after its colon, a line is more likely to be a wrapped URL than a key.
    let is_separated = value.is_empty() || value.starts_with(char::is_whitespace);
    let is_known = ["name", "description", MANUAL_ONLY_KEY].contains(&key);
    (is_known || is_key && is_separated && !is_prose).then_some((key, value))
}

fn item_of<'a>(line: &'a str, indent: &str) -> Option<(&'a str, &'a str)> {
    let value = line.strip_prefix(indent)?.strip_prefix(ITEM)?;
    (value.is_empty() || value.starts_with([' ', '\t'])).then_some((ITEM, value))
}

pub(super) fn has_content(line: &str) -> bool {
    line.trim_start().chars().next().is_some_and(|first| first != '#')
}

pub(super) fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}
