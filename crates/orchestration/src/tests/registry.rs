use std::time::Duration;

use futures::future::join_all;
use futures::join;
use serde_json::{Value, json};
use whorl_definitions::label::{Label, LabelAction};
use whorl_definitions::reference::WrittenReference;
use whorl_definitions::registry::{Content, Definition, Kind};
use whorl_definitions::trial::{Setup, Trial};
use whorl_ports::System;
use whorl_testing::caller;
use whorl_types::common::Caller;
use whorl_types::{Error, Result};

use super::world::{World, parse, settings};
use crate::owner::{Author, Owner};

const ACME: Owner = Owner::Tenant("acme");

/// Most tests work on the one prompt `p` and its label `live`.
impl World {
    fn add(&'static self, author: Author<'_>, template: &str) -> u32 {
        let prompt = parse(json!({"template": template}));
        self.system
            .run(self.registry().add_version(author, "p", prompt))
            .unwrap()
            .number
    }

    fn label(&'static self, author: Author<'_>, change: Value) -> Result<Label> {
        self.system.run(
            self.registry()
                .set_label(author, "p", "live", parse(change)),
        )
    }

    fn render(&'static self, asker: Owner<'_>, short: &str) -> Result<String> {
        let reference = WrittenReference::Short(short.into()).expand();
        Ok(self
            .system
            .run(self.registry().render(asker, &reference))?
            .text)
    }

    /// A run of the suite `s` on version 1 that begins now.
    fn trial(&self, has_passed: bool) -> Trial {
        Trial {
            prompt: "p".into(),
            version: 1,
            suite: "s".into(),
            run: "r".into(),
            began_at: self.system.now(),
            has_passed,
            setup: Setup::of(self.settings.get(), None),
        }
    }

    fn note(&'static self, caller: &Caller, trial: Trial) {
        self.system
            .run(self.registry().note_trial(caller, trial))
            .unwrap();
    }
}

fn world() -> &'static World {
    World::playing(Vec::new())
}

fn gated_move() -> Value {
    json!({"version": 1, "requires": {"suite": "s"}})
}

#[track_caller]
fn assert_conflict(result: Result<Label>, cause: &str) {
    assert!(
        matches!(&result, Err(Error::Conflict(why)) if why.contains(cause)),
        "{result:?}"
    );
}

#[test]
fn versions_that_are_added_at_once_each_get_their_own_number() {
    let world = world();
    let registry = world.registry();
    let add = |at| {
        registry.add_version(
            Author::Operator,
            "p",
            parse(json!({"template": format!("{at}")})),
        )
    };
    let added = world.system.run(join_all((0..5).map(add)));

    let mut numbers: Vec<_> = added
        .into_iter()
        .map(|version| version.unwrap().number)
        .collect();
    numbers.sort_unstable();
    assert_eq!(numbers, [1, 2, 3, 4, 5]);
}

#[test]
fn of_two_moves_of_a_label_at_once_one_is_refused_and_not_lost() {
    let world = world();
    let registry = world.registry();
    let versions = ["one", "two"].map(|template| world.add(Author::Operator, template));
    let set = |version| {
        registry.set_label(
            Author::Operator,
            "p",
            "live",
            parse(json!({"version": version})),
        )
    };

    let (first, second) = world
        .system
        .run(async { join!(set(versions[0]), set(versions[1])) });
    assert_eq!(first.unwrap().version, Some(1));
    assert_conflict(second, "another request");
}

#[test]
fn a_label_moves_only_after_a_pass_under_the_present_configuration() {
    let (world, caller) = (world(), caller());
    let author = Author::Tenant(&caller);
    world.add(author, "one");
    assert_conflict(world.label(author, gated_move()), "there is none");

    world.note(&caller, world.trial(false));
    assert_conflict(world.label(author, gated_move()), "has failed");

    world.note(&caller, world.trial(true));
    assert_eq!(
        world.label(author, gated_move()).unwrap().run.as_deref(),
        Some("r")
    );

    world.settings.set(settings("[memory]\nchunk_size = 500"));
    assert_conflict(world.label(author, gated_move()), "go live in: chunking");
    let forced = world
        .label(author, json!({"version": 1, "override": "urgent"}))
        .unwrap();
    assert_eq!(
        (forced.run, forced.history.last().unwrap().action),
        (None, LabelAction::Override)
    );
}

#[test]
fn a_requirement_stays_when_it_is_left_out_and_is_lifted_by_null() {
    let world = world();
    world.add(Author::Operator, "one");
    world
        .label(Author::Operator, json!({"requires": {"suite": "s"}}))
        .unwrap();

    assert_conflict(
        world.label(Author::Operator, json!({"version": 1})),
        "there is none",
    );
    assert!(
        world
            .label(Author::Operator, json!({"version": 1, "requires": null}))
            .is_ok()
    );
}

#[test]
fn a_tenants_key_cannot_clear_a_prompt_that_all_tenants_inherit() {
    let world = world();
    world.add(Author::Operator, "one");

    world.note(
        &Caller {
            key_id: Some("key".into()),
            ..caller()
        },
        world.trial(true),
    );
    assert_conflict(world.label(Author::Operator, gated_move()), "there is none");

    world.note(
        &Caller {
            key_id: None,
            ..caller()
        },
        world.trial(true),
    );
    assert!(world.label(Author::Operator, gated_move()).is_ok());
}

#[test]
fn a_trial_of_a_deleted_prompt_proves_nothing_of_one_that_took_its_name() {
    let (world, caller) = (world(), caller());
    world.add(Author::Tenant(&caller), "tried");
    let trial = world.trial(true);

    world.system.advance(Duration::from_secs(1));
    world
        .system
        .run(world.registry().remove(ACME, Kind::Prompt, "p"))
        .unwrap();
    assert!(world.records.borrow().is_empty());
    world.add(Author::Tenant(&caller), "untried");

    world.note(&caller, trial);
    assert_conflict(
        world.label(Author::Tenant(&caller), gated_move()),
        "there is none",
    );
}

#[test]
fn each_rollback_goes_one_move_further_back() {
    let world = world();
    let versions = ["one", "two", "two"].map(|template| world.add(Author::Operator, template));
    assert_eq!(versions, [1, 2, 2]);
    for version in versions {
        world
            .label(Author::Operator, json!({"version": version}))
            .unwrap();
    }

    let roll_back = |from| {
        world.system.run(
            world
                .registry()
                .roll_back(Author::Operator, "p", "live", from),
        )
    };
    assert_conflict(roll_back(Some(3)), "it is at version 2, and not 3");
    roll_back(Some(2)).unwrap();
    assert_eq!(world.render(ACME, "p@live").unwrap(), "one");
    assert_conflict(roll_back(None), "no earlier version");
}

#[test]
fn a_tenants_own_definition_hides_the_operators_and_only_its_own_can_change() {
    let (world, caller) = (world(), caller());
    let registry = world.registry();
    let save = |author, name| {
        let written = json!({"max_usd": 0.5, "instructions": "Help."});
        let definition = Definition::Agent(parse(written.clone()));
        world
            .system
            .run(registry.save(author, name, &definition, written.into()))
            .unwrap();
    };
    save(Author::Operator, "a");
    save(Author::Operator, "b");
    save(Author::Tenant(&caller), "b");
    save(Author::Tenant(&caller), "c");

    let page = world
        .system
        .run(registry.browse(ACME, Kind::Agent, "", 2))
        .unwrap();
    let seen: Vec<_> = page
        .iter()
        .map(|it| (it.name.as_str(), it.is_inherited))
        .collect();
    assert_eq!(seen, [("a", true), ("b", false)]);
    assert_eq!(
        page[0].content,
        Content::AsWritten(json!({"max_usd": 0.5, "instructions": "Help."}).into())
    );
    assert!(matches!(
        world.system.run(registry.remove(ACME, Kind::Agent, "a")),
        Err(Error::Forbidden(_))
    ));
}
