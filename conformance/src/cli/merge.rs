//! `merge`.

use std::path::PathBuf;

use clap::Args;

use super::CommandResult;
use super::output::ReportArgs;
use super::paths::{Paths, files_in};
use crate::file::read_limited;
use crate::registry::STORED_DRIVERS;
use crate::runner::merge::StoredReport;

const MAX_REPORT_BYTES: u64 = 64 << 20;

#[derive(Args)]
pub struct MergeArgs {
    /// The JSON report of each shard, or folders that have them at any depth
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Give no pass unless this feature is declared (kick, stack.pauses), or this rule is exercised (stack.state.agree)
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    require: Vec<String>,
    #[command(flatten)]
    report: ReportArgs,
}

pub fn merge(arguments: &MergeArgs) -> CommandResult {
    let mut files = Vec::new();
    for path in &arguments.files {
        files.extend(files_in(path, &["json"])?);
    }
    let paths = Paths::default().reads("a shard's report", &files);
    arguments.report.deliver(paths, || {
        let mut reports = Vec::new();
        for file in &files {
            let bytes = read_limited(file, MAX_REPORT_BYTES)?;
            reports.push(StoredReport::parse(&file.display().to_string(), &bytes)?);
        }
        crate::runner::merge::merge(&STORED_DRIVERS, &reports, &arguments.require)
    })
}
