//! Sets `cfg(missing = "NAME")` for each program or data set that is absent, so that the tests that
//! need it show as ignored. Touch this file after installing one by hand.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// What `cargo xtask test` installs, from the root of the checkout.
const INSTALLED: [(&str, &str); 3] = [
    ("servers", "target/servers/bin"),
    ("python", "target/sdk-venv/bin"),
    ("node", "tests/sdk/node_modules/.bin"),
];

/// Programs on `PATH`.
const PROGRAMS: [&str; 2] = ["chromium", "promtool"];

/// Folders in `WHORL_TEST_DATA`.
const DATA: [&str; 4] = [
    "moderation",
    "provider-replies",
    "retrieval/scifact",
    "spinkube",
];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    for variable in ["PATH", "WHORL_TEST_ALL", "WHORL_TEST_DATA"] {
        println!("cargo::rerun-if-env-changed={variable}");
    }

    // Under `cargo xtask test --all`, a test whose program is missing runs, and fails.
    let is_required = env::var_os("WHORL_TEST_ALL").is_some();
    for (name, path) in INSTALLED {
        declare(name, is_required || Path::new("..").join(path).exists());
    }
    for program in PROGRAMS {
        declare(program, is_required || succeeds(program, &["--version"]));
    }
    let namespace = [
        "--net",
        "--mount",
        "--map-root-user",
        "ip",
        "link",
        "set",
        "lo",
        "up",
    ];
    declare("namespaces", is_required || succeeds("unshare", &namespace));

    declare("spin", succeeds("spin", &["--version"]));
    let data = env::var_os("WHORL_TEST_DATA").map(PathBuf::from);
    for name in DATA {
        declare(
            name,
            data.as_ref()
                .is_some_and(|folder| folder.join(name).exists()),
        );
    }
}

fn declare(name: &str, is_present: bool) {
    println!("cargo::rustc-check-cfg=cfg(missing, values(\"{name}\"))");
    if !is_present {
        println!("cargo::rustc-cfg=missing=\"{name}\"");
    }
}

fn succeeds(program: &str, arguments: &[&str]) -> bool {
    Command::new(program)
        .args(arguments)
        .output()
        .is_ok_and(|output| output.status.success())
}
