//! What is kept of a whole match, across its rooms: who is who, and who sent each token.

use serde_json::Value;

use crate::contract::{Detail, ServerProfile, Tally, Violation};
use crate::net::NodeId;
use crate::roles::server::protocol::Frame;

/// Tokens count up from here, so that no seat or small constant is taken for one.
pub const FIRST_TOKEN: Token = 1001;

pub type Token = u64;

pub struct Offer {
    pub sender: NodeId,
    /// The room's place among those of the match.
    pub room: usize,
    pub is_forged: bool,
    /// Whether the promise `all` covers it.
    pub is_owed: bool,
    /// The first frame that was seen to have it.
    pub frame: Option<i64>,
}

pub struct Books {
    pub profile: ServerProfile,
    pub tally: Tally,
    /// By node.
    pub names: Vec<String>,
    offers: Vec<Offer>,
}

impl Books {
    pub fn new(profile: ServerProfile) -> Self {
        Self {
            profile,
            tally: Tally::default(),
            names: Vec::new(),
            offers: Vec::new(),
        }
    }

    /// This one and all that follow it are *fresh*.
    pub fn next_token(&self) -> Token {
        FIRST_TOKEN + self.offers.len() as Token
    }

    pub fn issue(&mut self, offer: Offer) -> Token {
        let token = self.next_token();
        self.offers.push(offer);
        token
    }

    pub fn offer(&mut self, token: Token) -> Option<&mut Offer> {
        self.offers.get_mut(index_of(token)?)
    }

    pub fn sender(&self, token: Token) -> Option<NodeId> {
        Some(self.offers.get(index_of(token)?)?.sender)
    }

    /// Who has sent a token, if it is one of that player's last two.
    pub fn sender_if_recent(&self, token: Token) -> Option<NodeId> {
        let (offer, later) = self.offers.get(index_of(token)?..)?.split_first()?;
        let mut own = later.iter().filter(|other| other.sender == offer.sender);
        own.nth(1).is_none().then_some(offer.sender)
    }

    /// The oldest token of these senders that is owed, and is in no frame.
    pub fn oldest_owed(&self, senders: &[NodeId]) -> Option<(Token, NodeId)> {
        let is_missing = |offer: &Offer| {
            offer.is_owed && offer.frame.is_none() && senders.contains(&offer.sender)
        };
        let index = self.offers.iter().position(is_missing)?;
        Some((FIRST_TOKEN + index as Token, self.offers[index].sender))
    }

    /// What was on its way when a connection ended may be lost.
    pub fn write_off(&mut self, sender: NodeId) {
        for offer in self
            .offers
            .iter_mut()
            .filter(|offer| offer.sender == sender)
        {
            offer.is_owed = false;
        }
    }
}

fn index_of(token: Token) -> Option<usize> {
    usize::try_from(token.checked_sub(FIRST_TOKEN)?).ok()
}

/// A token may have travelled as text.
pub fn token_in(value: &Value) -> Option<Token> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok())
}

/// Whether it stands for no input at all.
pub fn is_blank(value: &Value) -> bool {
    value.is_null() || token_in(value) == Some(0)
}

pub fn tokens_of(frame: &Frame) -> impl Iterator<Item = Token> {
    frame.inputs.iter().filter_map(|(_, token)| token_in(token))
}

/// A wrong `hello` reads as a bug, so a failure names the declaration that it rests on.
pub fn resting_on(declaration: &str, violation: Violation) -> Violation {
    let evidence = format!("this is a bug only if the driver is right that {declaration}");
    Violation {
        detail: Some(Detail::Evidence(evidence).into()),
        ..violation
    }
}
