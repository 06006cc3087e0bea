//! This crate is the Python module `nested_skills._core`.
//!
//! It converts between the core's types and Python's, and releases the GIL around long work. It also has the file lock
//! and the TOML parser, whose Python counterparts are not portable or are slow to import. `_core.pyi` describes each
//! name for Python.

mod compat;
mod convert;
mod index;
mod lock;
mod search;
mod skill;

use pyo3::prelude::*;

#[pymodule]
mod _core {
    use std::ffi::OsString;
    use std::path::{Path, PathBuf};

    use nested_skills_core as core;
    use pyo3::exceptions::PyValueError;
    use pyo3::prelude::*;
    use pyo3::pybacked::PyBackedStr;
    use pyo3::types::{PyString, PyTuple};
    use pythonize::depythonize;

    #[pymodule_export]
    use crate::compat::{parse_exactly, read_exactly};
    use crate::convert::{Raise, interruptible, toml_value};
    #[pymodule_export]
    use crate::index::{Index, restore_index};
    #[pymodule_export]
    use crate::lock::Lock;
    #[pymodule_export]
    use crate::search::Match;
    #[pymodule_export]
    use crate::skill::{Diagnostic, Skill, restore_diagnostic, restore_skill};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const TOKENIZER: &str = core::TOKENIZER;
    #[pymodule_export]
    const GLOBAL_CONTAINER: &str = core::GLOBAL_CONTAINER;
    #[pymodule_export]
    const MAX_FILE_BYTES: u64 = core::MAX_FILE_BYTES;

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        module.add("DEFAULT_CONTAINERS", PyTuple::new(module.py(), core::DEFAULT_CONTAINERS)?)?;
        let strict: Vec<_> =
            core::Code::ALL.iter().filter(|code| code.fails_strict()).map(|code| code.as_str()).collect();
        module.add("STRICT_CODES", PyTuple::new(module.py(), strict)?)?;
        module.add("DIAGNOSTIC_CODES", PyTuple::new(module.py(), core::Code::ALL.iter().map(|code| code.as_str()))?)
    }

    #[pyfunction]
    fn check_options(options: &Bound<PyAny>) -> PyResult<()> {
        depythonize::<core::Options>(options)?.check().raise()
    }

    #[pyfunction]
    fn discover(py: Python, root: PathBuf, options: &Bound<PyAny>) -> PyResult<Index> {
        let options = depythonize(options)?;
        interruptible(py, |interrupted| core::Index::discover(core::Tree::new(&root, options)?.into(), interrupted))
            .map(Index::from)
    }

    #[pyfunction]
    fn unwalked(root: PathBuf, options: &Bound<PyAny>) -> PyResult<Index> {
        let tree = core::Tree::new(&root, depythonize(options)?).raise()?;
        Ok(core::Index::from_scopes(tree.into(), false, Vec::new()).into())
    }

    #[pyfunction]
    fn find_skill_dirs(py: Python, root: PathBuf, options: &Bound<PyAny>) -> PyResult<Vec<PathBuf>> {
        let options = depythonize(options)?;
        interruptible(py, |interrupted| core::find_skill_dirs(&core::Tree::new(&root, options)?, interrupted))
    }

    #[pyfunction]
    fn read_skill(file: PathBuf, how: &Bound<PyAny>) -> PyResult<(Option<Skill>, Vec<Diagnostic>)> {
        let (skill, diagnostics) = core::read_skill(&file, depythonize(how)?).raise()?;
        Ok((skill.map(|skill| Skill(skill.into())), diagnostics.into_iter().map(Diagnostic).collect()))
    }

    #[pyfunction]
    fn salvage(file: PathBuf) -> (Vec<String>, bool) {
        core::frontmatter::salvage(&file)
    }

    #[pyfunction]
    fn read_text(path: PathBuf) -> PyResult<String> {
        core::read_text(&path).raise()
    }

    #[pyfunction]
    fn parse_toml<'py>(py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyAny>> {
        let table = text.parse().map_err(|error: toml::de::Error| {
            let line = 1 + text[..error.span().map_or(0, |span| span.start)].matches('\n').count();
            PyValueError::new_err((line, error.message().to_owned()))
        })?;
        toml_value(py, &toml::Value::Table(table))
    }

    #[pyfunction]
    fn name_problem(name: &str) -> Option<&'static str> {
        core::name_problem(name)
    }

    #[pyfunction]
    fn deciding_keys(keys: Vec<OsString>, skill: Skill) -> Vec<usize> {
        core::deciding_keys(&keys, &skill.0)
    }

    #[pyfunction]
    fn wildcard_matches(pattern: &Bound<PyString>, text: &Bound<PyString>) -> bool {
        core::wildcard_matches(pattern.to_string_lossy().as_bytes(), text.to_string_lossy().as_bytes())
    }

    #[pyfunction]
    fn real_path(path: PathBuf) -> PyResult<OsString> {
        Ok(core::real_path(&path).map_err(core::Error::io(&path)).raise()?.into_os_string())
    }

    #[pyfunction]
    fn as_stored(path: PathBuf) -> OsString {
        core::as_stored(&path).into_os_string()
    }

    #[pyfunction]
    fn folded(text: &Bound<PyString>) -> String {
        core::folded(&text.to_string_lossy())
    }

    #[pyfunction]
    fn is_link(path: PathBuf) -> bool {
        path.is_symlink()
    }

    #[pyfunction]
    fn exchange(one: PathBuf, other: PathBuf) -> bool {
        core::exchange(&one, &other)
    }

    #[pyfunction]
    fn is_plain_skill(file: PathBuf) -> bool {
        !file.ancestors().take(2).any(Path::is_symlink) && !file.parent().is_some_and(core::is_worktree)
    }

    #[pyfunction]
    fn worktree_around(directory: PathBuf) -> Option<OsString> {
        core::worktree_around(&directory).map(PathBuf::into_os_string)
    }

    #[pyfunction]
    fn main_worktree(directory: PathBuf) -> Option<OsString> {
        core::main_worktree(&directory).map(PathBuf::into_os_string)
    }

    #[pyfunction]
    fn superproject(directory: PathBuf) -> Option<OsString> {
        core::superproject(&directory).map(PathBuf::into_os_string)
    }

    #[pyfunction]
    fn is_worktree(directory: PathBuf) -> bool {
        core::is_worktree(&directory)
    }

    #[pyfunction]
    fn private_entries(py: Python, folder: PathBuf) -> Vec<OsString> {
        py.detach(|| core::private_entries(&folder).iter().map(|entry| core::name_of(entry)).collect())
    }

    #[pyfunction]
    fn links_in(py: Python, containers: Vec<PathBuf>) -> (Vec<OsString>, Vec<OsString>) {
        let core::Links { targets, dangling } = py.detach(|| core::links_in(&containers));
        let texts = |paths: Vec<PathBuf>| paths.into_iter().map(PathBuf::into_os_string).collect();
        (texts(targets), texts(dangling))
    }

    #[pyfunction]
    fn is_git_ignored(directory: PathBuf) -> bool {
        core::is_git_ignored(&directory)
    }

    /// The number of `o200k_base` tokens in `text`. It needs no network.
    #[pyfunction]
    fn count_tokens(py: Python, text: &Bound<PyString>) -> usize {
        let text = text.to_string_lossy();
        py.detach(|| core::count_tokens(&text))
    }

    #[pyfunction]
    fn count_tokens_of_each(py: Python, texts: Vec<PyBackedStr>) -> Vec<usize> {
        let texts: Vec<&str> = texts.iter().map(|text| &**text).collect();
        py.detach(|| core::count_tokens_of_each(&texts))
    }
}
