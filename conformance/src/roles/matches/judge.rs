//! What the driver of a simulated match asks of its judge.

use super::{Deadlines, MatchRole, NodeConfig};
use crate::contract::{Halt, Hello, Judged, MatchConfig, MatchRecord, Protocol, Tally, Trace};
use crate::net::{Cue, Gait, Ms, Network, NodeId, Packet, Sending, Standing, Step, Turn};

pub type RequestOf<J> = <<J as MatchJudge>::Wire as Protocol>::Request;
pub type ReplyOf<J> = <<J as MatchJudge>::Wire as Protocol>::Reply;

/// What the driver is to do next.
#[derive(Clone, Copy, PartialEq)]
pub enum Next {
    /// Play a tick of the schedule.
    Tick,
    /// Play a tick in which the schedule's clock stands still.
    Wait,
    /// Count the schedule's ticks from here. It comes once, before any [`Next::Tick`].
    StartSchedule,
    EndMatch,
}

/// What the driver reads in a node's reply.
pub trait Answer {
    fn packets(&mut self) -> &mut Vec<Packet>;

    /// What the node has done besides sending, for the diagram.
    fn deed(&self) -> Option<String>;
}

/// Follows one match. It says what the nodes are asked, and when the match has shown enough. The
/// nodes, their clocks, their presence and the network are the driver's.
pub trait MatchJudge {
    type Role: MatchRole;
    type Wire: Protocol<Setup = NodeConfig, Reply: Answer>;

    /// Whether each node's clock starts at a time of its own, whatever the netcode declares.
    const HAS_OWN_CLOCKS: bool;

    /// Adds what the reference declares.
    fn declare_reference(hello: &mut Hello);

    fn new(config: MatchConfig, hello: &Hello, network: &Network, deadlines: Deadlines) -> Self;

    /// The match is measured on the user's own network, where less is promised.
    fn only_measure(&mut self);

    /// Has it measure how well the match plays once it has recovered, until that is as well as in its
    /// *twin*, where nothing goes wrong. The twin itself is measured once.
    fn measure(&mut self, twin: Option<&MatchRecord>);

    fn next(&mut self, now: Ms, network: &Network, tally: &mut Tally) -> Judged<Next>;

    /// How a node's time passes in this tick.
    fn gait(&self, _node: NodeId) -> Gait {
        Gait::Usual
    }

    /// Whether the settings that are due may change in this tick.
    fn may_change_settings(&self) -> bool;

    /// Is told that a player is taken away, or comes back.
    fn turn(&mut self, player: NodeId, turn: Turn, now: Ms, network: &Network);

    /// Whether a player who has been away is playing again.
    fn is_back(&self, player: NodeId, network: &Network) -> bool;

    /// What a node is asked in one step. With none, it does not get the step.
    fn request(
        &mut self,
        node: NodeId,
        cue: Cue,
        now: Ms,
        network: &Network,
    ) -> Option<RequestOf<Self>>;

    /// Judges one reply of each node that has had a step. A tick has as many such rounds as any node has frames in it.
    fn judge(
        &mut self,
        replies: &mut [(NodeId, ReplyOf<Self>)],
        now: Ms,
        network: &Network,
        tally: &mut Tally,
    ) -> Result<(), Halt>;

    /// Takes the place of [`Self::judge`] once nothing more can be judged, and keeps the players going.
    fn follow(&mut self, replies: &[(NodeId, ReplyOf<Self>)], now: Ms, network: &Network);

    fn standing(&self, node: NodeId) -> Standing;

    /// Is told what the network does to each packet.
    fn sent(&mut self, _sending: Sending<'_>, _now: Ms) {}

    /// What a node is told to do in a step, for the diagram.
    fn order(_request: &RequestOf<Self>) -> Option<String> {
        None
    }

    /// Adds what else a report is to draw of the match, as it stands.
    fn illustrate(&self, _trace: &mut Trace) {}

    /// Adds how well the match was played to what the network did.
    fn record(self, record: &mut MatchRecord, now: Ms, network: &Network);

    /// Compares a match that has ended with a twin as long as itself. `twin` plays one with these steps,
    /// and gives no record if it fails.
    fn judge_beside_twin(
        config: MatchConfig,
        record: &MatchRecord,
        twin: impl FnMut(Vec<Step>) -> Result<Option<MatchRecord>, Halt>,
        tally: &mut Tally,
    ) -> Result<(), Halt>;
}
