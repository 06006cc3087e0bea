//! A diagnostic says what is wrong with a file or folder, and how much that matters.
//!
//! A reader reports a `Fault`, which has a code and a message. Its caller adds the path and the strictness to make a
//! `Diagnostic`. The severity follows from that strictness and from the class of the code, so one table of codes serves
//! lenient discovery, strict discovery and `validate`.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::options::Strictness;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Severity {
    Error,
    Warning,
}

enum Class {
    /// Nothing can be loaded.
    Fatal,
    /// Agents load it, and the specification forbids it.
    BreaksSpecification,
    /// We load it, and some agents do not.
    Unportable,
    Notice,
}

macro_rules! codes {
    ($($class:ident: $($variant:ident $text:literal),+;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Code { $($($variant,)+)+ }

        impl Code {
            pub const ALL: &[Code] = &[$($(Code::$variant,)+)+];

            pub fn as_str(self) -> &'static str {
                match self { $($(Code::$variant => $text,)+)+ }
            }

            fn class(self) -> Class {
                match self { $($(Code::$variant)|+ => Class::$class,)+ }
            }
        }
    };
}

codes! {
    Fatal: Unreadable "unreadable", DanglingLink "dangling-link", NotAFile "not-a-file", TooLarge "too-large",
        TooDeep "too-deep", Encoding "encoding", NoFrontmatter "no-frontmatter",
        UnclosedFrontmatter "unclosed-frontmatter", InvalidYaml "invalid-yaml", YamlLimit "yaml-limit",
        NoDescription "no-description";
    BreaksSpecification: NoName "no-name", InvalidName "invalid-name", NameMismatch "name-mismatch",
        FieldTooLong "field-too-long";
    Unportable: RepairedYaml "repaired-yaml", Grouped "grouped";
    Notice: FileNameCase "file-name-case", DuplicateName "duplicate-name", UnclearFlag "unclear-flag",
        IgnoredPackage "ignored-package", LooseFile "loose-file", NoSkillFile "no-skill-file",
        NotADirectory "not-a-directory", LinkNotFollowed "link-not-followed", IgnoreFile "ignore-file",
        UnportableStart "unportable-start", UnknownKey "unknown-key", LongBody "long-body",
        MissingFile "missing-file", BadPin "bad-pin", BadGlob "bad-glob", WrongType "wrong-type",
        MissingFolder "missing-folder", OutsideRoot "outside-root";
}

impl Code {
    /// Says whether strict discovery leaves out a skill with this fault.
    pub fn fails_strict(self) -> bool {
        self.severity(Strictness::Strict) == Severity::Error
    }

    fn severity(self, strictness: Strictness) -> Severity {
        match (self.class(), strictness) {
            (Class::Fatal, _)
            | (Class::BreaksSpecification, Strictness::Strict | Strictness::Validate)
            | (Class::Unportable, Strictness::Strict) => Severity::Error,
            _ => Severity::Warning,
        }
    }
}

/// A fault is a finding that does not yet know which file it is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub code: Code,
    pub line: Option<usize>,
    pub message: String,
}

impl Fault {
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, line: None, message: message.into() }
    }

    pub(crate) fn unreadable(error: &io::Error) -> Self {
        Self::new(Code::Unreadable, format!("cannot be read: {error}"))
    }

    pub(crate) fn on_line(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }

    pub(crate) fn at(self, path: &Path) -> Diagnostic {
        self.judged(path, Strictness::Lenient)
    }

    pub(crate) fn judged(self, path: &Path, strictness: Strictness) -> Diagnostic {
        let Self { code, line, message } = self;
        Diagnostic { path: path.to_owned(), line, code, severity: code.severity(strictness), message }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Diagnostic {
    #[serde(with = "crate::fs::path_as_bytes")]
    pub path: PathBuf,
    pub line: Option<usize>,
    pub code: Code,
    pub severity: Severity,
    pub message: String,
}
