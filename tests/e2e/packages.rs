//! Whorl's own clients, built and installed outside the checkout as their users would.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;
use whorl_e2e::app::isolated;
use whorl_e2e::{installed, root};

use crate::cli::run;
use crate::gateway::acting;
use crate::gateway::clients::suite_target;
use crate::support::path_with;

async fn succeed(command: &mut Command) {
    let (ok, printed) = run(command).await;
    assert!(ok, "{command:?}: {printed}");
}

#[tokio::test]
#[cfg_attr(missing = "python", ignore = "needs the Python packages")]
async fn the_python_package_installs_has_its_types_and_calls_every_route() {
    let (provider, dir) = (acting().await, TempDir::new().unwrap());
    let (_app, target) = suite_target(&provider).await;
    let python = |module_and_options: &str| {
        let mut python = isolated(installed("target/sdk-venv/bin/python"), dir.path());
        python
            .arg("-m")
            .args(module_and_options.split(' '))
            .env("PYTHONPATH", dir.path().join("site"))
            .env("SUITE_TARGET", &target);
        python
    };

    let install = "pip install --no-index --no-build-isolation --target site";
    succeed(python(install).arg(root().join("clients/python"))).await;

    let suite = root().join("tests/sdk/client");
    succeed(python("mypy --strict").arg(suite.join("typed_use.py"))).await;
    succeed(python("pytest -q -p no:cacheprovider").arg(suite)).await;
}

#[tokio::test]
#[cfg_attr(missing = "node", ignore = "needs the npm packages")]
async fn the_typescript_package_installs_has_its_types_and_works() {
    let (provider, dir) = (acting().await, TempDir::new().unwrap());
    let (_app, target) = suite_target(&provider).await;
    let modules = installed("tests/sdk/node_modules");
    let path = path_with(&modules.join(".bin"));
    let (source, project) = (dir.path().join("source"), dir.path().join("project"));
    let in_folder = |folder: &Path, line: &str| {
        let mut words = line.split(' ');
        let mut command = isolated(words.next().unwrap(), folder);
        command
            .args(words)
            .env("PATH", &path)
            .env("HOME", dir.path())
            .env("SUITE_TARGET", &target);
        command
    };

    copy_files(&root().join("clients/typescript"), &source);
    succeed(&mut in_folder(&source, "npm pack --offline")).await;

    fs::create_dir(&project).unwrap();
    fs::write(project.join("package.json"), r#"{"type": "module"}"#).unwrap();
    let test = "client.test.ts";
    fs::copy(root().join("tests/sdk").join(test), project.join(test)).unwrap();
    let install = "npm install --offline --no-audit ../source/whorl-client-0.1.0.tgz";
    succeed(&mut in_folder(&project, install)).await;

    let compile = "tsc client.test.ts --strict --module nodenext --types node --typeRoots";
    succeed(in_folder(&project, compile).arg(modules.join("@types"))).await;
    succeed(&mut in_folder(&project, "node --test client.test.js")).await;
}

/// Without the folders that a build in the checkout may have left.
fn copy_files(from: &Path, to: &Path) {
    fs::create_dir(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_file() {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}
