//! Counts an answer under its caller's quotas, unless it fails before any of it is shown.

use std::cell::Cell;
use std::rc::Rc;

use futures::{FutureExt, StreamExt};
use whorl_types::Error;
use whorl_types::common::Caller;

use crate::answer::Answer;
use crate::ports::Quotas;

/// `begin` is awaited only once the answer is counted.
pub async fn count(
    quotas: &'static dyn Quotas,
    caller: Caller,
    begin: impl Future<Output = Result<Answer, Error>>,
) -> Result<Answer, Error> {
    quotas.take(&caller).await?;
    let answer = match begin.await {
        Ok(answer) => answer,
        Err(error) => {
            quotas.give_back(&caller).await;
            return Err(error);
        }
    };

    let has_shown = Rc::new(Cell::new(false));
    let note = Rc::clone(&has_shown);
    let pieces = answer.pieces.inspect(move |_| note.set(true));
    let ending = answer.ending.then(async move |ending| {
        if ending.result.is_err() && !has_shown.get() {
            quotas.give_back(&caller).await;
        }
        ending
    });
    Ok(Answer {
        pieces: pieces.boxed_local(),
        ending: ending.boxed_local(),
        ..answer
    })
}
