//! This module has the conversions that the others share.
//!
//! A core error becomes the exception that Python's own functions would raise, and parsed YAML or TOML becomes plain
//! dictionaries and lists.

use std::io::ErrorKind;

use nested_skills_core::frontmatter::{Fields, Value};
use nested_skills_core::{self as core, Error};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::skill::Diagnostic;

pyo3::import_exception!(nested_skills.errors, SkillFileError);

pub trait Raise<T> {
    fn raise(self) -> PyResult<T>;
}

impl<T> Raise<T> for core::Result<T> {
    fn raise(self) -> PyResult<T> {
        self.map_err(|error| match error {
            // From these arguments Python picks the subclass, such as FileNotFoundError.
            Error::Io(path, error) => {
                let text = error.to_string();
                let reason = text.split(" (os error").next().unwrap_or_default().to_owned();
                match error.raw_os_error() {
                    Some(code) if cfg!(windows) => PyOSError::new_err((0, reason, path.into_os_string(), code)),
                    Some(code) => PyOSError::new_err((code, reason, path.into_os_string())),
                    None if error.kind() == ErrorKind::NotFound => {
                        PyOSError::new_err((2, "No such file or directory", path.into_os_string()))
                    }
                    None => error.into(),
                }
            }
            Error::File(diagnostic) => SkillFileError::new_err((Diagnostic(diagnostic),)),
            Error::InvalidOption(message) => PyValueError::new_err(message),
            Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        })
    }
}

/// Runs `work` without the GIL, and raises whatever a signal handler raises meanwhile.
pub fn interruptible<T: Send>(
    py: Python,
    work: impl FnOnce(core::Interrupted) -> core::Result<T> + Send,
) -> PyResult<T> {
    let mut raised = None;
    let result = py.detach(|| {
        work(&mut || {
            raised = Python::try_attach(|py| py.check_signals().err()).flatten();
            raised.is_some()
        })
    });
    raised.map_or_else(|| result.raise(), Err)
}

pub fn yaml_fields<'py>(py: Python<'py>, fields: &Fields) -> PyResult<Bound<'py, PyAny>> {
    dictionary(py, fields.iter().map(|(key, field)| (key, yaml_value(py, &field.value))))
}

fn yaml_value<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::Text(text) => text.into_bound_py_any(py),
        Value::List(items) => {
            items.iter().map(|item| yaml_value(py, item)).collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        Value::Map(fields) => yaml_fields(py, fields),
    }
}

pub fn toml_value<'py>(py: Python<'py>, value: &toml::Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        toml::Value::String(text) => text.into_bound_py_any(py),
        toml::Value::Integer(number) => number.into_bound_py_any(py),
        toml::Value::Float(number) => number.into_bound_py_any(py),
        toml::Value::Boolean(flag) => flag.into_bound_py_any(py),
        toml::Value::Datetime(time) => time.to_string().into_bound_py_any(py),
        toml::Value::Array(items) => {
            items.iter().map(|item| toml_value(py, item)).collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        toml::Value::Table(table) => dictionary(py, table.iter().map(|(key, value)| (key, toml_value(py, value)))),
    }
}

fn dictionary<'a, 'py>(
    py: Python<'py>,
    items: impl Iterator<Item = (&'a String, PyResult<Bound<'py, PyAny>>)>,
) -> PyResult<Bound<'py, PyAny>> {
    let dictionary = PyDict::new(py);
    for (key, value) in items {
        dictionary.set_item(key, value?)?;
    }
    Ok(dictionary.into_any())
}

/// Makes what `__reduce__` returns: a function of `_core`, and its arguments.
pub fn reduced<'py>(py: Python<'py>, function: &str, arguments: impl IntoPyObject<'py>) -> PyResult<Bound<'py, PyAny>> {
    (py.import("nested_skills._core")?.getattr(function)?, arguments.into_bound_py_any(py)?).into_bound_py_any(py)
}
