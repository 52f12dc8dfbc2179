//! The result of `simulate`.

use serde::Serialize;

use crate::base::{count, flow};
use crate::net::Conditions;
use crate::runner::simulate::Measurement;

#[derive(Serialize)]
pub struct Row {
    /// The value of the swept setting.
    pub value: Option<f64>,
    #[serde(flatten)]
    pub measurement: Option<Measurement>,
    /// Why the match stopped early, and so has no figures.
    pub stopped: Option<String>,
    pub seconds: f64,
    pub caveat: Option<&'static str>,
}

#[derive(Serialize)]
pub struct Sweep {
    pub name: String,
    pub seed: String,
    pub players: u8,
    pub network: Conditions,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<String>,
    pub setting: Option<String>,
    pub rows: Vec<Row>,
}

/// A heading, the number of decimals, and the figure.
pub type Column = (&'static str, usize, fn(&Measurement) -> Option<f64>);

pub const COLUMNS: [Column; 10] = [
    ("stalls/min", 2, |m| Some(m.stalls_per_minute)),
    ("mean ms", 0, |m| Some(m.stall_mean_ms)),
    ("max ms", 0, |m| Some(m.stall_max_ms as f64)),
    ("stalled %", 2, |m| Some(100.0 * m.stalled)),
    ("p50 ms", 0, |m| m.latency_p50_ms.map(|ms| ms as f64)),
    ("p99 ms", 0, |m| m.latency_p99_ms.map(|ms| ms as f64)),
    ("up B/s", 0, |m| Some(m.up_bytes_per_second)),
    ("down B/s", 0, |m| Some(m.down_bytes_per_second)),
    ("missed %", 3, |m| m.missed.map(|share| 100.0 * share)),
    ("frozen", 0, |m| Some(m.frozen as f64)),
];

pub const LEGEND: &str = "For each player: stalls and their length, input latency (p50, p99), traffic, and frames \
 that had to be asked for.";

impl Sweep {
    pub fn title(&self) -> String {
        let trace = self.trace.as_ref().map(|name| format!(", trace {name}"));
        format!(
            "{}, {}, seed {}, network {}{}",
            self.name,
            count(self.players.into(), "player"),
            self.seed,
            flow(&self.network),
            trace.unwrap_or_default()
        )
    }

    /// The headings, and then each row.
    pub fn cells(&self) -> Vec<Vec<String>> {
        let headings = self
            .setting
            .iter()
            .cloned()
            .chain(COLUMNS.iter().map(|column| column.0.to_owned()));
        let row = |row: &Row| {
            let figures = COLUMNS.iter().map(|&(_, decimals, figure)| {
                row.measurement
                    .as_ref()
                    .and_then(figure)
                    .map_or("-".to_owned(), |figure| format!("{figure:.decimals$}"))
            });
            let value = row.value.iter();
            value.map(f64::to_string).chain(figures).collect()
        };
        [headings.collect()]
            .into_iter()
            .chain(self.rows.iter().map(row))
            .collect()
    }

    /// A line for each match that stopped early, or whose figures may mislead.
    pub fn notes(&self) -> Vec<String> {
        let note = |row: &Row| {
            let which = row
                .value
                .map(|value| format!("at {value}, "))
                .unwrap_or_default();
            match &row.stopped {
                Some(why) => Some(format!(
                    "{which}the match stopped after {:.0} s: {why}",
                    row.seconds
                )),
                None => row.caveat.map(|caveat| format!("{which}{caveat}")),
            }
        };
        self.rows.iter().filter_map(note).collect()
    }

    pub fn text(&self) -> String {
        let cells = self.cells();
        let width = |column: usize| cells.iter().map(|row| row[column].len()).max().unwrap_or(0);
        let line = |row: &Vec<String>| {
            row.iter()
                .enumerate()
                .map(|(column, cell)| format!("{cell:>0$}", width(column) + 2))
                .collect::<String>()
                + "\n"
        };
        let notes: String = self
            .notes()
            .iter()
            .map(|note| format!("note: {note}\n"))
            .collect();
        format!(
            "{}\n{LEGEND}\n\n{}{notes}",
            self.title(),
            cells.iter().map(line).collect::<String>()
        )
    }

    pub fn json(&self) -> String {
        let mut value = serde_json::json!(self);
        value["version"] = 1.into();
        format!("{value}\n")
    }
}
