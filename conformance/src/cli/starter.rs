//! `new`.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand, ValueEnum};

use super::wire_draft::wire_file;
use super::{CommandResult, print, program_name, write_new};
use crate::base::{Error, bad_usage, command_line, printable, unknown};
use crate::drive::role_names;
use crate::registry::DRIVERS;

/// The files of `adapters/`, as language, path and text.
const FILES: &[(&str, &str, &str)] = include!(concat!(env!("OUT_DIR"), "/starters.rs"));
/// What `--role` calls a driver, which is no adapter, and has a folder of its own in each language.
const DRIVER: &str = "driver";
/// What it calls a replica with no avatars.
const WORLD: &str = "world";
/// What it calls a stack of peers that roll back, with no server.
const ROLLBACK: &str = "rollback";
const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

#[derive(Clone, Copy, ValueEnum)]
enum Language {
    #[value(alias = "py")]
    Python,
    #[value(aliases = ["c#", "cs", "dotnet"])]
    Csharp,
    #[value(aliases = ["ts", "javascript", "js"])]
    Typescript,
    #[value(alias = "rs")]
    Rust,
    #[value(alias = "golang")]
    Go,
    #[value(alias = "c++")]
    Cpp,
}

#[derive(Args)]
#[command(
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    disable_help_subcommand = true
)]
pub struct NewArgs {
    #[command(subcommand)]
    other: Option<Other>,
    /// The language of your netcode
    #[arg(value_enum, ignore_case = true, required = true)]
    language: Option<Language>,
    /// The folder to write to [default: tickspec-ROLE]
    dir: Option<PathBuf>,
    /// Your kind of netcode: `rollback`, `stack` (lockstep through a server), `replica` (snapshots), `world`
    /// (state sync), `driver` (to check a server as it ships), or another role of the spec
    #[arg(long, required = true)]
    role: Option<String>,
}

#[derive(Subcommand)]
enum Other {
    /// Draft a wire file, beside your .proto file
    Wire {
        /// The file with your packets, or several if each side has its own
        #[arg(value_name = "FILE.proto", required = true)]
        protos: Vec<PathBuf>,
    },
}

impl Language {
    fn folder(self) -> &'static str {
        match self {
            Self::Python => "python",
            Self::Csharp => "csharp",
            Self::Typescript => "typescript",
            Self::Rust => "rust",
            Self::Go => "go",
            Self::Cpp => "cpp",
        }
    }

    /// The commands that build the starter.
    fn build(self) -> &'static [&'static str] {
        match self {
            Self::Python => &[],
            Self::Csharp => &["dotnet build -c Release -o out"],
            Self::Typescript => &["npm install", "npm run build"],
            Self::Rust => &["cargo build --release"],
            Self::Go => &["go build"],
            Self::Cpp => &["g++ -std=c++17 -O1 -o adapter *.cpp"],
        }
    }

    /// The arguments with which tickspec judges the starter.
    fn arguments(self, role: &str) -> String {
        let run = |server: &str, driver: &str| {
            format!("run --server \"{server} {{port}}\" --driver \"{driver}\"")
        };
        let check = |adapter: &str| format!("check -- {adapter}");
        match (self, role) {
            (Self::Python, DRIVER) => run(
                &format!("{PYTHON} server.py"),
                &format!("{PYTHON} driver.py"),
            ),
            (Self::Csharp, DRIVER) => {
                run("dotnet out/Game.dll server", "dotnet out/Game.dll driver")
            }
            (Self::Typescript, DRIVER) => run("node dist/server.js", "node dist/driver.js"),
            (Self::Go, DRIVER) => run("./game server", "./game driver"),
            (Self::Python, _) => check(&format!("{PYTHON} adapter.py")),
            (Self::Csharp, _) => check("dotnet out/Adapter.dll"),
            (Self::Typescript, _) => check("node dist/adapter.js"),
            (Self::Rust, _) => check("target/release/adapter"),
            (Self::Go | Self::Cpp, _) => check("./adapter"),
        }
    }

    fn text_of(self, role: &str, name: &str) -> &'static str {
        let parent = if role == DRIVER { "drivers/" } else { "" };
        let folder = format!("{parent}{}", self.folder());
        let mut files = FILES.iter();
        files
            .find(|file| (file.0, file.1) == (&folder, name))
            .map_or("", |file| file.2)
    }

    /// Each line of its `starter.txt` files: `common` or a role, and the names of its files.
    fn lists(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let texts = ["", DRIVER].map(|role| self.text_of(role, "starter.txt"));
        texts
            .into_iter()
            .flat_map(str::lines)
            .filter_map(|line| line.split_once(':'))
    }

    /// The file that answers a role's steps, which is the first of its list.
    fn wrapper(self, role: &str) -> &'static str {
        let list = self.lists().find(|&(owner, _)| owner == role);
        list.and_then(|(_, names)| names.split_whitespace().next())
            .unwrap_or_default()
    }

    fn refuse_unless_it_has(self, role: &str) -> Result<(), Error> {
        let has = |language: &Self| language.lists().any(|(owner, _)| owner == role);
        if has(&self) {
            return Ok(());
        }
        let roles = Vec::from_iter(
            self.lists()
                .map(|(owner, _)| owner)
                .filter(|&owner| owner != "common"),
        );
        let others = Vec::from_iter(
            Self::value_variants()
                .iter()
                .copied()
                .filter(has)
                .map(Self::folder),
        );
        bad_usage!(
            "there is no `{role}` starter in {}, only {}. There is one in each of: {}",
            self.folder(),
            roles.join(", "),
            others.join(", ")
        )
    }

    /// The files that are common or for the role.
    fn files(self, role: &str) -> Vec<(String, String)> {
        let lists = self
            .lists()
            .filter(|&(owner, _)| owner == role || (owner == "common" && role != DRIVER));
        let keep = |line| line_for(role, line);
        // Some files are stored with `.in` after their names, since `cargo package` leaves out a
        // folder that has a `Cargo.toml`, and `cargo vendor` leaves out every `.gitignore`.
        lists
            .flat_map(|(_, names)| names.split_whitespace())
            .map(|name| {
                (
                    name.strip_suffix(".in").unwrap_or(name).to_owned(),
                    self.text_of(role, name).lines().filter_map(keep).collect(),
                )
            })
            .collect()
    }
}

/// A line that ends with the comment `role: NAME...` is kept only for those roles. A comment `only for NAME: CODE` becomes
/// that code, which the whole adapter cannot have beside another role's.
fn line_for(role: &str, line: &str) -> Option<String> {
    for comment in ["#", "//"] {
        if let Some((code, owners)) = line.rsplit_once(&format!("{comment} role: ")) {
            let is_kept = owners.split_whitespace().any(|owner| owner == role);
            return is_kept.then(|| format!("{}\n", code.trim_end()));
        } else if let Some((indent, rest)) = line.split_once(&format!("{comment} only for ")) {
            let code = rest.strip_prefix(role)?.strip_prefix(": ")?;
            return Some(format!("{indent}{code}\n"));
        }
    }
    Some(format!("{line}\n"))
}

pub fn new(arguments: &NewArgs) -> CommandResult {
    match (&arguments.other, arguments.language, &arguments.role) {
        (Some(Other::Wire { protos }), ..) => wire_file(protos),
        (_, Some(language), Some(role)) => starter(language, role, arguments.dir.clone()),
        _ => unreachable!("clap requires both"),
    }
}

fn starter(language: Language, role: &str, folder: Option<PathBuf>) -> CommandResult {
    let roles = [role_names(DRIVERS), vec![ROLLBACK, WORLD, DRIVER]].concat();
    if !roles.contains(&role) {
        return Err(Error::Usage(unknown("role", role, &roles)));
    }
    language.refuse_unless_it_has(role)?;
    let folder = folder.unwrap_or_else(|| format!("tickspec-{role}").into());
    let files = language.files(role);
    write_new(&folder, &files)?;

    let name = folder.display().to_string();
    // A relative path to this program would not survive the change of folder.
    let program = Some(program_name()).filter(|name| Path::new(name).components().count() == 1);
    let program = program
        .or_else(|| Some(std::env::current_exe().ok()?.into()))
        .unwrap_or_else(program_name);
    let mut commands = vec![command_line([
        "cd",
        &if name.starts_with('-') {
            format!("./{name}")
        } else {
            name.clone()
        },
    ])];
    commands.extend(language.build().iter().map(|&command| command.to_owned()));
    commands.push(format!(
        "{} {}",
        command_line([program]),
        language.arguments(role)
    ));
    let names: Vec<&str> = files.iter().map(|(name, _)| name.as_str()).collect();
    let wrapper = language.wrapper(role);
    let plain = match language {
        Language::Typescript => {
            "\nFor plain JavaScript, build it once, and keep package.json and the files in dist."
        }
        _ => "",
    };
    let text = format!(
        "wrote to {}: {}\n\nIt holds a working `{role}`, so it passes as it is:\n\n    \
         {}\n\nThen call your own netcode from {wrapper}.{plain}\n",
        printable(&name),
        names.join(", "),
        commands.join("\n    ")
    );
    print(&text).map(|()| true)
}
