//! This module has `Match`, and what the searches of `Index` share.
//!
//! A search runs without the GIL, and takes it only to ask the caller's predicate about a ranked candidate.

use std::sync::Arc;
use std::time::Duration;

use nested_skills_core as core;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyTuple};

use crate::convert::interruptible;
use crate::skill::Skill;

/// A skill that a search found, and its score. It unpacks as `skill, score`.
#[pyclass(module = "nested_skills", frozen, eq, get_all)]
#[derive(PartialEq)]
pub struct Match {
    /// The skill.
    skill: Skill,
    /// Above zero, and higher for a better match. It compares only with the scores of the same search.
    score: f64,
}

impl From<core::Match> for Match {
    fn from(found: core::Match) -> Self {
        Self { skill: Skill(found.skill), score: found.score.into() }
    }
}

#[pymethods]
impl Match {
    #[new]
    fn new(skill: Skill, score: f64) -> Self {
        Self { skill, score }
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (self.skill.clone(), self.score).into_pyobject(py)
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        self.__getnewargs__(py)?.try_iter()
    }

    fn __getitem__<'py>(&self, at: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        self.__getnewargs__(at.py())?.as_any().get_item(at)
    }

    fn __hash__(&self, py: Python) -> PyResult<isize> {
        self.__getnewargs__(py)?.hash()
    }

    fn __repr__(&self) -> String {
        format!("<Match {:?} {:.2}>", self.skill.0.id(), self.score)
    }
}

pub fn checked_limit(limit: isize) -> PyResult<usize> {
    limit.try_into().map_err(|_| PyValueError::new_err(format!("limit must not be negative, and is {limit}")))
}

/// Runs a search without the GIL, and raises whatever the predicate raises.
pub fn searching<T: Send>(
    py: Python,
    predicate: Option<Py<PyAny>>,
    patience: Option<f64>,
    search: impl FnOnce(core::Allowed, Option<Duration>, core::Interrupted) -> core::Result<T> + Send,
) -> PyResult<T> {
    let patience = patience.and_then(|seconds| Duration::try_from_secs_f64(seconds.max(0.0)).ok());
    let mut raised = None;
    let mut allowed = |skill: &Arc<core::Skill>| {
        let Some(predicate) = &predicate else { return Some(true) };
        let verdict = Python::try_attach(|py| predicate.bind(py).call1((Skill(skill.clone()),))?.is_truthy())?;
        verdict.map_err(|error| raised = Some(error)).ok()
    };
    let result = interruptible(py, |interrupted| search(&mut allowed, patience, interrupted));
    raised.map_or(result, Err)
}
