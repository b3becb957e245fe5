//! The components that the command carries, or finds in the target folder.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// Where a component's bytes are.
pub enum Wasm {
    /// Inside a release build, compressed.
    #[cfg(embedded_app)]
    Embedded(&'static [u8]),
    /// Where xtask leaves it for any other build.
    #[cfg(not(embedded_app))]
    Built(&'static str),
    /// A file that the user has named.
    Given(PathBuf),
}

/// The component that the build script has named in a variable.
#[cfg(embedded_app)]
macro_rules! built {
    ($variable:literal) => {{
        static COMPRESSED: &[u8] = include_bytes!(env!($variable));
        Wasm::Embedded(COMPRESSED)
    }};
}

#[cfg(not(embedded_app))]
macro_rules! built {
    ($variable:literal) => {
        Wasm::Built(env!($variable))
    };
}

impl Wasm {
    pub fn usual_app() -> Self {
        built!("WHORL_APP")
    }

    pub fn portable_app() -> Self {
        built!("WHORL_PORTABLE_APP")
    }

    /// The component that reads uploaded files.
    pub fn reader() -> Self {
        built!("WHORL_READER")
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open()?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Piece by piece, since an idle process keeps tens of megabytes that it has once held.
    pub fn write_to(&self, path: &Path) -> Result<()> {
        io::copy(&mut self.open()?, &mut File::create(path)?)?;
        Ok(())
    }

    fn open(&self) -> Result<Box<dyn Read>> {
        Ok(match self {
            #[cfg(embedded_app)]
            Self::Embedded(compressed) => Box::new(flate2::bufread::GzDecoder::new(*compressed)),
            #[cfg(not(embedded_app))]
            Self::Built(path) => {
                Box::new(File::open(path).context(
                    "only a release build has the app inside it: run `cargo xtask wasm`",
                )?)
            }
            Self::Given(path) => Box::new(
                File::open(path).with_context(|| format!("cannot read {}", path.display()))?,
            ),
        })
    }
}
