//! A small line chart in SVG.

use crate::text::escape;

/// The plot's edges, in a picture of 480 by 280.
const LEFT: f64 = 60.0;
const RIGHT: f64 = 465.0;
const TOP: f64 = 50.0;
const BOTTOM: f64 = 235.0;
/// Points get a marker only while there are this few.
const MARKED_POINTS: usize = 60;

pub struct Series {
    pub name: &'static str,
    pub points: Vec<(f64, f64)>,
}

/// Round numbers that enclose some values.
fn ticks(values: impl Iterator<Item = f64> + Clone, whole: bool) -> Vec<f64> {
    let (low, high) = (values.clone().fold(f64::MAX, f64::min), values.fold(f64::MIN, f64::max));
    let (low, high) = if high - low > 1e-6 * high.abs().max(1.0) {
        (low, high)
    } else {
        (low - 1.0 - low.abs() * 1e-3, low + 1.0 + low.abs() * 1e-3)
    };
    let rough = (high - low) / 5.0;
    let magnitude = 10f64.powf(rough.log10().floor());
    let step = [1.0, 2.0, 5.0]
        .map(|factor| factor * magnitude)
        .into_iter()
        .find(|&step| step >= rough)
        .unwrap_or(10.0 * magnitude);
    let step = if whole { step.max(1.0) } else { step };
    ((low / step).floor() as i64..=(high / step).ceil() as i64)
        .map(|index| index as f64 * step)
        .collect()
}

fn label(value: f64) -> String {
    if value.abs() >= 1e7 {
        format!("{value:.1e}")
    } else {
        ((value * 1e6).round() / 1e6).to_string()
    }
}

/// Draws up to four series.
pub fn chart(title: &str, x_name: &str, series: &[Series]) -> String {
    let finite = |series: &Series| {
        let mut points: Vec<(f64, f64)> =
            series.points.iter().copied().filter(|(_, y)| y.is_finite()).collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        points
    };
    let all: Vec<(f64, f64)> = series.iter().flat_map(finite).collect();
    if all.is_empty() {
        return String::new();
    }
    let x_ticks =
        ticks(all.iter().map(|point| point.0), all.iter().all(|point| point.0.fract() == 0.0));
    let y_ticks = ticks(all.iter().map(|point| point.1), false);
    let scale = |ticks: &[f64], value: f64, from: f64, to: f64| {
        from + (to - from) * (value - ticks[0]) / (ticks[ticks.len() - 1] - ticks[0])
    };
    let (x, y) =
        (|value| scale(&x_ticks, value, LEFT, RIGHT), |value| scale(&y_ticks, value, BOTTOM, TOP));

    let (title, x_name) = (escape(title), escape(x_name));
    let mut svg = format!(
        "<svg class=\"chart\" viewBox=\"0 0 480 280\" role=\"img\" aria-label=\"{title}\"><text class=\"title\" x=\"{LEFT}\" y=\"16\">{title}</text>"
    );
    for &tick in &y_ticks {
        svg += &format!(
            "<path class=\"grid\" d=\"M{LEFT} {0:.1}H{RIGHT}\"/><text x=\"54\" y=\"{0:.1}\" dy=\"4\" text-anchor=\"end\">{1}</text>",
            y(tick),
            label(tick)
        );
    }
    for &tick in &x_ticks {
        svg += &format!(
            "<text x=\"{:.1}\" y=\"252\" text-anchor=\"middle\">{}</text>",
            x(tick),
            label(tick)
        );
    }
    svg += &format!("<text x=\"262\" y=\"272\" text-anchor=\"middle\">{x_name}</text>");
    for (index, series) in series.iter().enumerate().filter(|(_, series)| !series.points.is_empty())
    {
        let points = finite(series);
        let line: String =
            points.iter().map(|&(a, b)| format!("{:.1},{:.1} ", x(a), y(b))).collect();
        let marker = |&(a, b): &(f64, f64)| {
            format!(
                "<circle cx=\"{:.1}\" cy=\"{:.1}\" r=\"{}\"><title>{}</title></circle>",
                x(a),
                y(b),
                [6, 4, 2, 8][index],
                label(b)
            )
        };
        let markers: String =
            points.iter().filter(|_| points.len() <= MARKED_POINTS).map(marker).collect();
        let key = LEFT + [0.0, 125.0, 230.0, 315.0][index];
        svg += &format!(
            "<g class=\"series s{index}\"><polyline points=\"{line}\"/>{markers}<polyline points=\"{key},32 {},32\"/><text x=\"{}\" y=\"36\">{}</text></g>",
            key + 20.0,
            key + 26.0,
            series.name
        );
    }
    svg + "</svg>\n"
}
