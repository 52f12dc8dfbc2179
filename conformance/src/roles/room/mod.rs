//! The `room` role.

mod expect;
mod judge;
mod model;
mod protocol;
mod shortcut;

use std::sync::Arc;

use tickspec_reference::room;

use crate::base::step_text;
use crate::contract::{
    Arrow, ArrowKind, Engine, FindSituations, Generator, Hello, Moment, Protocol, Role, Shortcut,
    Stepwise, encoded, fuzz, stepwise_situations,
};
use crate::roles::translated::Translated;
use crate::wire::translator::Translator;
use crate::wire::{Dialect, Format, SERVER_ALL, client};
pub use protocol::{Reply, Room, RoomConfig, RoomRole, Step, ToSeat, widest};

impl Protocol for RoomRole {
    const NAME: &'static str = "room";

    const SHORTCUT: Option<Shortcut<Self>> = Some(shortcut::SHORTCUT);
    type Setup = RoomConfig;
    type Request = Step;
    type Reply = Reply;
    type Api = dyn Room;

    fn drive(room: &mut Self::Api, step: &Step) -> Reply {
        let sent = match step {
            Step::Start => {
                room.start();
                Vec::new()
            }
            Step::Tick => room.tick(),
            Step::End => room.end(),
            Step::Kick { seat } => room.kick(*seat),
            Step::Receive { seat, packet } => room.receive(*seat, &packet.datagram()),
        };
        sent.into()
    }

    fn translated(own: Box<dyn Room>, config: &RoomConfig, format: &Arc<Format>) -> Box<dyn Room> {
        let dialect = Dialect::new(SERVER_ALL, config.seats).in_format(&Some(format.clone()));
        Box::new(Translated { own, dialect })
    }

    fn reference(config: &RoomConfig) -> Result<Box<dyn Room>, String> {
        Ok(Box::new(
            room::Room::new((*config).into()).map_err(|error| error.to_string())?,
        ))
    }
}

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
