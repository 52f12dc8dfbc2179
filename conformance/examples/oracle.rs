//! tickspec as an oracle in `cargo test`. Run it with `cargo test --example oracle`.
//!
//! In a project of your own, add `tickspec` to `[dev-dependencies]` and copy the `tests` module.

/// Your netcode. This room has none of the optional features.
mod game {
    use tickspec::Outgoing;
    use tickspec::reference::codec::{decode_client, encode_frame, encode_server};
    use tickspec::reference::proto::{Frames, client_packet, server_packet};

    pub struct MyRoom {
        pub running: bool,
        pub tail: usize,
        pub pending: Vec<u32>,
        pub history: Vec<Vec<u8>>,
    }

    impl MyRoom {
        pub fn new(seats: usize, tail: usize) -> Self {
            Self {
                running: false,
                tail: tail.max(1),
                pending: vec![0; seats],
                history: Vec::new(),
            }
        }

        pub fn on_datagram(&mut self, seat: usize, datagram: &[u8]) -> Vec<Outgoing> {
            match decode_client(datagram) {
                Some(client_packet::Msg::InputCmd(command)) if self.running => {
                    self.pending[seat] = command.input
                }
                Some(client_packet::Msg::FrameRequest(request)) if request.from <= request.to => {
                    let from = request.from as usize;
                    let end = self
                        .history
                        .len()
                        .min((request.to as usize).saturating_add(1));
                    if from < end {
                        return vec![self.frames(seat, from..end.min(from + 16))];
                    }
                }
                _ => {}
            }
            Vec::new()
        }

        pub fn on_tick(&mut self) -> Vec<Outgoing> {
            if !self.running {
                return Vec::new();
            }
            self.history.push(encode_frame(&self.pending));
            let end = self.history.len();
            (0..self.pending.len())
                .map(|seat| self.frames(seat, end.saturating_sub(self.tail)..end))
                .collect()
        }

        fn frames(&self, seat: usize, range: std::ops::Range<usize>) -> Outgoing {
            let frames = Frames {
                first_frame: range.start as u32,
                frames: self.history[range].to_vec(),
            };
            Outgoing {
                seat,
                datagram: encode_server(server_packet::Msg::Frames(frames)),
            }
        }
    }
}

impl tickspec::Room for game::MyRoom {
    fn start(&mut self) {
        self.running = true;
    }

    fn receive(&mut self, seat: usize, datagram: &[u8]) -> Vec<tickspec::Outgoing> {
        self.on_datagram(seat, datagram)
    }

    fn tick(&mut self) -> Vec<tickspec::Outgoing> {
        self.on_tick()
    }
}

fn my_room() -> tickspec::Subject {
    tickspec::Subject::room(|config| {
        game::MyRoom::new(config.seats, config.redundant_frames as usize)
    })
}

fn main() {
    tickspec::assert_conforms(my_room());
    println!("the room conforms");
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_room_conforms() {
        tickspec::assert_conforms(super::my_room());
    }

    #[test]
    #[ignore = "needs Python 3"]
    fn an_adapter_conforms() {
        let adapter = concat!(env!("CARGO_MANIFEST_DIR"), "/adapters/python/adapter.py");
        tickspec::assert_adapter_conforms([
            if cfg!(windows) { "python" } else { "python3" },
            adapter,
        ]);
    }
}
