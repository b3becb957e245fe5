//! The allow-list, held against the request types of the pinned SDKs.

use std::collections::BTreeSet;

use serde_json::Value;
use whorl_e2e::app::isolated;
use whorl_e2e::{installed, root};
use whorl_protocol::{Dialect, allow_list};

/// All that the SDKs can send and Whorl refuses, by API. Whatever a newer SDK adds fails the test
/// until it is either allowed or named here.
const REFUSED: &str = include_str!("sdk_refusals.txt");

/// Keys under which the SDKs give a type to what Whorl takes as data.
const DATA: [&str; 5] = ["input_schema", "logprobs", "results", "error", "env"];

#[test]
#[cfg_attr(missing = "python", ignore = "needs the Python packages")]
fn the_sdks_types_are_allowed_but_for_the_named_ones_and_no_object_takes_an_unknown_key() {
    let python = installed("target/sdk-venv/bin/python");
    let printed = isolated(python, &root().join("tests/sdk"))
        .arg("request_types.py")
        .output()
        .unwrap();
    assert!(
        printed.status.success(),
        "{}",
        String::from_utf8_lossy(&printed.stderr)
    );
    let config = "[providers.openai]\nendpoint = \"http://127.0.0.1:9\"\nallow_urls = true\n[models.m]\nprovider = \"openai\"";
    let model = whorl_config::load(config, &Default::default())
        .unwrap()
        .models
        .remove(0);

    let (mut refused, mut allowed) = (BTreeSet::new(), 0);
    for line in String::from_utf8(printed.stdout).unwrap().lines() {
        let mut probe: Value = serde_json::from_str(line).unwrap();
        let mut body = probe["body"].take();
        let api = probe["api"].as_str().unwrap();
        let checked = match serde_json::from_value::<Dialect>(api.into()) {
            Ok(dialect) => allow_list::check(dialect, &mut body, &model).map(drop),
            Err(_) => allow_list::check_embeddings(&mut body, &model),
        };
        let has_key = |key: &&str| probe["keys"].as_array().unwrap().iter().any(|it| it == key);
        match checked {
            Ok(()) if has_key(&"unheard_of") => {
                assert!(DATA.iter().any(has_key), "it passed: {line}")
            }
            Ok(()) => allowed += 1,
            Err(_) if has_key(&"unheard_of") => {}
            Err(refusal) => {
                let name = refusal
                    .0
                    .split_once("can add `")
                    .and_then(|(_, rest)| rest.split('`').next());
                refused.insert(format!("{api} {}", name.unwrap_or(&refusal.0)));
            }
        }
    }
    let expected: BTreeSet<_> = REFUSED.lines().map(str::to_owned).collect();
    let differences: Vec<_> = refused.symmetric_difference(&expected).collect();
    assert!(
        differences.is_empty() && allowed > 10_000,
        "{allowed} allowed; {differences:#?}"
    );
}
