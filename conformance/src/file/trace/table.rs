//! A table of times and rates. Each rate holds from its time until the next row's.

use super::cells::{Separator, ends_in_a_number, has_decimal_comma, is_filler, is_row, number};
use super::units::{Header, Units};
use crate::base::{FileError, clip, count};
use crate::net::{Rates, Stretch};

const MAX_ROWS: usize = 2_000_000;
/// How long the rate of a table's only time lasts, before it repeats.
const ONLY_STRETCH_MS: u32 = 1000;

struct Row {
    line: usize,
    time: f64,
    rate: f64,
}

pub struct Table {
    header: Header,
    header_line: Option<usize>,
    /// There is at least one, and their times never fall.
    rows: Vec<Row>,
}

impl Table {
    /// Whether the first row has several cells. Mahimahi's format has one.
    pub fn is_in(text: &str) -> bool {
        let first = text.lines().find(|line| is_row(line));
        first.is_some_and(|row| Separator::of(row).split(row).len() > 1)
    }

    /// `text` is one that [`Self::is_in`] accepts.
    pub fn parse(text: &str) -> Result<Self, FileError> {
        let lines = (1..).zip(text.lines());
        // Titles may come before the header, which may be written as a comment.
        let above = lines.clone().take_while(|(_, line)| !is_row(line));
        let header = above
            .filter(|(_, line)| line.contains(char::is_alphabetic))
            .last();
        if let Some((line, text)) = header
            && ends_in_a_number(text)
            && !is_filler(text)
        {
            let problem = format!(
                "`{}` is neither a header nor a row of two numbers; if it is a title, put a # before it",
                clip(text.trim(), 60)
            );
            return Err(FileError::new(Some(line), problem));
        }
        let body = lines
            .skip_while(|(_, line)| !is_row(line))
            .filter(|(_, line)| !is_filler(line));
        if let Some((line, _)) = body.clone().nth(MAX_ROWS) {
            let problem = "a table has at most 2,000,000 rows".to_owned();
            return Err(FileError::new(Some(line), problem));
        }
        let first = body.clone().next();
        let separator = first.map_or(Separator::Blank, |(_, row)| Separator::of(row));
        let has_decimal_commas = body
            .clone()
            .any(|(_, row)| separator.split(row).into_iter().any(has_decimal_comma));

        let mut table = Self {
            header: header.map_or(Header::default(), |(_, text)| Header::read(text)),
            header_line: header.map(|(line, _)| line),
            rows: Vec::new(),
        };
        for (line, row) in body {
            let added = match separator.split(row)[..] {
                [rate, time] if table.header.is_rate_first => {
                    table.add(line, time, rate, has_decimal_commas)
                }
                [time, rate] => table.add(line, time, rate, has_decimal_commas),
                ref cells => Err(format!(
                    "`{}` has {}; each row of this trace needs two, a time and a rate, and no others",
                    clip(row.trim(), 60),
                    count(cells.len() as u64, "column")
                )),
            };
            added.map_err(|problem| FileError::new(Some(line), problem))?;
        }
        Ok(table)
    }

    fn add(
        &mut self,
        line: usize,
        time: &str,
        rate: &str,
        has_decimal_commas: bool,
    ) -> Result<(), String> {
        let time = number(time, has_decimal_commas)?;
        let rate = number(rate, has_decimal_commas)?;
        if let Some(last) = self.rows.last().filter(|last| time < last.time) {
            return Err(format!(
                "the time {time} follows {}, but times never fall. With no header, the time is the first column",
                last.time
            ));
        }
        self.rows.push(Row { line, time, rate });
        Ok(())
    }

    /// No unit is ever assumed: 4.0 is as likely to be megabits as megabytes.
    fn units(&self, given: Option<Units>) -> Result<Units, FileError> {
        let Header { time, rate, .. } = self.header;
        if let Some(given) = given {
            let agrees = time.is_none_or(|time| time == given.time)
                && rate.is_none_or(|rate| rate == given.rate);
            let problem = "this header names other units than --trace-units does".to_owned();
            return agrees
                .then_some(given)
                .ok_or(FileError::new(self.header_line, problem));
        }
        let unknown = match (time, rate) {
            (Some(time), Some(rate)) => return Ok(Units { time, rate }),
            (None, Some(_)) => "times",
            (Some(_), None) => "rates",
            (None, None) => "times and rates",
        };
        let problem = format!(
            "the trace does not say what units its {unknown} are in. Give them with a flag such as \
             `--trace-units s:Mbit/s` or `--trace-units ms:bit/s`, or with a header such as `time (s), rate (Mbit/s)`"
        );
        Err(FileError::new(self.header_line, problem))
    }

    /// The recording begins at the first row, and the last rate lasts as long as the one before it.
    pub fn rates(&self, given: Option<Units>) -> Result<Rates, FileError> {
        let units = self.units(given)?;
        let mut stretches: Vec<Stretch> = Vec::new();
        let mut start_ms = 0;
        let mut last_length_ms = ONLY_STRETCH_MS;
        let mut bits_per_second = 0;
        for row in &self.rows {
            let ms = ((row.time - self.rows[0].time) * units.time).round();
            let rate = (row.rate * units.rate).round();
            let refuse = |problem: &str| {
                let problem = format!("{problem}; are the units right?");
                Err(FileError::new(Some(row.line), problem))
            };
            if ms > Rates::MAX_LENGTH_MS.into() {
                return refuse("this time is past the limit of a day after the first");
            } else if rate > Rates::MAX_BITS_PER_SECOND as f64 {
                return refuse("this rate is over the limit of 100 Gbit/s");
            }
            // Of several rows in one millisecond, the last one holds.
            let end_ms = ms as u32;
            if end_ms > start_ms {
                stretches.push(Stretch {
                    end_ms,
                    bits_per_second,
                });
                last_length_ms = end_ms - start_ms;
                start_ms = end_ms;
            }
            bits_per_second = rate as u64;
        }
        let refuse = |problem: &str| Err(FileError::new(None, problem.to_owned()));
        if stretches.is_empty() && self.rows.len() > 1 {
            return refuse("the trace lasts for under a millisecond; are the units right?");
        } else if start_ms < Rates::MAX_LENGTH_MS {
            stretches.push(Stretch {
                end_ms: Rates::MAX_LENGTH_MS.min(start_ms + last_length_ms),
                bits_per_second,
            });
        }
        if stretches.iter().all(|own| own.bits_per_second == 0) {
            return refuse("every rate is under 1 bit/s, so the link would deliver nothing");
        }
        Rates::new(stretches).or_else(|problem| refuse(&problem))
    }
}

#[cfg(test)]
mod tests {
    use crate::file::trace::parse;

    fn read(text: &str, units: Option<&str>) -> Result<String, String> {
        let units = units.map(|units| units.parse().unwrap());
        let link = parse("a", text.as_bytes()).and_then(|file| file.link(units));
        link.map(String::from).map_err(|error| error.to_string())
    }

    #[test]
    fn one_recording_reads_the_same_however_it_is_written() {
        for (text, units) in [
            ("0.0\t4.0\n0.5\t0\n1.0\t0.125\n", Some("s:Mbit/s")),
            ("  0   4000\n500 0\n\n1000\t 125", Some("ms:kbit/s")),
            (
                "1700000001,5e5\n1700000001.5,0\n1700000002,15625",
                Some("s:B/s"),
            ),
            ("time,rate\n0, 4\n.5, 0\n1, 0.125", Some("s:Mbps")),
            (
                "\u{feff}Zeit (s);Mbit/s\r\n0;4\r\n0,5;0\r\n1;0,125\r\n;\r\n",
                None,
            ),
            ("s Mbps\n0,0 4,0\n0,5 0\n1,0 0,125", None),
            (
                "Our link\n\n\"ms\",\"kbps\",\n\"0\",\"4000\",\n500,0,\n1000,125,",
                None,
            ),
            (
                "# Mbit/s, seconds\n4,0\n# A tunnel.\n9,0.5\n0,0.5\n0.125,1",
                None,
            ),
        ] {
            let expected = Ok("500@4000000 1000@0 1500@125000".to_owned());
            assert_eq!(read(text, units), expected, "{text}");
        }
    }

    #[test]
    fn what_is_unclear_is_refused_with_its_line() {
        let units = Some("s:Mbit/s");
        for (text, units, problem) in [
            ("0 4\n1 2", None, "a: the trace does not say what units"),
            (
                "t,Mbps\n0,4",
                None,
                "a:1: the trace does not say what units its times are",
            ),
            ("ms,Mbps\n0,4", units, "a:1: this header names other units"),
            ("0;1,234\n1;2", units, "a:1: in `1,234`, the `,` could mark"),
            (
                "0,5;1\n1;2.500",
                units,
                "a:2: in `2.500`, the `.` could mark",
            ),
            ("0,5,4\n", units, "a:1: `0,5,4` has 3 columns"),
            ("0 4\n1\n", units, "a:2: `1` has 1 column"),
            ("0 4.O\n1 2\n", units, "a:1: `4.O` is not a number"),
            ("0 4\n1 -2\n", units, "a:2: `-2` is not a number"),
            ("0 4\n1 NaN\n", units, "a:2: `NaN` is not a number"),
            ("n/a,4\n1,2\n", units, "a:1: `n/a,4` is neither a header"),
            ("0,4\n#REF!,2\n", units, "a:2: `#REF!` is not a number"),
            ("０ 4\n1 2\n", units, "a:1: `０` is not a number"),
            ("1 4\n0 2\n", units, "a:2: the time 0 follows 1"),
            ("0 4\n86401 2\n", units, "a:2: this time is past the limit"),
            ("0 5400000\n", units, "a:1: this rate is over the limit"),
            ("0 0\n1 0\n", units, "a: every rate is under 1 bit/s"),
            (
                "0 1\n1 2\n",
                Some("ns:bit/s"),
                "a: the trace lasts for under",
            ),
        ] {
            let error = read(text, units).unwrap_err();
            assert!(error.starts_with(problem), "{error}");
        }
    }
}
