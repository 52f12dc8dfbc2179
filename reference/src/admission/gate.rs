//! The server's side of admission.

use std::hash::{Hash, Hasher};

use siphasher::sip::SipHasher24;
use tickspec_proto::client_packet::Msg as ClientMsg;
use tickspec_proto::server_packet::Msg as ServerMsg;
use tickspec_proto::{Challenge, Join, Refusal, Welcome};

use super::Refused;
use crate::codec::{self, MAX_SEATS};

/// What to do with a datagram.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Admitted {
    /// Pass it on, as coming from this seat.
    Seat(usize),
    /// Send this back to its address.
    Reply(Vec<u8>),
    /// Nothing.
    Dropped,
}

#[derive(Clone, Debug)]
struct Holder<A> {
    address: A,
    key: u64,
    epoch: u32,
}

/// Maps addresses of any type `A` to seats.
#[derive(Clone, Debug)]
pub struct Gate<A> {
    secret: [u8; 16],
    token: Vec<u8>,
    welcome: Welcome,
    holders: Vec<Holder<A>>,
}

impl<A: Hash + Eq> Gate<A> {
    /// `welcome` describes the match. `secret` must be random, since cookies are made from it.
    pub fn new(welcome: Welcome, token: &[u8], secret: [u8; 16]) -> Self {
        Self {
            secret,
            token: token.to_vec(),
            welcome,
            holders: Vec::new(),
        }
    }

    /// Takes a datagram from an address.
    pub fn receive(&mut self, from: A, datagram: &[u8]) -> Admitted {
        // [admission.address.seat]
        let Some(ClientMsg::Join(join)) = codec::decode_client(datagram) else {
            return self
                .seat_at(&from)
                .map_or(Admitted::Dropped, Admitted::Seat);
        };
        if join.key == 0 {
            return Admitted::Dropped;
        }
        // [admission.address.proof] A `Join` with a key has at least 11 bytes, and a `Challenge` at most 11.
        let cookie = self.keyed_hash(("cookie", &from));
        let answer = if join.cookie != cookie {
            ServerMsg::Challenge(Challenge { cookie })
        } else {
            match self.admit(from, &join) {
                Ok(Some(seat)) => ServerMsg::Welcome(Welcome {
                    seat: seat as u32,
                    ..self.welcome
                }),
                Ok(None) => return Admitted::Dropped,
                Err(refused) => ServerMsg::Refusal(Refusal {
                    reason: refused as u32,
                }),
            }
        };
        Admitted::Reply(codec::encode_server(answer))
    }

    fn admit(&mut self, address: A, join: &Join) -> Result<Option<usize>, Refused> {
        // [admission.join.token] Comparing hashes keeps the time from showing how much of it is right.
        if self.keyed_hash(&join.token) != self.keyed_hash(&self.token) {
            return Err(Refused::Token);
        }
        let held_here = self.seat_at(&address);
        let seat = match self
            .holders
            .iter()
            .position(|holder| holder.key == join.key)
        {
            // [admission.join.rejoin]
            Some(seat) if held_here == Some(seat) => seat,
            Some(seat) if join.epoch <= self.holders[seat].epoch => return Ok(None),
            // [admission.join.seat]
            _ if held_here.is_some() => return Err(Refused::NoSeat),
            Some(seat) => seat,
            None if self.is_full() => return Err(Refused::NoSeat),
            None => {
                self.holders.push(Holder {
                    address,
                    key: join.key,
                    epoch: join.epoch,
                });
                return Ok(Some(self.holders.len() - 1));
            }
        };
        let holder = &mut self.holders[seat];
        *holder = Holder {
            address,
            key: join.key,
            epoch: holder.epoch.max(join.epoch),
        };
        Ok(Some(seat))
    }

    fn keyed_hash(&self, value: impl Hash) -> u64 {
        let mut hasher = SipHasher24::new_with_key(&self.secret);
        value.hash(&mut hasher);
        hasher.finish()
    }

    fn seat_at(&self, address: &A) -> Option<usize> {
        self.holders
            .iter()
            .position(|holder| holder.address == *address)
    }

    /// Whether every seat is held.
    pub fn is_full(&self) -> bool {
        self.holders.len() >= MAX_SEATS.min(self.welcome.seats as usize)
    }

    /// Where a seat's packets go, if it is held.
    pub fn address_of(&self, seat: usize) -> Option<&A> {
        self.holders.get(seat).map(|holder| &holder.address)
    }
}
