//! From the head of a file to its fields: find the fences, parse the YAML, and repair it if need be.

mod fence;
mod repair;
mod yaml;

use std::path::Path;

pub use fence::{Parts, split};
pub use yaml::{Field, Fields, Value};

use crate::diagnostic::{Code, Fault};
use crate::fs::Source;
use crate::text::Decoded;

pub(crate) const MANUAL_ONLY_KEY: &str = "disable-model-invocation";

/// Nearly all frontmatter ends within the first read. The second covers the limit in any encoding and line ending.
const READS: [usize; 2] = [2 << 10, 5 * fence::MAX_YAML_BYTES];

#[derive(Debug)]
pub struct Frontmatter {
    pub fields: Fields,
    /// What YAML refuses or would misread, and was read as the author meant it.
    pub repairs: Vec<Fault>,
    /// A repair may have swallowed or overruled a line that hides the skill from the model.
    pub(crate) may_be_manual_only: bool,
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
            (Ok(parts), _) => return parse(&parts).map(Some),
            (Err(_), Some(fault)) => return Err(fault),
            (Err(fault), None) if whole || limit == READS[1] && fault.code == Code::NoFrontmatter => return Err(fault),
            (Err(_), None) => {}
        }
    }
    Err(fence::too_large())
}

/// The fields as YAML has them, and the keys that are repeated. Nothing else is repaired.
pub fn parse_exactly(parts: &Parts) -> Result<Frontmatter, Fault> {
    let (fields, repairs) = yaml::parse(parts.yaml, parts.first_line)?;
    Ok(Frontmatter { fields, repairs, may_be_manual_only: false })
}

pub fn parse(parts: &Parts) -> Result<Frontmatter, Fault> {
    let exact = parse_exactly(parts);
    let extent = match &exact {
        Err(fault) if fault.code == Code::InvalidYaml => Some(repair::Extent::AllKeys),
        Err(_) => None,
        Ok(Frontmatter { fields, .. }) => {
            let is_structure = fields.get("description").is_some_and(|field| !matches!(field.value, Value::Text(_)));
            (is_structure || parts.yaml.contains('#')).then_some(repair::Extent::Description)
        }
    };
    let mut frontmatter = match extent.and_then(|extent| repair::repair(parts, extent)) {
        Some((yaml, mut repairs)) => match parse_exactly(&Parts { yaml: &yaml, ..*parts }) {
            Ok(mut repaired) => {
                repaired.repairs.append(&mut repairs);
                repaired
            }
            Err(fault) => exact.map_err(|_| fault)?,
        },
        None => exact?,
    };
    frontmatter.may_be_manual_only = !frontmatter.repairs.is_empty() && parts.yaml.lines().any(may_say_manual_only);
    Ok(frontmatter)
}

pub(crate) fn is_false(value: &str) -> bool {
    ["false", "no", "off"].iter().any(|word| value.eq_ignore_ascii_case(word))
}

fn may_say_manual_only(line: &str) -> bool {
    let padding = [' ', '\t', '"', '\''];
    line.trim_start_matches([' ', '\t', '"', '\'', '-']).strip_prefix(MANUAL_ONLY_KEY).is_some_and(|rest| {
        let value = rest.trim_start_matches(padding).trim_start_matches([':', '=']);
        !is_false(value.split(" #").next().unwrap_or_default().trim_matches(padding))
    })
}
