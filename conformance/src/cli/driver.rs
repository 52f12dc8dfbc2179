//! The flags that name a server and its driver, for `run`, `replay` and `doctor`.

use std::ffi::OsString;
use std::net::{IpAddr, ToSocketAddrs};

use clap::Args;

use super::signals::scratch_folder;
use super::words::{for_printing, split_words};
use crate::base::{Error, bad_usage, command_line, printable};
use crate::live::Template;
use crate::live::server::{Place, ServerPort, Target};

const MAX_PORTS: usize = 16;

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Server")]
pub struct DriverArgs {
    /// The command that starts a driver, which is one player on the server. `tickspec new` writes one
    #[arg(long, value_name = "COMMAND")]
    pub driver: Option<String>,
    /// A fixed port that the server listens on, such as tcp:8765. Its cases then run one at a time
    #[arg(long, value_name = "PROTOCOL:N", requires = "driver")]
    port: Vec<ServerPort>,
    /// In place of --server: the host of a server that is running already, at each --port
    #[arg(
        long,
        value_name = "HOST",
        requires = "port",
        conflicts_with = "server"
    )]
    connect: Option<String>,
    /// That server is yours, and may be sent damaged, forged and flooding messages though it is not on loopback
    #[arg(long, requires = "connect")]
    own_server: bool,
}

fn resolve(host: &str) -> Result<IpAddr, Error> {
    let problem = |why: &dyn std::fmt::Display| {
        Error::Usage(printable(&format!(
            "--connect takes a host alone, such as 127.0.0.1, and `{host}` is none: {why}"
        )))
    };
    let addresses = (host, 0)
        .to_socket_addrs()
        .map_err(|error| problem(&error))?;
    // IPv4 comes first, since only there can each player have an address of its own.
    addresses
        .map(|address| address.ip())
        .min()
        .ok_or_else(|| problem(&"it has no address"))
}

impl DriverArgs {
    pub fn driver_words(&self) -> Vec<OsString> {
        self.driver.as_deref().map(split_words).unwrap_or_default()
    }

    /// `server` is the value of `--server`.
    pub fn target(&self, server: Option<&str>) -> Result<Target, Error> {
        let place = match (server, &self.connect) {
            (Some(command), _) => Place::Fresh(server_command(command)?, scratch_folder()?),
            (None, Some(host)) => Place::Running(resolve(host)?),
            (None, None) => {
                return bad_usage!(
                    "--driver needs --server, or --connect for a server that is running already"
                );
            }
        };
        let target = Target {
            place,
            ports: self.port.clone(),
            driver: self.driver_words(),
        };
        let repeated = self
            .port
            .iter()
            .enumerate()
            .find(|&(index, port)| self.port[..index].contains(port));
        if target.driver.is_empty() {
            bad_usage!("--driver is empty")
        } else if target.ports.is_empty() && !target.takes_a_port() {
            bad_usage!(
                "the server's port is unknown: put {{port}} in its command, or name its own, as in --port tcp:8765"
            )
        } else if target.ports.len() > MAX_PORTS {
            bad_usage!("a server has at most {MAX_PORTS} of --port")
        } else if let Some((_, port)) = repeated {
            bad_usage!("--port {port} is given twice")
        } else {
            Ok(target)
        }
    }

    /// Whether the server may be somebody else's.
    pub fn is_foreign(&self, target: &Target) -> bool {
        matches!(target.place, Place::Running(address) if !address.is_loopback())
            && !self.own_server
    }

    /// What a report calls the server.
    pub fn name(&self, server: Option<&str>) -> String {
        match &self.connect {
            Some(host) => printable(&format!("the server at {host}")),
            None => command_line(server.map(split_words).unwrap_or_default().iter().take(2)),
        }
    }

    /// The words that give the same to another command.
    pub fn words(&self) -> Vec<OsString> {
        let ports = self.port.iter().map(|port| ("--port", port.to_string()));
        let driver = self.driver.as_deref().map(for_printing);
        let others = [("--connect", &self.connect), ("--driver", &driver)];
        let others = others
            .into_iter()
            .filter_map(|(flag, value)| Some((flag, value.clone()?)));
        let words = ports
            .chain(others)
            .flat_map(|(flag, value)| [flag.into(), value.into()]);
        words
            .chain(self.own_server.then(|| "--own-server".into()))
            .collect()
    }
}

fn server_command(command: &str) -> Result<Vec<Template>, Error> {
    let words = split_words(command);
    let words = words
        .iter()
        .map(|word| Template::parse(word))
        .collect::<Result<Vec<_>, _>>()?;
    if words.is_empty() {
        bad_usage!("--server is empty")
    } else if words
        .iter()
        .any(|word| word.has(&["server", "server_port", "peers"]))
    {
        bad_usage!(
            "with --driver, the server's own port is {{port}}, and there is no {{server}}, {{server_port}} or {{peers}}"
        )
    } else {
        Ok(words)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_on_another_machine_is_foreign_unless_the_user_owns_it() {
        // Nothing is sent to any of these.
        for (host, own_server, is_foreign) in [
            ("127.0.0.9", false, false),
            ("::1", false, false),
            ("192.0.2.1", false, true),
            ("192.0.2.1", true, false),
        ] {
            let arguments = DriverArgs {
                driver: Some("driver".to_owned()),
                port: vec!["tcp:1".parse().unwrap()],
                connect: Some(host.to_owned()),
                own_server,
            };
            assert_eq!(
                arguments.is_foreign(&arguments.target(None).unwrap()),
                is_foreign,
                "{host}"
            );
        }
    }
}
