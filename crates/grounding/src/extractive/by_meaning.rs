//! Scores what can be quoted by meaning.
//!
//! A score blends two cosines: a sentence's with what is asked, and its passage's with the
//! subject, which for a question that leans includes its topic.

use std::collections::BTreeSet;

use whorl_text::is_foreign;
use whorl_types::answers::Evidence;
use whorl_types::inference::{Embedded, Lane};
use whorl_types::{Embedder, Error};

use super::by_words::Terms;
use super::quotable::Quotable;
use crate::conversation::Search;
use crate::ports::Ports;

/// What the sentence counts in a score, beside its passage.
const SENTENCE_SHARE: f32 = 0.4;

/// A sentence answers by itself from this cosine. Earlier questions make near misses likelier, so a
/// follow-up needs more.
const LEAST_COSINE: f32 = 0.4;
const LEAST_COSINE_OF_FOLLOW_UP: f32 = 0.52;

/// A sentence that is less near still answers if its passage fits well enough to give it this
/// score.
const LEAST_SCORE: f32 = 0.425;

/// Under this cosine no passage helps. A question that leans is near to little.
const FLOOR: f32 = 0.3;
const FLOOR_IF_LEANING: f32 = 0.2;

/// A sentence that shares only a common word with a question must come this near to the rest of it.
const LEAST_COSINE_OF_REST: f32 = 0.2;

/// A further quotation must come this close to the best.
const WIDEST_GAP: f32 = 0.02;

/// How many bytes are embedded for each query, which takes most of a second. For more than
/// [`MOST_QUERIES`] there is no more.
const BYTES_A_QUERY: usize = 4500;
const MOST_QUERIES: usize = 3;

/// The model reads no more of a question.
const MOST_WORDS: usize = 256;

/// Whether the built-in model is there, and knows the language of the queries and of the best
/// passage.
pub fn is_possible(ports: Ports, searches: &[Search], evidence: &[Evidence]) -> bool {
    let best = evidence
        .iter()
        .max_by(|a, b| a.hit.score.total_cmp(&b.hit.score));
    let mut texts = searches
        .iter()
        .map(Search::subject)
        .chain(best.map(|it| it.hit.passage.text.as_str()));
    ports.settings.built_in.embeds && !texts.any(is_foreign)
}

/// For each search, the places of those that answer it, the best first.
pub async fn rank(
    ports: Ports,
    tenant: &str,
    queries: &[(&Search, BTreeSet<String>)],
    quotable: &[Quotable<'_>],
    terms: &[Terms],
) -> Result<Vec<Vec<usize>>, Error> {
    let (places, gists): (Vec<_>, Vec<_>) = likeliest(queries, quotable, terms).into_iter().unzip();
    let rests = Vec::from_iter(queries.iter().map(|(it, _)| Rest::of(&it.asked, terms)));
    let asked = queries
        .iter()
        .flat_map(|(it, _)| [it.asked.as_str(), it.subject()]);
    let mut texts = Vec::from_iter(asked.chain(rests.iter().flatten().map(|it| it.text.as_str())));
    texts.dedup();
    let all = texts.iter().map(|it| (*it).to_owned()).chain(gists);
    let mut vectors = ports
        .built_in
        .embed(tenant, Lane::Interactive, all.collect())
        .await?;
    let offered = vectors.split_off(texts.len().min(vectors.len()));

    let cosine = |text: &str, sentence: &Embedded| {
        let (_, own) = texts.iter().zip(&vectors).find(|(it, _)| **it == text)?;
        Some(
            own.vector
                .iter()
                .zip(&sentence.vector)
                .map(|(a, b)| a * b)
                .sum::<f32>(),
        )
    };
    // Another model's cosines are on another scale.
    let has_own_cosines = matches!(ports.settings.embedder(), Some(Embedder::BuiltIn));

    let ranked = queries.iter().zip(&rests).map(|((search, query), rest)| {
        let scored = places.iter().zip(&offered).filter_map(|(at, vector)| {
            let breakdown = quotable.get(*at)?.evidence.hit.breakdown;
            let of_passage = breakdown
                .vector
                .filter(|_| has_own_cosines && queries.len() == 1);
            let of_sentence = cosine(&search.asked, vector)?;
            let fit = of_passage
                .map(|it| it as f32)
                .or_else(|| cosine(search.subject(), vector))?;
            let score = SENTENCE_SHARE * of_sentence + (1.0 - SENTENCE_SHARE) * fit;
            let misses_the_point = rest.as_ref().is_some_and(|rest| {
                !terms
                    .get(*at)
                    .is_some_and(|it| rest.terms.iter().any(|term| it.holds(term)))
                    && cosine(&rest.text, vector) < Some(LEAST_COSINE_OF_REST)
            });
            (answers(search, of_sentence, score) && !misses_the_point).then_some((*at, score))
        });
        best(scored.collect(), query, terms)
    });
    Ok(ranked.collect())
}

/// A question without the word that most of the evidence has, such as the product's name. That
/// alone makes any sentence near to "What does Spin cost a month?"
struct Rest {
    text: String,
    terms: Vec<String>,
}

impl Rest {
    /// Nothing unless there is one such word among several. More of them are the subject.
    fn of(question: &str, all: &[Terms]) -> Option<Self> {
        let is_common =
            |term: &String| 2 * all.iter().filter(|it| it.holds(term)).count() > all.len();
        let words = question.split_whitespace().take(MOST_WORDS);
        let (common, rest): (Vec<_>, Vec<_>) =
            words.partition(|word| whorl_text::terms(word).iter().any(is_common));
        let text = rest.join(" ");
        let terms = whorl_text::terms(&text);
        (common.len() == 1 && terms.len() > 1).then_some(Self { text, terms })
    }
}

fn answers(search: &Search, cosine: f32, score: f32) -> bool {
    let alone = if search.is_follow_up {
        LEAST_COSINE_OF_FOLLOW_UP
    } else {
        LEAST_COSINE
    };
    let floor = if search.leans {
        FLOOR_IF_LEANING
    } else {
        FLOOR
    };
    cosine >= alone || search.context.is_some() && cosine >= floor && score >= LEAST_SCORE
}

/// The places of the best and of those close to it.
fn best(mut scored: Vec<(usize, f32)>, query: &BTreeSet<String>, terms: &[Terms]) -> Vec<usize> {
    // To the model, one code or year is much like another.
    for figure in query
        .iter()
        .filter(|term| term.len() > 2 && term.contains(char::is_numeric))
    {
        if terms.iter().any(|it| it.holds(figure)) {
            scored.retain(|(at, _)| terms.get(*at).is_some_and(|it| it.holds(figure)));
        }
    }

    scored.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    let least = scored.first().map_or(0.0, |(_, top)| top - WIDEST_GAP);
    let close = scored.into_iter().take_while(|(_, score)| *score >= least);
    close.map(|(at, _)| at).collect()
}

/// The places of as many as there is time for, each with the text to embed.
fn likeliest(
    queries: &[(&Search, BTreeSet<String>)],
    quotable: &[Quotable],
    terms: &[Terms],
) -> Vec<(usize, String)> {
    let promise = |quotable: &Quotable, terms: &Terms| {
        let shared = queries.iter().map(|(_, query)| {
            query.iter().filter(|term| terms.holds(term)).count() as f64 / query.len().max(1) as f64
        });
        quotable.evidence.hit.breakdown.relevance + shared.fold(0.0, f64::max)
    };
    let each = quotable.iter().zip(terms).enumerate();
    let mut all = Vec::from_iter(each.map(|(at, (it, terms))| (promise(it, terms), at, it)));
    all.sort_by(|(a, ..), (b, ..)| b.total_cmp(a));

    let (mut chosen, mut bytes) = (Vec::new(), 0);
    for (_, at, quotable) in all {
        if bytes > BYTES_A_QUERY * queries.len().min(MOST_QUERIES) {
            break;
        }
        let gist = gist(quotable);
        bytes += gist.len();
        chosen.push((at, gist));
    }
    chosen
}

/// A sentence seldom names its subject, so it is read under its innermost heading and after its
/// lead.
fn gist(
    Quotable {
        evidence,
        text,
        lead,
        ..
    }: &Quotable,
) -> String {
    let heading = evidence
        .hit
        .passage
        .titles()
        .last()
        .map(|it| format!("{it:.80}:"));
    let parts = [heading.as_deref().unwrap_or_default(), lead, text];
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(" ")
}
