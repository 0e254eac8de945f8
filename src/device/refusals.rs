//! The packets that the device did not execute.

use serde::Serialize;

use super::error::PacketError;

/// The limit on the number of distinct refusals of each kind that are retained.
const MAX_REFUSAL_COUNT: usize = 100;

/// One reason for not executing packets, with the position of the first such packet.
#[derive(Clone, Debug, Serialize)]
pub struct Refusal {
    /// The name of the missing feature, or the description of the error.
    pub reason: String,
    /// The index of the submission.
    pub submission: u64,
    /// The index of the packet's header in the submission.
    pub word: usize,
    /// The index of the draw, if the packet is one.
    pub draw: Option<u64>,
    /// The number of packets with this reason.
    pub count: u64,
}

/// The refusals of a session, in the order of their first packets.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Refusals {
    /// The features that the emulator lacks.
    pub unsupported: Vec<Refusal>,
    /// The invalid packets, and those that exceed a limit.
    pub invalid: Vec<Refusal>,
}

impl Refusals {
    /// Returns whether every packet was executed.
    pub fn is_empty(&self) -> bool {
        self.unsupported.is_empty() && self.invalid.is_empty()
    }

    /// Returns one sentence for each refusal, without its position.
    pub fn list_reasons(&self) -> Vec<String> {
        let unsupported = self
            .unsupported
            .iter()
            .map(|refusal| format!("the emulator does not support {}", refusal.reason));
        let invalid = self
            .invalid
            .iter()
            .map(|refusal| format!("invalid command stream: {}", refusal.reason));
        unsupported.chain(invalid).collect()
    }

    /// Returns one sentence for each refusal.
    pub fn list_messages(&self) -> Vec<String> {
        let format_message = |(reason, Refusal { submission, word, draw, count, .. }): (_, &_)| {
            let position = match draw {
                Some(draw) => format!("draw {draw}"),
                None => format!("word {word} of submission {submission}"),
            };
            let others = (*count > 1).then(|| format!(" and {} more", count - 1));
            format!("{reason}, in {position}{}", others.unwrap_or_default())
        };
        let refusals = self.unsupported.iter().chain(&self.invalid);
        self.list_reasons().into_iter().zip(refusals).map(format_message).collect()
    }

    pub(super) fn record_error(
        &mut self,
        error: PacketError,
        submission: u64,
        word: usize,
        draw: Option<u64>,
    ) {
        let (refusals, reason) = match error {
            PacketError::Unsupported(feature) => (&mut self.unsupported, feature),
            PacketError::Invalid(message) => (&mut self.invalid, message),
        };
        if let Some(refusal) = refusals.iter_mut().find(|refusal| refusal.reason == reason) {
            refusal.count += 1;
        } else if refusals.len() < MAX_REFUSAL_COUNT {
            refusals.push(Refusal { reason, submission, word, draw, count: 1 });
        }
    }
}
