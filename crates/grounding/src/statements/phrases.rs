//! What a sentence's wording tells of its part in an answer. The words are English, unless a list
//! shows otherwise.

use whorl_text::{is_negation, words};

use crate::markers;
use crate::prompt::NOT_FOUND;

/// A sentence of nothing but these words is a pleasantry.
const PLEASANTRIES: &str = "\
    a about absolutely additional afternoon an and answer answers any anything are ask asking \
    assist assistance be below can certainly clarification clarify course d day details do \
    documents don else enjoy evening feel follows for further glad good great happy have hello \
    help helpful helps here hesitate hey hi hope how i if information is it know let like ll luck \
    m me more morning need nice no of ok okay or other please provide question questions re s so \
    sorry steps summary sure t thank thanks that the there this to welcome what with would yes \
    you your 你 您 好 谢 希 望 这 对 有 帮 助 是 的 不 客 气";

pub const QUESTION_WORDS: &str = "how what when where which who why";

/// What an answer calls its evidence.
const SOURCES: &str = "article articles block blocks context doc docs document documentation \
    documents evidence excerpt excerpts information passage passages source sources text texts";

/// What may stand beside such a name, or between a subject and its "not".
const AROUND_SUBJECT: &str = "above also am are available can could couldn d did didn do does doesn \
    don given here is isn m provided retrieved";

/// What evidence does, or is.
const TELLING: &str = "address addressed addresses answer answered answers contain contains cover \
    covered covers describe described describes detail detailed determine determined discuss discussed \
    discusses explain explained explains find found give given gives highlights include included \
    includes indicate indicated indicates information know list listed lists mention mentioned \
    mentions note noted notes offer offers outline outlined outlines present provide provided \
    provides said say says show shown shows specified specifies specify state stated states \
    suggest suggested suggests tell tells";

/// With those of the last two lists, the words of "Based on the given passages," or "Note that".
const FRAMING: &str = "a above according addition additionally all also alternatively and appears \
    as based be both brief briefly but by can question conclude conclusion correct example finally first following for \
    from further furthermore hello here hi however i important in instance is it keep lastly mind \
    moreover next of on overall per please s second see seems should so specifically step \
    summarize summary sure the then therefore these third this thus to we worth noting yes no \
    是 的";

/// They tie a sentence to the one before it.
const CONNECTIVES: &str = "additionally also alternatively furthermore however moreover \
    nevertheless similarly therefore thus instead";

/// They make a lead-in point at what follows.
const POINTING: &str = "below example examples follow following follows here how include includes \
    including instance like methods options steps such these this ways";

/// A line that stops at one of these is not a whole sentence.
const OPEN_ENDS: &str = "add are as be by call can command either file for from in is must need of \
    run should that to try type use using via with";

/// They make a few words a statement.
const VERBS: &str = "am are can cost costs did do does get gets had has have is may must pay pays \
    shall was were will";

/// They make even a title or an offer a promise.
const PROMISES: &str = "always bonus complimentary discontinued everyone forever free guaranteed \
    included instant lifetime never unlimited";

/// With these a question takes what follows for true.
const PRESUMING: &str = "aware know knew noticed realise realize remember";

/// What follows one of these is a statement of its own.
const CONTRASTS: [&str; 8] = [
    " but ", "however", "although", " though ", "; ", " so ", "because", "instead",
];

/// A sentence that opens so goes on from the one before it.
#[rustfmt::skip]
const BACK_REFERENCES: [&str; 17] = [
    "It ", "It's ", "Its ", "They ", "This ", "That ", "These ", "Those ", "After that", "Then ",
    "Otherwise", "If so", "If not", "However", "For example", "E.g.", "To do this",
];

/// In bytes. Anything longer says more.
const LONGEST_DISCLAIMER: usize = 400;
const LONGEST_FRAME: usize = 120;

/// How many frames may stand before one sentence.
const MOST_FRAMES: usize = 4;

pub fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn has_any(list: &str, words: &[String]) -> bool {
    words.iter().any(|word| is_listed(list, word))
}

/// Whether a word speaks of the answer or its evidence, and not of the world.
pub fn is_framing(word: &str) -> bool {
    [FRAMING, SOURCES, TELLING, POINTING]
        .iter()
        .any(|list| is_listed(list, word))
}

pub fn is_pleasantry(text: &str) -> bool {
    // "Free" alone may well be a price.
    let text = text.to_lowercase().replace("feel free", "");
    words(&text)
        .iter()
        .all(|word| is_listed(PLEASANTRIES, word))
}

pub fn is_question(text: &str) -> bool {
    text.trim_end_matches(['*', '_', '"', ')', ' '])
        .ends_with(['?', '？'])
}

pub fn refers_back(sentence: &str) -> bool {
    BACK_REFERENCES
        .iter()
        .any(|opening| sentence.starts_with(opening))
}

pub fn leads_in(text: &str) -> bool {
    text.trim_end_matches(['*', '_', ' '])
        .ends_with([':', '：'])
}

/// Whether it ends as a whole sentence does. A figure may have been cut at its decimal point.
pub fn is_finished(text: &str) -> bool {
    let text = text.trim_end_matches(['*', '_', '"', '”', ')', ' ']);
    text.strip_suffix(['.', '!', '?', '。', '！', '？'])
        .is_some_and(|words| !words.ends_with(|c: char| c.is_ascii_digit()) || !text.ends_with('.'))
}

/// Whether a text is what a model is told to say when the evidence holds no answer.
pub fn says_not_found(text: &str) -> bool {
    words(&markers::remove(text)) == words(NOT_FOUND)
}

/// Whether it says only that the evidence is silent, or that there is no answer.
pub fn is_disclaimer(text: &str) -> bool {
    /// How many words may stand between a negation and what it denies.
    const REACH: usize = 5;

    if text.len() > LONGEST_DISCLAIMER {
        return false;
    }
    let words = words(text);
    // "…is not stated in the passages", and not "…in the source file".
    let mut from_end = words
        .iter()
        .rev()
        .skip_while(|it| is_listed(AROUND_SUBJECT, it));
    let ends_with_source = from_end.next().is_some_and(|it| is_listed(SOURCES, it))
        && from_end
            .take(3)
            .any(|it| is_listed("by from in on within", it));

    let mut denials = words
        .iter()
        .enumerate()
        .filter(|(_, word)| is_negation(word) || *word == "unable");
    let denies_telling = denials.any(|(at, word)| {
        let (before, after) = words.split_at(at);
        let subject = before.iter().rfind(|it| !is_listed(AROUND_SUBJECT, it));
        let is_about_evidence = match subject {
            Some(subject) if subject == "it" => word == "unable",
            Some(subject) => is_listed(SOURCES, subject) || is_listed("answer i response", subject),
            None => word == "unable",
        };
        let lacks_information = word == "no"
            && has_any("information mention", after.get(1..3).unwrap_or_default())
            && subject.is_some_and(|it| it == "there");
        (is_about_evidence || lacks_information || ends_with_source)
            && after
                .iter()
                .skip(1)
                .take(REACH)
                .any(|it| is_listed(TELLING, it))
    });

    let lower = text.to_lowercase();
    let says_more = CONTRASTS.iter().any(|it| lower.contains(it))
        || words
            .array_windows()
            .any(|[verb, that, _]| that == "that" && is_listed(TELLING, verb));
    let promises = promises(text) && !has_any("about any if whether", &words);
    denies_telling && !says_more && !promises
}

/// What a question takes for true: "Did you know that tea is free?", or "Tea is free, right?"
pub fn presumption(question: &str) -> Option<String> {
    let question = question.trim_end_matches(['?', '？', '*', '_', '"', ')', ' ']);
    let opening = Vec::from_iter(words(question).into_iter().take(4));
    let is_rhetorical = opening.get(1).is_some_and(|it| it == "t");
    let is_informing = has_any("did are were have do", opening.get(..1)?)
        && has_any(PRESUMING, &opening)
        && !has_any(
            "how if what when where whether which who why",
            &words(question),
        );

    let taken = if is_rhetorical || is_informing {
        let after_verb = || {
            let verbs = PRESUMING.split(' ').chain(["n't", "n’t"]);
            verbs.filter_map(|it| question.split_once(it)).next()
        };
        question.split_once(" that ").or_else(after_verb)?.1
    } else {
        let (statement, tag) = question.rsplit_once([',', '–', '—', ';'])?;
        let tag = words(tag);
        let is_tag = tag.len() <= 3 && has_any("right correct no t ok okay", &tag);
        let asks_after_telling =
            has_any(VERBS, tag.get(..1)?) || has_any("so would", tag.get(..1)?);
        let opens_as_question = has_any(VERBS, opening.get(..1)?)
            || has_any(
                "could how if should what when which would",
                opening.get(..1)?,
            );
        (is_tag || asks_after_telling && !opens_as_question && words(statement).len() > 2)
            .then_some(statement)?
    };
    Some(format!("{}.", taken.trim()))
}

pub fn promises(text: &str) -> bool {
    has_any(PROMISES, &words(text))
}

/// Whether a heading or a lead-in says something itself, and does not only name what follows.
pub fn is_statement(title: &str) -> bool {
    let words = words(title);
    let asks = has_any(QUESTION_WORDS, words.get(..1).unwrap_or_default());
    let ends_open = words.last().is_some_and(|last| is_listed(OPEN_ENDS, last));
    let points_on = asks || ends_open || has_any(POINTING, &words);
    !points_on
        && (has_any(VERBS, &words) || words.iter().any(|word| is_negation(word) && word != "non"))
}

/// A sentence without what frames it and no evidence holds, such as "Yes,", "Step 2:", "The text
/// says that" or ", as noted in the passage".
pub fn unframed(sentence: &str) -> &str {
    let is_frame = |part: &str| {
        if part.len() > LONGEST_FRAME {
            return false;
        }
        let words = words(part);
        let is_step = words.first().is_some_and(|it| it == "step") && words.len() == 2;
        // "It is covered" says something, and "It is covered in the text" does not.
        let tells = has_any(TELLING, &words)
            && !has_any(SOURCES, &words)
            && !has_any("answer note noted", &words);
        is_step || !tells && words.iter().all(|word| is_framing(word))
    };

    let mut rest = sentence.trim();
    for _ in 0..MOST_FRAMES {
        let cuts = [
            rest.split_once(", "),
            rest.split_once('，'),
            rest.split_once(": "),
            rest.split_once(":** "),
            rest.split_once(" that "),
        ];
        match cuts
            .into_iter()
            .flatten()
            .find(|(first, _)| is_frame(first))
        {
            Some((_, after)) => rest = after.trim_start(),
            None => break,
        }
    }

    let closings = [
        ", as ",
        " as ",
        ", according to ",
        " according to ",
        " based on ",
    ];
    let cuts = closings.iter().filter_map(|it| rest.rsplit_once(it));
    cuts.into_iter()
        .find(|(_, last)| is_frame(last) && has_any(SOURCES, &words(last)))
        .map_or(rest, |(before, _)| before)
}

/// A sentence without a word such as "However," that ties it to one that is not shown.
pub fn untied(sentence: &str) -> String {
    let tied = sentence.split_once(", ");
    match tied.filter(|(first, _)| is_listed(CONNECTIVES, &first.to_lowercase())) {
        Some((_, rest)) => {
            let mut letters = rest.chars();
            String::from_iter(
                letters
                    .next()
                    .into_iter()
                    .flat_map(char::to_uppercase)
                    .chain(letters),
            )
        }
        None => sentence.to_owned(),
    }
}
