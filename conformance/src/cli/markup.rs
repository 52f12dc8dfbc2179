//! The last step for HTML and XML.

use crate::base::printable;

/// Makes escaped markup ASCII, so that no shell's guess at an encoding can spoil it, and shows each
/// character that is illegal there.
pub fn to_ascii(markup: &str) -> String {
    let mut ascii = String::with_capacity(markup.len());
    for line in markup.lines() {
        for c in printable(line).chars() {
            match c {
                c if c.is_ascii() => ascii.push(c),
                c => ascii += &format!("&#{};", u32::from(c)),
            }
        }
        ascii.push('\n');
    }
    ascii
}
