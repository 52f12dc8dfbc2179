//! The `predictor` role.

mod judge;
mod model;
#[cfg(test)]
mod properties;
mod protocol;

use tickspec_proto::Position;

use super::authority::{COMMANDS, SNAPSHOTS};
use super::shared::ToServer;
use crate::base::step_text;
use crate::contract::{
    Arrow, ArrowKind, Engine, FindSituations, Generator, Hello, Moment, Role, Sample, Stepwise,
    encoded, fuzz, stepwise_situations,
};
use crate::wire::ServerMessage;

use crate::wire::translator::Translator;
pub use protocol::{
    Expect, Placed, Predictor, PredictorConfig, PredictorRole, Reply, ShownUnit, Step, View,
};

impl Role for PredictorRole {
    type Wire = Self;

    const GENERATORS: &'static [(Engine, Generator<Self>)] = &[
        (Engine::Models, Generator::new(model::generate, 40, 1)),
        (Engine::Fuzz, Generator::new(fuzz::<Self>, 40, 0)),
        (Engine::Pairs, model::pairs::GENERATOR),
    ];
    const SITUATIONS: FindSituations = stepwise_situations::<Self>;
}

impl Stepwise for PredictorRole {
    type Judge = judge::PredictorJudge;

    fn encoded(config: &Self::Config, step: &Step, hello: &Hello) -> Option<Step> {
        encoded::<Self>(config, step, hello)
    }

    fn translate(reply: &mut Reply, translator: &Translator) {
        ToServer::translate(&mut reply.send, translator);
    }

    fn draw(
        _: &PredictorConfig,
        _: &Hello,
        step: &Step,
        reply: Option<&Reply>,
        moment: &mut Moment,
    ) {
        let mut plot = |series, unit, position: Position| {
            moment.samples.push(Sample {
                unit,
                series,
                position: (position.x, position.y),
            })
        };
        if let Step::Receive { packet } = step
            && let Ok(Some(message)) = packet.decode(&SNAPSHOTS)
            && let ServerMessage::Snapshot(snapshot) = &*message
        {
            for unit in &snapshot.units {
                plot("authoritative", unit.id, unit.position.unwrap_or_default());
            }
        }
        for reply in reply.iter() {
            for unit in &reply.predicted {
                plot("predicted", unit.id, unit.position);
            }
            for unit in &reply.view.units {
                plot("shown", unit.id, unit.position);
            }
        }
        moment.arrows.push(match step {
            Step::Receive { packet } => Arrow::new(
                ArrowKind::Sent,
                "authority",
                "client",
                &packet.show(&SNAPSHOTS),
            ),
            _ => Arrow::new(ArrowKind::Call, "game", "client", &step_text(step)),
        });
        for ToServer { packet } in reply.iter().flat_map(|reply| &reply.send) {
            moment.arrows.push(Arrow::new(
                ArrowKind::Sent,
                "client",
                "authority",
                &packet.show(&COMMANDS),
            ));
        }
    }
}
