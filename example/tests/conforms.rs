//! A whole default check, in one call.

mod shim;

use shim::{Shim, subject};

#[test]
fn the_room_conforms() {
    tickspec::assert_conforms(subject(Shim::new));
}
