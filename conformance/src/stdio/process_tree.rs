//! An adapter and its descendants, which end together and do not outlive the runner.

use std::ffi::OsStr;
use std::io;
use std::process::{ChildStderr, ChildStdin, ChildStdout, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};

use process_wrap::std::{ChildWrapper, CommandWrap};

use crate::base::{lock, refuse_if_interrupted};

type Child = Arc<Mutex<Box<dyn ChildWrapper>>>;

/// Every adapter that has not been ended, with its process id.
static LIVING: Mutex<Vec<(u32, Child)>> = Mutex::new(Vec::new());

/// Kills every adapter and its descendants. Once the run is interrupted, no other can start.
pub fn kill_all() {
    for (_, child) in lock(&LIVING).iter() {
        lock(child).start_kill().ok();
    }
}

pub struct ProcessTree(Child);

impl ProcessTree {
    /// Starts a program in a process group or job of its own.
    pub fn spawn(
        program: &OsStr,
        arguments: &[impl AsRef<OsStr>],
        stdout: Stdio,
    ) -> io::Result<(Self, ChildStdin, Option<ChildStdout>, ChildStderr)> {
        let mut command = CommandWrap::with_new(program, |command| {
            command.args(arguments);
            command
                .stdin(Stdio::piped())
                .stdout(stdout)
                .stderr(Stdio::piped());
        });
        #[cfg(unix)]
        command.wrap(process_wrap::std::ProcessGroup::leader());
        #[cfg(windows)]
        command
            .wrap(windows::DieWithRunner)
            .wrap(process_wrap::std::JobObject);

        let mut living = lock(&LIVING);
        refuse_if_interrupted().map_err(io::Error::other)?;
        let mut child = command.spawn()?;
        let (Some(stdin), stdout, Some(stderr)) = (
            child.stdin().take(),
            child.stdout().take(),
            child.stderr().take(),
        ) else {
            unreachable!("both are piped")
        };
        let (id, child) = (child.id(), Arc::new(Mutex::new(child)));
        living.push((id, child.clone()));
        #[cfg(unix)]
        unix::tell_watchdog(&living);
        Ok((Self(child), stdin, stdout, stderr))
    }

    /// That of its first process, and of its group.
    #[cfg(feature = "cli")]
    pub fn id(&self) -> u32 {
        lock(&self.0).id()
    }

    pub fn exit_status(&self) -> io::Result<Option<ExitStatus>> {
        waitable(lock(&self.0).as_mut()).try_wait()
    }

    pub fn kill(&self) {
        lock(&self.0).start_kill().ok();
    }

    /// Kills whatever is left, and waits for the adapter itself.
    pub fn end(&self) {
        let mut living = lock(&LIVING);
        let Some(index) = living
            .iter()
            .position(|(_, child)| Arc::ptr_eq(child, &self.0))
        else {
            return;
        };
        self.kill();
        living.swap_remove(index);
        #[cfg(unix)]
        unix::tell_watchdog(&living);
        drop(living);
        waitable(lock(&self.0).as_mut()).wait().ok();
    }
}

/// On Windows each look at a job uses up one of its notifications, and a wait then blocks for ever
/// on another. The process inside has no such trap.
fn waitable(child: &mut dyn ChildWrapper) -> &mut dyn ChildWrapper {
    if cfg!(windows) {
        child.inner_mut()
    } else {
        child
    }
}

#[cfg(unix)]
mod unix {
    use std::io::Write;
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Command, Stdio};
    use std::sync::{LazyLock, Mutex};

    /// Each line lists the process groups that live. The input ends when the runner does, even by
    /// SIGKILL, which no code in the runner can answer.
    const SCRIPT: &str = r#"while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done"#;

    /// Where there is no `sh`, adapters still see their input end.
    static WATCHDOG: LazyLock<Option<Mutex<Child>>> = LazyLock::new(|| {
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", SCRIPT])
            .current_dir("/")
            .process_group(0);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        command.spawn().ok().map(Mutex::new)
    });

    pub fn tell_watchdog(living: &[(u32, super::Child)]) {
        let groups: Vec<String> = living.iter().map(|(id, _)| id.to_string()).collect();
        if let Some(watchdog) = &*WATCHDOG
            && let Some(input) = &mut crate::base::lock(watchdog).stdin
        {
            input
                .write_all(format!("{}\n", groups.join(" ")).as_bytes())
                .ok();
        }
    }
}

#[cfg(windows)]
mod windows {
    use std::io;
    use std::os::windows::io::AsRawHandle;
    use std::process::{Child, Command};
    use std::sync::LazyLock;

    use process_wrap::std::{CommandWrap, CommandWrapper};
    use win32job::{ExtendedLimitInfo, Job};

    /// Windows closes this job when the runner ends in any way, and kills all that is in it.
    static JOB: LazyLock<Option<Job>> = LazyLock::new(|| {
        Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close()).ok()
    });

    #[derive(Debug)]
    pub struct DieWithRunner;

    impl CommandWrapper for DieWithRunner {
        /// The child is still suspended, so it has no descendants yet.
        fn post_spawn(
            &mut self,
            _: &mut Command,
            child: &mut Child,
            _: &CommandWrap,
        ) -> io::Result<()> {
            if let Some(job) = &*JOB {
                job.assign_process(child.as_raw_handle() as isize).ok();
            }
            Ok(())
        }
    }
}
