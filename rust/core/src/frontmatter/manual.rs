//! `disable-model-invocation` keeps a skill for the user alone, and is read so that it fails safe.
//!
//! Whatever may say that the model is to keep off counts as saying so: another spelling of the key, an unclear value,
//! or a line that a repair swallowed. The skill is then hidden from the model, with a warning.

use super::yaml::{Field, Fields, Value};

pub(crate) const MANUAL_ONLY_KEY: &str = "disable-model-invocation";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ManualOnly {
    No,
    Yes,
    /// This line has neither a clear true nor a clear false.
    Unclear(usize),
}

impl ManualOnly {
    /// Reads the flag. `yaml` is the text as it was typed, and `repaired` says whether `fields` had to depart from it.
    pub(super) fn of(fields: &Fields, yaml: &str, first_line: usize, repaired: bool) -> Self {
        if fields.get(MANUAL_ONLY_KEY).is_some_and(|field| is_true(text_of(field))) {
            return Self::Yes;
        }
        // A stray quote or a repair may have swallowed the line, or a repeated key overruled it.
        let swallowed = || {
            let lines = yaml.lines().map(|line| if repaired { line.trim_start() } else { line });
            let is_read = |at| fields.get(MANUAL_ONLY_KEY).is_some_and(|field| field.line == at);
            (first_line..).zip(lines).find(|&(at, line)| line_may_hide(line) && !is_read(at)).map(|(at, _)| at)
        };
        line_of_doubt(fields).or_else(swallowed).map_or(Self::No, Self::Unclear)
    }
}

/// Finds the line where the key, in any spelling or in a mapping merged with `<<`, is not clearly false.
fn line_of_doubt(fields: &Fields) -> Option<usize> {
    let merged = |value: &Value| if let Value::Map(fields) = value { line_of_doubt(fields) } else { None };
    fields.iter().find_map(|(key, field)| match (key.as_str(), &field.value) {
        ("<<", Value::List(items)) => items.iter().find_map(merged),
        ("<<", value) => merged(value),
        _ => (after_key(key.trim()) == Some("") && !is_false(text_of(field))).then_some(field.line),
    })
}

pub(super) fn line_may_hide(line: &str) -> bool {
    let padding = [' ', '\t', '"', '\''];
    after_key(line.strip_prefix("- ").unwrap_or(line).trim_start_matches(['"', '\'', '\u{feff}'])).is_some_and(|rest| {
        let value = rest.trim_start_matches(padding).trim_start_matches([':', '=']);
        !is_false(value.split('#').next().unwrap_or_default().trim_matches(padding))
    })
}

/// Gives what follows the key, if `text` starts with it in any letter case, and with `-`, `_` or nothing between its
/// words.
fn after_key(text: &str) -> Option<&str> {
    ["disable", "model", "invocation"].iter().try_fold(text, |rest, word| {
        let (start, rest) = rest.strip_prefix(['-', '_']).unwrap_or(rest).split_at_checked(word.len())?;
        start.eq_ignore_ascii_case(word).then_some(rest)
    })
}

pub(super) fn text_of(field: &Field) -> &str {
    if let Value::Text(text) = &field.value { text.trim() } else { "" }
}

pub(crate) fn is_true(value: &str) -> bool {
    is_one_of(["true", "yes", "on"], value)
}

pub(crate) fn is_false(value: &str) -> bool {
    is_one_of(["false", "no", "off"], value)
}

fn is_one_of(words: [&str; 3], value: &str) -> bool {
    words.iter().any(|word| value.eq_ignore_ascii_case(word))
}
