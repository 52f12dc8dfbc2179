//! Frame buffers with a known fault. The spec leaves this role no freedom.

use std::collections::BTreeMap;

use super::{deviations, replace};
use crate::roles::frame_buffer::{FrameBuffer, FrameBufferRole};
use crate::subject::Subject;
use Kind::*;

deviations! {
    faults {
        TakesLastConsumed "buffer-takes-last-consumed" FRAME_BUFFER_ADD_OLD
            "accepts the frame that it has just consumed";
        NarrowNext "buffer-16-bit-next" FRAME_BUFFER_ADD_OLD
            "compares with a 16-bit copy of `next`";
        Overwrites "buffer-overwrites" FRAME_BUFFER_ADD_DUPLICATE
            "refuses a duplicate, but keeps its inputs";
        SignedFrames "buffer-signed-frames" FRAME_BUFFER_ADD_ACCEPT
            "takes frames from 2^31 for negative";
        Capacity "buffer-capacity" FRAME_BUFFER_ADD_ACCEPT "holds at most 1,024 frames";
        RefusesIdle "buffer-loses-idle-frames" FRAME_BUFFER_CONSUME_NEXT
            "takes a frame of zeros for no frame";
        SkipsHole "buffer-skips-hole" FRAME_BUFFER_CONSUME_WAIT
            "consumes the lowest frame that it holds";
        CountsRefused "buffer-counts-duplicates" FRAME_BUFFER_STATE_COUNTS
            "counts a refused duplicate as buffered";
        ExclusiveGap "buffer-exclusive-gap" FRAME_BUFFER_GAP_REPORT
            "ends a gap on the frame that it holds";
        InsertionOrder "buffer-unordered-keys" FRAME_BUFFER_GAP_REPORT
            "looks at frames in the order of arrival";
        QuietConsume "buffer-quiet-consume" FRAME_BUFFER_GAP_REPORT
            "does not look for a gap after consuming";
        NarrowGap "buffer-16-bit-gap" FRAME_BUFFER_GAP_REPORT
            "compares the ends of gaps in 16 bits";
        RepeatsGap "buffer-repeats-gap" FRAME_BUFFER_GAP_QUIET "reports an unchanged gap again";
        ForgetsOnMiss "buffer-forgets-on-miss" FRAME_BUFFER_GAP_QUIET
            "forgets the last gap when nothing is ready";
    }
    variants {}
}

#[derive(Default)]
struct Deviant {
    kind: Kind,
    /// Each frame's inputs, and when it arrived.
    held: BTreeMap<u32, (Vec<u32>, usize)>,
    arrivals: usize,
    duplicates: usize,
    next: u32,
    last_gap: Option<(u32, u32)>,
}

fn install(subject: &mut Subject, kind: Kind) {
    replace::<FrameBufferRole>(subject, move |_| new(kind));
}

fn new(kind: Kind) -> Box<dyn FrameBuffer> {
    Box::new(Deviant {
        kind,
        ..Deviant::default()
    })
}

impl FrameBuffer for Deviant {
    fn add(&mut self, frame: u32, inputs: Vec<u32>, gaps: &mut Vec<(u32, u32)>) -> bool {
        let refused = match self.kind {
            TakesLastConsumed => frame < self.next.saturating_sub(1),
            NarrowNext => frame < u32::from(self.next as u16),
            SignedFrames => (frame as i32) < self.next as i32,
            Capacity => frame < self.next || self.held.len() >= 1024,
            _ => frame < self.next,
        };
        if let Some((first, _)) = self.held.get_mut(&frame) {
            self.duplicates += 1;
            if self.kind == Overwrites {
                *first = inputs;
            }
            return false;
        }
        if !refused {
            self.arrivals += 1;
            self.held.insert(frame, (inputs, self.arrivals));
            self.report_gap(gaps);
        }
        !refused
    }

    fn consume(&mut self, gaps: &mut Vec<(u32, u32)>) -> Option<(u32, Vec<u32>)> {
        let frame = if self.kind == SkipsHole {
            *self.held.keys().next()?
        } else {
            self.next
        };
        if self.kind == ForgetsOnMiss {
            self.last_gap = None;
        }
        self.held.get(&frame).filter(|(inputs, _)| {
            self.kind != RefusesIdle || inputs.iter().any(|&word| word != 0)
        })?;
        let (inputs, _) = self.held.remove(&frame)?;
        (self.next, self.last_gap) = (frame.wrapping_add(1), None);
        if self.kind != QuietConsume {
            self.report_gap(gaps);
        }
        Some((frame, inputs))
    }

    fn next_frame(&self) -> u32 {
        self.next
    }

    fn buffered(&self) -> usize {
        self.held.len()
            + if self.kind == CountsRefused {
                self.duplicates
            } else {
                0
            }
    }
}

impl Deviant {
    fn report_gap(&mut self, gaps: &mut Vec<(u32, u32)>) {
        if self.held.contains_key(&self.next) {
            return;
        }
        let mut ahead = self.held.range(self.next..);
        let first = if self.kind == InsertionOrder {
            ahead.min_by_key(|(_, (_, arrival))| arrival)
        } else {
            ahead.next()
        };
        let gap =
            first.map(|(&frame, _)| (self.next, frame - u32::from(self.kind != ExclusiveGap)));
        let key = |gap: Option<(u32, u32)>| {
            gap.map(|(from, to)| {
                (
                    from,
                    if self.kind == NarrowGap {
                        to & 0xffff
                    } else {
                        to
                    },
                )
            })
        };
        if gap.is_some() && (key(gap) != key(self.last_gap) || self.kind == RepeatsGap) {
            self.last_gap = gap;
            gaps.extend(gap);
        }
    }
}
