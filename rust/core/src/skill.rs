//! A `Skill` has what a catalog needs of one `SKILL.md`, and the path to the rest.
//!
//! Discovery reads only the head of the file. The body and the other fields are read when someone asks for them, so an
//! index stays small and a load gives the file as it is then.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Code, Diagnostic, Fault};
use crate::error::{Error, Result};
use crate::fixed::Kept;
use crate::frontmatter::{self, Frontmatter};
use crate::head::Head;
use crate::options::Strictness;
use crate::{globs, keys, lint, text};

pub(crate) const SKILL_FILE: &str = "SKILL.md";

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Skill {
    pub name: String,
    pub description: String,
    pub when_to_use: String,
    /// A global skill has no scope.
    pub scope: Option<OsString>,
    pub container: String,
    #[serde(with = "crate::fs::path_as_bytes")]
    pub path: PathBuf,
    /// The skill is for the files that these globs match. With none, it is for its whole scope.
    pub paths: Vec<String>,
    pub model_invocable: bool,
    pub user_invocable: bool,
    #[serde(skip)]
    pub kept: Kept,
}

/// A reading is what a file gave: a skill's head, faults, or both.
pub(crate) struct Reading {
    pub head: Option<Head>,
    pub faults: Vec<Fault>,
}

impl Reading {
    /// Reads a skill file as thoroughly as `strictness` asks. It gives `None` if there is no such file.
    pub fn of(file: &Path, strictness: Strictness) -> Option<Self> {
        let mut frontmatter = match frontmatter::read(file).transpose()? {
            Ok(frontmatter) => frontmatter,
            Err(fault) => return Some(Self { head: None, faults: vec![fault] }),
        };
        let mut faults = std::mem::take(&mut frontmatter.repairs);
        if !file.as_os_str().as_encoded_bytes().ends_with(SKILL_FILE.as_bytes()) {
            faults.push(Fault::new(Code::FileNameCase, "most agents look only for SKILL.md; rename it"));
        }
        match strictness {
            Strictness::Lenient => faults.extend(frontmatter.bad_body.take()),
            Strictness::Strict => faults.extend(lint::encoding_fault(file)),
            Strictness::Validate => lint::check(file, &frontmatter, &mut faults),
        }
        let folder = file.parent().unwrap_or(file);
        let mut head = Head::of(frontmatter, &folder.file_name().unwrap_or_default().to_string_lossy(), &mut faults);
        if let Some(head) = head.as_mut().filter(|head| head.model_invocable) {
            head.model_invocable = frontmatter::allows_the_model(folder).unwrap_or_else(|unclear| {
                faults.push(unclear);
                false
            });
        }
        Some(Self { head, faults })
    }
}

/// Reads one skill file by itself, wherever it is. The skill has no scope and no container.
pub fn read_skill(file: &Path, strictness: Strictness) -> Result<(Option<Skill>, Vec<Diagnostic>)> {
    let file = std::path::absolute(file).map_err(Error::io(file))?;
    let Reading { head, faults } = Reading::of(&file, strictness).ok_or_else(|| Error::missing(&file))?;
    let mut diagnostics: Vec<_> = faults.into_iter().map(|fault| fault.judged(&file, strictness)).collect();
    diagnostics.sort_unstable();
    Ok((head.map(|head| Skill::new(head, None, "", file)), diagnostics))
}

impl Skill {
    pub(crate) fn new(head: Head, scope: Option<&OsStr>, container: &str, path: PathBuf) -> Self {
        let Head { name, description, when_to_use, paths, model_invocable, user_invocable } = head;
        Self {
            name,
            description,
            when_to_use,
            scope: scope.map(OsStr::to_owned),
            container: container.into(),
            path,
            paths,
            model_invocable,
            user_invocable,
            kept: Kept::default(),
        }
    }

    /// Adds the globs that the option `skill_paths` has for this skill.
    pub(crate) fn with_paths(mut self, table: &BTreeMap<String, Vec<String>>, findings: &mut Vec<Diagnostic>) -> Self {
        let (keys, lists): (Vec<_>, Vec<_>) = table.iter().unzip();
        for at in keys::deciding_keys(&keys, &self) {
            let origin = format!("the configured paths of {:?}", keys[at]);
            let (mut globs, refused) = globs::usable(lists[at].iter().map(String::as_str), &origin);
            findings.extend(refused.into_iter().map(|fault| fault.at(&self.path)));
            globs.retain(|glob| !self.paths.contains(glob));
            self.paths.append(&mut globs);
        }
        self
    }

    /// Says whether the skill is for a path in its scope, given by its segments below the root.
    pub(crate) fn covers(&self, root: &Path, segments: &[&OsStr]) -> bool {
        if self.paths.is_empty() {
            return true;
        }
        // The globs of a superproject's skill start at the directory that owns it.
        let levels = Path::new(&self.container).iter().take_while(|&name| name == "..").count();
        if levels > 0 {
            let above = root.iter().skip(root.iter().count().saturating_sub(levels));
            let segments = Vec::from_iter(above.chain(segments.iter().copied()));
            return globs::matches(&self.paths, &segments);
        }
        let depth =
            self.scope.as_deref().filter(|&scope| scope != ".").map_or(0, |scope| Path::new(scope).iter().count());
        globs::matches(&self.paths, segments.get(depth..).unwrap_or_default())
    }

    /// Gives `scope:name`. At the root that is the bare name, and for a global skill `~:name`.
    pub fn id(&self) -> OsString {
        let mut id = match self.scope.as_deref() {
            None => OsString::from("~"),
            Some(scope) if scope == "." && !self.name.contains(':') => return self.name.clone().into(),
            // A directory with such a name could otherwise take another skill's id.
            Some(scope) if scope == "~" || scope.as_encoded_bytes().contains(&b':') => {
                [OsStr::new("./"), scope, OsStr::new("/")].join(OsStr::new(""))
            }
            Some(scope) => scope.to_owned(),
        };
        id.push(":");
        id.push(&self.name);
        id
    }

    /// Gives the id in a form that no bare name can be, which at the root is `.:name`.
    pub fn qualified_name(&self) -> OsString {
        if self.scope.as_deref() == Some(OsStr::new(".")) { format!(".:{}", self.name).into() } else { self.id() }
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub fn frontmatter(&self) -> Result<Frontmatter> {
        let read = self.at_its_source(|| frontmatter::read(&self.path));
        let frontmatter = read.map_err(|fault| Error::File(fault.at(&self.path)))?;
        frontmatter.ok_or_else(|| Error::missing(&self.path))
    }

    /// Reads the instructions after the frontmatter.
    pub fn body(&self) -> Result<String> {
        let text = self.at_its_source(|| text::read_text(&self.path))?;
        let parts = frontmatter::split(&text).map_err(|fault| Error::File(fault.at(&self.path)))?;
        // Indentation on the first line is Markdown, so only blank lines go.
        let body = parts.body.trim_end();
        let indent_start = body[..body.len() - body.trim_start().len()].rfind('\n').map_or(0, |end| end + 1);
        Ok(body[indent_start..].to_owned())
    }
}
