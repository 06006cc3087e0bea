//! This module reads the fields at the head of a file.
//!
//! `fence` finds the YAML and `yaml` parses it. If it is not valid, `repair` rewrites the entries that fail, and it is
//! parsed again; each repair is reported. `manual` and `policy` say whether the model may invoke the skill, and
//! `salvage` serves a file that stays unreadable.

mod entry;
mod fence;
mod manual;
mod policy;
mod repair;
mod salvage;
mod yaml;

use std::path::Path;

pub use fence::{Parts, split, split_anywhere};
pub use manual::ManualOnly;
pub(crate) use manual::{MANUAL_ONLY_KEY, is_false, is_true};
pub(crate) use policy::allows_the_model;
pub use salvage::salvage;
pub use yaml::{Field, Fields, NOT_A_MAPPING, Value};

use crate::diagnostic::{Code, Fault};
use crate::fs::Source;
use crate::text::Decoded;

/// Nearly all frontmatter ends within the first read. The second covers the limit in any encoding and line ending.
const READS: [usize; 2] = [2 << 10, 5 * fence::MAX_YAML_BYTES];

#[derive(Debug)]
pub struct Frontmatter {
    pub fields: Fields,
    /// YAML refuses or would misread these, and they were read as the author meant them.
    pub repairs: Vec<Fault>,
    pub manual_only: ManualOnly,
    /// This says why the body cannot be decoded, if the bytes that were read for the frontmatter show it.
    pub(crate) bad_body: Option<Fault>,
}

/// Reads only as much of `file` as the frontmatter needs. `None` if there is no such file.
pub(crate) fn read(file: &Path) -> Result<Option<Frontmatter>, Fault> {
    let Some(mut source) = Source::open(file)? else { return Ok(None) };
    for limit in READS {
        let whole = source.read_up_to(limit)?;
        let decoded = Decoded::new(&source.bytes, whole);
        let stops_short = decoded.fault();
        // Half a line could be mistaken for a fence.
        let text = &decoded.text;
        let lines =
            if whole && stops_short.is_none() { text } else { &text[..text.rfind('\n').map_or(0, |end| end + 1)] };
        match (split(lines), stops_short) {
            (Ok(parts), bad_body) => return Ok(Some(Frontmatter { bad_body, ..parse(&parts)? })),
            (Err(_), Some(fault)) => return Err(fault),
            (Err(fault), None) if whole || limit == READS[1] && fault.code == Code::NoFrontmatter => return Err(fault),
            (Err(_), None) => {}
        }
    }
    Err(fence::too_large())
}

/// Parses the fields as YAML has them, with a fault for each key that is repeated. Nothing else is repaired.
pub fn parse_exactly(parts: &Parts) -> Result<(Fields, Vec<Fault>), Fault> {
    yaml::parse(parts.yaml, parts.first_line)
}

/// Parses the fields as their author meant them.
pub fn parse(parts: &Parts) -> Result<Frontmatter, Fault> {
    let (fields, repairs) = match parse_and_mend_description(parts) {
        Err(fault) if fault.code == Code::InvalidYaml => {
            let (yaml, repairs) = repair::invalid_yaml(parts).ok_or(fault)?;
            let (fields, more) = parse_and_mend_description(&Parts { yaml: &yaml, ..*parts })?;
            (fields, [repairs, more].concat())
        }
        parsed => parsed?,
    };
    let manual_only = ManualOnly::of(&fields, parts.yaml, parts.first_line, !repairs.is_empty());
    Ok(Frontmatter { fields, repairs, manual_only, bad_body: None })
}

fn parse_and_mend_description(parts: &Parts) -> Result<(Fields, Vec<Fault>), Fault> {
    let (mut fields, mut repairs) = parse_exactly(parts)?;
    repairs.extend(fields.get_mut("description").and_then(|field| repair::misread_description(parts, field)));
    Ok((fields, repairs))
}
