//! `spec/frame_buffer.md`. The chapter leaves nothing free, so the model gives the whole reply.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest_state_machine::{ReferenceStateMachine, StateMachineTest};
use tickspec_reference::frame_buffer::{FrameBuffer, Gap};

#[derive(Clone, Debug)]
pub enum Step {
    Add(u32, [u32; 2]),
    Consume,
}

#[derive(Clone, Debug, Default)]
pub struct Model {
    /// The first copy of every frame, consumed or not.
    seen: BTreeMap<u32, Vec<u32>>,
    next: u32,
    last_gap: Option<Gap>,
    succeeded: bool,
    report: Option<Gap>,
}

impl ReferenceStateMachine for Model {
    type State = Self;
    type Transition = Step;

    fn init_state() -> BoxedStrategy<Self> {
        Just(Self::default()).boxed()
    }

    fn transitions(model: &Self) -> BoxedStrategy<Step> {
        let near = model.next.saturating_sub(2)..model.next + 6;
        let frames = prop_oneof![20 => near, 1 => u32::MAX - 1..=u32::MAX];
        let adds = (frames, any::<[u32; 2]>()).prop_map(|(frame, words)| Step::Add(frame, words));
        prop_oneof![adds, Just(Step::Consume)].boxed()
    }

    fn apply(mut model: Self, step: &Step) -> Self {
        model.report = None;
        model.succeeded = match step {
            Step::Add(frame, _) => !model.seen.contains_key(frame),
            Step::Consume => model.seen.contains_key(&model.next),
        };
        match step {
            _ if !model.succeeded => return model,
            Step::Add(frame, words) => model.seen.extend([(*frame, words.to_vec())]),
            Step::Consume => (model.next, model.last_gap) = (model.next + 1, None),
        }
        let from = model.next;
        let lowest = model.seen.range(from..).next().map_or(from, |held| *held.0);
        let gap = (lowest > from).then(|| Gap {
            from,
            to: lowest - 1,
        });
        if gap.is_some() && gap != model.last_gap {
            (model.report, model.last_gap) = (gap, gap);
        }
        model
    }
}

pub struct BufferTest;

impl StateMachineTest for BufferTest {
    type SystemUnderTest = FrameBuffer;
    type Reference = Model;

    fn init_test(_: &Model) -> FrameBuffer {
        FrameBuffer::default()
    }

    fn apply(mut buffer: FrameBuffer, model: &Model, step: Step) -> FrameBuffer {
        let (report, rule) = match step {
            Step::Add(frame, words) => {
                let rule =
                    "[frame_buffer.add.old] [frame_buffer.add.duplicate] [frame_buffer.add.accept]";
                (buffer.add_frame(frame, words.to_vec()).ok(), rule)
            }
            Step::Consume => {
                let report = buffer.try_consume_next().map(|given| {
                    let due = model.seen.range(..model.next).next_back();
                    let frame = Some((&given.frame, &given.inputs));
                    assert_eq!(frame, due, "[frame_buffer.consume.next]");
                    given.gap
                });
                (
                    report,
                    "[frame_buffer.consume.next] [frame_buffer.consume.wait]",
                )
            }
        };
        assert_eq!(report.is_some(), model.succeeded, "{rule}");
        let rule = "[frame_buffer.gap.report] [frame_buffer.gap.quiet]";
        assert_eq!(report.flatten(), model.report, "{rule}");
        let counts = (buffer.next_frame(), buffer.buffered());
        let held = model.seen.range(model.next..).count();
        assert_eq!(counts, (model.next, held), "[frame_buffer.state.counts]");
        buffer
    }
}
