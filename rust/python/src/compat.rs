//! These functions parse frontmatter for `nested_skills.compat`.
//!
//! They use the core's parser with no repairs, and word each fault as the reference library does, because its callers
//! match on the messages.

use std::path::PathBuf;

use nested_skills_core::frontmatter::{self, Fields, NOT_A_MAPPING, Parts};
use nested_skills_core::{self as core, Code, Fault};
use pyo3::prelude::*;

use crate::convert::{Raise, yaml_fields};

pyo3::import_exception!(nested_skills.compat.errors, ParseError);

#[pyfunction]
pub fn parse_exactly<'py, 'text>(py: Python<'py>, text: &'text str) -> PyResult<(Bound<'py, PyAny>, &'text str)> {
    let (fields, body) = fields_and_body(text).map_err(ParseError::new_err)?;
    Ok((yaml_fields(py, &fields)?, body))
}

#[pyfunction]
pub fn read_exactly(py: Python<'_>, file: PathBuf) -> PyResult<Bound<'_, PyAny>> {
    let read = py.detach(|| core::read_text(&file).map(|text| fields_and_body(&text).map(|(fields, _)| fields)));
    yaml_fields(py, &read.raise()?.map_err(ParseError::new_err)?)
}

/// Splits and parses a file. An error is the message for `ParseError`.
fn fields_and_body(text: &str) -> Result<(Fields, &str), String> {
    let read = |parts| fields_of(&parts).map(|fields| (fields, parts.body));
    let by_lines = frontmatter::split(text).map_err(|fault| phrase(&fault)).and_then(read);
    // The reference takes any three dashes for a fence, so `-----` or `--- # note` must go on working.
    by_lines.or_else(|message| frontmatter::split_anywhere(text).map_or(Err(message), read))
}

fn fields_of(parts: &Parts) -> Result<Fields, String> {
    let (fields, repeats) = frontmatter::parse_exactly(parts).map_err(|fault| phrase(&fault))?;
    match repeats.first() {
        Some(repeat) => Err(format!("{INVALID}: line {}: a key is repeated; keep one", repeat.line.unwrap_or(1))),
        None if fields.is_empty() => Err(NO_MAPPING.into()),
        None => Ok(fields),
    }
}

const INVALID: &str = "Invalid YAML in frontmatter";
const NO_MAPPING: &str = "SKILL.md frontmatter must be a YAML mapping";

fn phrase(fault: &Fault) -> String {
    match fault.code {
        Code::NoFrontmatter | Code::Encoding => "SKILL.md must start with YAML frontmatter (---)".into(),
        Code::UnclosedFrontmatter => "SKILL.md frontmatter not properly closed with ---".into(),
        _ if fault.message.contains(NOT_A_MAPPING) => NO_MAPPING.into(),
        _ => format!("{INVALID}: line {}: {}", fault.line.unwrap_or(1), fault.message),
    }
}
