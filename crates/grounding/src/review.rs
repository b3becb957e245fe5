//! The flow behind an agent's checked answer: a draft that was written elsewhere, from passages
//! that were found elsewhere.

use futures::StreamExt;
use futures::channel::mpsc;
use futures::future::join;
use whorl_types::Error;
use whorl_types::common::{Caller, Report};
use whorl_types::questions::{Review, Reviewed};

use crate::check::Method;
use crate::delivery::Delivery;
use crate::draft::Draft;
use crate::ports::Ports;
use crate::release::Rules;
use crate::{defaults, plan};

/// Checks the draft, and releases it as [`ask`](crate::ask) would.
pub async fn review(
    ports: Ports,
    caller: Caller,
    review: Review,
) -> Result<(Reviewed, Report), Error> {
    let Review {
        written,
        finish_reason,
        hits,
        checking,
        policy,
    } = review;
    let method = Method::new(ports.settings, &caller, checking)?;
    let rules = Rules {
        policy,
        by_sentence: false,
        not_found: defaults::not_found(&caller, None, &written.question),
        question: written.question,
    };

    let mut report = Report::default();
    let stored = plan::evidence(hits);
    let (delivery, evidence) =
        Delivery::prepare(ports, &caller, method, rules, &stored, &mut report).await?;

    let draft = Draft::known(vec![written.text], finish_reason);
    let (client, pieces) = mpsc::channel(0);
    let (ending, pieces) = join(delivery.run(draft, client, report), pieces.concat()).await;

    let reviewed = Reviewed {
        answer: pieces.into_iter().map(|piece| piece.text).collect(),
        evidence,
        completion: ending.result?,
    };
    Ok((reviewed, ending.report))
}
