//! This module says whether the best match stands out enough to be suggested unasked.
//!
//! A score alone cannot say: it grows with the message, and every message has a best match. So several signs are
//! weighed. The weights are a logistic regression on labelled prompts, over trees of 3 to 1,359 skills, with and
//! without bodies. The last was set afterwards, to keep small trees as precise as large ones.

use super::query::Query;
use super::rank::{Place, Ranking};

/// This is in log-odds, and means three to one that the suggestion holds the right skill.
const ENOUGH: f32 = 1.1;

/// Weighs the signs for `best`. `third` is the third best score as a share of the best.
pub fn stands_out(query: &Query, ranking: &Ranking, best: Place, third: f32) -> bool {
    let gains = ranking.gains(best);
    let (mut in_name_and_description, mut phrases, mut name_terms) = (0.0, 0.0, 0.0);
    for (asked, &[name, description, body]) in query.terms.values().zip(&gains) {
        in_name_and_description += asked.share * (name + description);
        if name + description + body > 0.0 {
            phrases += asked.phrase;
        }
        if name > 0.0 && asked.phrase < 1.0 {
            name_terms += 1.0;
        }
    }
    let is_found = |term| query.terms.get_index_of(term).is_some_and(|at| gains[at].iter().any(|&gain| gain > 0.0));
    let words: f32 = query.pieces.values().map(|piece| piece.size).sum();
    let found: f32 =
        query.pieces.values().filter(|piece| piece.terms.iter().any(is_found)).map(|piece| piece.size).sum();
    let [name_length, ..] = ranking.lengths(best);
    let [.., average_body] = ranking.average_lengths;

    let signs = [
        (6.27, found / (words + 1.0)),
        (1.54, name_terms / f32::from(name_length.max(1))),
        (0.67, f32::ln(in_name_and_description + 0.1)),
        (1.02, f32::ln_1p(phrases)),
        (-2.37, third),
        // A long body has some of any message's words by chance.
        (-0.21, average_body.ln()),
        // And the smaller the tree, the less likely that any skill fits, or that a rival shows the match to be chance.
        (-0.07, average_body.ln() * f32::ln(1000.0 / ranking.skills as f32).max(0.0)),
    ];
    signs.iter().map(|(weight, sign)| weight * sign).sum::<f32>() - 1.91 >= ENOUGH
}
