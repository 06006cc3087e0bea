//! An `Error` fails a whole call.
//!
//! Only a bad root or option, an interruption, or a file that was asked for by itself does so. Any other fault is a
//! diagnostic, and costs no other skill.

use std::io;
use std::path::{Path, PathBuf};

use crate::diagnostic::Diagnostic;

#[derive(Debug)]
pub enum Error {
    Io(PathBuf, io::Error),
    /// A file that was asked for by itself cannot be used.
    File(Diagnostic),
    InvalidOption(String),
    Interrupted,
}

impl Error {
    pub fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::Io(path.to_owned(), error)
    }

    pub(crate) fn missing(path: &Path) -> Self {
        Self::Io(path.to_owned(), io::ErrorKind::NotFound.into())
    }
}

pub type Result<T> = std::result::Result<T, Error>;
