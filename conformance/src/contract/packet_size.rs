//! How long a packet that is not reliable may be, in any kind of match.

use tickspec_spec::Rule;

use super::{Judged, Tally, Violation, fail, require};

/// The most that UDP carries over IPv4.
const MAX_UDP_BYTES: usize = 65_507;
/// The most of that which crosses a link of 1,500 bytes in one piece.
const UNFRAGMENTED_BYTES: usize = 1472;

/// What one chapter calls the two rules.
pub struct SizeRules {
    pub datagram: Rule,
    pub mtu: Rule,
}

impl SizeRules {
    /// A declared limit takes the place of both of ours, since the game may have a layer that splits
    /// its packets.
    pub fn judge(
        &self,
        size: usize,
        declared: Option<usize>,
        sender: impl Fn() -> String,
        tally: &mut Tally,
    ) -> Judged {
        let actual = || format!("{} sends a packet of {size} bytes", sender());
        tally.exercise(self.mtu);
        if let Some(limit) = declared {
            require!(
                tally,
                self.datagram,
                size <= limit,
                "at most {limit} bytes",
                actual()
            );
        } else if size > MAX_UDP_BYTES {
            fail!(
                self.datagram,
                "at most {MAX_UDP_BYTES} bytes, which is all that UDP carries",
                actual()
            );
        } else if size > UNFRAGMENTED_BYTES {
            let expected = format!("at most {UNFRAGMENTED_BYTES} bytes, or a declared limit");
            tally.broken(Violation {
                extent: size as u64,
                ..Violation::new(self.mtu, &expected, &actual())
            })?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use tickspec_spec::rules::{STACK_LINK_DATAGRAM, STACK_LINK_MTU};

    use super::*;

    /// The rule that is broken, and the size that is warned of.
    fn verdict(sizes: &[usize], declared: Option<usize>) -> (Option<Rule>, Option<u64>) {
        let rules = SizeRules {
            datagram: STACK_LINK_DATAGRAM,
            mtu: STACK_LINK_MTU,
        };
        let mut tally = Tally::new(false);
        let mut judge = |&size| rules.judge(size, declared, String::new, &mut tally).err();
        let broken = sizes.iter().find_map(&mut judge);
        let warned = tally.warnings.first().map(|warning| warning.extent);
        (broken.map(|violation| violation.rule), warned)
    }

    #[test]
    fn with_no_limit_declared_those_of_real_links_hold() {
        assert_eq!(verdict(&[1472], None), (None, None));
        assert_eq!(verdict(&[1473], None), (None, Some(1473)));
        assert_eq!(verdict(&[2000, 65_507, 3000], None), (None, Some(65_507)));
        assert_eq!(verdict(&[65_508], None), (Some(STACK_LINK_DATAGRAM), None));
    }

    #[test]
    fn a_declared_limit_is_the_only_one() {
        assert_eq!(verdict(&[70_000], Some(70_000)), (None, None));
        assert_eq!(verdict(&[9], Some(8)), (Some(STACK_LINK_DATAGRAM), None));
    }
}
