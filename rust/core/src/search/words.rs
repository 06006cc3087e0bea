//! A `Tokenizer` turns text into terms. Skills and queries take the same way, so that they meet.
//!
//! A word loses its case and accents, and is stemmed. A script without spaces has no words that we could find without a
//! dictionary, so each of its characters is a term, and a query asks for pairs of them.

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;
use twox_hash::XxHash3_64;
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

use super::vocabulary::{PARTICLES, STOP_WORDS};

pub const TERM_BITS: u32 = 40;
/// A longer word is a digest or encoded data.
const MAX_WORD_BYTES: usize = 64;

/// A term is a hash of its text, so that no dictionary has to be built or stored.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Term(pub u64);

impl Term {
    fn of(bytes: &[u8]) -> Self {
        Self(XxHash3_64::oneshot(bytes) >> (u64::BITS - TERM_BITS))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Word,
    Number,
    /// This is a Chinese character or a Korean syllable, which is about half a word.
    Ideograph,
    /// This is a letter of katakana, Thai or the like.
    Letter,
    Particle,
}

#[derive(Clone, Copy)]
pub struct Token {
    pub term: Term,
    pub kind: Kind,
    /// This says whether it and the token before it are characters of a script without spaces, with nothing between
    /// them.
    pub is_joined: bool,
}

impl Token {
    pub fn is_character(self) -> bool {
        !matches!(self.kind, Kind::Word | Kind::Number)
    }

    /// Gives the term of two neighbours. Words have no order in a pair, so that "migrations for billing" meets "billing
    /// migration".
    pub fn pair_with(self, next: Self) -> Term {
        let (one, other) = (self.term.0, next.term.0);
        let is_ordered = self.is_character() && next.is_character();
        let both = if is_ordered { [one, other] } else { [one.min(other), one.max(other)] };
        Term::of(both.map(u64::to_le_bytes).as_flattened())
    }
}

pub struct Tokenizer {
    stemmer: Stemmer,
    /// This has the term of each spelling met so far, by its hash, because stemming is slow. A stop word has `None`.
    known: FxHashMap<u64, Option<Term>>,
}

impl Tokenizer {
    pub fn new() -> Self {
        let known = STOP_WORDS.split(' ').map(|word| (XxHash3_64::oneshot(word.as_bytes()), None)).collect();
        Self { stemmer: Stemmer::create(Algorithm::English), known }
    }

    pub fn tokens(&mut self, text: &str) -> Vec<Token> {
        let mut tokens = Vec::with_capacity(text.len() / 6);
        // Nearly all text is ASCII, which needs none of Unicode's rules.
        let mut start = 0;
        for run in text.as_bytes().split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric()) {
            if run.is_ascii() {
                self.word(&text[start..start + run.len()], &mut tokens);
            } else {
                self.unicode(&text[start..start + run.len()], &mut tokens);
            }
            start += run.len() + 1;
        }
        tokens
    }

    fn unicode(&mut self, run: &str, tokens: &mut Vec<Token>) {
        let is_accent = |c: &char| ('\u{300}'..='\u{36f}').contains(c);
        // Unicode would keep a typographic apostrophe inside its word, and spell ™ as letters.
        let parted = run.chars().map(|c| if matches!(c, '’' | '‘' | '™') { ' ' } else { c });
        let plain: String = parted.nfkd().filter(|c| !is_accent(c)).nfc().collect();
        let mut character_end = None;
        for (offset, word) in plain.unicode_word_indices() {
            let mut start = 0;
            for (at, grapheme) in word.grapheme_indices(true) {
                let Some(kind) = grapheme.chars().next().and_then(kind_without_spaces) else { continue };
                self.word(&word[start..at], tokens);
                start = at + grapheme.len();
                let is_joined = character_end.replace(offset + start) == Some(offset + at);
                tokens.push(Token { term: Term::of(grapheme.as_bytes()), kind, is_joined });
            }
            self.word(&word[start..], tokens);
        }
    }

    #[inline]
    fn word(&mut self, word: &str, tokens: &mut Vec<Token>) {
        if !(1..=MAX_WORD_BYTES).contains(&word.len()) {
            return;
        }
        let spelling = XxHash3_64::oneshot(word.as_bytes());
        if let Some(term) = self.known.get(&spelling).copied().unwrap_or_else(|| self.learn(word, spelling)) {
            let kind = if word.bytes().all(|byte| byte.is_ascii_digit()) { Kind::Number } else { Kind::Word };
            tokens.push(Token { term, kind, is_joined: false });
        }
    }

    #[cold]
    fn learn(&mut self, word: &str, spelling: u64) -> Option<Term> {
        let lower = word.to_lowercase().replace('ß', "ss");
        let known = self.known.get(&XxHash3_64::oneshot(lower.as_bytes())).copied();
        let term = known.unwrap_or_else(|| Some(Term::of(self.stemmer.stem(&lower).as_bytes())));
        self.known.insert(spelling, term);
        term
    }
}

fn kind_without_spaces(character: char) -> Option<Kind> {
    match character {
        '\u{3041}'..='\u{309f}' => Some(Kind::Particle),
        '\u{4e00}'..='\u{9fff}' if PARTICLES.contains(character) => Some(Kind::Particle),
        '々' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}' | '\u{20000}'..='\u{3ffff}' => Some(Kind::Ideograph),
        // Thai and Lao, Burmese, Khmer, and katakana.
        '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{30a1}'..='\u{30ff}' => {
            Some(Kind::Letter)
        }
        _ => None,
    }
}
