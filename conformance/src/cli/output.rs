//! Where a report goes, and in which form.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::{CommandResult, print};
use crate::base::{Error, bad_adapter, printable};
use crate::file::store::write_whole;
use crate::report::text::Extras;
use crate::report::{self, Conclusion, Report};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Junit,
    Html,
    Markdown,
}

#[derive(Clone)]
pub struct ReportFile {
    pub format: Format,
    path: PathBuf,
}

impl ReportFile {
    pub fn parse(text: &str) -> Result<Self, String> {
        let path = PathBuf::from(text);
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let format = match extension.to_str() {
            Some("txt") => Format::Text,
            Some("json") => Format::Json,
            Some("xml") => Format::Junit,
            Some("html" | "htm") => Format::Html,
            Some("md") => Format::Markdown,
            _ => {
                return Err(
                    "its name must end in .txt, .json, .html, .md, or .xml for JUnit".to_owned(),
                );
            }
        };
        Ok(Self { format, path })
    }

    pub fn write(&self, report: &str) -> Result<(), Error> {
        write_whole(&self.path, anstream::adapter::strip_str(report).to_string()).map_err(|error| {
            Error::Usage(printable(&format!(
                "cannot write {}: {error}",
                self.path.display()
            )))
        })
    }
}

#[derive(Args)]
#[command(next_help_heading = "Report")]
pub struct ReportArgs {
    /// The format of the report on stdout
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Also write the report to this .txt, .json, .html, .md or (for JUnit) .xml file. Repeat it for
    /// several
    #[arg(long, value_name = "FILE", value_parser = ReportFile::parse)]
    report: Vec<ReportFile>,
    /// Show how often each rule was exercised, and how many pairs of situations the cases met
    #[arg(long)]
    pub coverage: bool,
    /// In a text report, list every case of each failure
    #[arg(long)]
    failing_cases: bool,
}

impl ReportArgs {
    pub fn print(&self, report: &Report) -> CommandResult {
        let extras = Extras {
            colour: true,
            coverage: self.coverage,
            failing_cases: self.failing_cases,
        };
        let render = |format| match format {
            Format::Text => report::text::render(report, extras),
            Format::Json => report::json::render(report),
            Format::Junit => super::junit::render(report),
            Format::Html => super::html::render(report),
            Format::Markdown => super::markdown::render(report),
        };
        // One that cannot be written does not cost the others.
        let mut written = print(&render(self.format));
        for file in &self.report {
            written = written.and(file.write(&render(file.format)));
        }
        written?;
        verdict(report)
    }
}

pub fn verdict(report: &Report) -> CommandResult {
    match (&report.error, report.conclusion()) {
        (Some(error), _) => Err(error.clone()),
        (None, Conclusion::Inconclusive) => {
            bad_adapter!("inconclusive: {}", report.obstacles().join("; "))
        }
        (None, conclusion) => Ok(conclusion == Conclusion::Pass),
    }
}
