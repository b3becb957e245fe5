//! The table `[memory]`.

use serde::Deserialize;
use whorl_types::common::Room;
use whorl_types::settings::{self, Chunking, Fusion, Reranker};

use crate::error::ConfigError;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Memory {
    chunk_size: Option<u32>,
    chunk_overlap: Option<u32>,
    fusion: Option<FusionName>,
    rrf_k: Option<u32>,
    pub rerank_model: Option<String>,
    pub rerank_chat_model: Option<String>,
    embedding_batch: Option<u32>,
    query_prefix: Option<String>,
    document_prefix: Option<String>,
    max_bytes: Option<u64>,
    max_documents: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum FusionName {
    Scores,
    Rrf,
}

fn refuse<T>(key: &str, problem: impl std::fmt::Display) -> Result<T, ConfigError> {
    Err(ConfigError::at_key(
        &format!("memory.{key}"),
        problem.to_string(),
    ))
}

fn within(key: &str, value: u32, lowest: u32, highest: u32) -> Result<u32, ConfigError> {
    if (lowest..=highest).contains(&value) {
        Ok(value)
    } else {
        refuse(key, format!("it must be from {lowest} to {highest}"))
    }
}

impl Memory {
    pub fn resolve(&self) -> Result<settings::Memory, ConfigError> {
        let size = within("chunk_size", self.chunk_size.unwrap_or(1200), 16, 100_000)?;
        let overlap = self.chunk_overlap.unwrap_or(200);
        if overlap >= size {
            return refuse(
                "chunk_overlap",
                format!("{overlap} must be less than chunk_size, {size}"),
            );
        }
        Ok(settings::Memory {
            chunking: Chunking { size, overlap },
            fusion: match (&self.fusion, self.rrf_k) {
                (Some(FusionName::Rrf), k) => Fusion::Ranks(k.unwrap_or(whorl_types::RRF_K)),
                (_, None) => Fusion::Scores,
                (_, Some(_)) => return refuse("rrf_k", "it needs fusion = \"rrf\""),
            },
            reranker: match (self.rerank_model.clone(), self.rerank_chat_model.clone()) {
                (Some(_), Some(_)) => {
                    return refuse("rerank_chat_model", "set either it or `rerank_model`");
                }
                (endpoint, chat) => endpoint
                    .map(Reranker::Endpoint)
                    .or(chat.map(Reranker::Chat)),
            },
            // Text Embeddings Inference takes no more unless it is told to.
            embedding_batch: within(
                "embedding_batch",
                self.embedding_batch.unwrap_or(32),
                1,
                2048,
            )?,
            query_prefix: self.query_prefix.clone().unwrap_or_default(),
            document_prefix: self.document_prefix.clone().unwrap_or_default(),
            room: Room {
                bytes: self.max_bytes,
                documents: self.max_documents,
            },
        })
    }
}
