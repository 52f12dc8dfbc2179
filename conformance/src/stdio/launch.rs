//! Finding a command's program, and saying why it does not start.

use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::base::{Error, bad_usage, clip, hide_secrets};

/// Any batch file starts, since `cmd` does, so it is looked for first: by its path, or on `PATH`.
fn find_batch_file(program: &OsString) -> Option<PathBuf> {
    let folders = if Path::new(program).components().count() > 1 {
        vec![PathBuf::new()]
    } else {
        std::env::split_paths(&std::env::var_os("PATH")?).collect()
    };
    let files = folders.iter().flat_map(|folder| {
        [".cmd", ".bat"].map(|extension| {
            let mut name = program.clone();
            name.push(extension);
            folder.join(name)
        })
    });
    files.into_iter().find(|file| file.is_file())
}

/// Calls `spawn` with a command's program and arguments. `who` is what an error calls it.
pub fn launch<T>(
    who: &str,
    command: &[OsString],
    spawn: impl Fn(&OsStr, &[OsString]) -> io::Result<T>,
) -> Result<T, Error> {
    let Some((program, arguments)) = command.split_first() else {
        return bad_usage!("{who} command is empty");
    };
    let mut spawned = spawn(program, arguments);
    // Windows itself tries only `.exe`, but `npx`, `npm` and `gradlew` are batch files there.
    if cfg!(windows)
        && spawned.is_err()
        && let Some(file) = find_batch_file(program)
    {
        spawned = spawn(file.as_os_str(), arguments);
    }
    spawned.map_err(|error| {
        let name = program.to_string_lossy();
        let hint = match error.kind() {
            ErrorKind::NotFound if name.contains([' ', '=']) || name == "cd" => {
                "; no shell is used, so give the program and its arguments as separate words"
            }
            ErrorKind::NotFound => "; check the path, or that the program is installed and on PATH",
            _ => "; a script needs its interpreter first, as in `python3 adapter.py`",
        };
        Error::Adapter(format!(
            "cannot start {who} {}: {error}{hint}",
            clip(&hide_secrets(&name), 300)
        ))
    })
}
