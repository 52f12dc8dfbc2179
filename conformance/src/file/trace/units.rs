//! The units of a table of times and rates, as its header or a flag names them.

use std::str::FromStr;

/// How many milliseconds one of a table's times is, and how many bits a second one of its rates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Units {
    pub time: f64,
    pub rate: f64,
}

/// What a line such as `Time (s), Rate (Mbit/s)` or `time_ms;kbps` says.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Header {
    pub time: Option<f64>,
    pub rate: Option<f64>,
    pub is_rate_first: bool,
}

/// The words that name a column of rates, for a header with no unit for it.
const RATE_NAMES: [&str; 6] = [
    "rate",
    "bitrate",
    "bandwidth",
    "throughput",
    "capacity",
    "speed",
];

impl Header {
    pub fn read(line: &str) -> Self {
        let is_separator = |c: char| !c.is_alphanumeric() && c != '\'' && c != '/';
        let line = line.replace('/', " / ");
        let words = Vec::from_iter(line.split(is_separator).filter(|word| !word.is_empty()));
        // A title such as "50 Mbps, for 60 s" gives amounts, and says nothing of the columns.
        if words.iter().any(|word| word.parse::<u64>().is_ok()) {
            return Self::default();
        }
        let mut times = Vec::new();
        let mut rates = Vec::new();
        let mut is_rate_first = None;
        let mut rest = &words[..];
        while let [word, after @ ..] = rest {
            rest = after;
            let name = word.to_lowercase();
            let rate = match after {
                ["/" | "per" | "Per", time, later @ ..] if milliseconds(time).is_some() => {
                    rest = later;
                    bits(word).filter(|_| milliseconds(time) == Some(1000.0))
                }
                _ => word.strip_suffix("ps").and_then(bits),
            };
            let time = milliseconds(word);
            if rate.is_some() || RATE_NAMES.contains(&name.as_str()) {
                is_rate_first.get_or_insert(true);
            } else if time.is_some() || name.starts_with("time") {
                is_rate_first.get_or_insert(false);
            }
            rates.extend(rate);
            times.extend(time);
        }
        let names_time = !times.is_empty() || line.to_lowercase().contains("time");
        Self {
            time: the_only(&times),
            rate: the_only(&rates),
            is_rate_first: is_rate_first == Some(true) && names_time,
        }
    }
}

fn the_only(units: &[f64]) -> Option<f64> {
    let first = *units.first()?;
    units.iter().all(|&unit| unit == first).then_some(first)
}

fn milliseconds(word: &str) -> Option<f64> {
    Some(match word.to_lowercase().as_str() {
        "min" | "minute" | "minutes" => 60_000.0,
        "s" | "sec" | "secs" | "second" | "seconds" => 1000.0,
        "ms" | "msec" | "millis" | "millisecond" | "milliseconds" => 1.0,
        "us" | "µs" | "μs" | "usec" | "microsecond" | "microseconds" => 1e-3,
        "ns" | "nsec" | "nanosecond" | "nanoseconds" => 1e-6,
        _ => return None,
    })
}

/// The size of such an amount as `Mbit`, `kB` or `bytes`. A lone `b` is a bit, and a lone `B` a byte.
fn bits(word: &str) -> Option<f64> {
    let (prefix, unit) = word.split_at(word.find(['b', 'B'])?);
    let unit = match unit.to_lowercase().as_str() {
        "bit" | "bits" => 1.0,
        "byte" | "bytes" => 8.0,
        _ if unit == "b" => 1.0,
        _ if unit == "B" => 8.0,
        _ => return None,
    };
    let prefix = match prefix.to_lowercase().as_str() {
        "" => 1.0,
        "k" | "kilo" => 1e3,
        "m" | "mega" => 1e6,
        "g" | "giga" => 1e9,
        "ki" => 1024.0,
        "mi" => 1024.0 * 1024.0,
        _ => return None,
    };
    Some(prefix * unit)
}

impl FromStr for Units {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match Header::read(text) {
            Header {
                time: Some(time),
                rate: Some(rate),
                is_rate_first: false,
            } => Ok(Self { time, rate }),
            _ => Err(
                "expected the time's unit and then the rate's, such as s:Mbit/s. A time is in min, s, ms, us \
                 or ns. A rate is in bit/s, kbit/s, Mbit/s, Gbit/s, B/s, kB/s or MB/s",
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_gives_only_the_units_that_it_is_sure_of() {
        for (line, time, rate) in [
            ("time_s,rate_mbps", Some(1000.0), Some(1e6)),
            ("Time (ms); Throughput [kB/s]", Some(1.0), Some(8e3)),
            ("# seconds MBps", Some(1000.0), Some(8e6)),
            ("timestamp_us\tbytes_per_second", Some(1e-3), Some(8.0)),
            ("time, Mbits/sec", None, Some(1e6)),
            ("time,rate", None, None),
            ("TIME_S,MBPS", Some(1000.0), None),
            ("time, packets/s", None, None),
            ("ms, bytes/ms", Some(1.0), None),
            ("Anna's link", None, None),
            ("A plan of 50 Mbps, for 60 s", None, None),
        ] {
            let header = Header::read(line);
            assert_eq!((header.time, header.rate), (time, rate), "{line}");
            assert!(!header.is_rate_first, "{line}");
        }
        assert!(Header::read("bandwidth,timestamp").is_rate_first);
    }
}
