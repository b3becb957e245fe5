//! English words that say the opposite of each other.

use std::collections::HashMap;
use std::sync::LazyLock;

use whorl_text::stem;

/// The words on one side stand for each other too.
const PAIRS: &[[&str; 2]] = &[
    [
        "increase raise rise higher high more greater larger elevate enhance boost gain \
         upregulate promote stimulate accelerate",
        "decrease reduce reduction fall lower low less fewer smaller decline diminish loss \
         downregulate inhibit suppress attenuate slow",
    ],
    [
        "improve better benefit beneficial good",
        "worsen worse impair harm harmful poor bad",
    ],
    ["cause induce", "prevent protect block"],
    [
        "allow permit accept",
        "forbid forbidden prohibit ban reject deny",
    ],
    [
        "require must need mandatory necessary compulsory",
        "optional voluntary",
    ],
    ["enable activate", "disable deactivate inactivate"],
    ["include", "exclude"],
    ["before earlier early prior", "after later late"],
    ["open", "close shut"],
    ["start begin", "end stop finish"],
    ["above exceed", "below"],
    ["maximum", "minimum"],
    ["longer", "shorter"],
    ["faster", "slower"],
    ["cheap cheaper", "expensive dearer"],
    ["positive", "negative"],
    ["present presence", "absent absence"],
    ["same similar identical", "different"],
    ["common frequent often", "rare seldom"],
    ["always", "sometimes"],
    ["win won", "lose lost"],
    ["buy bought", "sell sold"],
    ["import", "export"],
    ["public", "private"],
    ["safe", "dangerous"],
    ["true", "false"],
    ["first", "last"],
    ["weekday", "weekend"],
    ["permanent", "temporary"],
    ["automatic automatically", "manual manually"],
    ["success succeed", "failure"],
    ["male men", "female women"],
    ["north", "south"],
    ["east", "west"],
    ["inside", "outside"],
];

const PREFIXES: [&str; 8] = ["un", "in", "im", "ir", "il", "dis", "non", "anti"];

/// Stems that only seem to have such a prefix.
#[rustfmt::skip]
const UNPREFIXED: &[&str] = &[
    "discharg", "discount", "discov", "dismiss", "display", "dispos", "impart", "implant", "impress",
    "incom", "indoor", "inform", "inland", "inlin", "install", "insur", "intak", "intend", "invoic",
];

/// The term of a stem.
///
/// For a listed word, that is its side: `+` or `-`, then `#` and the number of its pair.
pub fn term(stemmed: String) -> String {
    static SIDES: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
        let sides = PAIRS.iter().enumerate().flat_map(|(number, [up, down])| {
            [(up, format!("+#{number}")), (down, format!("-#{number}"))]
        });
        sides
            .flat_map(|(words, side)| words.split(' ').map(move |word| (stem(word), side.clone())))
            .collect()
    });
    SIDES.get(&stemmed).cloned().unwrap_or(stemmed)
}

/// Whether a term stands for "must", "need" or the like.
pub fn is_duty(said: &str) -> bool {
    said == term("must".into())
}

/// Whether two terms are the sides of a listed pair, or differ by a prefix such as "un".
pub fn are_opposite(a: &str, b: &str) -> bool {
    let negates = |a: &str, b: &str| {
        a.strip_suffix(b)
            .is_some_and(|prefix| b.len() > 3 && PREFIXES.contains(&prefix))
            && !UNPREFIXED.contains(&a)
    };
    let flips = |a: &str, b: &str| {
        a.strip_prefix('+')
            .is_some_and(|pair| b.strip_prefix('-') == Some(pair))
    };
    negates(a, b) || negates(b, a) || flips(a, b) || flips(b, a)
}
