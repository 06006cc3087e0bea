//! `salvage` tells what it still can of a skill whose file does not parse.
//!
//! A host may load such a skill all the same, so permissions must hold for it. The head of the file is searched line by
//! line for a name, and for anything that may hide it from the model.

use std::path::Path;

use super::manual::line_may_hide;
use super::{READS, allows_the_model};
use crate::fs::Source;

/// Gives every name that the skill may go by, and whether the model may invoke it.
pub fn salvage(file: &Path) -> (Vec<String>, bool) {
    let folder = file.parent().unwrap_or(file);
    let mut bytes = head_of(file).unwrap_or_default();
    // The keys are ASCII, so this finds them in UTF-16 and UTF-32 too.
    bytes.retain(|byte| !matches!(byte, 0 | 0xFE | 0xFF));
    let text = String::from_utf8_lossy(&bytes);
    let lines = text.split(['\n', '\r']).map(|line| line.trim_matches([' ', '\t', '\u{feff}']));
    let head: Vec<_> =
        lines.skip_while(|line| line.is_empty() || *line == "---").take_while(|line| *line != "---").collect();
    let mut names = vec![folder.file_name().unwrap_or_default().to_string_lossy().into_owned()];
    names.extend(head.iter().find_map(|line| name_on(line)).map(str::to_owned));
    (names, !head.iter().any(|line| line_may_hide(line)) && allows_the_model(folder).unwrap_or(false))
}

fn head_of(file: &Path) -> Option<Vec<u8>> {
    let mut source = Source::open(file).ok()??;
    source.read_up_to(READS[1]).ok()?;
    Some(source.bytes)
}

fn name_on(line: &str) -> Option<&str> {
    let padding = [' ', '\t', '"', '\''];
    let (key, value) = line.split_once(':')?;
    let name = value.split(" #").next()?.trim_matches(padding);
    (key.trim_matches(padding) == "name" && !name.is_empty()).then_some(name)
}
