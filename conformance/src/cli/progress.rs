//! Signs of life: a bar on a terminal, and elsewhere a line now and then.

use std::io::Write;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::base::clip;

/// The wait before the first line. Each later wait is twice as long, up to a minute.
const FIRST_PAUSE: Duration = Duration::from_secs(10);

pub struct Progress {
    bar: ProgressBar,
    /// The lines end when this is dropped.
    _running: Sender<()>,
}

impl Progress {
    /// `length` is how long the work will take, if that is known.
    pub fn start(length: Option<Duration>) -> Self {
        let (_running, ended) = mpsc::channel();
        let template = match length {
            Some(_) => "{bar:30} {pos}/{len} s  {msg}",
            None => "{spinner} {elapsed}  {msg}",
        };
        let bar = ProgressBar::new(length.unwrap_or_default().as_secs())
            .with_style(ProgressStyle::with_template(template).expect("the template is valid"));
        if bar.is_hidden() {
            let bar = bar.clone();
            std::thread::spawn(move || write_lines(&bar, FIRST_PAUSE, &ended, std::io::stderr()));
        } else {
            bar.enable_steady_tick(Duration::from_millis(200));
        }
        Self { bar, _running }
    }

    pub fn now_doing(&self, what: &str) {
        self.bar.set_position(self.bar.elapsed().as_secs());
        self.bar.set_message(clip(what, 60));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

fn write_lines(bar: &ProgressBar, mut pause: Duration, ended: &Receiver<()>, mut out: impl Write) {
    while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
        let seconds = bar.elapsed().as_secs();
        let written = match bar.message().as_str() {
            "" => writeln!(out, "still running after {seconds} s"),
            message => writeln!(out, "still running after {seconds} s. Now: {message}"),
        };
        if written.is_err() {
            return;
        }
        pause = (pause * 2).min(Duration::from_secs(60));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_name_the_work_under_way() {
        let (progress, (_running, ended)) = (Progress::start(None), mpsc::channel());
        progress.now_doing("stack/models/0");
        let mut room = [0; 100];
        write_lines(&progress.bar, Duration::ZERO, &ended, &mut room[..]);
        assert_eq!(
            String::from_utf8_lossy(&room)
                .matches(" s. Now: stack/models/0\n")
                .count(),
            2
        );
    }
}
