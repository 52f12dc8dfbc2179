//! The flags that describe a game's real programs, or its server alone, for `run` and `replay`.

use std::ffi::{OsStr, OsString};
use std::time::Duration;

use clap::{Args, value_parser};

use super::driver::DriverArgs;
use super::parse_duration;
use super::paths::Paths;
use super::signals::{handle_interrupts, scratch_folder};
use super::verdict::Defendant;
use super::words::{for_printing, split_words, with_shell_hint};
use crate::base::{Error, bad_usage, command_line, count};
use crate::contract::{GameProfile, MatchConfig};
use crate::file::{Document, vector};
use crate::live::Template;
use crate::live::run::{Commands, Game};
use crate::live::server::DrivenServer;
use crate::registry::{GAME_DRIVERS, SERVER_DRIVERS};
use crate::roles::run::RunRole;
use crate::runner::Options;
use crate::subject::Settings;

const USUAL_PLAYERS: usize = 2;
const USUAL_JOBS: u8 = 8;
const USUAL_PATIENCE: Duration = Duration::from_secs(15);
/// A server and its drivers are lighter than a game, and have no scene to load.
const JOBS_WITH_A_DRIVER: u8 = 12;
const PATIENCE_WITH_A_DRIVER: Duration = Duration::from_secs(10);

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Game")]
pub struct GameArgs {
    /// The server's command. Words are split at spaces, except inside quotes. Without it the
    /// match is peer to peer
    #[arg(long, value_name = "COMMAND")]
    server: Option<String>,
    /// How many players [default: 2, or as a saved failure says]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=16), conflicts_with = "driver")]
    players: Option<u8>,
    /// A file that your game writes its lines to, such as {dir}/game.log. tickspec reads it as well as stdout
    #[arg(long, value_name = "FILE", conflicts_with = "driver")]
    log: Option<OsString>,
    /// How many matches run at once [default: 8, or with --driver, 12]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=64))]
    jobs: Option<u8>,
    /// Your game's own timeout: the silence after which it disconnects [default: it never does]
    #[arg(long, value_name = "MS", value_parser = value_parser!(u32).range(100..), conflicts_with = "driver", help_heading = "Judging")]
    timeout_ms: Option<u32>,
    /// The longest packet that a node may send, in bytes
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..), conflicts_with = "driver", help_heading = "Judging")]
    max_datagram: Option<u16>,
    /// Kill a player's program in mid-match and start it again. The game must let that player back in
    #[arg(long, conflicts_with = "driver", help_heading = "Judging")]
    restarts: bool,
    /// How long a player may stall on a healthy network. Network faults earn it more time [default: 15, or with --driver, 10]
    #[arg(long, value_name = "SECONDS", value_parser = parse_duration, help_heading = "Judging")]
    patience: Option<Duration>,
    #[command(flatten)]
    driving: DriverArgs,
}

/// What `run` and `replay` each have a flag of their own for.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    /// A player's program and arguments.
    pub player: &'a [OsString],
    pub start_timeout: Option<Duration>,
}

fn templates(words: &[impl AsRef<OsStr>]) -> Result<Vec<Template>, Error> {
    words
        .iter()
        .map(|word| Template::parse(word.as_ref()))
        .collect()
}

/// The player's program and its first argument, without any settings that come before them.
fn name(player: &[OsString]) -> String {
    let is_setting = |word: &&OsString| *word == "env" || word.as_encoded_bytes().contains(&b'=');
    command_line(player.iter().skip_while(is_setting).take(2))
}

impl GameArgs {
    pub fn of_server(server: Option<String>, driving: DriverArgs) -> Self {
        Self {
            server,
            driving,
            ..Self::default()
        }
    }

    pub fn has_driver(&self) -> bool {
        self.driving.driver.is_some()
    }

    fn commands(&self, player: &[OsString]) -> Result<Commands, Error> {
        let server = self
            .server
            .as_deref()
            .map(|command| templates(&split_words(command)));
        let commands = Commands {
            scratch: scratch_folder()?,
            server: server.transpose()?,
            player: templates(player)?,
            log: self.log.as_deref().map(Template::parse).transpose()?,
        };
        let mut words = commands.player.iter().chain(&commands.log);
        if commands.server.as_ref().is_some_and(Vec::is_empty) {
            bad_usage!("--server is empty")
        } else if commands.server.is_none()
            && words.any(|word| word.has(&["server", "server_port"]))
        {
            bad_usage!("{{server}} and {{server_port}} need --server")
        } else if commands
            .log
            .as_ref()
            .is_some_and(|log| !log.has(&["dir", "port", "listen", "node"]))
        {
            bad_usage!("every node would write the one --log; put {{dir}} or {{node}} in its name")
        } else {
            Ok(commands)
        }
    }

    /// Some of the `saved` matches must suit it, if there are any.
    fn profile(&self, saved: &[MatchConfig]) -> Result<GameProfile, Error> {
        let has_server = self.server.is_some();
        let suits = |config: &&MatchConfig| {
            config.server.is_none_or(|server| server == has_server)
                && self
                    .players
                    .is_none_or(|players| usize::from(players) == config.players)
        };
        let players = match (saved.iter().find(suits), saved.first()) {
            (Some(config), _) => config.players,
            (None, None) => self.players.map_or(USUAL_PLAYERS, usize::from),
            (None, Some(config)) => {
                let server = if config.server.unwrap_or(has_server) {
                    "a"
                } else {
                    "no"
                };
                return bad_usage!(
                    "the schedule is for {}, and {server} --server",
                    count(config.players as u64, "player")
                );
            }
        };
        if players == 1 && !has_server {
            return bad_usage!(
                "one player has nobody to talk to; give --server, or more --players"
            );
        }
        Ok(GameProfile {
            players,
            has_server,
            timeout_ms: self.timeout_ms,
            max_datagram: self.max_datagram.map(usize::from),
            restarts: self.restarts,
        })
    }

    /// Sets those of the `options` that the game decides. `paths` has the command's other files.
    pub fn defendant(
        &self,
        launch: Launch<'_>,
        files: &[Document],
        paths: Paths,
        options: &mut Options,
    ) -> Result<Defendant<'_>, Error> {
        handle_interrupts();
        if self.has_driver() {
            return self.server_defendant(launch, paths, options);
        }
        let commands = self.commands(launch.player)?;
        let mut saved = Vec::new();
        for file in files {
            saved.extend(
                vector::read(&RunRole, file)?
                    .iter()
                    .map(|case| *case.config.get::<MatchConfig>()),
            );
        }
        let game = Game::new(
            commands,
            self.profile(&saved)?,
            self.jobs.unwrap_or(USUAL_JOBS).into(),
        );
        options.jobs = Some(game.jobs);
        // Each failure costs a minute, but whoever replays several wants to hear of each.
        options.fail_fast = saved.len() <= 1;
        let server = self.server.as_deref().map(split_words).unwrap_or_default();
        let misplaced_flag = options.misplaced_flag.clone();
        let explain = move |error| match (
            with_shell_hint(error, "--server", self.server.as_deref()),
            &misplaced_flag,
        ) {
            (Error::Adapter(problem), Some(remark)) => {
                Error::Adapter(format!("{problem}\n{remark}"))
            }
            (error, _) => error,
        };
        let usual = Settings::default();
        Ok(Defendant {
            subject: game.into_subject(&name(launch.player)),
            drivers: GAME_DRIVERS,
            settings: Settings {
                timeout: self.patience.unwrap_or(USUAL_PATIENCE),
                start_timeout: launch.start_timeout.unwrap_or(usual.start_timeout),
                ..usual
            },
            words: self.words(launch),
            paths: paths
                .runs("--server", &server)
                .runs("the player's command", launch.player),
            explain: Box::new(explain),
        })
    }

    fn server_defendant(
        &self,
        launch: Launch<'_>,
        paths: Paths,
        options: &mut Options,
    ) -> Result<Defendant<'_>, Error> {
        let command = self.server.as_deref();
        let target = self.driving.target(command)?;
        let is_foreign = self.driving.is_foreign(&target);
        if !launch.player.is_empty() {
            return bad_usage!("a driver plays every player, so no command follows `--`");
        } else if is_foreign
            && options
                .impairment
                .as_ref()
                .is_some_and(|own| own.conditions.corrupt > 0.0)
        {
            return bad_usage!(
                "corrupt packets are sent to a server on another machine only with --own-server"
            );
        }
        let usual = Settings::default();
        let start_timeout = launch.start_timeout.unwrap_or(usual.start_timeout);
        let explain = move |error| {
            let error = with_shell_hint(error, "--server", command);
            with_shell_hint(error, "--driver", self.driving.driver.as_deref())
        };
        let jobs = self.jobs.unwrap_or(JOBS_WITH_A_DRIVER).into();
        let server = DrivenServer::new(target, jobs, start_timeout).map_err(explain)?;
        options.jobs = Some(server.jobs);
        Ok(Defendant {
            subject: server.into_subject(&self.driving.name(command), is_foreign),
            drivers: SERVER_DRIVERS,
            settings: Settings {
                timeout: self.patience.unwrap_or(PATIENCE_WITH_A_DRIVER),
                start_timeout,
                ..usual
            },
            words: self.words(launch),
            paths: paths
                .runs("--server", &command.map(split_words).unwrap_or_default())
                .runs("--driver", &self.driving.driver_words()),
            explain: Box::new(explain),
        })
    }

    fn words(&self, launch: Launch<'_>) -> Vec<OsString> {
        let seconds = |time: Duration| time.as_secs_f64().to_string().into();
        let flags: [(&str, Option<OsString>); 7] = [
            (
                "--server",
                self.server.as_deref().map(for_printing).map(OsString::from),
            ),
            (
                "--timeout-ms",
                self.timeout_ms.map(|ms| ms.to_string().into()),
            ),
            (
                "--max-datagram",
                self.max_datagram.map(|bytes| bytes.to_string().into()),
            ),
            ("--log", self.log.clone()),
            ("--jobs", self.jobs.map(|jobs| jobs.to_string().into())),
            ("--patience", self.patience.map(seconds)),
            ("--start-timeout", launch.start_timeout.map(seconds)),
        ];
        let given = flags
            .into_iter()
            .filter_map(|(flag, value)| Some([flag.into(), value?]));
        given
            .flatten()
            .chain(self.restarts.then(|| "--restarts".into()))
            .chain(self.driving.words())
            .chain((!launch.player.is_empty()).then(|| "--".into()))
            .chain(launch.player.iter().cloned())
            .collect()
    }
}
