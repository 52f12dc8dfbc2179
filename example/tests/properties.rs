//! tickspec's cases and judge, with a step and a property of our own.

mod shim;

use proptest::prelude::*;
use shim::{Shim, subject};
use tickspec::Message;
use tickspec::oracle::{Datagram, Judge, RoomStep, cases};

proptest! {
    #[test]
    fn the_history_only_grows(case in cases::<RoomStep>(&subject(Shim::new)), input: u32) {
        let subject = subject(Shim::new);
        let datagram = Datagram::new(&subject, Message::InputCmd { frame_index: 0, input });
        let ours = [RoomStep::Receive { seat: 0, datagram }, RoomStep::Tick];

        let mut room = Shim::new(&case.config);
        let mut judge = Judge::new(&subject, &case.config);
        for step in case.steps.iter().chain(&ours) {
            let before = room.0.history.len();
            let sent = step.run(&mut room);
            judge.judge(step, &sent)?;
            prop_assert!(room.0.history.len() >= before);
        }
    }
}
