//! A failure's sequence diagram.
//!
//! Each packet is a row of a grid, not a shape in one picture, so that a long trace can be folded
//! into parts that the browser lays out only when they are opened.

use maud::{Markup, html};

use crate::contract::{ArrowKind, Moment};
use crate::report::Failure;

/// The most arrows on a page for one failure, and in one fold.
const MAX_ARROWS: usize = 40_000;
const FOLD: usize = 200;
/// How many steps are left open before the breaking step, or round the first lost packet.
const OPEN: usize = 12;

pub fn render(number: usize, failure: &Failure) -> Markup {
    let mut room = MAX_ARROWS;
    let fits = |moment: &&Moment| {
        room.checked_sub(moment.arrows.len())
            .map(|left| room = left)
            .is_some()
    };
    let mut moments: Vec<&Moment> = failure
        .trace
        .moments
        .iter()
        .rev()
        .take_while(fits)
        .collect();
    moments.reverse();
    let Some(last) = moments.len().checked_sub(1) else {
        return html! {};
    };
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
        let number = party
            .rsplit(' ')
            .next()
            .and_then(|number| number.parse::<i64>().ok());
        (
            !["host", "game"].contains(&party),
            party != "client",
            number,
            party,
        )
    });

    let is_match = failure.trace.is_of_a_match;
    let unit = if is_match { "tick" } else { "step" };
    let first_loss = moments.iter().position(|moment| {
        let mut arrows = moment.arrows.iter();
        arrows.any(|arrow| arrow.kind == ArrowKind::Lost)
    });
    let is_open = |index: usize| {
        last - index < if first_loss.is_some() { 2 } else { OPEN }
            || first_loss.is_some_and(|loss| (loss.saturating_sub(1)..loss + OPEN).contains(&index))
    };
    let indices: Vec<usize> = (0..=last).collect();
    let rows = |part: &[usize]| {
        html! {
            @for &index in part { (row(moments[index], &parties, (index == last).then_some(number))) }
        }
    };
    let fold = |part: &[usize], inside: Markup| {
        let first = moments[part[0]].number;
        let end = moments[part[part.len() - 1]].number;
        html! { details { summary { (unit) "s " (first) " to " (end) } (inside) } }
    };
    html! {
        h3 { "Sequence" }
        p.key {
            @for kind in ["sent", "lost", "repair", "call"] { span.(kind) { (kind) } " " }
            a href={ "#breaks-" (number) } { "Go to where it breaks" }
        }
        .scroll { .sequence style={ "--n:" (parties.len()) } {
            .heads { i { (unit) } @for party in &parties { b { (party) } } }
            @if moments.len() < failure.trace.moments.len() || moments[0].number > 1 {
                p.note { "The " (unit) "s before " (moments[0].number) " are not shown." }
            }
            @for run in indices.chunk_by(|&a, &b| is_open(a) == is_open(b)) {
                @if run.len() == 1 || is_open(run[0]) {
                    (rows(run))
                } @else if run.len() <= FOLD {
                    (fold(run, rows(run)))
                } @else {
                    (fold(run, html! { @for part in run.chunks(FOLD) { (fold(part, rows(part))) } }))
                }
            }
        } }
    }
}

/// `breaks` is the failure's number, for the step at which it happens.
fn row(moment: &Moment, parties: &[&str], breaks: Option<usize>) -> Markup {
    let column = |party: &str| {
        let mut parties = parties.iter();
        parties.position(|other| *other == party).unwrap_or(0)
    };
    let class = |kind| match kind {
        ArrowKind::Call => "call",
        ArrowKind::Sent => "sent",
        ArrowKind::Lost => "lost",
        ArrowKind::Repair => "repair",
    };
    html! {
        .moment.breaks[breaks.is_some()] {
            i { (moment.number) }
            @for arrow in &moment.arrows {
                @let (from, to) = (column(&arrow.from), column(&arrow.to));
                @let way = if to < from { "left" } else if to > from { "right" } else { "self" };
                @let style = format!("--a:{};--w:{}", from.min(to), from.abs_diff(to));
                p.(class(arrow.kind)).(way) style=(style) { (arrow.label) }
            }
            @if let Some(number) = breaks {
                strong id={ "breaks-" (number) } { "The rule breaks here" }
            }
        }
    }
}
