//! The `authority` role.

mod judge;
pub mod model;
mod protocol;

use tickspec_spec::Rule;

use crate::contract::{
    Arrow, ArrowKind, Engine, FindSituations, Generator, Hello, Moment, Role, Stepwise, encoded,
    fuzz, stepwise_situations,
};

use crate::wire::translator::Translator;
pub use protocol::{
    Authority, AuthorityConfig, AuthorityRole, COMMANDS, Expect, Reply, SNAPSHOTS, Step, ToPlayer,
};

impl Role for AuthorityRole {
    type Wire = Self;

    const GENERATORS: &'static [(Engine, Generator<Self>)] = &[
        (Engine::Models, Generator::new(model::generate, 50, 3)),
        (Engine::Fuzz, Generator::new(fuzz::<Self>, 50, 0)),
        (Engine::Pairs, model::pairs::GENERATOR),
    ];
    const SITUATIONS: FindSituations = stepwise_situations::<Self>;

    fn owns(rule: Rule) -> bool {
        ["authority", "arena"].contains(&rule.chapter())
    }
}

impl Stepwise for AuthorityRole {
    type Judge = judge::AuthorityJudge;

    fn encoded(config: &Self::Config, step: &Step, hello: &Hello) -> Option<Step> {
        encoded::<Self>(config, step, hello)
    }

    fn translate(reply: &mut Reply, translator: &Translator) {
        let read = |ToPlayer { player, packet }| {
            translator
                .read(&packet)
                .into_iter()
                .map(move |packet| ToPlayer { player, packet })
        };
        reply.send = reply.send.drain(..).flat_map(read).collect();
    }

    fn draw(
        _: &AuthorityConfig,
        _: &Hello,
        step: &Step,
        reply: Option<&Reply>,
        moment: &mut Moment,
    ) {
        moment.arrows.push(match step {
            Step::Receive { player, packet } => Arrow::new(
                ArrowKind::Sent,
                format!("player {player}"),
                "authority",
                &packet.show(&COMMANDS),
            ),
            Step::Tick => Arrow::new(ArrowKind::Call, "host", "authority", "tick"),
        });
        for ToPlayer { player, packet } in reply.iter().flat_map(|reply| &reply.send) {
            moment.arrows.push(Arrow::new(
                ArrowKind::Sent,
                "authority",
                format!("player {player}"),
                &packet.show(&SNAPSHOTS),
            ));
        }
    }
}
