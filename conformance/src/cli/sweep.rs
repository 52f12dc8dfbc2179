//! The result of `simulate`.

use serde::{Deserialize, Serialize, Serializer};

use crate::base::{count, flow};
use crate::contract::tell_predictions;
use crate::net::Conditions;
use crate::runner::simulate::{Column, Gauge};

#[derive(Serialize)]
pub struct Row {
    /// The value of the swept setting.
    pub value: Option<f64>,
    #[serde(flatten)]
    pub measurement: Option<serde_json::Value>,
    /// Why the match stopped early, and so has no figures.
    pub stopped: Option<String>,
    pub seconds: f64,
    pub caveat: Option<&'static str>,
}

#[derive(Serialize)]
pub struct Sweep {
    pub name: String,
    #[serde(rename = "role", serialize_with = "role_of")]
    pub gauge: &'static Gauge,
    pub seed: String,
    pub players: u8,
    pub network: Conditions,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<String>,
    pub setting: Option<String>,
    pub rows: Vec<Row>,
}

fn role_of<S: Serializer>(gauge: &&Gauge, serializer: S) -> Result<S::Ok, S::Error> {
    gauge.role.serialize(serializer)
}

impl Row {
    /// What a note on this row begins with.
    fn which(&self) -> String {
        self.value
            .map(|value| format!("at {value}, "))
            .unwrap_or_default()
    }

    fn predictions(&self) -> Option<String> {
        let predicted = Vec::deserialize(self.measurement.as_ref()?.get("predicted")?).ok()?;
        Some(self.which() + &tell_predictions(&predicted))
    }

    pub fn figure(&self, &(_, field, _, scale): &Column) -> Option<f64> {
        Some(self.measurement.as_ref()?[field].as_f64()? * scale)
    }
}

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
            .chain(self.gauge.columns.iter().map(|column| column.0.to_owned()));
        let row = |row: &Row| {
            let figures = self.gauge.columns.iter().map(|column| {
                row.figure(column)
                    .map_or("-".to_owned(), |figure| format!("{figure:.0$}", column.2))
            });
            let value = row.value.iter();
            value.map(f64::to_string).chain(figures).collect()
        };
        [headings.collect()]
            .into_iter()
            .chain(self.rows.iter().map(row))
            .collect()
    }

    /// A line for each match that stopped early, whose figures may mislead, or whose players predict.
    pub fn notes(&self) -> Vec<String> {
        let note = |row: &Row| {
            let which = row.which();
            match &row.stopped {
                Some(why) => Some(format!(
                    "{which}the match stopped after {:.0} s: {why}",
                    row.seconds
                )),
                None => row.caveat.map(|caveat| format!("{which}{caveat}")),
            }
        };
        let predictions = self.rows.iter().filter_map(Row::predictions);
        self.rows
            .iter()
            .filter_map(note)
            .chain(predictions)
            .collect()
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
            "{}\n{}\n\n{}{notes}",
            self.title(),
            self.gauge.legend,
            cells.iter().map(line).collect::<String>()
        )
    }

    pub fn json(&self) -> String {
        let mut value = serde_json::json!(self);
        value["version"] = 1.into();
        format!("{value}\n")
    }
}
