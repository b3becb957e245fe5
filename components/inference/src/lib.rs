//! Binds `whorl-encoders` to the mounted files. An instance opens each model when it is first
//! needed.

mod bindings {
    whorl_types::bindings!("whorl:inference/inference", {
        "whorl:types/common@0.1.0": common,
        "whorl:types/inference@0.1.0": inference,
    });
}

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::thread::LocalKey;

use bindings::exports::whorl::inference::{encoders, model_files};
use whorl_encoders::{Embedder, Entailer};
use whorl_guest::WASI;
use whorl_ports::TimeSlice;
use whorl_types::inference::{Embedded, Entailment, PremiseAndClaim};
use whorl_types::{Error, Result};
use whorl_weights::{EMBEDDING, ENTAILMENT, FileError, MODELS, MOUNT, Model, ModelFile};

pub struct Component;

#[cfg(target_arch = "wasm32")]
bindings::export!(Component with_types_in bindings);

thread_local! {
    static EMBEDDER: OnceCell<Rc<Embedder>> = const { OnceCell::new() };
    static ENTAILER: OnceCell<Rc<Entailer>> = const { OnceCell::new() };

    /// The first block of each model that has not been verified. Probes at one time share the work.
    static UNVERIFIED: RefCell<BTreeMap<&'static str, usize>> = RefCell::default();
}

impl encoders::Guest for Component {
    async fn embed(texts: Vec<String>) -> Result<Vec<Embedded>> {
        let mut slice = TimeSlice::start(WASI);
        let embedder = opened(&EMBEDDER, Embedder::open)?;
        embedder
            .embed(&texts, &mut slice)
            .await
            .map_err(misconfigured)
    }

    async fn entail(pairs: Vec<PremiseAndClaim>) -> Result<Vec<Entailment>> {
        let mut slice = TimeSlice::start(WASI);
        let entailer = opened(&ENTAILER, Entailer::open)?;
        entailer
            .entail(&pairs, &mut slice)
            .await
            .map_err(misconfigured)
    }
}

impl model_files::Guest for Component {
    fn present() -> (bool, bool) {
        let is_there = |model: &Model| Path::new(MOUNT).join(model.file_name()).exists();
        (is_there(&EMBEDDING), is_there(&ENTAILMENT))
    }

    async fn verify() -> Result<Vec<String>> {
        let mut missing = Vec::new();
        for model in MODELS {
            match verify(model).await {
                Err(error @ FileError::Missing(_)) => missing.push(error.to_string()),
                verified => verified.map_err(misconfigured)?,
            }
        }
        // To have none is a choice.
        if missing.len() == MODELS.len() {
            missing.clear();
        }
        Ok(missing)
    }
}

async fn verify(model: &'static Model) -> Result<(), FileError> {
    let file = ModelFile::open(model, Path::new(MOUNT))?;
    let unverified = || UNVERIFIED.with_borrow(|all| all.get(model.name()).copied().unwrap_or(0));
    while let Some(next) = file.verify_from(unverified())? {
        UNVERIFIED.with_borrow_mut(|all| all.insert(model.name(), next));
        WASI.yield_now().await;
    }
    Ok(())
}

fn opened<T>(
    cell: &'static LocalKey<OnceCell<Rc<T>>>,
    open: fn(&Path) -> Result<T, FileError>,
) -> Result<Rc<T>> {
    cell.with(|cell| match cell.get() {
        Some(model) => Ok(Rc::clone(model)),
        None => {
            let model = open(Path::new(MOUNT)).map_err(misconfigured)?;
            Ok(Rc::clone(cell.get_or_init(|| Rc::new(model))))
        }
    })
}

fn misconfigured(error: FileError) -> Error {
    Error::Misconfigured(error.to_string())
}
