//! The room's own task, on a runtime whose clock moves only when a step says so.

mod shim;

use std::time::Duration;

use skirmish::task::{Event, TICK, serve};
use tickspec::{Outgoing, RoomConfig};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

struct Task(
    Runtime,
    UnboundedSender<Event>,
    UnboundedReceiver<(usize, Vec<u8>)>,
);

impl Task {
    fn new(config: &RoomConfig) -> Self {
        let runtime = Builder::new_current_thread()
            .enable_time()
            .start_paused(true)
            .build()
            .unwrap();
        let ((events, inbox), (outbox, sent)) = (unbounded_channel(), unbounded_channel());
        runtime.spawn(serve(shim::Shim::new(config).0, inbox, outbox));
        Self(runtime, events, sent)
    }

    /// Lets time pass, and then lets the task do all that it can.
    fn wait(&mut self, time: Duration) -> Vec<Outgoing> {
        self.0.block_on(async {
            tokio::time::sleep(time).await;
            tokio::task::yield_now().await;
        });
        shim::outgoing(std::iter::from_fn(|| self.2.try_recv().ok()).collect())
    }
}

impl tickspec::Room for Task {
    fn start(&mut self) {
        self.1.send(Event::Start).unwrap();
        self.wait(Duration::ZERO);
    }

    fn receive(&mut self, seat: usize, datagram: &[u8]) -> Vec<Outgoing> {
        self.1
            .send(Event::Datagram(seat, datagram.to_vec()))
            .unwrap();
        self.wait(Duration::ZERO)
    }

    fn tick(&mut self) -> Vec<Outgoing> {
        self.wait(TICK)
    }
}

#[test]
fn the_task_conforms() {
    tickspec::assert_conforms(shim::subject(Task::new));
}
