//! `Rules` are the ignore files in force in a directory.
//!
//! They form an immutable chain, in which each file links to the next weaker one. A directory with a `.gitignore` adds
//! one link and shares the rest with its parent, so threads need no lock. The strongest file with a matching line
//! decides.

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf, is_separator};
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};
use unicode_normalization::UnicodeNormalization;

use super::config::Matching;
use super::patterns::{ByteSet, Patterns};
use super::repository::Repository;
use crate::diagnostic::{Code, Diagnostic, Fault};
use crate::fs::{self, Kind};
use crate::stamp::digest;
use crate::text::Decoded;

#[derive(Clone, Default)]
pub(crate) struct Rules {
    strongest: Option<Arc<IgnoreFile>>,
    matching: Matching,
}

struct IgnoreFile {
    path: PathBuf,
    /// This many bytes of a path lie above what the patterns see.
    base_len: usize,
    patterns: Patterns,
    weaker: Option<Arc<IgnoreFile>>,
    /// The digest covers this file and all weaker ones.
    digest: u64,
}

/// A rule is the line of an ignore file that excludes a directory.
#[derive(Clone)]
pub(crate) struct Rule {
    file: Arc<IgnoreFile>,
    line: usize,
}

impl Rule {
    /// Gives `file:line`, with the file relative to `root` where it is inside.
    pub fn place(&self, root: &Path) -> impl fmt::Display {
        format!("{}:{}", self.file.path.strip_prefix(root).unwrap_or(&self.file.path).display(), self.line)
    }
}

impl Rules {
    /// Reads the rules at the top of a worktree, before its own `.gitignore`.
    pub fn of_repository(repository: &Repository, diagnostics: &mut Vec<Diagnostic>) -> Self {
        let (files, matching) = repository.exclude_files();
        let none = Self { strongest: None, matching };
        files.into_iter().fold(none, |rules, file| rules.with_file(file, &repository.worktree, diagnostics))
    }

    /// Reads the rules in `directory` before its own `.gitignore`, for the repository around `start`, which is the
    /// directory or an ancestor. It gives `None` if they ignore the directory.
    pub fn above(directory: &Path, start: &Path) -> Option<Self> {
        let (rules, top) = match Repository::around(start) {
            Some(repository) => (Self::of_repository(&repository, &mut Vec::new()), repository.worktree),
            None => (Self::default(), directory.ancestors().last()?.to_owned()),
        };
        rules.down_to(directory, &top, &mut Vec::new())
    }

    /// Extends the rules at `top` to those in `directory`, before its own `.gitignore`. It gives `None` if they ignore
    /// the directory.
    pub fn down_to(self, directory: &Path, top: &Path, diagnostics: &mut Vec<Diagnostic>) -> Option<Self> {
        let (mut rules, mut path) = (self, top.to_owned());
        for name in directory.strip_prefix(top).ok()? {
            rules = rules.with_gitignore(&path, diagnostics);
            path.push(name);
            if rules.excluding(&path, true).is_some() {
                return None;
            }
        }
        Some(rules)
    }

    pub fn with_gitignore(self, directory: &Path, diagnostics: &mut Vec<Diagnostic>) -> Self {
        let path = fs::join(directory, ".gitignore");
        // Git follows no link here either.
        if matches!(fs::kind(&path), Ok(Kind::File)) { self.with_file(path, directory, diagnostics) } else { self }
    }

    fn with_file(self, path: PathBuf, base: &Path, diagnostics: &mut Vec<Diagnostic>) -> Self {
        let mut warn = |message: String| diagnostics.push(Fault::new(Code::IgnoreFile, message).at(&path));
        let bytes = match fs::read(&path) {
            Ok(Some(bytes)) if Encoding::for_bom(&bytes).is_some_and(|(encoding, _)| encoding != UTF_8) => {
                warn("is UTF-16: its patterns are obeyed here, but git cannot read them; save it as UTF-8".into());
                Decoded::new(&bytes, true).text.into_bytes()
            }
            Ok(Some(bytes)) => bytes,
            // `core.excludesFile = /dev/null` is the usual way to say "none".
            Ok(None) | Err(Fault { code: Code::NotAFile, .. }) => return self,
            Err(fault) => {
                warn(format!("its patterns are not applied, because it {}", fault.message));
                return self;
            }
        };
        let patterns = Patterns::parse(&bytes);
        if patterns.is_empty() {
            return self;
        }
        let base = base.as_os_str().as_encoded_bytes();
        let base_len = base.len() + usize::from(!base.last().is_some_and(|&byte| is_separator(byte.into())));
        let digest = digest((self.digest(), base, bytes));
        let file = IgnoreFile { path, base_len, patterns, weaker: self.strongest, digest };
        Self { strongest: Some(Arc::new(file)), matching: self.matching }
    }

    /// Rules with the same digest exclude the same paths.
    pub fn digest(&self) -> u64 {
        digest((self.strongest.as_ref().map(|file| file.digest), self.matching))
    }

    /// Finds the rule that excludes `path`, an entry of the directory that these rules belong to.
    pub fn excluding(&self, path: &Path, is_dir: bool) -> Option<Rule> {
        let strongest = self.strongest.as_ref()?;
        let path = bstr::BStr::new(path.as_os_str().as_encoded_bytes());
        let path = gix_path::to_unix_separators_on_windows(path);
        let name = ByteSet::of(&self.as_git_sees(path.rsplit(|&byte| byte == b'/').next()?));
        let (file, line) = std::iter::successors(Some(strongest), |file| file.weaker.as_ref()).find_map(|file| {
            let below = self.as_git_sees(&path[file.base_len..]);
            Some((file, file.patterns.last_match(&below, name, is_dir, self.matching.case)?))
        })?;
        (!line.pattern.is_negative()).then(|| Rule { file: file.clone(), line: line.number })
    }

    fn as_git_sees<'a>(&self, path: &'a [u8]) -> Cow<'a, [u8]> {
        match (self.matching.precomposes && !path.is_ascii()).then(|| str::from_utf8(path)) {
            Some(Ok(text)) => text.nfc().collect::<String>().into_bytes().into(),
            _ => path.into(),
        }
    }
}

/// Says whether git's rules ignore `directory` or an ancestor. `.gitignore` files count outside a repository too.
pub fn is_git_ignored(directory: &Path) -> bool {
    directory.parent().is_some_and(|parent| Rules::above(directory, parent).is_none())
}
