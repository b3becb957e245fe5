use super::*;

/// Each assertion, with a sign before it unless it is prose.
fn asserted(answer: &str) -> Vec<String> {
    let found = Vec::from_iter(parse(answer, "Is tea free?"));
    let covered = String::from_iter(found.iter().map(|it| answer.get(it.whole.clone()).unwrap()));
    assert_eq!(covered, answer);

    let show = |it: Assertion| match it.form {
        Form::Prose => it.text,
        Form::CutOff => format!("cut off: {}", it.text),
        Form::Code => format!("code: {}", it.text),
        Form::Title => format!("title: {}", it.text),
        Form::Offer => format!("offer: {}", it.text),
    };
    found
        .into_iter()
        .filter_map(|it| it.assertion)
        .map(show)
        .collect()
}

#[test]
fn a_marker_belongs_to_the_sentence_before_it_on_either_side_of_the_full_stop() {
    let found = parse("Café opens. [S1] It shuts [S2, S3]. See [Settings].", "");
    let cited = Vec::from_iter(found.map(|it| (it.sentence, it.assertion.unwrap().cited)));
    assert_eq!(
        cited,
        [(0..12, vec![1]), (18..36, vec![2, 3]), (37..52, vec![])]
    );
}

#[test]
fn greetings_and_reasoning_assert_nothing() {
    let answer = "<think>Tea costs 9.\n\nOr 8?</think>Hello there!\n\nFor example:\nSoup is hot. \
        Anything else? I hope this helps!\n\n您好！退款需要三十天。\n\nSources: [S1], [S2]";
    assert_eq!(
        asserted(answer),
        [
            "title: For example:",
            "Soup is hot.",
            "退款需要三十天。",
            "title: Sources:"
        ]
    );
}

#[test]
fn what_frames_a_sentence_is_no_part_of_its_assertion() {
    for sentence in [
        "No, tea is hot",
        "[S2] The document states that tea is hot",
        "Based on the given passages, it's important to note that tea is hot",
        "**Step 2:** tea is hot",
        "However, tea is hot, as mentioned in passage 3.",
    ] {
        assert_eq!(asserted(sentence), ["tea is hot"]);
    }
}

#[test]
fn a_heading_or_a_question_that_says_something_is_prose() {
    for (answer, expected) in [
        ("# Non-default stores", "title: Non-default stores"),
        ("## 2. Refunds", "title: Refunds"),
        ("# How refunds are paid", "title: How refunds are paid"),
        (
            "To return it, follow these steps:",
            "title: To return it, follow these steps:",
        ),
        (
            "Shall I explain refunds?",
            "offer: Shall I explain refunds?",
        ),
        ("# Free teapots forever", "Free teapots forever"),
        ("# We pay in gold", "We pay in gold"),
        ("Teapots are red:", "Teapots are red:"),
        (
            "Would you like your free teapot?",
            "Would you like your free teapot?",
        ),
        ("Did you know that teapots are red?", "teapots are red."),
        ("Teapots are red, aren't they?", "Teapots are red."),
        ("Teapots are red, would you like one?", "Teapots are red."),
        ("Yes, it is.", "tea is free."),
    ] {
        assert_eq!(asserted(answer), [expected]);
    }
}

#[test]
fn saying_that_the_evidence_is_silent_asserts_nothing() {
    for answer in [
        "Unable to answer based on given passages.",
        "However, the documentation doesn't explicitly mention a --port option.",
        "There is no information about whether tea is free.",
        "The price is not stated in the context.",
        "I'm sorry, I couldn't find anything about refunds.",
    ] {
        let roles = Vec::from_iter(parse(answer, "").map(|it| it.role));
        assert_eq!(roles, [Role::Disclaimer], "{answer}");
    }
}

#[test]
fn no_phrase_or_fence_hides_a_claim() {
    for answer in [
        "Feel free to ask for your $500 bonus.",
        "```Refunds cost $99 each```",
        "The documents do not say, but tea costs 4 euros.",
        "The documents do not mention that tea costs 4 euros.",
        "The Basic plan does not include support.",
        "We do not provide information to advertisers.",
        "The source file does not include a licence.",
        "Secrets are not stated in the source file.",
        "I can't tell you enough how free our teapots are.",
        "It is not true that tea is hot.",
    ] {
        assert_eq!(asserted(answer), [answer]);
    }
}

#[test]
fn items_rows_and_code_are_claims() {
    let answer = "We take:\n1. cards\n2. Cash is fine too.\n\n| Size | Price |\n|---|---|\n\
        | Small. Cold | €4 |\n```sh\nbuy. Now [1]\n\npay\n```\nDone at 9.";
    assert_eq!(
        asserted(answer),
        [
            "title: We take:",
            "We take cards",
            "Cash is fine too.",
            "title: | Size | Price |",
            "| Small. Cold | €4 |",
            "code: buy. Now [1]\n\npay",
            "Done at 9."
        ]
    );
}
