//! A repair rewrites what people type into YAML that says what they meant.
//!
//! Each entry is tried by itself, and one that fails becomes a quoted string. Lines keep their numbers.

use std::collections::HashSet;
use std::fmt::Write;

use super::entry::{Entry, ITEM, entries, has_content, indent_of};
use super::fence::Parts;
use super::yaml::{self, Field, Value};
use crate::diagnostic::{Code, Fault};

const MAX_LEVELS: usize = 8;

struct Repair<'a> {
    /// These are the anchors of the whole document, which an entry by itself may refer to.
    anchors: &'a HashSet<&'a str>,
    yaml: String,
    faults: Vec<Fault>,
}

/// Mends YAML that is not valid, and says what was done to it. `None` if nothing was.
pub(super) fn invalid_yaml(parts: &Parts) -> Option<(String, Vec<Fault>)> {
    let anchors = parts.yaml.split([' ', '\t', '\n', '[', '{', ',']).filter_map(|w| w.strip_prefix('&')).collect();
    let mut repair = Repair { anchors: &anchors, yaml: String::new(), faults: Vec::new() };
    repair.collection(&parts.yaml.lines().collect::<Vec<_>>(), parts.first_line, 0);
    (!repair.faults.is_empty()).then_some((repair.yaml, repair.faults))
}

/// Mends a description that valid YAML cuts short, or takes for a list or a mapping.
pub(super) fn misread_description(parts: &Parts, description: &mut Field) -> Option<Fault> {
    let is_text = matches!(description.value, Value::Text(_));
    // Between braces, lines say nothing about where a value ends.
    let is_in_braces = || parts.yaml.lines().find(|line| has_content(line)).is_some_and(|l| l.trim().starts_with('{'));
    if is_text && !parts.yaml.contains('#') || is_in_braces() {
        return None;
    }
    let lines: Vec<_> = parts.yaml.lines().skip(description.line - parts.first_line).collect();
    let entry = Entry::first_of(&lines, description.line).filter(|entry| !is_text || entry.is_cut_by_hash())?;
    description.value = Value::Text(entry.text()?);
    Some(if is_text {
        quote_it(&entry, "holds a #: it is kept here, and other agents cut it there")
    } else {
        quote_it(&entry, "is a list or a mapping to YAML: it is read as text here, and some agents drop the skill")
    })
}

impl Repair<'_> {
    fn collection(&mut self, lines: &[&str], first_line: usize, level: usize) {
        let entries = entries(lines, first_line);
        self.keep(&lines[..entries.first().map_or(lines.len(), |first| first.line - first_line)]);
        for entry in &entries {
            self.entry(entry, level);
        }
    }

    fn entry(&mut self, entry: &Entry, level: usize) {
        if self.is_valid(&(entry.lines.join("\n") + "\n"), entry.key) {
            return self.keep(entry.lines);
        }
        let is_description = level == 0 && entry.key == "description";
        if !is_description && level < MAX_LEVELS && self.nested(entry, level) {
            return;
        }
        // Nobody wraps a name: what follows it is a mistyped key or the body, and YAML's complaint says where.
        let is_wrapped_name = level == 0 && entry.key == "name" && entry.lines[1..].iter().any(|l| has_content(l));
        let Some(text) = entry.text().filter(|_| !is_wrapped_name) else { return self.keep(entry.lines) };
        let _ = write!(self.yaml, "{}{}{} \"", entry.indent, entry.key, if entry.key == ITEM { "" } else { ":" });
        for character in text.chars() {
            let _ = match character {
                '"' | '\\' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => write!(self.yaml, "\\u{:04x}", character as u32),
                _ if character.is_control() => write!(self.yaml, "\\u{:04x}", character as u32),
                _ => self.yaml.write_char(character),
            };
        }
        let _ = write!(self.yaml, "\"{}", "\n".repeat(entry.lines.len()));
        let is_unseen = |&c: &char| c == '\u{feff}' || (c.is_control() || c.is_whitespace()) && !" \t".contains(c);
        let unseen = entry.lines.iter().flat_map(|line| line.chars()).find(is_unseen);
        let note = unseen.map(|c| format!(" (remove its invisible U+{:04X})", c as u32)).unwrap_or_default();
        let problem = format!("is not valid YAML{note}: it is read as text here, and some agents drop the skill");
        self.faults.push(quote_it(entry, &problem));
    }

    /// Repairs the entries inside `entry`, and says whether that was enough.
    fn nested(&mut self, entry: &Entry, level: usize) -> bool {
        let is_compact = entry.is_compact_mapping();
        if !is_compact && !entry.holds_entries() {
            return false;
        }
        let mut spaced: Vec<_> = entry.lines[1..].iter().map(|line| with_spaces_for_tabs(line)).collect();
        let had_tabs = spaced.iter().ne(&entry.lines[1..]);
        let mut inner = Self { anchors: self.anchors, yaml: String::new(), faults: Vec::new() };
        if is_compact {
            // With a space for the dash, the first key is indented as the others are.
            spaced.insert(0, format!("{} {}", entry.indent, entry.value));
        } else {
            inner.keep(&entry.lines[..1]);
        }
        let lines: Vec<_> = spaced.iter().map(String::as_str).collect();
        inner.collection(&lines, entry.line + usize::from(!is_compact), level + 1);
        if is_compact {
            inner.yaml.replace_range(entry.indent.len()..=entry.indent.len(), ITEM);
        }
        if !self.is_valid(&inner.yaml, entry.key) {
            return false;
        }
        if had_tabs {
            let message = format!("{} is indented with tabs, so some agents drop the skill; use spaces", entry.key);
            self.faults.push(Fault::new(Code::RepairedYaml, message).on_line(entry.line));
        }
        self.yaml.push_str(&inner.yaml);
        self.faults.append(&mut inner.faults);
        true
    }

    fn is_valid(&self, entry: &str, key: &str) -> bool {
        match yaml::outline(entry, self.anchors) {
            Some(Value::Map(fields)) => fields.contains_key(key),
            Some(Value::List(_)) => key == ITEM,
            _ => false,
        }
    }

    fn keep(&mut self, lines: &[&str]) {
        self.yaml.extend(lines.iter().flat_map(|&line| [line, "\n"]));
    }
}

fn quote_it(entry: &Entry, problem: &str) -> Fault {
    let subject = if entry.key == ITEM { "this item".into() } else { format!("the value of {}", entry.key) };
    Fault::new(Code::RepairedYaml, format!("{subject} {problem}; put it in quotes")).on_line(entry.line)
}

fn with_spaces_for_tabs(line: &str) -> String {
    let indent = indent_of(line);
    indent.replace('\t', "    ") + &line[indent.len()..]
}
