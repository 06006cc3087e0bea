//! This module decodes the bytes of a file into text.
//!
//! A file is UTF-8 unless a byte-order mark says otherwise, and every line ending becomes `\n`. No other encoding is
//! guessed: the text stops at the first byte that is not valid, and a fault names its line.

use std::path::Path;

use encoding_rs::{DecoderResult, UTF_8};

use crate::diagnostic::{Code, Fault};
use crate::error::{Error, Result};
use crate::fs;

pub(crate) struct Decoded {
    pub text: String,
    malformed: bool,
}

impl Decoded {
    /// Decodes as much as is valid. Unless `whole`, the bytes may end inside a character.
    pub fn new(bytes: &[u8], whole: bool) -> Self {
        let mut decoder = UTF_8.new_decoder();
        let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        let (result, _) = decoder.decode_to_string_without_replacement(bytes, &mut text, whole);
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        Self { text, malformed: result != DecoderResult::InputEmpty }
    }

    /// Says why the text stops short, if it does.
    pub fn fault(&self) -> Option<Fault> {
        let message = "is not UTF-8 (it may be Windows-1252 or another legacy encoding); save it as UTF-8";
        self.malformed.then(|| Fault::new(Code::Encoding, message).on_line(line_at(&self.text, self.text.len())))
    }
}

pub(crate) fn line_at(text: &str, offset: usize) -> usize {
    1 + text.as_bytes()[..offset].iter().filter(|&&byte| byte == b'\n').count()
}

/// Reads the text of a file that must exist.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = fs::read(path).map_err(|fault| Error::File(fault.at(path)))?;
    let decoded = Decoded::new(&bytes.ok_or_else(|| Error::missing(path))?, true);
    decoded.fault().map_or(Ok(decoded.text), |fault| Err(Error::File(fault.at(path))))
}
