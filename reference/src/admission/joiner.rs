//! The client's side of admission.

use tickspec_proto::client_packet::Msg as ClientMsg;
use tickspec_proto::server_packet::Msg as ServerMsg;
use tickspec_proto::{Join, Welcome};

use super::Refused;
use crate::codec;

const RETRY_MS: u32 = 200;
const SILENCE_MS: u32 = 1000;

/// What a client needs in order to get its seat back. Keep it secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket {
    /// A random number that is not zero.
    pub key: u64,
    /// 0 for a new client.
    pub epoch: u32,
}

/// Gets a seat, and keeps it across changes of address.
#[derive(Clone, Debug)]
pub struct Joiner {
    join: Join,
    outcome: Option<Result<Welcome, Refused>>,
    /// Milliseconds until the `Join` is sent again, while it awaits an answer.
    retry_in: Option<u32>,
    silent_for: u32,
}

impl Joiner {
    /// Starts to join. The first tick sends a `Join`.
    pub fn new(Ticket { key, epoch }: Ticket, token: &[u8]) -> Self {
        Self {
            join: Join {
                key,
                cookie: 0,
                token: token.to_vec(),
                epoch,
            },
            outcome: None,
            retry_in: Some(0),
            silent_for: 0,
        }
    }

    /// Advances the clock, and returns the `Join` to send, if one is due.
    pub fn tick(&mut self, elapsed_ms: u32) -> Option<Vec<u8>> {
        // [admission.client.retry]
        self.silent_for = self.silent_for.saturating_add(elapsed_ms);
        if self.silent_for >= SILENCE_MS {
            self.join.epoch = self.join.epoch.saturating_add(1);
            (self.retry_in, self.silent_for) = (Some(0), 0);
        }
        let retry_in = self.retry_in?.saturating_sub(elapsed_ms);
        self.retry_in = Some(retry_in);
        (retry_in == 0).then(|| self.send())
    }

    /// Takes any datagram from the server, and returns the `Join` that answers a `Challenge`.
    pub fn receive(&mut self, datagram: &[u8]) -> Option<Vec<u8>> {
        self.silent_for = 0;
        self.retry_in?;
        self.outcome = Some(match codec::decode_server(datagram)? {
            ServerMsg::Challenge(challenge) => {
                self.join.cookie = challenge.cookie;
                return Some(self.send());
            }
            ServerMsg::Welcome(welcome) => Ok(welcome),
            ServerMsg::Refusal(refusal) if refusal.reason == Refused::Token as u32 => {
                Err(Refused::Token)
            }
            ServerMsg::Refusal(_) => Err(Refused::NoSeat),
            _ => return None,
        });
        self.retry_in = None;
        None
    }

    fn send(&mut self) -> Vec<u8> {
        self.retry_in = Some(RETRY_MS);
        codec::encode_client(ClientMsg::Join(self.join.clone()))
    }

    /// The server's latest answer, once there is one.
    pub fn outcome(&self) -> Option<Result<Welcome, Refused>> {
        self.outcome
    }

    /// The ticket with which another `Joiner` takes this one's seat over.
    pub fn successor(&self) -> Ticket {
        Ticket {
            key: self.join.key,
            epoch: self.join.epoch.saturating_add(1),
        }
    }
}
