//! Finds the counters in a link's packets, and sees each wrap coming.

use super::content::Content;

/// A counter lies within so many of a packet's first bytes, or is one of a text's first numbers.
const HEADER_BYTES: usize = 16;
const HEADER_NUMBERS: usize = 8;
/// A field is a counter once it has risen so many times in a row.
const RISES: u8 = 3;
/// So many packets on each side of a wrap are near it.
const NEAR: u32 = 4;

#[derive(Clone, Copy, Default)]
struct Field {
    value: u32,
    rises: u8,
    /// Whether its coming wrap has been seen.
    is_announced: bool,
}

#[derive(Default)]
pub struct Counters {
    fields: Vec<Field>,
    /// How many more packets are near the last wrap that was seen coming.
    near_packets: u32,
}

/// Whatever may be a counter of so many bits.
fn candidates(content: Content<'_>, bits: u32) -> Vec<u32> {
    let header = &content.start[..content.start.len().min(HEADER_BYTES)];
    if content.is_text {
        content.numbers().take(HEADER_NUMBERS).collect()
    } else if bits == u8::BITS {
        header.iter().map(|&byte| byte.into()).collect()
    } else {
        let pairs = header.windows(2).map(|pair| [pair[0], pair[1]]);
        let orders = pairs.flat_map(|pair| [u16::from_le_bytes(pair), u16::from_be_bytes(pair)]);
        orders.map(u32::from).collect()
    }
}

impl Counters {
    pub fn is_near_wrap(&mut self, content: Content<'_>, bits: u32) -> bool {
        // A signed counter wraps half way.
        let period = 1 << (bits - 1);
        // Two bytes whose higher is a counter's low one rise by 256 and more, and are no counter.
        let largest_rise = if bits == u8::BITS { 8 } else { 255 };
        let values = candidates(content, bits);
        if self.fields.len() < values.len() {
            self.fields.resize(values.len(), Field::default());
        }
        for (field, value) in self.fields.iter_mut().zip(values) {
            let rise = value.wrapping_sub(field.value) % period;
            field.value = value;
            if rise > largest_rise {
                field.rises = 0;
            } else if rise > 0 {
                field.rises = field.rises.saturating_add(1);
                let is_coming = field.rises >= RISES && value % period + NEAR * rise >= period;
                if is_coming && !field.is_announced {
                    self.near_packets = 2 * NEAR;
                }
                field.is_announced = is_coming;
            }
        }
        let is_near = self.near_packets > 0;
        self.near_packets = self.near_packets.saturating_sub(1);
        is_near
    }
}
