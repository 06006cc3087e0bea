//! A `Head` has the fields of the frontmatter that discovery needs.
//!
//! Taking them checks them against the Agent Skills specification. A breach is reported and the skill is kept, because
//! agents load such skills too. Only a missing description leaves nothing to list.

use crate::diagnostic::{Code, Fault};
use crate::frontmatter::{Field, Frontmatter, MANUAL_ONLY_KEY, ManualOnly, Value, is_false};
use crate::globs;

const MAX_NAME: usize = 64;
const MAX_CHARACTERS: [(&str, usize); 2] = [("description", 1024), ("compatibility", 500)];

pub(crate) struct Head {
    pub name: String,
    pub description: String,
    pub when_to_use: String,
    pub paths: Vec<String>,
    pub model_invocable: bool,
    pub user_invocable: bool,
}

impl Head {
    /// Takes the fields, and adds what is wrong with them to `faults`. It gives `None` without a description.
    pub fn of(frontmatter: Frontmatter, folder: &str, faults: &mut Vec<Fault>) -> Option<Self> {
        let field = |key: &str| match frontmatter.fields.get(key) {
            Some(Field { value: Value::Text(text), line }) => (text.trim(), *line),
            Some(Field { line, .. }) => ("", *line),
            None => ("", 1),
        };
        let paths = frontmatter.fields.get("paths").map(|field| globs_of(field, faults)).unwrap_or_default();
        let mut report = |code, line, message: String| faults.push(Fault::new(code, message).on_line(line));

        let (written, line) = field("name");
        let name = if written.is_empty() { folder } else { written };
        let problem = name_problem(name);
        let folder_name_mends_it = problem.is_some() && name_problem(folder).is_none();
        if written.is_empty() {
            report(Code::NoName, line, format!("has no name, so the folder's is used; add `name: {folder}`"));
        } else if name != folder && !folder_name_mends_it {
            report(Code::NameMismatch, line, format!("name {name:?} differs from its folder {folder:?}; rename one"));
        }
        if let Some(problem) = problem {
            let mend = if folder_name_mends_it { format!("; write `name: {folder}`") } else { String::new() };
            report(Code::InvalidName, line, format!("name {name:?} {problem}{mend}"));
        }

        for (key, limit) in MAX_CHARACTERS {
            let (text, line) = field(key);
            if text.len() > limit && text.chars().count() > limit {
                let length = text.chars().count();
                report(Code::FieldTooLong, line, format!("{key} has {length} characters; shorten it to {limit}"));
            }
        }

        let model_invocable = frontmatter.manual_only == ManualOnly::No;
        if let ManualOnly::Unclear(line) = frontmatter.manual_only {
            let message = format!(
                "{MANUAL_ONLY_KEY} is unclear, so the skill is hidden from the model; write `{MANUAL_ONLY_KEY}: true` or `false`, once"
            );
            report(Code::UnclearFlag, line, message);
        }

        let (description, line) = field("description");
        if description.is_empty() {
            let message = "has no description, so no model could choose it; add `description:` and when to use it";
            report(Code::NoDescription, line, message.into());
            return None;
        }
        let occasions = frontmatter.fields.get("when_to_use").and_then(|field| field.value.texts());
        Some(Self {
            name: name.into(),
            description: description.into(),
            when_to_use: occasions.unwrap_or_default().join("; "),
            paths,
            model_invocable,
            user_invocable: !is_false(field("user-invocable").0),
        })
    }
}

fn globs_of(field: &Field, faults: &mut Vec<Fault>) -> Vec<String> {
    let Some(texts) = field.value.texts() else {
        let message = "paths is not used: it must be a list of globs, or text with commas; put each glob in quotes";
        faults.push(Fault::new(Code::BadGlob, message).on_line(field.line));
        return Vec::new();
    };
    let (globs, refused) = globs::usable(texts, "paths");
    faults.extend(refused.into_iter().map(|fault| fault.on_line(field.line)));
    globs
}

/// Says how `name` breaks the specification's rules, if it does.
pub fn name_problem(name: &str) -> Option<&'static str> {
    if !name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')) {
        Some("may hold only a-z, 0-9 and -")
    } else if !(1..=MAX_NAME).contains(&name.len()) {
        Some("must have from 1 to 64 characters")
    } else if name.split('-').any(str::is_empty) {
        Some("must not start or end with -, or hold --")
    } else {
        None
    }
}
