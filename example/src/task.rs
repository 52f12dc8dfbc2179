//! The room as a tokio task, which ticks by its own timer. A socket's task would feed its channels.

use std::time::Duration;

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};
use tokio::time::{Instant, interval_at};

use crate::room::Room;

pub const TICK: Duration = Duration::from_millis(50);

pub enum Event {
    Start,
    Datagram(usize, Vec<u8>),
}

/// Runs until no more events can come.
pub async fn serve(
    mut room: Room,
    mut events: UnboundedReceiver<Event>,
    outbox: UnboundedSender<(usize, Vec<u8>)>,
) {
    let mut ticks = interval_at(Instant::now() + TICK, TICK);
    loop {
        let sent = tokio::select! {
            _ = ticks.tick() => room.on_tick(),
            event = events.recv() => match event {
                Some(Event::Datagram(player, datagram)) => room.on_datagram(player, &datagram),
                Some(Event::Start) => {
                    room.is_running = true;
                    continue;
                }
                None => return,
            },
        };
        for datagram in sent {
            outbox.send(datagram).ok();
        }
    }
}
