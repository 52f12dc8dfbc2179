//! A failure's sequence diagram.
//!
//! Each packet is a row of a grid, not a shape in one picture, so that a long trace can be folded
//! into parts that the browser lays out only when they are opened.

use crate::report::Failure;
use crate::text::escape;
use crate::trace::{ArrowKind, Moment};

/// The most arrows on a page for one failure, and in one fold.
const MAX_ARROWS: usize = 40_000;
const FOLD: usize = 200;
/// How many steps are left open before the breaking step, or round the first lost packet.
const OPEN: usize = 12;

pub fn render(number: usize, failure: &Failure) -> String {
    let mut room = MAX_ARROWS;
    let fits =
        |moment: &&Moment| room.checked_sub(moment.arrows.len()).map(|left| room = left).is_some();
    let mut moments: Vec<&Moment> = failure.trace.moments.iter().rev().take_while(fits).collect();
    moments.reverse();
    let Some(last) = moments.len().checked_sub(1) else { return String::new() };
    let mut parties: Vec<&str> = Vec::new();
    for party in moments
        .iter()
        .flat_map(|moment| &moment.arrows)
        .flat_map(|arrow| [arrow.from.as_str(), &arrow.to])
    {
        if !parties.contains(&party) {
            parties.push(party);
        }
    }
    // The same in every diagram: the caller, the code under test, and the other ends by number.
    parties.sort_by_key(|&party| {
        let number = party.rsplit(' ').next().and_then(|number| number.parse::<i64>().ok());
        (!["host", "game"].contains(&party), party != "client", number, party)
    });

    let is_match = failure.trace.story.is_some();
    let unit = if is_match { "tick" } else { "step" };
    let heads: String = parties.iter().map(|party| format!("<b>{}</b>", escape(party))).collect();
    let mut html = format!(
        "<h3>Sequence</h3>\n<p class=\"key\"><span class=\"sent\">sent</span> <span class=\"lost\">lost</span> <span class=\"repair\">repair</span> <span class=\"call\">call</span> <a href=\"#breaks-{number}\">Go to where it breaks</a></p>\n\
         <div class=\"scroll\"><div class=\"sequence\" style=\"--n:{}\">\n<div class=\"heads\"><i>{unit}</i>{heads}</div>\n",
        parties.len()
    );
    if moments.len() < failure.trace.moments.len() || moments[0].number > 1 {
        html += &format!(
            "<p class=\"note\">The {unit}s before {} are not shown.</p>\n",
            moments[0].number
        );
    }
    let first_loss = moments
        .iter()
        .position(|moment| moment.arrows.iter().any(|arrow| arrow.kind == ArrowKind::Lost));
    let is_open = |index: usize| {
        last - index < if first_loss.is_some() { 2 } else { OPEN }
            || first_loss.is_some_and(|loss| (loss.saturating_sub(1)..loss + OPEN).contains(&index))
    };
    let indices: Vec<usize> = (0..=last).collect();
    let rows = |part: &[usize]| -> String {
        part.iter()
            .map(|&index| row(moments[index], &parties, (index == last).then_some(number)))
            .collect()
    };
    let fold = |part: &[usize], inside: String| {
        let (first, end) = (moments[part[0]].number, moments[part[part.len() - 1]].number);
        format!("<details><summary>{unit}s {first} to {end}</summary>{inside}</details>\n")
    };
    for run in indices.chunk_by(|&a, &b| is_open(a) == is_open(b)) {
        html += &match run.len() {
            length if length == 1 || is_open(run[0]) => rows(run),
            ..=FOLD => fold(run, rows(run)),
            _ => fold(run, run.chunks(FOLD).map(|part| fold(part, rows(part))).collect()),
        };
    }
    html + "</div></div>\n"
}

/// `breaks` is the failure's number, for the step at which it happens.
fn row(moment: &Moment, parties: &[&str], breaks: Option<usize>) -> String {
    let column = |party: &str| parties.iter().position(|other| *other == party).unwrap_or(0);
    let arrows = moment.arrows.iter().map(|arrow| {
        let (from, to) = (column(&arrow.from), column(&arrow.to));
        let kind = match arrow.kind {
            ArrowKind::Call => "call",
            ArrowKind::Sent => "sent",
            ArrowKind::Lost => "lost",
            ArrowKind::Repair => "repair",
        };
        let way = ["left", "self", "right"][(to.cmp(&from) as i8 + 1) as usize];
        format!(
            "<p class=\"{kind} {way}\" style=\"--a:{};--w:{}\">{}</p>",
            from.min(to),
            from.abs_diff(to),
            escape(&arrow.label)
        )
    });
    let (class, mark) = breaks
        .map(|number| {
            (" breaks", format!("<strong id=\"breaks-{number}\">The rule breaks here</strong>"))
        })
        .unwrap_or_default();
    format!(
        "<div class=\"moment{class}\"><i>{}</i>{}{mark}</div>\n",
        moment.number,
        arrows.collect::<String>()
    )
}
