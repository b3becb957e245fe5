//! `cargo xtask dist`: all that a release publishes, in `target/dist`.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use sha2::{Digest, Sha256};
use whorl_compose::{
    PUBLIC_COMPONENT, Profile, READER_FILE, Variant, app_dir, artifact, file_names,
};

use crate::build;
use crate::process::run;

const TEMPLATE: &str = "manifest_version = \"1\"
id = \"whorl\"
description = \"The AI backend for multi-tenant edge apps\"
tags = [\"http\", \"ai\"]
";

pub fn dist() -> Result<()> {
    let (whorl, target) = (build::release_binary()?, build::target_dir());
    build::builder(Profile::Full)?.packages(&[PUBLIC_COMPONENT])?;
    let (dist, stage) = (target.join("dist"), target.join("dist-stage"));
    for folder in [&dist, &stage].into_iter().filter(|folder| folder.exists()) {
        fs::remove_dir_all(folder)?;
    }

    for name in file_names() {
        put(&dist.join(name), fs::read(app_dir().join(name))?)?;
    }
    put(
        &dist.join("whorl-guardrails.wasm"),
        fs::read(artifact(&target, PUBLIC_COMPONENT))?,
    )?;
    put(
        &dist.join("whorl-guardrails.wit"),
        fs::read("wit/public/guardrails.wit")?,
    )?;

    let name = format!("whorl-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    for shell in ["bash", "zsh", "fish"] {
        let script = Command::new(&whorl)
            .args(["completions", shell])
            .output()?
            .stdout;
        put(
            &stage.join(&name).join(format!("completions/whorl.{shell}")),
            script,
        )?;
    }
    for file in [&whorl, Path::new("README.md"), Path::new("LICENSE")] {
        fs::copy(
            file,
            stage.join(&name).join(file.file_name().unwrap_or_default()),
        )?;
    }
    pack(&stage, &name, &dist.join(format!("{name}.tar.gz")))?;
    write_template(&stage.join("templates/whorl"))?;
    pack(
        &stage,
        "templates",
        &dist.join("whorl-spin-template.tar.gz"),
    )?;

    let mut sums = Vec::new();
    for file in fs::read_dir(&dist)? {
        let file = file?;
        sums.push(format!(
            "{}  {}\n",
            hex::encode(Sha256::digest(fs::read(file.path())?)),
            file.file_name().display()
        ));
    }
    print!("{}", sums.concat());
    put(&dist.join(format!("{name}.sha256")), sums.concat())
}

/// The root manifest without its build. Spin would take its `{{ variables }}` for the template's.
fn write_template(folder: &Path) -> Result<()> {
    let manifest = fs::read_to_string("spin.toml")?.replace("target/", "");
    let manifest = manifest
        .split("[component.whorl.build]")
        .next()
        .unwrap_or_default();
    put(&folder.join("metadata/spin-template.toml"), TEMPLATE)?;
    put(
        &folder.join("content/spin.toml"),
        format!("{{% raw %}}{manifest}{{% endraw %}}"),
    )?;
    // The manifest mounts this folder, so it must exist.
    put(
        &folder.join("content/models/README.txt"),
        "To fill this folder, run from the one above it: WHORL_MODELS=models whorl models pull\n",
    )?;
    for name in [Variant::Usual.file_name(), READER_FILE] {
        put(
            &folder.join("content").join(name),
            fs::read(app_dir().join(name))?,
        )?;
    }
    Ok(())
}

fn put(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    Ok(fs::write(path, contents)?)
}

fn pack(parent: &Path, folder: &str, archive: &Path) -> Result<()> {
    run(Command::new("tar")
        .arg("-czf")
        .arg(archive)
        .arg("-C")
        .arg(parent)
        .arg(folder))
}
