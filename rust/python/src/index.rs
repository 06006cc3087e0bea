//! `Index`.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nested_skills_core as core;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;

use crate::convert::{Options, Raise, interruptible, reduced};
use crate::skill::{Diagnostic, Skill};

#[pyclass(module = "nested_skills", frozen)]
pub struct Index {
    index: core::Index,
    /// Kept, so that `index.skills[n]` in a loop is not quadratic.
    skills: PyOnceLock<Py<PyTuple>>,
    diagnostics: PyOnceLock<Py<PyTuple>>,
}

impl From<core::Index> for Index {
    fn from(index: core::Index) -> Self {
        Self { index, skills: PyOnceLock::new(), diagnostics: PyOnceLock::new() }
    }
}

fn wrapped<'a>(skills: impl IntoIterator<Item = &'a Arc<core::Skill>>) -> Vec<Skill> {
    skills.into_iter().cloned().map(Skill).collect()
}

#[pymethods]
impl Index {
    #[getter]
    fn root(&self) -> &Path {
        &self.index.tree.root
    }

    #[getter]
    fn location(&self) -> &OsStr {
        self.index.tree.root.as_os_str()
    }

    #[getter]
    fn walked(&self) -> bool {
        self.index.walked
    }

    #[getter]
    fn skills(&self, py: Python) -> PyResult<&Py<PyTuple>> {
        self.skills.get_or_try_init(py, || {
            Ok(PyTuple::new(py, wrapped(self.index.scopes().into_iter().flat_map(|(_, scope)| &scope.skills)))?
                .unbind())
        })
    }

    #[getter]
    fn diagnostics(&self, py: Python) -> PyResult<&Py<PyTuple>> {
        self.diagnostics.get_or_try_init(py, || {
            let all = self.index.scopes().into_iter().flat_map(|(_, scope)| &scope.diagnostics);
            Ok(PyTuple::new(py, all.cloned().map(Diagnostic).collect::<Vec<_>>())?.unbind())
        })
    }

    #[pyo3(signature = (path, *, shadowed = false))]
    fn skills_for(&self, path: PathBuf, shadowed: bool) -> Vec<Skill> {
        wrapped(self.index.skills_for(&path, shadowed))
    }

    fn skills_in(&self, scope: Option<PathBuf>) -> Vec<Skill> {
        wrapped(self.index.skills_in(scope.as_deref()))
    }

    #[pyo3(signature = (*paths))]
    fn refresh<'py>(this: &Bound<'py, Self>, paths: Vec<PathBuf>) -> PyResult<Bound<'py, Self>> {
        let index = &this.get().index;
        let fresh = interruptible(this.py(), |interrupted| {
            if paths.is_empty() { index.refresh(interrupted) } else { index.refresh_paths(&paths) }
        })?;
        fresh.map_or_else(|| Ok(this.clone()), |fresh| Bound::new(this.py(), Self::from(fresh)))
    }

    fn locate(&self, path: PathBuf) -> Option<OsString> {
        self.index.tree.locate(&path).map(|relative| core::name_of(&relative))
    }

    fn _options(&self) -> Options {
        Options::of(self.index.tree.options.clone())
    }

    fn _container_around(&self, relative: PathBuf) -> Option<(OsString, OsString)> {
        let found = self.index.tree.container_around(&relative)?;
        Some((core::name_of(&found.scope), core::name_of(&found.container)))
    }

    fn _why_no_scope(&self, directory: PathBuf) -> PyResult<Option<String>> {
        self.index.tree.why_no_scope(&directory).raise()
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        Ok(format!("<Index of {} skills in {:?}>", self.skills(py)?.bind(py).len(), self.index.tree.root))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let scopes = self.index.scopes().into_iter().map(|(path, scope)| {
            let diagnostics = scope.diagnostics.iter().cloned().map(Diagnostic).collect();
            (path.map(PathBuf::into_os_string), wrapped(&scope.skills), diagnostics)
        });
        let given_root = self.index.tree.given_root.as_os_str();
        let scopes: Vec<PickledScope> = scopes.collect();
        reduced(py, "restore_index", (self.location(), given_root, self._options(), self.index.walked, scopes))
    }
}

type PickledScope = (Option<OsString>, Vec<Skill>, Vec<Diagnostic>);

#[pyfunction]
pub fn restore_index(
    root: PathBuf,
    given_root: PathBuf,
    options: Options,
    walked: bool,
    scopes: Vec<PickledScope>,
) -> PyResult<Index> {
    let tree = core::Tree::resolved(root, given_root, options.into_core()?).raise()?;
    let scopes = scopes.into_iter().map(|(path, skills, diagnostics)| {
        let skills = skills.into_iter().map(|skill| skill.0).collect();
        let diagnostics = diagnostics.into_iter().map(|diagnostic| diagnostic.0).collect();
        (path.map(PathBuf::from), core::Scope { skills, diagnostics })
    });
    Ok(core::Index::from_scopes(tree.into(), walked, scopes.collect()).into())
}
