//! The `lockstep_client` role.

mod judge;
mod model;
mod protocol;

use super::shared::ToServer;
use crate::base::{flow, step_text};
use std::sync::Arc;

use tickspec_reference::lockstep_client as reference;

use crate::contract::{
    Arrow, ArrowKind, Engine, FindSituations, Generator, Hello, Moment, Protocol, Role, Stepwise,
    encoded, fuzz, stepwise_situations,
};
use crate::roles::translated::Translated;
use crate::wire::{CLIENT_ALL, Dialect, Format, SERVER_ALL, client};

use crate::wire::translator::Translator;
pub use protocol::{
    ClientRole, Expect, LockstepClient, LockstepClientConfig, NumberedFrame, Reply, Step, consume,
};

impl Protocol for ClientRole {
    const NAME: &'static str = "lockstep_client";

    type Setup = LockstepClientConfig;
    type Request = Step;
    type Reply = Reply;
    type Api = dyn LockstepClient;

    fn drive(client: &mut Self::Api, step: &Step) -> Reply {
        let mut frames = Vec::new();
        let sent = match step {
            Step::Tick { elapsed_ms, input } => client.tick(*elapsed_ms, *input),
            Step::Receive { packet } => client.receive(&packet.datagram()),
            Step::ReportHash { frame, hash } => client.report_hash(*frame, *hash),
            Step::Consume { limit } => {
                frames = consume(client, *limit);
                Vec::new()
            }
        };
        Reply::new(sent, frames, client.is_finished())
    }

    fn translated(
        own: Box<Self::Api>,
        config: &LockstepClientConfig,
        format: &Arc<Format>,
    ) -> Box<Self::Api> {
        let dialect = Dialect::new(SERVER_ALL, config.seats).in_format(&Some(format.clone()));
        Box::new(Translated { own, dialect })
    }

    fn reference(config: &LockstepClientConfig) -> Result<Box<dyn LockstepClient>, String> {
        Ok(Box::new(
            reference::LockstepClient::new((*config).into()).map_err(|error| error.to_string())?,
        ))
    }
}

impl Role for ClientRole {
    type Wire = Self;

    const GENERATORS: &'static [(Engine, Generator<Self>)] = &[
        (Engine::Models, Generator::new(model::generate, 120, 5)),
        (Engine::Fuzz, Generator::new(fuzz::<Self>, 120, 0)),
        (Engine::Pairs, model::pairs::GENERATOR),
    ];
    const SITUATIONS: FindSituations = stepwise_situations::<Self>;
}

impl Stepwise for ClientRole {
    type Judge = judge::ClientJudge;

    fn encoded(config: &Self::Config, step: &Step, hello: &Hello) -> Option<Step> {
        encoded::<Self>(config, step, hello)
    }

    fn translate(reply: &mut Reply, translator: &Translator) {
        ToServer::translate(&mut reply.send, translator);
    }

    fn draw(
        config: &LockstepClientConfig,
        hello: &Hello,
        step: &Step,
        reply: Option<&Reply>,
        moment: &mut Moment,
    ) {
        moment.arrows.push(match step {
            Step::Receive { packet } => Arrow::new(
                ArrowKind::Sent,
                "room",
                "client",
                &packet.show(&config.incoming(hello)),
            ),
            _ => Arrow::new(ArrowKind::Call, "game", "client", &step_text(step)),
        });
        let Some(reply) = reply else { return };
        for ToServer { packet } in &reply.send {
            let outgoing = Dialect::new(CLIENT_ALL, config.seats).in_format(&hello.wire);
            let label = packet.show(&outgoing);
            let kind = if packet.holds(client::FRAME_REQUEST, &outgoing) {
                ArrowKind::Repair
            } else {
                ArrowKind::Sent
            };
            moment
                .arrows
                .push(Arrow::new(kind, "client", "room", &label));
        }
        if let Step::Consume { .. } = step {
            moment.arrows.push(Arrow::new(
                ArrowKind::Call,
                "client",
                "game",
                &format!("frames: {}", flow(&reply.frames)),
            ));
        }
    }
}
