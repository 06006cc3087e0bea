//! `Skill` and `Diagnostic` wrap the core's types for Python.
//!
//! The doc comments of their methods are the docstrings. Each pickles as a call to a `restore_` function of this
//! module, so those functions keep their names and their first arguments.

use std::ffi::{OsStr, OsString};
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nested_skills_core::{self as core, Code, Severity};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};

use crate::convert::{Raise, reduced, yaml_fields};

/// A folder with a `SKILL.md`. Immutable, hashable and picklable.
#[pyclass(module = "nested_skills", frozen, eq, hash, from_py_object)]
#[derive(Clone, PartialEq)]
pub struct Skill(pub Arc<core::Skill>);

/// A skill hashes by scope and name alone, which is quick and tells apart those of an index. Python uses skills as
/// keys.
impl Hash for Skill {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.0.scope, &self.0.name).hash(state);
    }
}

#[pymethods]
impl Skill {
    /// From the frontmatter; the folder's if that has none.
    #[getter]
    fn name(&self) -> &str {
        &self.0.name
    }

    /// What the skill does and when to use it, from the frontmatter.
    #[getter]
    fn description(&self) -> &str {
        &self.0.description
    }

    /// More on when to use the skill, from the frontmatter; `""` if none.
    #[getter]
    fn when_to_use(&self) -> &str {
        &self.0.when_to_use
    }

    /// The globs of the files that it is for, from the frontmatter and the configuration; `()` if none.
    #[getter]
    fn paths<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, &self.0.paths)
    }

    /// The directory that owns the skill: `"packages/api"`, `"."` at the root, `None` for a global skill.
    #[getter]
    fn scope(&self) -> Option<&OsStr> {
        self.0.scope.as_deref()
    }

    /// Unique in an index: `"packages/api:lint"`, `"lint"` at the root, `"~:lint"` for a global skill.
    #[getter]
    fn id(&self) -> OsString {
        self.0.id()
    }

    /// The id, in a form that no bare name can be: `".:lint"` at the root.
    #[getter]
    fn qualified_name(&self) -> OsString {
        self.0.qualified_name()
    }

    /// Whether its scope lies below the root.
    #[getter]
    fn is_nested(&self) -> bool {
        self.0.is_nested()
    }

    /// Whether it waits for a touch, because it is nested or has `paths`.
    #[getter]
    fn is_gated(&self) -> bool {
        self.0.is_gated()
    }

    /// The container that holds it, such as `".agents/skills"`.
    #[getter]
    fn container(&self) -> &str {
        &self.0.container
    }

    /// The absolute path of `SKILL.md`, as reached from the root.
    #[getter]
    fn path(&self) -> &Path {
        &self.0.path
    }

    /// `path` as a string, which is much cheaper to make.
    #[getter]
    fn location(&self) -> &OsStr {
        self.0.path.as_os_str()
    }

    /// The folder that holds `SKILL.md`.
    #[getter]
    fn folder(&self) -> &Path {
        self.0.folder()
    }

    /// `folder` as a string.
    #[getter]
    fn folder_location(&self) -> &OsStr {
        self.0.folder().as_os_str()
    }

    /// False under `disable-model-invocation`, or if `agents/openai.yaml` forbids implicit invocation.
    #[getter]
    fn model_invocable(&self) -> bool {
        self.0.model_invocable
    }

    /// False under `user-invocable: false`.
    #[getter]
    fn user_invocable(&self) -> bool {
        self.0.user_invocable
    }

    /// Every field, read from disk now unless the skill holds its file. Scalars are strings.
    #[getter]
    fn frontmatter<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        yaml_fields(py, &py.detach(|| self.0.frontmatter()).raise()?.fields)
    }

    /// The instructions after the frontmatter, read from disk now unless the skill holds its file.
    fn body(&self, py: Python) -> PyResult<String> {
        py.detach(|| self.0.body()).raise()
    }

    /// The absolute paths of the files that the skill bundles, shallowest first.
    fn resources(&self, py: Python) -> Vec<PathBuf> {
        py.detach(|| self.0.resources())
    }

    fn _exists(&self) -> bool {
        self.0.exists()
    }

    fn __repr__(&self) -> String {
        format!("<Skill {:?}>", self.0.id())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let kept = self.0.kept.0.as_ref().map(|kept| {
            let resources: Vec<_> = kept.resources.iter().map(|path| path.as_os_str()).collect();
            (kept.bytes.as_ref().map(|bytes| PyBytes::new(py, bytes)), resources)
        });
        let fields = (
            self.name(),
            self.description(),
            self.scope(),
            self.container(),
            self.location(),
            self.model_invocable(),
            (self.when_to_use(), &self.0.paths, self.user_invocable(), kept),
        );
        reduced(py, "restore_skill", fields)
    }
}

type PickledContents<'py> = (Option<Bound<'py, PyBytes>>, Vec<PathBuf>);

/// Rebuilds a pickled skill. Pickles of version 0.1 end before `more`.
#[pyfunction]
#[pyo3(signature = (name, description, scope, container, path, model_invocable, more = (String::new(), Vec::new(), true, None)))]
pub fn restore_skill(
    name: String,
    description: String,
    scope: Option<OsString>,
    container: String,
    path: PathBuf,
    model_invocable: bool,
    more: (String, Vec<String>, bool, Option<PickledContents>),
) -> Skill {
    let (when_to_use, paths, user_invocable, kept) = more;
    let contents = |(bytes, resources): PickledContents| core::Contents {
        bytes: bytes.map(|bytes| bytes.as_bytes().into()),
        resources,
    };
    let kept = core::Kept(kept.map(contents).map(Arc::new));
    Skill(
        core::Skill {
            name,
            description,
            when_to_use,
            scope,
            container,
            path,
            paths,
            model_invocable,
            user_invocable,
            kept,
        }
        .into(),
    )
}

/// A fault in a file or folder. `str()` gives `path:line: message`.
#[pyclass(module = "nested_skills", frozen, eq, hash, from_py_object)]
#[derive(Clone, PartialEq, Hash)]
pub struct Diagnostic(pub core::Diagnostic);

#[pymethods]
impl Diagnostic {
    /// The kind of fault, such as `"no-description"`.
    #[getter]
    fn code(&self) -> &str {
        self.0.code.as_str()
    }

    /// `"error"` or `"warning"`.
    #[getter]
    fn severity(&self) -> &str {
        match self.0.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
        }
    }

    /// The file or folder at fault.
    #[getter]
    fn path(&self) -> &Path {
        &self.0.path
    }

    /// The line of the file, where the fault has one.
    #[getter]
    fn line(&self) -> Option<usize> {
        self.0.line
    }

    /// What is wrong, and how to mend it.
    #[getter]
    fn message(&self) -> &str {
        &self.0.message
    }

    fn __str__(&self) -> String {
        let line = self.0.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line}: {}", self.0.path.display(), self.0.message)
    }

    fn __repr__(&self) -> String {
        format!("<Diagnostic {} {:?}>", self.code(), self.__str__())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let is_error = self.0.severity == Severity::Error;
        reduced(py, "restore_diagnostic", (self.code(), is_error, self.0.path.as_os_str(), self.line(), self.message()))
    }
}

#[pyfunction]
pub fn restore_diagnostic(
    code: &str,
    is_error: bool,
    path: PathBuf,
    line: Option<usize>,
    message: String,
) -> PyResult<Diagnostic> {
    let known = Code::ALL.iter().find(|known| known.as_str() == code);
    let code = *known.ok_or_else(|| PyValueError::new_err(format!("unknown diagnostic code {code:?}")))?;
    let severity = if is_error { Severity::Error } else { Severity::Warning };
    Ok(Diagnostic(core::Diagnostic { path, line, code, severity, message }))
}
