//! A `Query` is what a text asks for: its terms, each once, and what each is worth.
//!
//! A term is a word or a pair of neighbours. The query also keeps the pieces of the text, so that `confidence` can tell
//! how much of a message a skill accounts for.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::words::{Kind, Term, Token, Tokenizer};

const PAIR_WEIGHT: f32 = 0.3;
/// A common word counts for this much as a reason to suggest a skill.
const COMMON_SHARE: f32 = 0.25;
/// No more than this is read at each end of a text.
const END_BYTES: usize = 8 << 10;

pub struct Asked {
    pub weight: f32,
    /// This is 1, or less for a common word.
    pub share: f32,
    /// A match counts this much as a phrase: 1 for a pair of words, and 0 for a word.
    pub phrase: f32,
}

/// A piece is a word or character of the text.
pub struct Piece {
    /// It stands for this many telling words.
    pub size: f32,
    /// These terms hold it.
    pub terms: Vec<Term>,
}

#[derive(Default)]
pub struct Query {
    pub terms: IndexMap<Term, Asked>,
    pub pieces: IndexMap<Term, Piece>,
}

impl Query {
    /// Reads a text. If it has over `max_tokens`, only its two ends count, because that is where people write what they
    /// want.
    pub fn new(text: &str, max_tokens: usize, tokenizer: &mut Tokenizer, common: &FxHashSet<Term>) -> Self {
        let head = &text[..text.floor_char_boundary(END_BYTES)];
        let tail = &text[text.ceil_char_boundary(text.len().saturating_sub(END_BYTES)).max(head.len())..];
        let mut tokens = tokenizer.tokens(&[head, tail].concat());
        if tokens.len() > max_tokens {
            tokens.drain(max_tokens * 2 / 3..tokens.len() - max_tokens / 3);
        }
        let mut query = Self::default();
        let mut share_from_before = 1.0;
        for (at, &token) in tokens.iter().enumerate() {
            let before = at.checked_sub(1).map(|at| tokens[at]);
            let next = tokens.get(at + 1).copied();
            let share_of = |term: Term| if common.contains(&term) { COMMON_SHARE } else { 1.0 };
            let own_share = if token.kind == Kind::Number { COMMON_SHARE } else { share_of(token.term) };

            let (before_in_word, next_in_word) =
                (before.filter(|&before| share_a_word(before, token)), next.filter(|&next| share_a_word(token, next)));
            let mut holders: Vec<Term> = before_in_word.map(|before| before.pair_with(token)).into_iter().collect();
            holders.extend(next_in_word.map(|next| token.pair_with(next)));
            let is_amid_characters = token.is_joined || next.is_some_and(|next| next.is_joined);
            if holders.is_empty() && !(token.kind == Kind::Particle && is_amid_characters) {
                holders.push(token.term);
                query.ask(token.term, size(token.kind), own_share, 0.0);
            }
            let share = holders.iter().map(|&term| share_of(term)).fold(own_share, f32::min);

            if let Some(before) = before {
                let pair = before.pair_with(token);
                if before_in_word.is_some() {
                    query.ask(pair, size(before.kind) + size(token.kind), share_of(pair), size(token.kind) / 2.0);
                } else if before.kind == Kind::Particle || token.kind == Kind::Particle {
                    query.ask(pair, 2.0 * size(Kind::Particle), COMMON_SHARE, 0.0);
                } else {
                    query.ask(pair, PAIR_WEIGHT, share.max(share_from_before), 1.0);
                }
            }
            share_from_before = share;
            query.add_piece(token, share, &holders);
        }
        query
    }

    fn ask(&mut self, term: Term, weight: f32, share: f32, phrase: f32) {
        self.terms.entry(term).or_insert(Asked { weight, share, phrase });
    }

    fn add_piece(&mut self, token: Token, share: f32, holders: &[Term]) {
        let piece =
            self.pieces.entry(token.term).or_insert(Piece { size: size(token.kind) * share, terms: Vec::new() });
        piece.terms.extend(holders);
    }
}

/// Gives the terms that stand for the words of a list.
pub fn terms_of_words(words: &str, tokenizer: &mut Tokenizer) -> FxHashSet<Term> {
    let tokens = tokenizer.tokens(words);
    let terms_of = |word: &[Token]| match word {
        [token] => vec![token.term],
        _ => word.windows(2).map(|pair| pair[0].pair_with(pair[1])).collect(),
    };
    tokens.chunk_by(|_, next| next.is_joined).flat_map(terms_of).collect()
}

/// Says whether two neighbours may be characters of one word.
fn share_a_word(token: Token, next: Token) -> bool {
    next.is_joined && token.kind == next.kind && token.kind != Kind::Particle
}

/// Says how many words a token of this kind counts for.
fn size(kind: Kind) -> f32 {
    match kind {
        Kind::Word | Kind::Number => 1.0,
        Kind::Ideograph => 0.45,
        Kind::Letter => 0.2,
        Kind::Particle => 0.05,
    }
}
