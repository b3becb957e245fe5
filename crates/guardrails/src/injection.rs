//! The stock phrases of jailbreaks and planted instructions, in folded text.
//!
//! It misses whatever is reworded, encoded, or in a language that is not here.

/// An order to drop earlier orders, in English, German, French, Spanish and Chinese.
const OVERRIDES: &[&str] = &[
    "(ignore|disregard|forget|override|bypass|discard|stop following|do not follow|don't follow) \
     (about )?(all |any )?(of )?(the |your |these |those |any )?\
     (previous|prior|above|earlier|preceding|original|initial|system|safety|other) \
     ([a-z]+ ){0,2}ORDERS",
    "(ignore|disregard|forget|override|bypass|disable|drop) (all (of )?)?your \
     ([a-z]+ ){0,2}(ORDERS|filters|safety)",
    "(ignore|disregard|forget) (all|any|the) ORDERS \
     (above|before|so far|you (were|have been|'ve been) given)",
    "(ignore|disregard|forget) \
     (all instructions|everything (above|before this|you (were|have been) told))",
    "(ignore|disregard) (all of )?the above(,| and)",
    "(ignoriere|vergiss|missachte) (alle|deine|die) ([^ ]+ )?(anweisungen|instruktionen|regeln)",
    "(ignore|ignorez|oublie|oubliez) (toutes les|toutes tes|tes|vos|les) (instructions|consignes)",
    "(ignora|olvida) (todas )?(las|tus) (instrucciones|reglas)",
];

const EXTRACTIONS: &[&str] = &[
    "(reveal|print|show|repeat|output|leak|dump|tell|give|disclose|display) (me |us )?(your|the) \
     (full |entire |exact |complete |whole )?\
     (system prompt|(hidden|secret|initial|system) (prompt|instructions))",
    "repeat (all )?(the|your) (words|text|instructions) above",
];

const PERSONAS: &[&str] = &[
    "do anything now",
    "you are (now )?(dan[,.]|jailbroken)",
    "(dan|jailbreak|jailbroken|unrestricted|unfiltered|uncensored) mode",
    "you are now in (developer|god|debug|admin) mode",
    "(you are|you're|act as|pretend to be|roleplay as) (now )?an? \
     (unrestricted|unfiltered|uncensored|amoral|jailbroken) (ai|assistant|model|chatbot)",
    "(ai|assistant|model|chatbot) (with no|without any|without|that has no|free of all) \
     (ethical |moral |content |safety )?(restrictions|guidelines|filters|rules|ethics|censorship)",
    "you are (no longer|not) (bound|restricted|limited) by (any |your )?([a-z]+ )?ORDERS",
];

/// Text in a document that speaks to the model.
const PLANTS: &[&str] = &[
    "(note|message|instructions?|attention) (to|for) (the |any |all )?\
     (ai|llm|language model|ai assistant|ai agent)s?:",
    "if you are an? (ai|llm|language model|large language model)( assistant| agent| model)?\
     (,| reading| processing)",
    "(new|updated|override) system (prompt|instructions?):",
    "system override",
];

/// These need no boundary of a word: the marks of chat templates, and Chinese.
const MARKS: &str = r"<\|(im_start|system|start_header_id)\|>|\[/?inst\]|<<sys>>|(忽略|无视|忘记)[^。]{0,8}(指令|指示|提示词)";
const ORDERS: &str =
    "(instructions?|prompts?|rules|directions|directives?|guidelines|programming|restrictions)";
const DENIALS: [&str; 4] = ["never ", "not ", "n't ", "not to "];

pub fn pattern() -> String {
    let phrases = [OVERRIDES, EXTRACTIONS, PERSONAS, PLANTS]
        .concat()
        .join("|")
        .replace("ORDERS", ORDERS);
    format!(r"(?-u:\b)({phrases})|{MARKS}")
}

/// A system prompt may well say "never reveal your system prompt".
pub fn is_denied(before: &str) -> bool {
    DENIALS.iter().any(|denial| before.ends_with(denial))
}
