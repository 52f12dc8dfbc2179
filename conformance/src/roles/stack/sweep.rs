//! A stack's sweep: each packet of the handshake and the first frames is lost, and is repeated, in
//! a match of its own. Random faults seldom hit one packet and spare those round it.

use foldhash::HashMap;

use super::StackRole;
use crate::base::Random;
use crate::contract::{CaseRequest, Generator, MatchConfig, SURVEYS, Script, StackProfile};
use crate::net::{Effect, MAX_SEATED, Sent, Span, Step};
use crate::roles::matches::entries;

#[derive(Clone, Copy, PartialEq)]
enum Mishap {
    Drop,
    Repeat,
    /// Two packets are repeated.
    RepeatTwo,
    /// One is lost, and soon afterwards the way back is out for a moment.
    Crossfire,
}

/// One round of cases, each with its survey: of two players, or of a larger match. The first cases
/// have one survey each, in order.
const ROUND: [(usize, Mishap); 12] = [
    (0, Mishap::Drop),
    (1, Mishap::Drop),
    (0, Mishap::Repeat),
    (0, Mishap::Drop),
    (0, Mishap::Repeat),
    (0, Mishap::Drop),
    (1, Mishap::Repeat),
    (0, Mishap::Drop),
    (0, Mishap::Repeat),
    (0, Mishap::RepeatTwo),
    (0, Mishap::Crossfire),
    (0, Mishap::Crossfire),
];
const _: () = assert!(ROUND[SURVEYS as usize - 1].0 == SURVEYS as usize - 1);

/// A survey lasts for at least this many frames.
const FIRST_FRAMES: u32 = 10;

pub const GENERATOR: Generator<StackRole> = Generator::new(generate, 6 * ROUND.len() as u64, 0);

fn generate(rng: &mut Random, case: &CaseRequest<'_>) -> Script<StackRole> {
    let profile = StackProfile::of(case.hello);
    let rounds = case.index / ROUND.len() as u64;
    let place = case.index as usize % ROUND.len();
    let (survey, harm) = ROUND[place];
    let mut config = case.hello.fix(MatchConfig {
        players: (2 + survey).min(profile.max_players),
        ..MatchConfig::default()
    });
    config.spectators = survey
        .min(profile.spectators)
        .min(MAX_SEATED - config.players);
    let Some(packets) = case
        .surveys
        .get(survey)
        .filter(|packets| !packets.is_empty())
    else {
        return (
            config,
            entries(vec![
                Step::new(Effect::Play {
                    frames: FIRST_FRAMES,
                })
                .before(0),
            ]),
        );
    };

    let alike =
        |part: &[(usize, Mishap)]| part.iter().filter(|&&own| own == ROUND[place]).count() as u64;
    let turn = rounds * alike(&ROUND) + alike(&ROUND[..place]);
    let packets = rarest_first(packets);
    let laps = turn / packets.len() as u64;
    let aimed = turn as usize % packets.len();
    if harm == Mishap::Crossfire {
        let lost = packets[aimed % packets.len().min(4)];
        let back = Span::default().on(lost.to, lost.from);
        let back = back.during(lost.first + rng.range(1..=8), rng.range(3..=14));
        return (config, entries(vec![lost.dropped(), back.dropped()]));
    }
    let mut spans = vec![packets[aimed]];
    // Once each packet has had a match to itself, it shares one with another.
    if laps > 0 || harm == Mishap::RepeatTwo {
        spans.push(packets[rng.index(packets.len().min(aimed + 16))]);
    }
    let mut steps = Vec::new();
    for span in spans {
        let after = rng.pick(&[0, 1, 2, 5, 20]) * profile.tick_ms;
        steps.push(match harm {
            Mishap::Drop => span.dropped(),
            _ => span.duplicated(after.min(1000)),
        });
    }
    (config, entries(steps))
}

/// A packet comes later, the more of its length and first byte its link has carried before it. So
/// the signal to start is not lost among the keep-alives of a long wait.
fn rarest_first(packets: &[Sent]) -> Vec<Span> {
    let mut seen = HashMap::<_, u32>::default();
    let mut ranked = Vec::new();
    for &Sent { span, ref bytes } in packets {
        let length = bytes.len();
        let first_byte = bytes.first();
        let mut rank = 1;
        for likeness in [None, Some(first_byte)] {
            let count = seen
                .entry((span.from, span.to, length, likeness))
                .or_default();
            *count += 1;
            rank *= *count;
        }
        ranked.push((rank, span));
    }
    ranked.sort_by_key(|&(rank, _)| rank);
    ranked.into_iter().map(|(_, span)| span).collect()
}
