//! `Index` wraps the core's index for Python.
//!
//! The doc comments of its public methods are their docstrings. The methods with a leading underscore serve the package
//! itself, and `_core.pyi` describes them. A pickle holds the scopes and the options, but no stamps, so the first
//! refresh after it reads everything again.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use nested_skills_core as core;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyDict, PyIterator, PyMapping, PyString, PyTuple};
use pythonize::{depythonize, pythonize};

use crate::convert::{Raise, interruptible, reduced};
use crate::search::{Match, checked_limit, searching};
use crate::skill::{Diagnostic, Skill};

/// The skills of a tree, to count or iterate. Immutable, picklable and safe to share. Paths start at the root.
#[pyclass(module = "nested_skills", frozen)]
pub struct Index {
    index: core::Index,
    /// The tuple is kept, so that `index.skills[n]` in a loop is not quadratic.
    skills: PyOnceLock<Py<PyTuple>>,
    diagnostics: PyOnceLock<Py<PyTuple>>,
    /// This keeps what `_fixed` gave until the next refresh, so that many sessions of one index read its bodies only
    /// once.
    fixed: Mutex<Option<Py<Index>>>,
}

impl From<core::Index> for Index {
    fn from(index: core::Index) -> Self {
        Self { index, skills: PyOnceLock::new(), diagnostics: PyOnceLock::new(), fixed: Mutex::default() }
    }
}

fn wrapped<'a>(skills: impl IntoIterator<Item = &'a Arc<core::Skill>>) -> Vec<Skill> {
    skills.into_iter().cloned().map(Skill).collect()
}

/// Converts one item of the mapping that `from_files` is given.
fn file(path: &Bound<PyAny>, content: &Bound<PyAny>) -> PyResult<(PathBuf, Arc<[u8]>)> {
    let bytes = match (content.cast::<PyBytes>(), content.cast::<PyString>()) {
        (Ok(bytes), _) => bytes.as_bytes().into(),
        (_, Ok(text)) => text.encode_utf8()?.as_bytes().into(),
        _ => {
            return Err(PyTypeError::new_err(format!(
                "files[{path:?}] must be bytes or str, not {}",
                content.get_type().name()?
            )));
        }
    };
    Ok((path.extract()?, bytes))
}

#[pymethods]
impl Index {
    /// The index of `files`, which maps paths from `root` to bytes or text, by the rules and options of `discover`.
    ///
    /// `root` need not exist here. The index holds its skills' bodies, and pickles with them.
    #[staticmethod]
    #[pyo3(signature = (files, root = PathBuf::from("/"), **options), text_signature = "(files, root='/', **options)")]
    fn from_files(
        py: Python,
        files: &Bound<PyMapping>,
        root: PathBuf,
        options: Option<Bound<PyDict>>,
    ) -> PyResult<Self> {
        let checked = py
            .import("nested_skills.settings.options")?
            .call_method1("for_core", (options.unwrap_or_else(|| PyDict::new(py)),))?;
        let options = depythonize(&checked)?;
        let item = |item: Bound<PyAny>| file(&item.get_item(0)?, &item.get_item(1)?);
        let files = files.items()?.iter().map(item).collect::<PyResult<_>>()?;
        interruptible(py, |interrupted| core::Index::from_files(&root, files, options, interrupted)).map(Self::from)
    }

    /// False for an index from files.
    #[getter]
    fn on_disk(&self) -> bool {
        self.index.tree.is_on_disk
    }

    #[getter]
    fn _given_root(&self) -> &OsStr {
        self.index.tree.given_root.as_os_str()
    }

    fn _fixed<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, Self>> {
        let (py, Self { index, fixed, .. }) = (this.py(), this.get());
        let kept = || fixed.lock().unwrap_or_else(PoisonError::into_inner);
        if index.is_fixed {
            return Ok(this.clone());
        }
        if let Some(copy) = kept().as_ref() {
            return Ok(copy.bind(py).clone());
        }
        let copy = Py::new(py, Self::from(py.detach(|| index.fixed()).raise()?))?;
        Ok(kept().get_or_insert(copy).bind(py).clone())
    }

    fn _skill_dirs(&self) -> Vec<OsString> {
        self.index.tree.skill_dirs().into_iter().map(PathBuf::into_os_string).collect()
    }

    /// Absolute, with links resolved.
    #[getter]
    fn root(&self) -> &Path {
        &self.index.tree.root
    }

    /// `root` as a string.
    #[getter]
    fn location(&self) -> &OsStr {
        self.index.tree.root.as_os_str()
    }

    /// False for a session's index while it has read only the ancestors of some paths.
    #[getter]
    fn walked(&self) -> bool {
        self.index.walked
    }

    /// Global skills, the root's, then the rest by scope; by name within each.
    #[getter]
    fn skills(&self, py: Python) -> PyResult<&Py<PyTuple>> {
        self.skills.get_or_try_init(py, || {
            Ok(PyTuple::new(py, wrapped(self.index.scopes().into_iter().flat_map(|(_, scope)| &scope.skills)))?
                .unbind())
        })
    }

    /// The faults that were met while reading the tree.
    #[getter]
    fn diagnostics(&self, py: Python) -> PyResult<&Py<PyTuple>> {
        self.diagnostics.get_or_try_init(py, || {
            let all = self.index.scopes().into_iter().flat_map(|(_, scope)| &scope.diagnostics);
            Ok(PyTuple::new(py, all.cloned().map(Diagnostic).collect::<Vec<_>>())?.unbind())
        })
    }

    /// The skills that cover `path`, deepest first; shadowed ones only if asked for. Touches no file.
    #[pyo3(signature = (path, *, shadowed = false))]
    fn skills_for(&self, path: PathBuf, shadowed: bool) -> Vec<Skill> {
        wrapped(self.index.skills_for(&path, shadowed))
    }

    /// The skills of exactly one scope; the global ones for `None`.
    fn skills_in(&self, scope: Option<PathBuf>) -> Vec<Skill> {
        wrapped(self.index.skills_in(scope.as_deref()))
    }

    /// Read again the whole tree, or only the ancestors of `paths`. The same object if nothing changed.
    #[pyo3(signature = (*paths))]
    fn refresh<'py>(this: &Bound<'py, Self>, paths: Vec<PathBuf>) -> PyResult<Bound<'py, Self>> {
        let index = &this.get().index;
        this.get().fixed.lock().unwrap_or_else(PoisonError::into_inner).take();
        let fresh = interruptible(this.py(), |interrupted| {
            if paths.is_empty() { index.refresh(interrupted) } else { index.refresh_paths(&paths) }
        })?;
        fresh.map_or_else(|| Ok(this.clone()), |fresh| Bound::new(this.py(), Self::from(fresh)))
    }

    /// `path` relative to the root, with links resolved as the walk sees them. `None` if it is outside.
    fn locate(&self, path: PathBuf) -> Option<OsString> {
        self.index.tree.locate(&path).map(|relative| core::name_of(&relative))
    }

    /// The skills whose name, description or body best match the words of `query`, best first.
    #[pyo3(signature = (query, limit = 10))]
    fn search(&self, query: &Bound<PyString>, limit: isize) -> PyResult<Vec<Match>> {
        self._search(query, limit, None, None)
    }

    fn _search(
        &self,
        query: &Bound<PyString>,
        limit: isize,
        allowed: Option<Py<PyAny>>,
        patience: Option<f64>,
    ) -> PyResult<Vec<Match>> {
        let (text, limit) = (query.to_string_lossy(), checked_limit(limit)?);
        let matches = searching(query.py(), allowed, patience, |allowed, patience, interrupted| {
            self.index.search(&text, limit, allowed, patience, interrupted)
        })?;
        Ok(matches.into_iter().map(Match::from).collect())
    }

    fn _suggest(
        &self,
        message: &Bound<PyString>,
        allowed: Option<Py<PyAny>>,
        patience: Option<f64>,
    ) -> PyResult<Vec<Skill>> {
        let text = message.to_string_lossy();
        let skills = searching(message.py(), allowed, patience, |allowed, patience, interrupted| {
            self.index.suggest(&text, allowed, patience, interrupted)
        })?;
        Ok(wrapped(&skills))
    }

    fn _gated_for(&self, path: PathBuf) -> Vec<Skill> {
        wrapped(self.index.skills_for(&path, true).into_iter().filter(|skill| skill.is_gated()))
    }

    fn _skill(&self, scope: Option<PathBuf>, name: &Bound<PyString>) -> Option<Skill> {
        let name = name.to_str().ok()?;
        self.index.scope(scope.as_deref())?.named(name).cloned().map(Skill)
    }

    fn _named(&self, name: &Bound<PyString>) -> Vec<Skill> {
        // No name holds half of a surrogate pair, though a path can.
        let Ok(name) = name.to_str() else { return Vec::new() };
        wrapped(self.index.scopes().into_iter().filter_map(|(_, scope)| scope.named(name)))
    }

    fn _start_checksum(&self) -> u64 {
        core::start_checksum(&self.index)
    }

    fn _options<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.index.tree.options)?)
    }

    fn _container_around(&self, relative: PathBuf) -> Option<(OsString, OsString)> {
        let found = self.index.tree.container_around(&relative)?;
        Some((core::name_of(&found.scope), core::name_of(&found.container)))
    }

    fn _outside(&self) -> Vec<&OsStr> {
        self.index.outside.iter().map(|file| file.as_os_str()).collect()
    }

    fn _fingerprints(&self, py: Python, paths: Vec<PathBuf>) -> PyResult<Vec<u8>> {
        py.detach(|| self.index.fingerprints(paths)).raise()
    }

    fn _changed_since(&self, py: Python, fingerprints: &[u8]) -> PyResult<Vec<OsString>> {
        let files = py.detach(|| self.index.changed_since(fingerprints)).raise()?;
        Ok(files.into_iter().map(PathBuf::into_os_string).collect())
    }

    fn _why_no_scope(&self, directory: PathBuf) -> PyResult<Option<String>> {
        self.index.tree.why_no_scope(&directory).raise()
    }

    fn __len__(&self, py: Python) -> PyResult<usize> {
        Ok(self.skills(py)?.bind(py).len())
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        self.skills(py)?.bind(py).try_iter()
    }

    /// An index with no skills is true too, so that `index or root` chooses it.
    fn __bool__(&self) -> bool {
        true
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        Ok(format!("<Index of {} skills in {:?}>", self.__len__(py)?, self.index.tree.root))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let scopes = self.index.scopes().into_iter().map(|(path, scope)| {
            let diagnostics = scope.diagnostics.iter().cloned().map(Diagnostic).collect();
            (path.map(PathBuf::into_os_string), wrapped(&scope.skills), diagnostics)
        });
        let given_root = self.index.tree.given_root.as_os_str();
        let scopes: Vec<PickledScope> = scopes.collect();
        let more = (self._outside(), self.index.is_fixed, self.on_disk());
        let fields = (self.location(), given_root, self._options(py)?, self.index.walked, scopes, more);
        reduced(py, "restore_index", fields)
    }
}

type PickledScope = (Option<OsString>, Vec<Skill>, Vec<Diagnostic>);

/// Rebuilds a pickled index. Pickles of version 0.1 end before `more`.
#[pyfunction]
#[pyo3(signature = (root, given_root, options, walked, scopes, more = (Vec::new(), false, true)))]
pub fn restore_index(
    root: PathBuf,
    given_root: PathBuf,
    options: &Bound<PyAny>,
    walked: bool,
    scopes: Vec<PickledScope>,
    more: (Vec<PathBuf>, bool, bool),
) -> PyResult<Index> {
    let (outside, is_fixed, is_on_disk) = more;
    let mut tree = core::Tree::resolved(root, given_root, depythonize(options)?).raise()?;
    tree.is_on_disk = is_on_disk;
    let scopes = scopes.into_iter().map(|(path, skills, diagnostics)| {
        let skills = skills.into_iter().map(|skill| skill.0).collect();
        let diagnostics = diagnostics.into_iter().map(|diagnostic| diagnostic.0).collect();
        (path.map(PathBuf::from), core::Scope::new(skills, diagnostics))
    });
    let mut index = core::Index::from_scopes(tree.into(), walked, scopes.collect());
    (index.outside, index.is_fixed) = (outside.into(), is_fixed);
    Ok(index.into())
}
