//! Builds Whorl's components and joins them into the one file that a host runs.

#![warn(missing_docs)]

mod metering;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use wac_graph::EncodeOptions;
use wac_graph::types::BorrowedPackageKey;

/// What the components are compiled for.
pub const TARGET: &str = "wasm32-wasip2";

/// The parts of the app. The package of each is `whorl-NAME`.
pub const COMPONENTS: [&str; 10] = [
    "api",
    "eval",
    "agents",
    "generate",
    "memory",
    "moderation",
    "gateway",
    "store",
    "vault",
    "inference",
];

/// The component that other apps can depend on.
pub const PUBLIC_COMPONENT: &str = "whorl-screen";

/// The component that reads uploaded files. It runs beside the composed app.
pub const READER: &str = "whorl-reader";

/// The name of its file, once it is metered.
pub const READER_FILE: &str = "whorl-reader.wasm";

/// What cargo sets for a build script, and would carry the host's flags into the Wasm build.
const HOST_BUILD_VARIABLES: [&str; 4] = [
    "CARGO_ENCODED_RUSTFLAGS",
    "RUSTFLAGS",
    "RUSTC_WORKSPACE_WRAPPER",
    "CARGO_BUILD_TARGET",
];

/// The root of the checkout.
pub fn root() -> &'static Path {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    here.ancestors().nth(2).unwrap_or(here)
}

/// Where `cargo xtask` leaves the composed app, and where `spin.toml` looks for it.
pub fn app_dir() -> PathBuf {
    root().join("target")
}

/// Where [`Builder::packages`] leaves a package, whatever its profile.
pub fn artifact(target_dir: &Path, package: &str) -> PathBuf {
    target_dir
        .join("components")
        .join(package)
        .with_extension("wasm")
}

/// Whether the toolchain can compile for [`TARGET`].
pub fn has_target() -> Result<bool> {
    let rustc = env::var_os("RUSTC").unwrap_or("rustc".into());
    let output = Command::new(rustc)
        .args(["--print", "target-libdir", "--target", TARGET])
        .output();
    Ok(Path::new(String::from_utf8(output.context("cannot run rustc")?.stdout)?.trim()).is_dir())
}

/// The names of all files that [`Builder::app`] can write.
pub fn file_names() -> [&'static str; 3] {
    [
        Variant::Usual.file_name(),
        Variant::Portable.file_name(),
        READER_FILE,
    ]
}

/// One of the two ways in which the app is composed.
#[derive(Clone, Copy)]
pub enum Variant {
    /// With SQLite and the key-value store.
    Usual,
    /// For hosts that would refuse those imports.
    Portable,
}

impl Variant {
    /// Both.
    pub const ALL: [Self; 2] = [Self::Usual, Self::Portable];

    /// The name of its composed file.
    pub fn file_name(self) -> &'static str {
        match self {
            Self::Usual => "whorl.wasm",
            Self::Portable => "whorl-portable.wasm",
        }
    }

    /// Its file in [`app_dir`].
    pub fn path(self) -> PathBuf {
        app_dir().join(self.file_name())
    }

    fn package(self, component: &str) -> String {
        match (self, component) {
            (Self::Portable, "store") => "whorl-store-portable".to_owned(),
            _ => format!("whorl-{component}"),
        }
    }
}

/// How hard the compiler works on the components.
#[derive(Clone, Copy)]
pub enum Profile {
    /// With link-time optimisation, for what is shipped or measured.
    Full,
    /// Without it, for a first look and for tests.
    Quick,
}

impl Profile {
    fn name(self) -> &'static str {
        match self {
            Self::Full => "wasm",
            Self::Quick => "wasm-quick",
        }
    }
}

/// Runs cargo for Wasm.
pub struct Builder {
    /// Cargo's target folder.
    pub target_dir: PathBuf,
    /// The profile of all that it builds.
    pub profile: Profile,
}

impl Builder {
    /// Compiles packages, and leaves each at its [`artifact`].
    pub fn packages(&self, packages: &[impl AsRef<str>]) -> Result<()> {
        ensure!(
            has_target()?,
            "the Wasm target is missing: run `rustup target add {TARGET}`"
        );
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.current_dir(root()).args([
            "build",
            "--locked",
            "--profile",
            self.profile.name(),
            "--target",
            TARGET,
        ]);
        cargo.arg("--target-dir").arg(&self.target_dir);
        cargo.args(
            packages
                .iter()
                .flat_map(|package| ["--package", package.as_ref()]),
        );
        for variable in HOST_BUILD_VARIABLES {
            cargo.env_remove(variable);
        }
        ensure!(
            cargo.status().context("cannot run cargo")?.success(),
            "the components did not compile"
        );

        let built = self.target_dir.join(TARGET).join(self.profile.name());
        for package in packages.iter().map(AsRef::as_ref) {
            let wasm = fs::read(built.join(package.replace('-', "_")).with_extension("wasm"))?;
            write_if_changed(&artifact(&self.target_dir, package), &wasm)?;
        }
        Ok(())
    }

    /// Compiles the components, and writes these variants of the app, and the reader, to `folder`.
    pub fn app(&self, variants: &[Variant], folder: &Path) -> Result<()> {
        let packages = variants
            .iter()
            .flat_map(|variant| COMPONENTS.map(|name| variant.package(name)));
        self.packages(&Vec::from_iter(BTreeSet::from_iter(packages)))?;

        for variant in variants {
            write_if_changed(&folder.join(variant.file_name()), &self.join(*variant)?)?;
        }

        // By itself, so that its parsers turn on no features in the libraries of the components.
        self.packages(&[READER])?;
        let reader = fs::read(artifact(&self.target_dir, READER))?;
        write_if_changed(&folder.join(READER_FILE), &metering::meter(&reader)?)
    }

    /// Joins the components as `components/whorl.wac` says.
    fn join(&self, variant: Variant) -> Result<Vec<u8>> {
        let names = COMPONENTS.map(|name| format!("component:{name}"));
        let packages = COMPONENTS.iter().zip(&names).map(|(component, name)| {
            let wasm = fs::read(artifact(&self.target_dir, &variant.package(component)))?;
            Ok((
                BorrowedPackageKey {
                    name,
                    version: None,
                },
                wasm,
            ))
        });

        let wiring = fs::read_to_string(root().join("components/whorl.wac"))?;
        let document =
            wac_parser::Document::parse(&wiring).context("components/whorl.wac is not valid")?;
        Ok(document
            .resolve(packages.collect::<Result<_>>()?)?
            .encode(EncodeOptions::default())?)
    }
}

/// An unchanged file keeps its time, so that nothing that embeds it is rebuilt.
fn write_if_changed(path: &Path, contents: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|present| present == contents) {
        return Ok(());
    }
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::write(path, contents).with_context(|| format!("cannot write {}", path.display()))
}
