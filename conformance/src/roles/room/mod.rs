//! The `room` role.

mod expect;
mod judge;
mod model;
mod protocol;
mod shortcut;

use crate::base::step_text;
use crate::contract::{
    Arrow, ArrowKind, Engine, FindSituations, Generator, Hello, Moment, Role, Stepwise, encoded,
    fuzz, stepwise_situations,
};
use crate::wire::client;

use crate::wire::translator::Translator;
pub use protocol::*;

impl Role for RoomRole {
    type Wire = Self;

    const GENERATORS: &'static [(Engine, Generator<Self>)] = &[
        (Engine::Models, Generator::new(model::generate, 250, 7)),
        (Engine::Fuzz, Generator::new(fuzz::<Self>, 250, 0)),
        (Engine::Pairs, model::pairs::GENERATOR),
    ];
    const SITUATIONS: FindSituations = stepwise_situations::<Self>;
}

impl Stepwise for RoomRole {
    type Judge = judge::RoomJudge;

    fn encoded(config: &Self::Config, step: &Step, hello: &Hello) -> Option<Step> {
        encoded::<Self>(config, step, hello)
    }

    fn translate(reply: &mut Reply, translator: &Translator) {
        let read = |ToSeat { seat, packet }| {
            translator
                .read(&packet)
                .into_iter()
                .map(move |packet| ToSeat { seat, packet })
        };
        reply.send = reply.send.drain(..).flat_map(read).collect();
    }

    fn draw(
        config: &RoomConfig,
        hello: &Hello,
        step: &Step,
        reply: Option<&Reply>,
        moment: &mut Moment,
    ) {
        let (incoming, outgoing) = widest(config, hello);
        let (call, answer) = match step {
            Step::Receive { seat, packet } => {
                let label = packet.show(&incoming);
                let kind = if packet.holds(client::FRAME_REQUEST, &incoming) {
                    ArrowKind::Repair
                } else {
                    ArrowKind::Sent
                };
                (
                    Arrow::new(kind, format!("seat {seat}"), "room", &label),
                    kind,
                )
            }
            _ => (
                Arrow::new(ArrowKind::Call, "host", "room", &step_text(step)),
                ArrowKind::Sent,
            ),
        };
        moment.arrows.push(call);
        for ToSeat { seat, packet } in reply.iter().flat_map(|reply| &reply.send) {
            moment.arrows.push(Arrow::new(
                answer,
                "room",
                format!("seat {seat}"),
                &packet.show(&outgoing),
            ));
        }
    }
}
