//! A small line chart in SVG.

use maud::{Markup, html};

/// The plot's edges, in a picture of 480 by 280.
const LEFT: f64 = 60.0;
const RIGHT: f64 = 465.0;
const TOP: f64 = 50.0;
const BOTTOM: f64 = 235.0;
/// Points get a marker only while there are this few.
const MARKED_POINTS: usize = 60;

pub struct Series<'a> {
    pub name: &'a str,
    pub points: Vec<(f64, f64)>,
}

/// Round numbers that enclose some values.
fn ticks(values: impl Iterator<Item = f64> + Clone, whole: bool) -> Vec<f64> {
    let low = values.clone().fold(f64::MAX, f64::min);
    let high = values.fold(f64::MIN, f64::max);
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
pub fn render(title: &str, x_name: &str, series: &[Series<'_>]) -> Markup {
    let finite = |series: &Series<'_>| {
        let mut points: Vec<(f64, f64)> = series
            .points
            .iter()
            .copied()
            .filter(|(_, y)| y.is_finite())
            .collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        points
    };
    let all: Vec<(f64, f64)> = series.iter().flat_map(finite).collect();
    if all.is_empty() {
        return html! {};
    }
    let x_ticks = ticks(
        all.iter().map(|point| point.0),
        all.iter().all(|point| point.0.fract() == 0.0),
    );
    let y_ticks = ticks(all.iter().map(|point| point.1), false);
    let scale = |ticks: &[f64], value: f64, from: f64, to: f64| {
        from + (to - from) * (value - ticks[0]) / (ticks[ticks.len() - 1] - ticks[0])
    };
    let x = |value| scale(&x_ticks, value, LEFT, RIGHT);
    let y = |value| scale(&y_ticks, value, BOTTOM, TOP);

    let short = |number: f64| format!("{number:.1}");
    html! {
        svg.chart viewBox="0 0 480 280" role="img" aria-label=(title) {
            text.title x=(LEFT) y="16" { (title) }
            @for &tick in &y_ticks {
                path.grid d={ "M" (LEFT) " " (short(y(tick))) "H" (RIGHT) } {}
                text x="54" y=(short(y(tick))) dy="4" text-anchor="end" { (label(tick)) }
            }
            @for &tick in &x_ticks {
                text x=(short(x(tick))) y="252" text-anchor="middle" { (label(tick)) }
            }
            text x="262" y="272" text-anchor="middle" { (x_name) }
            @for (index, series) in series.iter().enumerate() {
                @let (points, key) = (finite(series), LEFT + [0.0, 125.0, 230.0, 315.0][index]);
                @if !series.points.is_empty() {
                    g.series.{ "s" (index) } {
                        polyline points={
                            @for &(a, b) in &points { (short(x(a))) "," (short(y(b))) " " }
                        } {}
                        @if points.len() <= MARKED_POINTS {
                            @for &(a, b) in &points {
                                circle cx=(short(x(a))) cy=(short(y(b))) r=([6, 4, 2, 8][index]) {
                                    title { (label(b)) }
                                }
                            }
                        }
                        polyline points={ (key) ",32 " (key + 20.0) ",32" } {}
                        text x=(key + 26.0) y="36" { (series.name) }
                    }
                }
            }
        }
    }
}
