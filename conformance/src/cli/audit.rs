//! `audit`.

use std::fs::File;
use std::net::SocketAddr;
use std::path::PathBuf;

use clap::{Args, value_parser};

use super::CommandResult;
use super::output::ReportArgs;
use super::paths::Paths;
use super::subject::WireArgs;
use super::udp::parse_address;
use crate::base::{Error, bad_usage, clip};
use crate::live::audit::Request;
use crate::observe::room::Facts;

#[derive(Args)]
pub struct AuditArgs {
    /// A capture, in pcap or pcapng, which may be gzipped
    file: PathBuf,
    /// Judge only the room at this address [default: every one that sends frames]
    #[arg(long, value_name = "ADDR", value_parser = parse_address)]
    server: Option<SocketAddr>,
    /// The length of the room's tail, if the capture lacks its welcome
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=16))]
    redundant_frames: Option<u32>,
    #[command(flatten)]
    wire: WireArgs,
    #[command(flatten)]
    report: ReportArgs,
}

pub fn audit(arguments: &AuditArgs) -> CommandResult {
    let name = clip(&arguments.file.display().to_string(), 300);
    if arguments
        .file
        .metadata()
        .is_ok_and(|found| !found.is_file())
    {
        return bad_usage!("{name} is no plain file. A capture is read twice, so save it first");
    }
    let request = Request {
        name: name.clone(),
        server: arguments.server,
        facts: Facts {
            redundant_frames: arguments.redundant_frames,
            ..Facts::default()
        },
        format: arguments.wire.open_lockstep()?,
    };
    let open = || {
        File::open(&arguments.file)
            .map_err(|error| Error::Usage(format!("cannot read {name}: {error}")))
    };
    let paths = Paths::default()
        .reads("the capture", [&arguments.file])
        .reads("--wire", &arguments.wire.wire);
    arguments
        .report
        .deliver(paths, || crate::live::audit::audit(&request, open))
}
