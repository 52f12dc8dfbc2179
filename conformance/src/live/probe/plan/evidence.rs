//! What the probe concludes from an answer that never comes.
//!
//! A missing answer may be loss, so each request goes out again beside a *control*: a datagram of
//! another kind that does get an answer. Both cross the same network, in random order. If
//! [`EVIDENCE`] controls come back and not one answer, the chance that loss did it is about one in
//! 2 to that power.

use tickspec_proto::FrameRequest;
use tickspec_spec::rules::*;

use super::{Ask, CONTROL, EVIDENCE, Kind, Plan};
use crate::contract::{Judged, fail};
use crate::observe::room::Seen;
use crate::wire::FrameList;

impl Plan {
    pub fn receive(&mut self, socket: usize, datagram: &[u8]) {
        if self.violation.is_none() {
            let seen = self.watch.receive(socket, datagram);
            self.violation = seen
                .and_then(|seen| seen.iter().try_for_each(|seen| self.weigh(socket, seen)))
                .err();
        }
    }

    fn weigh(&mut self, socket: usize, seen: &Seen) -> Judged {
        let (list, published) = (&seen.list, self.watch.published());
        if seen.may_be_repair && list.first_frame == CONTROL {
            self.weigh_control_repair(socket)?;
        }
        if socket != self.asker {
            return Ok(());
        }
        // While any repair comes, a budget may be what holds the others back.
        let is_news = list.end() == published && seen.may_be_tail;
        let is_control = self.watch.is_opaque()
            && !is_news
            && (list.first_frame, list.frames.len()) == (CONTROL, 1);
        if seen.may_be_repair && !is_news && !is_control && !self.asks.is_empty() {
            let waiting = self.asks.len();
            let answered = self.asks.extract_if(.., |ask| {
                (u64::from(list.first_frame)..list.end()).contains(&ask.frame)
            });
            for ask in answered {
                self.watch.tally.exercise(ask.rule);
            }
            if self.asks.len() < waiting || self.asks.iter().all(|ask| ask.rule != ROOM_BUDGET_FULL)
            {
                self.reset_evidence();
            }
        }
        if self.watch.is_opaque() {
            self.count_opaque_control(list, is_news, is_control);
        } else if let Some((seat, _)) = self.watch.sockets[socket].seat {
            self.count_inputs(list, is_news, seat);
        }
        self.conclude()
    }

    /// Where no seat shows, a control is a repair of one frame, or a word that turns up in a frame's
    /// bytes. Two repairs count as one, since a copy cannot be told from another.
    fn count_opaque_control(&mut self, list: &FrameList, is_news: bool, is_control: bool) {
        self.controls += u32::from(is_control);
        self.evidence += u32::from(is_control && self.controls.is_multiple_of(2));
        let newest = list.frames.last().filter(|_| is_news).into_iter().flatten();
        let frame: Vec<u8> = newest.map(|&byte| byte as u8).collect();
        let shows = |word: u32| {
            let mut varint = Vec::new();
            prost::encoding::encode_varint(word.into(), &mut varint);
            let forms = [
                &word.to_le_bytes()[..],
                &word.to_be_bytes(),
                &varint,
                word.to_string().as_bytes(),
            ]
            .map(<[u8]>::to_vec);
            forms
                .iter()
                .any(|form| memchr::memmem::find(&frame, form).is_some())
        };
        let is_fresh = |word: &u32, round: u32| {
            round >= self.evidence_round && self.watch.senders.get(word) == Some(&self.asker)
        };
        let shown = self
            .words
            .iter()
            .find(|&(word, &(round, _))| is_fresh(word, round) && shows(*word));
        if let Some((&word, _)) = shown {
            self.words.remove(&word);
            self.evidence += 1;
        }
    }

    fn count_inputs(&mut self, list: &FrameList, is_news: bool, seat: usize) {
        let kind_of = |word: u32| {
            if word == 0 {
                Some(Kind::Zero)
            } else {
                self.words.get(&word).map(|&(_, kind)| kind)
            }
        };
        if let Some(&kind) = self.kinds.last().filter(|&&kind| {
            is_news
                && list
                    .frames
                    .iter()
                    .any(|frame| kind_of(frame[seat]) == Some(kind))
        }) {
            self.watch.tally.exercise(kind.rule());
            self.kinds.pop();
            self.reset_evidence();
        }
        // A control is one trip each way: a plain input, in the tail of the very frame that took
        // it.
        let word = list.frames[list.frames.len() - 1][seat];
        let is_first_showing = list
            .end()
            .checked_sub(2)
            .and_then(|before| self.watch.history.get(&before))
            .is_some_and(|before| before[seat] != word);
        if is_news
            && is_first_showing
            && self
                .words
                .get(&word)
                .is_some_and(|&(round, kind)| kind == Kind::Plain && round >= self.evidence_round)
        {
            self.words.remove(&word);
            self.evidence += 1;
        }
    }

    fn conclude(&self) -> Judged {
        match (self.asks.first(), self.kinds.last()) {
            _ if self.evidence < EVIDENCE => Ok(()),
            (
                Some(Ask {
                    rule,
                    request: FrameRequest { from, to },
                    frame,
                    ..
                }),
                _,
            ) => {
                fail!(
                    *rule,
                    "frame {frame}, in answer to the request {from}..={to}",
                    "it never came, while {EVIDENCE} other packets sent beside the requests had their effect"
                )
            }
            (_, Some(kind)) => fail!(
                kind.rule(),
                format!("an input {} is taken", kind.describe()),
                "none was, while {EVIDENCE} ordinary inputs sent among them were"
            ),
            _ => Ok(()),
        }
    }

    /// For a socket whose inputs or tails do not show, repairs are the control.
    fn weigh_control_repair(&mut self, socket: usize) -> Judged {
        let repairs = self.unmatched_repairs.entry(socket).or_default();
        *repairs += 1;
        // Twice the usual, since a copy of a repair cannot be told from another.
        match &self.watch.sockets[socket] {
            _ if *repairs < 2 * EVIDENCE => Ok(()),
            own if own.tails == 0 => fail!(
                ROOM_TAIL_EVERYONE,
                "socket {socket} is sent tails",
                "it got none, while {repairs} of its requests were answered"
            ),
            _ if !self.watch.is_seated(socket) => fail!(
                ROOM_INPUT_LATEST,
                "socket {socket}'s inputs appear in frames",
                "none did, while {repairs} of its requests were answered"
            ),
            _ => Ok(()),
        }
    }
}
