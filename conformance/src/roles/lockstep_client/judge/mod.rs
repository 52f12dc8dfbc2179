//! The judge of a lockstep client.

mod repair;
mod situations;

use std::collections::{BTreeSet, VecDeque};

use serde_json::json;
use tickspec_proto::{FrameRequest, InputCmd, StateHash};
use tickspec_reference::codec::Frame;
use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use super::{ClientRole, Expect, LockstepClientConfig, NumberedFrame, Reply, Step};
use crate::base::{count, flow};
use crate::contract::{ARBITER, Hello, Judge, Judged, Situations, Tally, Unmet, fail, require};
use crate::roles::shared::{Knowledge, ToServer, meets};
use crate::wire::{ClientMessage, Dialect, FrameList, Reading, ServerMessage, Side};

enum Slot {
    Held(Frame),
    /// With the time at which it became missing or was last asked for, whichever is later.
    Missing {
        since: u64,
        /// The step in which it was last asked for.
        asked_in: Option<u64>,
    },
}

/// What one step sent.
#[derive(Default)]
struct Sent {
    inputs: Vec<InputCmd>,
    requests: Vec<FrameRequest>,
    hashes: Vec<StateHash>,
}

pub struct ClientJudge {
    config: LockstepClientConfig,
    incoming: Dialect,
    outgoing: Dialect,
    /// Whether a datagram may have done what no rule describes.
    is_blind: bool,
    /// The number of this step, and of the last that sent a request.
    step: u64,
    last_request: u64,
    clock: u64,
    next: u64,
    /// The frames from `next` that are in the window and below the horizon.
    slots: VecDeque<Slot>,
    horizon: u64,
    /// What the horizon would be if only stored frames raised it.
    stored_horizon: u64,
    frame_count: Option<u64>,
    /// The requests since the last tick.
    round: Vec<FrameRequest>,
    reported: BTreeSet<(u32, u64)>,
    /// The rule behind the last thing that the client had to ignore. A frame that appears from
    /// nowhere is blamed on it.
    ignored: Rule,
    knowledge: Knowledge,
    sent: Sent,
}

impl Judge<ClientRole> for ClientJudge {
    fn new(config: &LockstepClientConfig, hello: &Hello) -> Self {
        Self {
            config: *config,
            outgoing: Dialect::new(
                if hello.has(ARBITER) {
                    &[1, 2, 3]
                } else {
                    &[1, 2]
                },
                config.seats,
            )
            .in_format(&hello.wire),
            incoming: config.incoming(hello),
            is_blind: false,
            step: 0,
            last_request: 0,
            clock: 0,
            next: 0,
            slots: VecDeque::new(),
            horizon: 0,
            stored_horizon: 0,
            frame_count: None,
            round: Vec::new(),
            reported: BTreeSet::new(),
            ignored: LOCKSTEP_CLIENT_FRAMES_ORDER,
            knowledge: Knowledge::Exact,
            sent: Sent::default(),
        }
    }

    fn judge(&mut self, step: &Step, reply: &Reply, tally: &mut Tally) -> Judged {
        let reading = match step {
            Step::Receive { packet } => packet.read(&self.incoming),
            _ => Reading::Dropped,
        };
        self.is_blind |=
            matches!(reading, Reading::Ambiguous) && self.incoming.has_extras(Side::Server);
        if self.is_blind {
            return Ok(());
        }
        self.step += 1;
        self.decode(&reply.send, tally)?;
        match step {
            Step::Tick { elapsed_ms, input } => {
                self.clock += u64::from(*elapsed_ms);
                self.input(*input, tally)?;
            }
            Step::Receive { .. } => match reading {
                Reading::Regular(message) => match &*message {
                    ServerMessage::Frames(list) => self.store(list, tally),
                    ServerMessage::MatchEnd(end) => self.learn_end(end.frame_count.into(), tally),
                    _ => {}
                },
                Reading::Dropped => self.ignore(LOCKSTEP_CLIENT_PACKET_DROP, tally),
                Reading::Ambiguous => self.knowledge = Knowledge::Lost,
            },
            Step::Consume { limit } => self.consume(*limit as usize, &reply.frames, tally)?,
            Step::ReportHash { frame, hash } => self.report(*frame, *hash, tally)?,
        }
        self.extend_slots();
        self.requests(tally)?;
        if let Step::Tick { .. } = step {
            self.progress(tally)?;
            self.round.clear();
        }
        if let Some(stray) = self
            .sent
            .hashes
            .iter()
            .find(|sent| !self.reported.contains(&(sent.frame, sent.hash)))
        {
            fail!(
                LOCKSTEP_CLIENT_HASH_CONSUMED,
                "only hashes that the game reported for frames that it has consumed",
                flow(stray)
            );
        }
        if !self.knowledge.is_lost() && (self.frame_count.is_some() || reply.finished) {
            let (finished, actual) = (self.frame_count == Some(self.next), reply.finished);
            require!(
                tally,
                LOCKSTEP_CLIENT_END_FINISHED,
                actual == finished,
                "finished: {finished}",
                "finished: {actual}"
            );
        }
        Ok(())
    }

    fn situations(&self, step: &Step) -> Situations {
        situations::of(self, step)
    }

    fn meets(&self, _: &Step, reply: &Reply, expect: &Expect) -> Result<(), Unmet> {
        if self.is_blind {
            return Ok(());
        }
        let was_asked = |frame: u32| {
            let slot = u64::from(frame)
                .checked_sub(self.next)
                .and_then(|index| self.slots.get(index as usize));
            matches!(slot, Some(&Slot::Missing { since, asked_in: Some(_) }) if !self.is_overdue(since))
        };
        let asked: Vec<_> = expect
            .asked
            .iter()
            .flatten()
            .filter(|&&(from, to)| (from..=to).all(was_asked))
            .collect();
        // After the end a client may send no input, and any hash may be sent again.
        let input = self
            .sent
            .inputs
            .last()
            .map(|command| command.input)
            .or(expect.input.filter(|_| self.frame_count.is_some()));
        let hashes = expect
            .hashes
            .as_ref()
            .filter(|hashes| hashes.iter().all(|hash| self.sent.hashes.contains(hash)));
        let actual = json!({
            "input": input,
            "frames": reply.frames,
            "consumed": reply.frames.len(),
            "finished": reply.finished,
            "hashes": hashes.unwrap_or(&self.sent.hashes),
            "asked": asked,
            "quiet": self.sent.requests.is_empty(),
        });
        meets(expect, &actual)
    }
}

impl ClientJudge {
    fn decode(&mut self, send: &[ToServer], tally: &mut Tally) -> Judged {
        self.sent = Sent::default();
        for sent in send {
            for message in sent.decode(&self.outgoing, LOCKSTEP_CLIENT_SEND_VALID, tally)? {
                match message {
                    ClientMessage::InputCmd(command) => self.sent.inputs.push(command),
                    ClientMessage::FrameRequest(request) => self.sent.requests.push(request),
                    ClientMessage::StateHash(hash) => self.sent.hashes.push(hash),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn input(&self, input: u32, tally: &mut Tally) -> Judged {
        let sent = &self.sent.inputs;
        let may_stop = self.frame_count.is_some() || self.knowledge.is_lost();
        let holds =
            (may_stop || !sent.is_empty()) && sent.iter().all(|command| command.input == input);
        require!(
            tally,
            LOCKSTEP_CLIENT_INPUT_EVERY_TICK,
            holds,
            "an input_cmd with input {input}",
            flow(sent)
        );
        let has_index = self
            .outgoing
            .format
            .as_ref()
            .is_none_or(|format| format.has_frame_index());
        for &InputCmd { frame_index, .. } in sent.iter().filter(|_| has_index) {
            let next = self.next;
            require!(
                tally,
                LOCKSTEP_CLIENT_INPUT_FRAME_INDEX,
                u64::from(frame_index) == next,
                "frame_index: {next}",
                "frame_index: {frame_index}"
            );
        }
        Ok(())
    }

    fn ignore(&mut self, rule: Rule, tally: &mut Tally) {
        self.ignored = rule;
        tally.exercise(rule);
    }

    fn extend_slots(&mut self) {
        let wanted = self
            .horizon
            .saturating_sub(self.next)
            .min(self.config.window.into());
        let since = self.clock;
        self.slots.resize_with(wanted as usize, || Slot::Missing {
            since,
            asked_in: None,
        });
    }

    fn store(&mut self, list: &FrameList, tally: &mut Tally) {
        if self.knowledge.is_lost() {
            return;
        }
        if list.frames.is_empty() {
            return self.ignore(LOCKSTEP_CLIENT_WINDOW_BOUND, tally);
        }
        self.horizon = self.frame_count.unwrap_or(self.horizon.max(list.end()));
        self.extend_slots();
        for (number, frame) in list.numbered() {
            let Some(index) = number.checked_sub(self.next) else {
                continue;
            };
            match self.slots.get_mut(index as usize) {
                Some(slot @ Slot::Missing { .. }) => {
                    *slot = Slot::Held(frame.clone());
                    self.stored_horizon = self.stored_horizon.max(number + 1);
                }
                Some(Slot::Held(_)) => {}
                None if number >= self.horizon => self.ignore(LOCKSTEP_CLIENT_END_COUNT, tally),
                None => self.ignore(LOCKSTEP_CLIENT_WINDOW_BOUND, tally),
            }
        }
    }

    fn learn_end(&mut self, frame_count: u64, tally: &mut Tally) {
        self.ignore(LOCKSTEP_CLIENT_END_COUNT, tally);
        if self.frame_count.is_none() && frame_count >= self.next && !self.knowledge.is_lost() {
            self.frame_count = Some(frame_count);
            self.horizon = frame_count;
        }
    }

    fn consume(&mut self, limit: usize, given: &[NumberedFrame], tally: &mut Tally) -> Judged {
        require!(
            tally,
            LOCKSTEP_CLIENT_FRAMES_ORDER,
            given.len() <= limit,
            format!("at most {}", count(limit as u64, "frame")),
            flow(&given)
        );
        for NumberedFrame { frame, inputs } in given {
            let next = self.next;
            require!(
                tally,
                LOCKSTEP_CLIENT_FRAMES_ORDER,
                u64::try_from(*frame) == Ok(next),
                "frame {next}, if any",
                "frame {frame}"
            );
            match self.slots.pop_front() {
                Some(Slot::Held(first)) => {
                    require!(
                        tally,
                        LOCKSTEP_CLIENT_FRAMES_CONTENT,
                        inputs
                            .iter()
                            .copied()
                            .eq(first.iter().map(|&word| i64::from(word))),
                        "frame {frame} is {first:?}",
                        "frame {frame} is {inputs:?}"
                    );
                    tally.exercise(LOCKSTEP_CLIENT_WINDOW_STORE);
                }
                _ if self.knowledge.is_lost() => {}
                _ => fail!(
                    self.ignored,
                    "no frame {frame}, since the client does not hold it",
                    "frame {frame} is given as {inputs:?}"
                ),
            }
            self.next += 1;
        }
        if given.len() < limit
            && !self.knowledge.is_lost()
            && matches!(self.slots.front(), Some(Slot::Held(_)))
        {
            fail!(
                LOCKSTEP_CLIENT_WINDOW_STORE,
                format!("frame {} is given, since it has arrived", self.next),
                format!("only {}", count(given.len() as u64, "frame"))
            );
        }
        Ok(())
    }

    fn report(&mut self, frame: u32, hash: u64, tally: &mut Tally) -> Judged {
        if u64::from(frame) >= self.next {
            tally.exercise(LOCKSTEP_CLIENT_HASH_CONSUMED);
            return Ok(());
        }
        self.reported.insert((frame, hash));
        let wanted = StateHash { frame, hash };
        require!(
            tally,
            LOCKSTEP_CLIENT_HASH_REPORT,
            self.sent.hashes.contains(&wanted),
            format!("state_hash: {}", flow(&wanted)),
            flow(&self.sent.hashes)
        );
        Ok(())
    }
}
