//! Puts the composed app inside release builds. Debug builds load the file that xtask leaves.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};

/// xtask sets it to an app that it has composed already.
const PREBUILT: &str = "WHORL_COMPOSED_APP";

fn main() -> Result<()> {
    println!("cargo::rustc-check-cfg=cfg(embedded_app)");
    println!("cargo::rerun-if-env-changed={PREBUILT}");
    let app = if env::var("PROFILE")? == "release" {
        println!("cargo::rustc-cfg=embedded_app");
        env::var_os(PREBUILT).map_or_else(compose, |path| Ok(path.into()))?
    } else {
        whorl_compose::app_path()
    };
    println!("cargo::rustc-env=WHORL_APP={}", app.display());
    println!("cargo::rustc-env=WHORL_PORTABLE_APP={}", whorl_compose::portable(&app).display());
    println!("cargo::rerun-if-changed=../../fixtures/help-centre");
    Ok(())
}

fn compose() -> Result<PathBuf> {
    for source in ["components", "crates", "wit", "docs/openapi.yaml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", whorl_compose::root().join(source).display());
    }
    // A target folder of its own: the outer cargo holds the lock on the usual one.
    let out = PathBuf::from(env::var_os("OUT_DIR").context("OUT_DIR is not set")?);
    let app = out.join("whorl.wasm");
    whorl_compose::app(&out.join("target"), &app)?;
    Ok(app)
}
