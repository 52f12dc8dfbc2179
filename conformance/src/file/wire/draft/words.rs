//! What the names in a schema suggest.

use crate::file::wire::names::plain;
use crate::wire::Side;

/// Words that teams use for each name of the spec, the likeliest first.
fn hints(name: &str) -> &'static str {
    match name {
        "input_cmd" => "input move control cmd command op operat action key",
        "frame_request" => "resend repair missing lost nack retrans request req fetch",
        "state_hash" => "hash checksum crc verify",
        "frames" => "frame tick batch turn step data",
        "match_end" => "end ended over finish result",
        "kick_notice" => "kick",
        "desync" => "desync mismatch outofsync",
        "frame_index" | "frame" => "frame tick turn index seq",
        "input" => "input bits word button key",
        "from" | "first_frame" => "from first start begin base min lo low",
        "to" => "last end until to hi high",
        "hash" => "hash checksum sum crc",
        _ => "",
    }
}

/// The words of `snake_case` or `CamelCase`, in lower case. `C2S` is one word.
fn words(name: &str) -> Vec<String> {
    let letters = Vec::from_iter(name.chars());
    let mut spaced = String::new();
    for (index, &letter) in letters.iter().enumerate() {
        let follows_lower = index > 0 && letters[index - 1].is_lowercase();
        let leads_lower = letters
            .get(index + 1)
            .is_some_and(|next| next.is_lowercase());
        if letter.is_uppercase() && (follows_lower || leads_lower) {
            spaced.push('_');
        }
        spaced.push(letter.to_ascii_lowercase());
    }
    let words = spaced.split('_').filter(|word| !word.is_empty());
    words.map(str::to_owned).collect()
}

/// A short hint must be a whole word, or `end` would be found in `Friend`.
pub fn has_hint(name: &str, hint: &str) -> bool {
    let is_match = |word: &String| match hint.len() {
        ..=3 => word.trim_end_matches(|c: char| c == 's' || c.is_ascii_digit()) == hint,
        _ => word.starts_with(hint),
    };
    words(name).iter().any(is_match) || (hint.len() > 4 && plain(name).contains(hint))
}

/// How like the spec's `name` any of theirs is. Lower is likelier, and `None` is no likeness.
pub fn likeness(name: &str, theirs: &[&str]) -> Option<usize> {
    if theirs.iter().any(|own| plain(own) == plain(name)) {
        return Some(0);
    }
    let mut hints = hints(name).split_whitespace();
    hints
        .position(|hint| theirs.iter().any(|own| has_hint(own, hint)))
        .map(|index| index + 1)
}

/// Whether a field says how many, which is easily taken for the end of a range.
pub fn is_amount(name: &str) -> bool {
    let name = plain(name);
    ["n", "num", "max"].contains(&name.as_str())
        || ["count", "len", "size", "amount", "limit", "numframes"]
            .iter()
            .any(|word| name.contains(word))
}

/// Who sends a message, by its name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sender {
    /// As with `ToServer` or `C2S`.
    Surely(Side),
    /// As with `ClientMessage`, which some teams use for what a client receives.
    Likely(Side),
    Unknown,
}

pub fn sender(name: &str) -> Sender {
    let words = words(name);
    let has_word = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    let has_part = |list: &[&str]| list.iter().any(|part| plain(name).contains(part));
    let to_server = ["toserver", "2server", "fromclient", "serverbound", "c2s"];
    let to_client = ["toclient", "2client", "fromserver", "clientbound", "s2c"];
    if has_part(&to_server) || has_word(&["cs", "uplink", "upstream"]) {
        Sender::Surely(Side::Client)
    } else if has_part(&to_client) || has_word(&["sc", "downlink", "downstream"]) {
        Sender::Surely(Side::Server)
    } else if has_word(&["client", "up", "req", "request"]) {
        Sender::Likely(Side::Client)
    } else if has_word(&["server", "down", "res", "resp", "rsp", "response", "reply"]) {
        Sender::Likely(Side::Server)
    } else {
        Sender::Unknown
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_says_who_sends_it() {
        for name in ["ClientToServer", "ToServer", "C2S_Msg", "C2s", "CSPacket"] {
            assert_eq!(sender(name), Sender::Surely(Side::Client), "{name}");
        }
        for name in ["ServerToClient", "FromServer", "ClientboundMsg", "MsgSC"] {
            assert_eq!(sender(name), Sender::Surely(Side::Server), "{name}");
        }
        for name in ["Envelope", "Resend", "Update", "Physics"] {
            assert_eq!(sender(name), Sender::Unknown, "{name}");
        }
    }

    #[test]
    fn a_short_hint_is_not_found_inside_a_word() {
        assert_eq!(likeness("match_end", &["FriendList", "Recover"]), None);
        assert_eq!(likeness("to", &["token"]), None);
        assert_eq!(likeness("match_end", &["GameEnd"]), Some(1));
    }
}
