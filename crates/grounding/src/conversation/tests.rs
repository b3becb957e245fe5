use super::*;
use crate::testing::question;

/// The user speaks first and last.
fn turn(messages: &[&str]) -> Turn {
    let (last, earlier) = messages.split_last().unwrap();
    let roles = [Role::User, Role::Assistant].into_iter().cycle();
    let history = earlier.iter().zip(roles).map(|(text, role)| Message {
        role,
        text: (*text).into(),
    });
    read(&mut Question {
        history: history.collect(),
        ..question(last)
    })
}

fn subjects(messages: &[&str]) -> Vec<String> {
    let Turn::Question(searches) = turn(messages) else {
        panic!("{messages:?} is small talk");
    };
    searches.iter().map(|it| it.subject().to_owned()).collect()
}

#[test]
fn a_follow_up_reaches_back_to_the_last_question_that_stood_alone() {
    let messages = [
        "Do you ship to Norway?",
        "Yes.",
        "Can I return a teapot?",
        "Yes.",
        "Is it free?",
        "It is.",
        "Thanks!",
        "You're welcome.",
        "How long does it take?",
    ];
    assert_eq!(
        subjects(&messages),
        ["Can I return a teapot?\nIs it free?\nHow long does it take?"]
    );
}

#[test]
fn a_new_topic_is_its_own_subject() {
    for asked in [
        "Do you accept bitcoin?",
        "Is it possible to pay by card?",
        "Can I cancel an order after it has shipped?",
    ] {
        assert_eq!(
            subjects(&["Can I return a teapot?", "Yes.", asked]),
            [asked]
        );
    }
}

#[test]
fn what_only_the_assistant_has_named_is_part_of_the_topic() {
    let messages = [
        "Which plan has SSO?",
        "The Enterprise plan does [S1].",
        "How much is it?",
    ];
    assert_eq!(
        subjects(&messages),
        ["Which plan has SSO?\nEnterprise\nHow much is it?"]
    );
}

#[test]
fn yes_to_an_offer_asks_for_what_was_offered() {
    for offer in [
        "We do. Would you like to know how gift wrapping is ordered?",
        "We do [S1]. I can also explain how gift wrapping is ordered?",
    ] {
        for yes in ["Yes please", "ok", "Sure, go ahead!"] {
            assert_eq!(
                subjects(&["Do you sell tea?", offer, yes]),
                ["how gift wrapping is ordered?"]
            );
        }
    }
}

#[test]
fn who_asks_and_why_is_left_out_of_the_question() {
    for (message, asked) in [
        (
            "Our security team wants to know before Friday's audit meeting whether Vault is supported",
            "Vault is supported",
        ),
        (
            "My boss is asking how we rotate signing keys.",
            "how we rotate signing keys.",
        ),
        (
            "We have an audit on Friday. Is Vault supported?",
            "Is Vault supported?",
        ),
        (
            "How do I check whether the cache is warm?",
            "How do I check whether the cache is warm?",
        ),
    ] {
        assert_eq!(subjects(&[message]), [asked]);
    }
}

#[test]
fn each_of_several_questions_may_lean_on_the_one_before() {
    assert_eq!(
        subjects(&["Can I return a teapot? Is it free?"]),
        [
            "Can I return a teapot?",
            "Can I return a teapot?\nIs it free?"
        ]
    );
}

#[test]
fn thanks_and_greetings_ask_nothing_and_hide_no_question() {
    for message in [
        "Thanks!",
        "ok, thank you so much",
        "No thanks",
        "Hi there",
        "Vielen Dank!",
    ] {
        let messages = ["Do you sell tea?", "We do. Shall I list the teas?", message];
        assert!(matches!(turn(&messages), Turn::SmallTalk(_)), "{message}");
    }
    for message in ["Thanks! And coffee?", "hello world", "Is that ok?", "help"] {
        assert!(matches!(turn(&[message]), Turn::Question(_)), "{message}");
    }
}
