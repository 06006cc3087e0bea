//! A skill tells Codex in `agents/openai.yaml` that only the user may invoke it.
//!
//! That file is read so that it fails safe, as in `manual`. It is parsed only if some line may forbid the model, and if
//! the result is then not a clear false, the skill is hidden with a warning.

use std::path::Path;

use super::fence::Parts;
use super::manual::{is_false, is_true, text_of};
use super::yaml::Value;
use crate::diagnostic::{Code, Fault};
use crate::fs;
use crate::text::Decoded;

const POLICY_FILE: &str = "agents/openai.yaml";
const KEY: &str = "allow_implicit_invocation";

/// Says whether the model may invoke the skill in `folder`. A fault means that it may not, because the file is unclear.
pub(crate) fn allows_the_model(folder: &Path) -> Result<bool, Fault> {
    let hidden =
        |why: &str| Fault::new(Code::UnclearFlag, format!("is hidden from the model: its {POLICY_FILE} {why}"));
    let Some(bytes) = fs::read(&fs::join(folder, POLICY_FILE)).map_err(|fault| hidden(&fault.message))? else {
        return Ok(true);
    };
    // The key is ASCII, so it can be looked for in a file of any encoding.
    let ascii: String = bytes.iter().filter(|byte| (1..128).contains(*byte)).map(|&byte| char::from(byte)).collect();
    if !ascii.split(['\n', '\r']).any(line_may_hide) {
        return Ok(true);
    }
    let yaml = Decoded::new(&bytes, true).text;
    let parsed = super::parse(&Parts { yaml: &yaml, first_line: 1, body: "" }).ok();
    match parsed.as_ref().and_then(|parsed| parsed.fields.get("policy")).map(|policy| &policy.value) {
        Some(Value::Map(policy)) if policy.get(KEY).is_some_and(|field| is_false(text_of(field))) => Ok(false),
        _ => Err(hidden(&format!("is unclear; under `policy:`, write `{KEY}: true` or `false`, once"))),
    }
}

/// Says whether a line has the key, in any spelling, with no clear true after it.
fn line_may_hide(line: &str) -> bool {
    let plain = line.to_ascii_lowercase().replace(['-', '_'], "");
    !plain.trim_start().starts_with('#')
        && plain.split("allowimplicitinvocation").skip(1).any(|rest| {
            let mut words = rest.split(|c: char| !c.is_alphanumeric() && c != '#').filter(|word| !word.is_empty());
            !words.next().is_some_and(is_true)
        })
}
