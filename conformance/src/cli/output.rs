//! Where a report goes, and in which form.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use super::paths::{Paths, shown};
use super::{CommandResult, print};
use crate::base::{Error, bad_adapter, refuse_if_interrupted, without_ci_commands};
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

    fn cannot_write(&self, why: impl Display) -> Error {
        Error::Usage(format!("cannot write {}: {why}", shown(&self.path)))
    }

    fn refuse_unless_writable(&self) -> Result<(), Error> {
        let mut places = self.path.ancestors().enumerate();
        match places.find_map(|(level, path)| Some((level, path.metadata().ok()?))) {
            Some((0, file)) if file.is_dir() => Err(self.cannot_write("it is a folder")),
            Some((0, file)) if file.permissions().readonly() => {
                Err(self.cannot_write("it is read-only"))
            }
            Some((1.., folder)) if !folder.is_dir() => {
                Err(self.cannot_write("a file is in the place of its folder"))
            }
            _ => Ok(()),
        }
    }

    /// The file is written where it is, so that a link stays a link, and it keeps its permissions.
    pub fn write(&self, report: &str) -> Result<(), Error> {
        let folder = self.path.parent().unwrap_or(Path::new(""));
        let text = anstream::adapter::strip_str(report).to_string();
        let written = fs::create_dir_all(folder).and_then(|()| fs::write(&self.path, text));
        written.map_err(|error| self.cannot_write(error))
    }
}

/// Does a command's work, having first taken any earlier result out of its report files. So they
/// describe this run even if it fails, or is killed. `paths` has the command's other files.
pub fn replacing_reports<T>(
    files: &[ReportFile],
    paths: Paths,
    work: impl FnOnce() -> Result<T, Error>,
) -> Result<T, Error> {
    paths
        .writes("--report", files.iter().map(|file| &file.path))
        .refuse_clashes()?;
    files
        .iter()
        .try_for_each(ReportFile::refuse_unless_writable)?;
    let write_no_result = |why: Error| {
        let report = Report::empty(why);
        // A pipe's reader takes one report, and no earlier one is left in it.
        let mut plain = files
            .iter()
            .filter(|file| file.path.is_file() || !file.path.exists());
        plain.try_for_each(|file| file.write(&render(&report, file.format, Extras::default())))
    };
    write_no_result(Error::Adapter("the run has not finished".to_owned()))?;
    work().inspect_err(|error| {
        // An interrupt kills the adapter, which is then no news.
        let why = refuse_if_interrupted()
            .err()
            .unwrap_or_else(|| error.clone());
        write_no_result(why).ok();
    })
}

fn render(report: &Report, format: Format, extras: Extras) -> String {
    match format {
        Format::Text => report::text::render(report, extras),
        Format::Json => report::json::render(report),
        Format::Junit => super::junit::render(report),
        Format::Html => super::html::render(report),
        Format::Markdown => super::markdown::render(report),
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
    /// Does the work, and shows its report. `paths` has the command's other files.
    pub fn deliver(
        &self,
        paths: Paths,
        work: impl FnOnce() -> Result<Report, Error>,
    ) -> CommandResult {
        let report = replacing_reports(&self.report, paths, work)?;
        let extras = Extras {
            colour: true,
            coverage: self.coverage,
            failing_cases: self.failing_cases,
        };
        // One that cannot be written does not cost the others.
        let mut written = print_report(&render(&report, self.format, extras), self.format);
        for file in &self.report {
            written = written.and(file.write(&render(&report, file.format, extras)));
        }
        written?;
        verdict(&report)
    }
}

/// Prints a report to stdout, where a CI server may be reading.
pub fn print_report(report: &str, format: Format) -> Result<(), Error> {
    match format {
        // It is one line that begins with a brace, and it has escapes of its own.
        Format::Json => print(&report.replace("##", "#\\u0023")),
        _ => print(&without_ci_commands(report)),
    }
}

fn verdict(report: &Report) -> CommandResult {
    match (&report.error, report.conclusion()) {
        (Some(error), _) => Err(error.clone()),
        (None, Conclusion::Inconclusive) => {
            bad_adapter!("inconclusive: {}", report.obstacles().join("; "))
        }
        (None, conclusion) => Ok(conclusion == Conclusion::Pass),
    }
}
