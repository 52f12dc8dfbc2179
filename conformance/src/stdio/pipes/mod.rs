//! An adapter's stdin and stdout. A write never waits, and a read waits only as long as it is told.
//!
//! Where pipes can be polled, that needs no threads, which doubles the speed of a stack.

#[cfg(unix)]
mod polled;
#[cfg(any(test, not(unix)))]
mod threaded;

use std::io::{ErrorKind, Read};

#[cfg(unix)]
pub use polled::Pipes;
#[cfg(not(unix))]
pub use threaded::Pipes;

/// The most that one read takes.
const CHUNK: usize = 64 << 10;

/// Why no reply came.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Silence {
    Closed,
    TimedOut,
    EndlessLine,
    Utf16,
}

/// Reads a pipe to its end, or until `take` says no more.
pub fn read_chunks(mut pipe: impl Read, mut take: impl FnMut(&[u8]) -> bool) {
    let mut chunk = vec![0; CHUNK];
    loop {
        match pipe.read(&mut chunk) {
            Ok(length) if length > 0 && take(&chunk[..length]) => {}
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            _ => return,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::{self, Write};
    use std::time::Duration;

    use super::*;

    const LONG: Duration = Duration::from_secs(60);

    macro_rules! contract {
        ($kind:ident) => {
            #[test]
            fn $kind() {
                let ((mut requests, stdin), (stdout, mut replies)) =
                    (io::pipe().unwrap(), io::pipe().unwrap());
                let mut pipes = $kind::Pipes::new(stdin, stdout).unwrap();
                let sent = (0..3_000_000u32)
                    .map(|n| (n % 251) as u8)
                    .collect::<Vec<_>>();
                let mut got = Vec::new();

                // Nobody reads yet, and it is far more than a pipe holds.
                for chunk in sent.chunks(100_000) {
                    pipes.write(chunk);
                }
                assert_eq!(
                    pipes.read(&mut got, Duration::from_millis(10)),
                    Err(Silence::TimedOut)
                );
                std::thread::spawn(move || {
                    io::copy(&mut requests, &mut replies).unwrap();
                    replies.write_all(b"bye").unwrap();
                });
                while got.len() < sent.len() {
                    pipes.read(&mut got, LONG).unwrap();
                }
                assert!(got == sent);

                got.clear();
                pipes.close_input();
                assert_eq!(
                    [(); 2].map(|()| pipes.read(&mut got, LONG)),
                    [Ok(()), Err(Silence::Closed)]
                );
                assert_eq!(got, b"bye");
            }
        };
    }

    #[cfg(unix)]
    contract!(polled);
    contract!(threaded);
}
