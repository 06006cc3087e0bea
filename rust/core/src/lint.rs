//! These checks are for `validate`, and need a skill's whole file.
//!
//! They find what the specification forbids or some agents trip over: unknown keys, wrong types, a long body, and links
//! to files that are not there. Lenient discovery reads only the head of a file, and does not pay for them.

use std::path::Path;

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, LinkType, Parser, Tag};

use crate::diagnostic::{Code, Fault};
use crate::frontmatter::{self, Frontmatter, MANUAL_ONLY_KEY, Value, is_false, is_true};
use crate::fs;
use crate::text::{Decoded, line_at};

const MAX_BODY_LINES: usize = 500;

/// The specification's keys come first, and then those that agents commonly add.
#[rustfmt::skip]
const KNOWN_KEYS: &[&str] = &[
    "name", "description", "license", "compatibility", "metadata", "allowed-tools",
    MANUAL_ONLY_KEY, "user-invocable", "argument-hint", "arguments", "when_to_use", "model", "effort", "context",
    "agent", "hooks", "paths", "shell", "version", "author", "tags", "disallowed-tools", "background", "icon", "color",
    "globs", "triggers",
];

pub(crate) fn check(file: &Path, frontmatter: &Frontmatter, faults: &mut Vec<Fault>) {
    for (key, field) in frontmatter.fields.iter().filter(|(key, _)| !KNOWN_KEYS.contains(&key.as_str())) {
        let message = format!("{key:?} is not a key that agents know; mend its spelling, or move it under `metadata`");
        faults.push(Fault::new(Code::UnknownKey, message).on_line(field.line));
    }
    for (key, field) in &frontmatter.fields {
        if let Some(expected) = expected_type(key, &field.value) {
            let message = format!("{key} must be {expected}; some agents ignore it otherwise, or drop the skill");
            faults.push(Fault::new(Code::WrongType, message).on_line(field.line));
        }
    }
    let Ok(Some(bytes)) = fs::read(file) else { return };
    if !bytes.starts_with(b"---\n") && !bytes.starts_with(b"---\r\n") {
        let message = "some agents drop a file whose first line is not exactly ---; \
                       save it as UTF-8 with no byte-order mark, blank line or space around the fence";
        faults.push(Fault::new(Code::UnportableStart, message).on_line(1));
    }
    let decoded = Decoded::new(&bytes, true);
    faults.extend(decoded.fault());
    let Ok(parts) = frontmatter::split(&decoded.text) else { return };
    let first_line = line_at(&decoded.text, decoded.text.len() - parts.body.len());
    let lines = parts.body.trim().lines().count();
    if lines > MAX_BODY_LINES {
        let message =
            format!("the body has {lines} lines; keep it to {MAX_BODY_LINES}, and move detail to bundled files");
        faults.push(Fault::new(Code::LongBody, message).on_line(first_line + MAX_BODY_LINES));
    }
    check_links(file, parts.body, first_line, faults);
}

/// Says what the value of `key` should be, if it is not.
fn expected_type(key: &str, value: &Value) -> Option<&'static str> {
    let is_text = |value: &Value| matches!(value, Value::Text(_));
    let (fits, expected) = match (key, value) {
        (_, Value::Text(text)) if text.is_empty() => return None,
        ("metadata", Value::Map(fields)) => (
            fields.values().all(|field| is_text(&field.value)),
            "a mapping whose values are text, not lists or mappings",
        ),
        ("metadata", _) => (false, "a mapping of `key: text` lines"),
        ("compatibility", _) => (is_text(value), "text"),
        ("allowed-tools" | "disallowed-tools" | "when_to_use", _) => {
            (value.texts().is_some(), "text, or a list of texts")
        }
        ("user-invocable", _) => {
            (matches!(value, Value::Text(text) if is_true(text) || is_false(text)), "true or false")
        }
        _ => return None,
    };
    (!fits).then_some(expected)
}

/// Checks the encoding of the whole file, which is the one error that can lie beyond the frontmatter.
pub(crate) fn encoding_fault(file: &Path) -> Option<Fault> {
    Decoded::new(&fs::read(file).ok()??, true).fault()
}

fn check_links(file: &Path, body: &str, first_line: usize, faults: &mut Vec<Fault>) {
    let (mut line, mut counted) = (first_line, 0);
    for (event, range) in Parser::new(body).into_offset_iter() {
        let Event::Start(Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. }) = event else {
            continue;
        };
        let target = percent_decode_str(dest_url.split(['#', '?']).next().unwrap_or_default()).decode_utf8_lossy();
        // URLs, absolute paths and placeholders name no bundled file.
        let is_bundled = link_type != LinkType::Email
            && !target.is_empty()
            && !target.starts_with(['/', '~'])
            && !target.contains([':', '$', '{', '<']);
        let folder = |file: &Path| fs::exists(&file.with_file_name(&*target));
        if is_bundled && !folder(file) && !fs::canonicalize(file).is_ok_and(|real| folder(&real)) {
            line += line_at(&body[counted..], range.start.saturating_sub(counted)) - 1;
            counted = counted.max(range.start);
            let message = format!("links to {target}, which does not exist; add the file or mend the link");
            faults.push(Fault::new(Code::MissingFile, message).on_line(line));
        }
    }
}
