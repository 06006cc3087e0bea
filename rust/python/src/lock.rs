//! `Lock` is an exclusive lock on a file, which lets parallel hooks take turns.
//!
//! The system releases it when the process ends, so a hook that is killed leaves no stale lock. Waiting releases the
//! GIL, and a signal can end it.

use std::fs::{File, OpenOptions};
use std::io::ErrorKind;
use std::path::PathBuf;

use nested_skills_core as core;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::convert::Raise;

/// The only holder of a lock file, until it is closed or the process ends.
#[pyclass(module = "nested_skills._core")]
pub struct Lock(Option<File>);

#[pymethods]
impl Lock {
    #[new]
    #[pyo3(signature = (path, *, wait = true))]
    fn new(py: Python, path: PathBuf, wait: bool) -> PyResult<Self> {
        // Windows locks no file that is open only for appending.
        let opened = OpenOptions::new().read(true).append(true).create(true).open(&path);
        let file = opened.map_err(core::Error::io(&path)).raise()?;
        loop {
            match py.detach(|| if wait { file.lock() } else { Ok(file.try_lock()?) }) {
                Err(error) if error.kind() == ErrorKind::Interrupted => py.check_signals()?,
                locked => return locked.map(|()| Self(Some(file))).map_err(core::Error::io(&path)).raise(),
            }
        }
    }

    fn close(&mut self) {
        // After a close alone, Windows may take its time to release the lock.
        _ = self.0.take().map(|file| file.unlock());
    }

    fn __enter__(this: Py<Self>) -> Py<Self> {
        this
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&mut self, _exception: &Bound<PyTuple>) {
        self.close();
    }
}
