//! Finding a command's program, and saying why it does not start.

use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::base::{Error, bad_usage, clip, hide_secrets, out_of_files_hint};

/// The system cannot run a file of this format: ERROR_BAD_EXE_FORMAT on Windows, and ENOEXEC elsewhere.
const NOT_A_PROGRAM: i32 = if cfg!(windows) { 193 } else { 8 };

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
        let hint = hint(Path::new(program), &error);
        let hint = hint.map(|hint| format!("; {hint}")).unwrap_or_default();
        Error::Adapter(format!(
            "cannot start {who} {}: {error}{hint}",
            clip(&hide_secrets(&name), 300)
        ))
    })
}

fn hint(program: &Path, error: &io::Error) -> Option<&'static str> {
    const NEEDS_INTERPRETER: &str =
        "a script needs its interpreter first, as in `python3 adapter.py`";
    let name = program.to_string_lossy();
    // A bare name is looked for on `PATH`, so a file of that name here says nothing.
    let is_path = program.components().count() > 1;
    Some(match error.kind() {
        ErrorKind::NotFound | ErrorKind::PermissionDenied if is_path && program.is_dir() => {
            "that is a folder, so name the program in it"
        }
        ErrorKind::NotFound if is_path && program.is_file() => {
            "the file exists, so its interpreter is missing: check its `#!` line, which must not end in CRLF"
        }
        ErrorKind::NotFound if name.contains([' ', '=']) || name == "cd" => {
            "no shell is used, so give the program and its arguments as separate words"
        }
        ErrorKind::NotFound => "check the path, or that the program is installed and on PATH",
        ErrorKind::PermissionDenied if cfg!(unix) => {
            "a program needs `chmod +x`, and a script needs its interpreter first, as in `python3 adapter.py`"
        }
        _ if error.raw_os_error() == Some(NOT_A_PROGRAM) => NEEDS_INTERPRETER,
        _ => return out_of_files_hint(error),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(program: &Path) -> String {
        let spawn = |program: &OsStr, _: &[OsString]| std::process::Command::new(program).output();
        let error = launch("it", &[program.into()], spawn).unwrap_err();
        error.to_string()
    }

    #[test]
    fn a_script_and_a_folder_each_get_their_own_hint() {
        let folder = tempfile::tempdir().unwrap();
        let script = folder.path().join("adapter.py");
        std::fs::write(&script, "print()\n").unwrap();
        let of_script = refusal(&script);
        assert!(of_script.contains("needs its interpreter"), "{of_script}");
        let of_folder = refusal(folder.path());
        assert!(of_folder.contains("is a folder"), "{of_folder}");
    }

    #[test]
    fn a_file_that_exists_and_is_not_found_lacks_its_interpreter() {
        let existing = std::env::current_exe().unwrap();
        let hint = hint(&existing, &ErrorKind::NotFound.into());
        assert!(hint.unwrap().contains("`#!` line"));
    }

    #[test]
    fn a_lack_of_resources_is_not_blamed_on_the_program() {
        let program = Path::new("./game");
        assert_eq!(hint(program, &ErrorKind::OutOfMemory.into()), None);
        #[cfg(unix)]
        assert!(
            hint(program, &rustix::io::Errno::MFILE.into())
                .is_some_and(|hint| hint.contains("ulimit -Hn"))
        );
    }
}
