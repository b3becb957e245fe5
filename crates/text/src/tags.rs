//! Language tags such as `de` or `pt-BR`, and which of a few a text is in.

use unicode_segmentation::UnicodeSegmentation;
use whatlang::{Detector, Lang};

/// Each language that can be told: its code in ISO 639-1, and then in ISO 639-3.
const CODES: &str = "\
    af:afr ak:aka am:amh ar:ara az:aze be:bel bg:bul bn:ben ca:cat cs:ces da:dan de:deu el:ell \
    en:eng eo:epo es:spa et:est fa:pes fi:fin fr:fra gu:guj he:heb hi:hin hr:hrv hu:hun hy:hye \
    id:ind it:ita ja:jpn jv:jav ka:kat km:khm kn:kan ko:kor la:lat lt:lit lv:lav mk:mkd ml:mal \
    mr:mar my:mya nb:nob ne:nep nl:nld no:nob or:ori pa:pan pl:pol pt:por ro:ron ru:rus si:sin \
    sk:slk sl:slv sn:sna sr:srp sv:swe ta:tam te:tel th:tha tk:tuk tl:tgl tr:tur uk:ukr ur:urd \
    uz:uzb vi:vie yi:yid zh:cmn zu:zul";

/// The language of a tag without its region or script, in lower case.
pub fn primary_language(tag: &str) -> String {
    tag.split(['-', '_'])
        .next()
        .unwrap_or(tag)
        .to_ascii_lowercase()
}

fn language(tag: &str) -> Option<Lang> {
    let prefix = primary_language(tag) + ":";
    Lang::from_code(CODES.split(' ').find_map(|it| it.strip_prefix(&prefix))?)
}

/// The one of `tags` that a text is likeliest to be in, or `en` if English is likelier.
///
/// A few words are too few to tell among all languages. Among a few, their small words mostly tell,
/// and their letters break a tie.
pub fn likeliest_language<'a>(text: &str, tags: &[&'a str]) -> Option<&'a str> {
    let sample = text.get(..text.floor_char_boundary(1000))?.to_lowercase();
    let small_words = |tag: &str| {
        let listed = stop_words::lookup(primary_language(tag))?;
        Some(
            sample
                .unicode_words()
                .filter(|word| listed.contains(word))
                .count(),
        )
    };

    let all = tags.iter().copied().chain(["en"]);
    let counted = Vec::from_iter(all.map(|tag| (tag, small_words(tag))));
    let most = counted.iter().filter_map(|(_, count)| *count).max();
    let likeliest = counted
        .iter()
        .filter(|(_, count)| count.is_none() || *count == most);
    let mut candidates = likeliest.map(|(tag, _)| *tag);

    let detector = Detector::with_allowlist(candidates.clone().filter_map(language).collect());
    let detected = detector.detect_lang(&sample)?;
    candidates.find(|tag| language(tag) == Some(detected))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_question_shows_its_language_among_a_few() {
        let tags = ["de", "fr", "pt-BR", "ja", "default"];
        for (question, tag) in [
            ("Wie lange dauert der Versand?", Some("de")),
            ("Kann ich mit Bitcoin zahlen?", Some("de")),
            ("Livrez-vous en Suisse ?", Some("fr")),
            ("Vocês aceitam cartão?", Some("pt-BR")),
            ("返金はできますか", Some("ja")),
            ("Do you accept bitcoin?", Some("en")),
            ("Can I pay by invoice?", Some("en")),
            ("Сколько это стоит?", None),
        ] {
            assert_eq!(likeliest_language(question, &tags), tag, "{question}");
        }
    }

    #[test]
    fn every_code_is_one_that_the_detector_knows() {
        assert!(
            CODES
                .split(' ')
                .all(|codes| language(codes.split_at(2).0).is_some())
        );
    }
}
