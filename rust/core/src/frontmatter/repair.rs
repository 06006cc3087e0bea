//! Rewrites what people type into YAML that says what they meant.
//!
//! Each `key: value` entry is tried by itself, and one that fails becomes a quoted string. Lines keep their numbers.

use std::fmt::Write;

use super::MANUAL_ONLY_KEY;
use super::fence::Parts;
use super::yaml::{self, Value};
use crate::diagnostic::{Code, Fault};

const MAX_LEVELS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    /// The YAML is valid, but may cut the description short or take it for a list or a mapping.
    Description,
    AllKeys,
}

/// A line with a key, and the lines that continue it.
struct Entry<'a> {
    indent: &'a str,
    key: &'a str,
    /// What follows the colon.
    value: &'a str,
    lines: &'a [&'a str],
    line: usize,
}

struct Repair {
    extent: Extent,
    yaml: String,
    faults: Vec<Fault>,
}

/// The repaired YAML and what was done to it. `None` if nothing was.
pub(super) fn repair(parts: &Parts, extent: Extent) -> Option<(String, Vec<Fault>)> {
    let mut repair = Repair { extent, yaml: String::new(), faults: Vec::new() };
    repair.mapping(&parts.yaml.lines().collect::<Vec<_>>(), parts.first_line, 0);
    (!repair.faults.is_empty()).then_some((repair.yaml, repair.faults))
}

impl Repair {
    fn mapping(&mut self, lines: &[&str], first_line: usize, level: usize) {
        let indent = lines.iter().find(|line| has_content(line)).map_or("", |line| indent_of(line));
        let starts: Vec<_> =
            lines.iter().enumerate().filter_map(|(at, line)| Some((at, key_of(line, indent)?))).collect();
        self.keep(&lines[..starts.first().map_or(lines.len(), |&(at, _)| at)]);
        for (nth, &(at, (key, value))) in starts.iter().enumerate() {
            let end = starts.get(nth + 1).map_or(lines.len(), |&(next, _)| next);
            self.entry(&Entry { indent, key, value, lines: &lines[at..end], line: first_line + at }, level);
        }
    }

    fn entry(&mut self, entry: &Entry, level: usize) {
        let is_description = level == 0 && entry.key == "description";
        if !is_description && self.extent == Extent::Description {
            return self.keep(entry.lines);
        }
        let problem = match self.read(entry.lines, entry.key) {
            None if self.extent == Extent::Description => return self.keep(entry.lines),
            None => "is not valid YAML: it is read as text here, and some agents drop the skill",
            Some(Value::List(_) | Value::Map(_)) if is_description => {
                "is a list or a mapping to YAML: it is read as text here, and some agents drop the skill"
            }
            Some(_) if is_description && entry.is_cut_by_hash() => {
                "holds a #: it is kept here, and other agents cut it there"
            }
            Some(_) => return self.keep(entry.lines),
        };
        if !is_description && level < MAX_LEVELS && entry.holds_mapping() && self.nested(entry, level) {
            return;
        }
        let Some(text) = entry.text() else { return self.keep(entry.lines) };
        let _ = write!(self.yaml, "{}{}: \"", entry.indent, entry.key);
        for character in text.chars() {
            let _ = match character {
                '"' | '\\' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => write!(self.yaml, "\\u{:04x}", character as u32),
                _ if character.is_control() => write!(self.yaml, "\\u{:04x}", character as u32),
                _ => self.yaml.write_char(character),
            };
        }
        let _ = write!(self.yaml, "\"{}", "\n".repeat(entry.lines.len()));
        let message = format!("the value of {} {problem}; put it in quotes", entry.key);
        self.faults.push(Fault::new(Code::RepairedYaml, message).on_line(entry.line));
    }

    /// Repairs the entries inside `entry`, and says whether that was enough.
    fn nested(&mut self, entry: &Entry, level: usize) -> bool {
        let spaced: Vec<_> = entry.lines[1..].iter().map(|line| with_spaces_for_tabs(line)).collect();
        let mut inner = Self { extent: self.extent, yaml: String::new(), faults: Vec::new() };
        inner.keep(&entry.lines[..1]);
        inner.mapping(&spaced.iter().map(String::as_str).collect::<Vec<_>>(), entry.line + 1, level + 1);
        if self.read(&[&inner.yaml], entry.key).is_none() {
            return false;
        }
        if spaced.iter().ne(&entry.lines[1..]) {
            let message = format!("{} is indented with tabs, so some agents drop the skill; use spaces", entry.key);
            self.faults.push(Fault::new(Code::RepairedYaml, message).on_line(entry.line));
        }
        self.yaml.push_str(&inner.yaml);
        self.faults.append(&mut inner.faults);
        true
    }

    /// The value of `key`, if the lines are valid by themselves.
    fn read(&self, lines: &[&str], key: &str) -> Option<Value> {
        let (mut fields, _) = yaml::parse_piece(&(lines.join("\n") + "\n"), 1, &self.yaml).ok()?;
        fields.swap_remove(key).map(|field| field.value)
    }

    fn keep(&mut self, lines: &[&str]) {
        self.yaml.extend(lines.iter().flat_map(|&line| [line, "\n"]));
    }
}

impl Entry<'_> {
    /// The value's lines, without comment lines that stand no deeper than the key.
    fn value_lines(&self) -> impl Iterator<Item = &str> {
        let rest = self.lines[1..].iter().copied().filter(|line| !self.is_comment_line(line));
        std::iter::once(self.value).chain(rest).map(str::trim)
    }

    fn is_comment_line(&self, line: &str) -> bool {
        line.trim_start().starts_with('#') && indent_of(line).len() <= self.indent.len()
    }

    fn holds_mapping(&self) -> bool {
        let first = self.lines[1..].iter().find(|line| has_content(line));
        !has_content(self.value) && first.is_some_and(|line| key_of(line, indent_of(line)).is_some())
    }

    /// Whether YAML would end an unquoted value at a word such as `#12`.
    fn is_cut_by_hash(&self) -> bool {
        let mut lines = self.value_lines().map(without_comment).filter(|line| !line.is_empty()).peekable();
        !lines.peek().is_some_and(|line| line.starts_with(['"', '\'', '|', '>']))
            && lines.any(|line| line.split([' ', '\t']).any(|word| word.starts_with('#')))
    }

    /// The value as it was typed, with wrapped lines joined.
    fn text(&self) -> Option<String> {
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
        let uncommented = join(
            self.value_lines().filter(|l| l.is_empty() || !without_comment(l).is_empty()).map(without_comment),
            ' ',
        );
        Some(inside_quotes(&whole).or(inside_quotes(&uncommented)).unwrap_or(&uncommented).to_owned())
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

/// `'It's here'` is in quotes. `"a" or "b"` is not, because its first quote closes.
fn inside_quotes(text: &str) -> Option<&str> {
    let quote = text.chars().next().filter(|first| ['"', '\''].contains(first))?;
    let inner = text[1..].strip_suffix(quote)?;
    let closes = inner.split_once(quote).is_some_and(|(before, after)| {
        !before.ends_with([' ', '(']) && !after.starts_with(char::is_alphanumeric) && after.contains(quote)
    });
    (!closes).then_some(inner)
}

/// A comment starts at a word that is nothing but `#` signs.
fn without_comment(line: &str) -> &str {
    let mut start = 0;
    for word in line.split([' ', '\t']) {
        if !word.is_empty() && word.bytes().all(|byte| byte == b'#') {
            return line[..start].trim_end();
        }
        start += word.len() + 1;
    }
    line
}

/// The key and the rest of a line that starts an entry at `indent`.
fn key_of<'a>(line: &'a str, indent: &str) -> Option<(&'a str, &'a str)> {
    let (key, value) = line.strip_prefix(indent)?.split_once(':')?;
    let key = key.trim_end().trim_matches(['"', '\'']);
    let is_word = key.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && key.chars().all(|c| c.is_alphanumeric() || "_-./".contains(c));
    // With no space after its colon, a line is more likely to be a wrapped URL than a key.
    let is_separated = value.is_empty() || value.starts_with(char::is_whitespace);
    (is_word && (is_separated || ["name", "description", MANUAL_ONLY_KEY].contains(&key))).then_some((key, value))
}

fn has_content(line: &str) -> bool {
    line.trim_start().chars().next().is_some_and(|first| first != '#')
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn with_spaces_for_tabs(line: &str) -> String {
    let indent = indent_of(line);
    indent.replace('\t', "    ") + &line[indent.len()..]
}
