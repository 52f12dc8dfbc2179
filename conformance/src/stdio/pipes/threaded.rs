//! Pipes with a thread for each, for systems that cannot poll them.

use std::io::{self, Read, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use super::{Silence, read_chunks};

pub struct Pipes {
    input: Option<Sender<Vec<u8>>>,
    output: Receiver<Vec<u8>>,
}

impl Pipes {
    pub fn new(
        mut stdin: impl Write + Send + 'static,
        stdout: impl Read + Send + 'static,
    ) -> io::Result<Self> {
        let (input, to_write) = mpsc::channel::<Vec<u8>>();
        thread::Builder::new().spawn(move || {
            to_write
                .iter()
                .try_for_each(|bytes| stdin.write_all(&bytes))
        })?;
        let (was_read, output) = mpsc::sync_channel(64);
        thread::Builder::new()
            .spawn(move || read_chunks(stdout, |chunk| was_read.send(chunk.to_vec()).is_ok()))?;
        Ok(Self {
            input: Some(input),
            output,
        })
    }

    pub fn write(&mut self, bytes: &[u8]) {
        if let Some(input) = &self.input {
            input.send(bytes.to_vec()).ok();
        }
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }

    /// Appends whatever comes next.
    pub fn read(&mut self, buffer: &mut Vec<u8>, timeout: Duration) -> Result<(), Silence> {
        buffer.extend(
            self.output
                .recv_timeout(timeout)
                .map_err(|error| match error {
                    RecvTimeoutError::Timeout => Silence::TimedOut,
                    RecvTimeoutError::Disconnected => Silence::Closed,
                })?,
        );
        Ok(())
    }
}
