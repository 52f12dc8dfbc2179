//! `simulate`.

use std::collections::BTreeMap;
use std::io::Write;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};

use super::catalogue::AdapterArgs;
use super::network::{ConditionArgs, NetworkArgs, parse_chance};
use super::output::{Format, ReportFile, print_report, replacing_reports};
use super::progress::Progress;
use super::signals::handle_interrupts;
use super::subject::SubjectArgs;
use super::sweep::{Row, Sweep};
use super::{CommandResult, parse_duration};
use crate::base::{Error, INTERRUPTED, bad_usage, clip, is_interrupted, normalised, suggestion};
use crate::drive::find_driver;
use crate::registry::DRIVERS;
use crate::runner::refuse_idle_server;
use crate::runner::simulate::{GAUGES, Scenario, Simulation};
use crate::subject::{Session, Subject};

const MAX_SWEEP: usize = 100;

#[derive(Args)]
pub struct SimulateArgs {
    /// The role to measure [default: the first of these that the adapter has]
    #[arg(long, value_parser = ["stack", "replica"])]
    role: Option<String>,
    /// How many players
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u8).range(1..=16))]
    players: u8,
    /// How long the match lasts in game time, such as 90 or 10m
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = parse_duration)]
    duration: Duration,
    /// The seed of the network
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// In a stack, a longer wait for a frame than this is a stall
    #[arg(long, value_name = "MS", default_value_t = 100)]
    stall: u64,
    /// A setting of the netcode. The reference stack has redundancy, repair_budget, retry_ms and
    /// window, and its replica has delay_ms, smooth_ms, threshold and snap_distance
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_setting)]
    set: Vec<Setting>,
    /// Run once for each value of a setting or a network flag, such as loss=0,5%,10%
    #[arg(long, value_name = "NAME=A,B,...", value_parser = parse_setting)]
    sweep: Option<Setting>,
    /// The format of the result on stdout
    #[arg(long, default_value = "text", value_parser = formats())]
    format: Format,
    /// Also write the result to this .txt, .json or .html file. Repeat it for several
    #[arg(long, value_name = "FILE", value_parser = ReportFile::parse)]
    report: Vec<ReportFile>,
    #[command(flatten)]
    deviation: AdapterArgs,
    #[command(flatten)]
    network: NetworkArgs,
    #[command(flatten)]
    subject: SubjectArgs,
}

/// A simulation has no tests to list as JUnit.
fn formats() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(["text", "json", "html"])
        .try_map(|name| Format::from_str(&name, false))
}

#[derive(Clone)]
struct Setting {
    name: String,
    values: Vec<f64>,
}

fn parse_setting(text: &str) -> Result<Setting, String> {
    let (name, values) = text
        .split_once('=')
        .ok_or("expected a name, `=` and a number")?;
    let parse = |value: &str| match value.trim().parse::<f64>() {
        Ok(number)
            if number.is_finite()
                && (number >= 0.0 || !ConditionArgs::SETTINGS.contains(&name)) =>
        {
            Ok(number)
        }
        _ => parse_chance(value).map_err(|_| {
            format!(
                "`{}` is not a number that `{}` can be",
                clip(value, 40),
                clip(name, 40)
            )
        }),
    };
    let values = values
        .split(',')
        .map(parse)
        .collect::<Result<Vec<f64>, String>>()?;
    if values.len() > MAX_SWEEP {
        Err(format!("at most {MAX_SWEEP} values"))
    } else {
        Ok(Setting {
            name: name.to_owned(),
            values,
        })
    }
}

impl SimulateArgs {
    /// The network, and the stack's own settings, for one value of the sweep.
    fn row(&self, value: Option<f64>) -> (NetworkArgs, BTreeMap<String, serde_json::Value>) {
        let mut network = self.network.clone();
        let mut settings = BTreeMap::new();
        let set = self.set.iter();
        let fixed = set.map(|setting| (&setting.name, setting.values[0]));
        for (name, value) in fixed.chain(self.sweep.as_ref().map(|sweep| &sweep.name).zip(value)) {
            if !network.conditions.set(name, value) {
                settings.insert(name.clone(), normalised(value.into()));
            }
        }
        (network, settings)
    }

    fn validate(&self) -> Result<(), Error> {
        let settings: Vec<&Setting> = self.set.iter().chain(&self.sweep).collect();
        for (index, Setting { name, values }) in self.set.iter().enumerate() {
            let shown = clip(name, 40);
            if values.len() > 1 {
                return bad_usage!("--set gives `{shown}` several values; use --sweep for that");
            }
            if settings[index + 1..]
                .iter()
                .any(|later| later.name == *name)
            {
                return bad_usage!("--set {shown} does nothing, since it is given again");
            }
        }
        if self
            .report
            .iter()
            .any(|file| matches!(file.format, Format::Junit | Format::Markdown))
        {
            return bad_usage!(
                "a simulation has no JUnit report or summary; name a .txt, .json or .html file"
            );
        }
        let largest = self
            .sweep
            .as_ref()
            .and_then(|sweep| sweep.values.iter().copied().reduce(f64::max));
        self.row(largest).0.refuse_idle_flags()
    }
}

pub fn simulate(arguments: &SimulateArgs) -> CommandResult {
    arguments.validate()?;
    let of_deviation = arguments.deviation.role().filter(|&role| role == "replica");
    let named = arguments.role.as_deref().or(of_deviation);
    let subject = match (
        arguments.subject.adapter.is_empty(),
        arguments.deviation.is_given(),
    ) {
        (false, true) => {
            return bad_usage!(
                "--fault and --variant replace the reference, so they take no adapter"
            );
        }
        (true, true) => arguments.deviation.subject_for(named.unwrap_or("stack"))?,
        _ => arguments.subject.subject()?,
    };
    let paths = arguments
        .subject
        .paths(arguments.network.conditions.paths());
    handle_interrupts();
    let sweep = replacing_reports(&arguments.report, paths, || {
        measure(arguments, &subject, named)
            .map_err(|error| arguments.subject.with_shell_hint(error))
    })?;
    let render = |format| match format {
        Format::Json => sweep.json(),
        Format::Html => super::html::sweep(&sweep),
        _ => sweep.text(),
    };
    print_report(&render(arguments.format), arguments.format)?;
    for file in &arguments.report {
        file.write(&render(file.format))?;
    }
    Ok(sweep.rows.iter().all(|row| row.stopped.is_none()))
}

/// Plays a match for each value of the sweep. `named` is the role, if the user has chosen one.
fn measure(
    arguments: &SimulateArgs,
    subject: &Subject,
    named: Option<&str>,
) -> Result<Sweep, Error> {
    let mut session = Session::open(subject, arguments.subject.settings())?;
    let mut gauges = GAUGES
        .iter()
        .filter(|gauge| named.is_none_or(|role| role == gauge.role));
    let Some(gauge) = gauges.find(|gauge| session.hello.plays(gauge.role)) else {
        return bad_usage!(
            "the adapter lacks the role `{}`",
            named.unwrap_or("stack` or `replica")
        );
    };
    let driver = find_driver(DRIVERS, gauge.role).map_err(Error::Usage)?;
    refuse_idle_server(subject, &session.hello, &[driver])?;
    let swept = arguments.sweep.as_ref();
    for Setting { name, .. } in arguments.set.iter().chain(swept) {
        let hint = suggestion(name, ConditionArgs::SETTINGS);
        if !hint.is_empty() && !ConditionArgs::SETTINGS.contains(&name.as_str()) {
            writeln!(
                std::io::stderr(),
                "note: `{}` is no network flag, so it goes to the {} as a setting{hint}",
                clip(name, 40),
                gauge.role
            )
            .ok();
        }
    }
    let mut rows = Vec::new();
    let progress = Progress::start(None);
    for value in swept.map_or(vec![None], |sweep| {
        sweep.values.iter().copied().map(Some).collect()
    }) {
        progress.now_doing(&format!("match {}", rows.len() + 1));
        let (network, settings) = arguments.row(value);
        let scenario = Scenario {
            players: arguments.players.into(),
            seed: arguments.seed,
            duration: arguments.duration,
            stall_ms: arguments.stall,
            impairment: network.impairment()?.unwrap_or_default(),
            settings,
        };
        let mut simulation = (gauge.measure)(&mut session, &scenario);
        if simulation.as_ref().is_ok_and(|first| first.has_hung) {
            simulation = (gauge.measure)(&mut session, &scenario);
        }
        if is_interrupted() {
            rows.push(Row {
                value,
                stopped: Some(INTERRUPTED.to_owned()),
                seconds: simulation.map_or(0.0, |cut_short| cut_short.seconds),
                measurement: None,
                caveat: None,
            });
            break;
        }
        let Simulation {
            result,
            seconds,
            caveat,
            ..
        } = simulation?;
        let stopped = result.as_ref().err().cloned();
        rows.push(Row {
            value,
            measurement: result.ok(),
            stopped,
            seconds,
            caveat,
        });
    }
    drop(progress);
    Ok(Sweep {
        gauge,
        name: clip(&session.hello.name, 100),
        seed: arguments.seed.to_string(),
        players: arguments.players,
        network: arguments
            .row(None)
            .0
            .impairment()?
            .unwrap_or_default()
            .conditions,
        trace: arguments.network.conditions.trace_name(),
        setting: swept.map(|sweep| clip(&sweep.name, 40)),
        rows,
    })
}
