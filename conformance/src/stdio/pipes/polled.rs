//! Pipes that the caller's own thread polls.

use std::collections::VecDeque;
use std::io;
use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use rustix::buffer::spare_capacity;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use super::{CHUNK, Silence};

/// Some systems refuse to poll for very long.
const LONGEST_POLL: Duration = Duration::from_secs(3600);

pub struct Pipes {
    stdin: Option<OwnedFd>,
    stdout: OwnedFd,
    /// What stdin has had no room for.
    queued: VecDeque<u8>,
}

impl Pipes {
    pub fn new(stdin: impl Into<OwnedFd>, stdout: impl Into<OwnedFd>) -> io::Result<Self> {
        let (stdin, stdout) = (stdin.into(), stdout.into());
        rustix::io::ioctl_fionbio(&stdin, true)?;
        rustix::io::ioctl_fionbio(&stdout, true)?;
        // So that an adapter need not wait while the runner makes its next cases.
        #[cfg(target_os = "linux")]
        for pipe in [&stdin, &stdout] {
            rustix::pipe::fcntl_setpipe_size(pipe, 4 * CHUNK).ok();
        }
        Ok(Self {
            stdin: Some(stdin),
            stdout,
            queued: VecDeque::new(),
        })
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.queued.extend(bytes);
        self.flush();
    }

    fn flush(&mut self) {
        let Some(stdin) = self.stdin.as_ref().filter(|_| !self.queued.is_empty()) else {
            return;
        };
        match rustix::io::write(stdin, self.queued.make_contiguous()) {
            Ok(length) => drop(self.queued.drain(..length)),
            Err(Errno::AGAIN | Errno::INTR) => {}
            // The adapter has gone, and reading will say so.
            Err(_) => self.close_input(),
        }
    }

    pub fn close_input(&mut self) {
        self.stdin = None;
    }

    /// Appends whatever comes next.
    pub fn read(&mut self, buffer: &mut Vec<u8>, timeout: Duration) -> Result<(), Silence> {
        let mut waiting_since = None;
        buffer.reserve(CHUNK);
        loop {
            self.flush();
            // The reply is often there already, and then one call is enough.
            match rustix::io::read(&self.stdout, spare_capacity(buffer)) {
                Ok(1..) => return Ok(()),
                Err(Errno::AGAIN | Errno::INTR) => {}
                _ => return Err(Silence::Closed),
            }
            let waited = waiting_since.get_or_insert_with(Instant::now).elapsed();
            let left = timeout.checked_sub(waited).ok_or(Silence::TimedOut)?;
            self.wait(left.min(LONGEST_POLL));
        }
    }

    /// Waits until stdout has something, or stdin has room for more of the queue.
    fn wait(&self, timeout: Duration) {
        let stdin = self.stdin.as_ref().filter(|_| !self.queued.is_empty());
        let mut pipes = [
            PollFd::new(&self.stdout, PollFlags::IN),
            PollFd::new(stdin.unwrap_or(&self.stdout), PollFlags::OUT),
        ];
        let watched = 1 + usize::from(stdin.is_some());
        poll(
            &mut pipes[..watched],
            Timespec::try_from(timeout).ok().as_ref(),
        )
        .ok();
    }
}
