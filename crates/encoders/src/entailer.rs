//! Whether a claim follows from a premise.

use std::path::Path;

use whorl_ports::TimeSlice;
use whorl_types::inference::{Entailment, PremiseAndClaim};
use whorl_weights::{CLASSES, Classifier, ENTAILMENT, FileError};

use crate::encoder::{Encoder, Layers};
use crate::kernel::apply;
use crate::math;
use crate::tokenizer::BytePairs;

/// One before the premise, two between it and the claim, and one after.
const MARKS: usize = 4;

/// For a claim that is too long to be read whole, since its end could say anything.
const UNDECIDED: Entailment = Entailment {
    entailed: 0.0,
    contradicted: 0.0,
    neither: 1.0,
};

/// The entailment model. Its layers take 43 MB, so it reads them anew for each call.
pub struct Entailer {
    encoder: Encoder,
    classifier: Classifier,
    tokenizer: BytePairs,
}

impl Entailer {
    /// From its file in a folder.
    pub fn open(folder: &Path) -> Result<Self, FileError> {
        let encoder = Encoder::open(&ENTAILMENT, folder, Layers::Dropped)?;
        let tokenizer = BytePairs::new(&encoder.file.vocabulary()?);
        Ok(Self {
            tokenizer: tokenizer.ok_or_else(|| FileError::Altered(ENTAILMENT.file_name()))?,
            classifier: encoder.file.classifier()?,
            encoder,
        })
    }

    /// One result for each pair. A premise is cut to the room that its claim leaves.
    pub async fn entail(
        &self,
        pairs: &[PremiseAndClaim],
        slice: &mut TimeSlice,
    ) -> Result<Vec<Entailment>, FileError> {
        let mut joined = Vec::new();
        for pair in pairs {
            joined.push(self.join(pair));
            slice.yield_if_spent().await;
        }

        let readable = Vec::from_iter(joined.iter().flatten().cloned());
        let mut encoded = self.encoder.encode(&readable, slice).await?.into_iter();
        let results = joined.into_iter().map(|ids| {
            let tokens = ids.and_then(|_| encoded.next());
            tokens
                .and_then(|tokens| self.classify(&tokens))
                .unwrap_or(UNDECIDED)
        });
        Ok(results.collect())
    }

    fn join(&self, PremiseAndClaim { premise, claim }: &PremiseAndClaim) -> Option<Vec<u32>> {
        let room = ENTAILMENT.most_tokens - MARKS;
        let claim = Some(self.tokenizer.encode(claim, room / 2))
            .filter(|it| !it.is_cut)?
            .ids;
        let premise = self.tokenizer.encode(premise, room - claim.len()).ids;
        let (start, end) = (vec![BytePairs::START], vec![BytePairs::END]);
        Some([start, premise, end.repeat(2), claim, end].concat())
    }

    fn classify(&self, tokens: &[f32]) -> Option<Entailment> {
        let mut hidden = apply(&self.classifier.hidden, tokens.get(..ENTAILMENT.width)?);
        hidden.iter_mut().for_each(|number| *number = number.tanh());

        let mut shares = apply(&self.classifier.output, &hidden);
        shares
            .iter_mut()
            .skip(CLASSES)
            .for_each(|padding| *padding = f32::MIN);
        math::softmax(&mut shares);
        let [contradicted, entailed, neither]: [f32; CLASSES] = *shares.first_chunk()?;
        Some(Entailment {
            entailed,
            contradicted,
            neither,
        })
    }
}
