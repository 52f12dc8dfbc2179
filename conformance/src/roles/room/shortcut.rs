//! The room's commonest lines, read and written without serde.
//!
//! A tick's reply repeats one long string of hex for every seat, and scanning each copy for escapes
//! was most of a step's cost: without this, a third of the speed goes.
//! Any line in another layout takes the general path.

use super::{Reply, RoomRole, Step, ToSeat};
use crate::base::{Hex, leading_number, write_json};
use crate::contract::Shortcut;
use crate::wire::WirePacket;

pub const SHORTCUT: Shortcut<RoomRole> = Shortcut {
    write_request,
    read_request,
    write_reply,
    read_reply,
};

/// Writes `"seat":0,"packet":"0a00"}`.
fn write_fields(seat: impl serde::Serialize, datagram: &[u8], out: &mut Vec<u8>) {
    out.extend(br#""seat":"#);
    write_json(&seat, out);
    out.extend(br#","packet":""#);
    let start = out.len();
    out.resize(start + 2 * datagram.len(), 0);
    const_hex::encode_to_slice(datagram, &mut out[start..]).expect("there is room");
    out.extend(br#""}"#);
}

/// Reads what [`write_fields`] writes: the seat, the hex, and what follows.
fn read_fields(text: &[u8]) -> Option<(u64, &[u8], &[u8])> {
    let (seat, rest) = leading_number(text.strip_prefix(br#""seat":"#)?)?;
    let rest = rest.strip_prefix(br#","packet":""#)?;
    let (hex, rest) = rest.split_at(memchr::memchr(b'"', rest)?);
    Some((seat, hex, rest.strip_prefix(br#""}"#)?))
}

fn write_request(step: &Step, out: &mut Vec<u8>) -> Option<()> {
    let Step::Receive { seat, packet } = step else {
        return None;
    };
    out.extend(br#","op":"receive","#);
    write_fields(seat, &packet.datagram(), out);
    out.push(b'\n');
    Some(())
}

fn read_request(line: &[u8]) -> Option<Step> {
    let (seat, hex, rest) = read_fields(line.strip_prefix(br#","op":"receive","#)?)?;
    let packet = WirePacket::bytes(const_hex::decode(hex).ok()?);
    rest.is_empty().then_some(Step::Receive {
        seat: seat.try_into().ok()?,
        packet,
    })
}

fn write_reply(reply: &Reply, out: &mut Vec<u8>) {
    for (index, ToSeat { seat, packet }) in reply.send.iter().enumerate() {
        out.extend(if index == 0 {
            &br#","send":[{"#[..]
        } else {
            b",{"
        });
        write_fields(seat, &packet.datagram(), out);
    }
    out.extend(if reply.send.is_empty() {
        &b"}\n"[..]
    } else {
        b"]}\n"
    });
}

fn read_reply(line: &[u8]) -> Option<Reply> {
    if let b"}" | br#","send":[]}"# = line {
        return Some(Reply::default());
    }
    let mut rest = line.strip_prefix(br#","send":[{"#)?;
    let mut send: Vec<ToSeat> = Vec::with_capacity(16);
    let mut last_hex: &[u8] = &[];
    loop {
        let (seat, hex, after) = read_fields(rest)?;
        let packet = match send.last() {
            Some(last) if hex == last_hex => last.packet.clone(),
            _ => WirePacket::Bytes(Hex(const_hex::decode(hex).ok()?)),
        };
        send.push(ToSeat {
            seat: seat.try_into().ok()?,
            packet,
        });
        if after == b"]}" {
            return Some(Reply { send });
        }
        (rest, last_hex) = (after.strip_prefix(b",{")?, hex);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::flow;
    use crate::stdio::request::write_step;

    #[test]
    fn a_request_is_the_same_as_on_the_general_path() {
        let step = Step::Receive {
            seat: 12,
            packet: WirePacket::bytes(vec![0x12, 0]),
        };
        let (mut quick, mut general) = (Vec::new(), Vec::new());
        write_request(&step, &mut quick).unwrap();
        write_step(&step, &mut general);
        assert_eq!(read_request(quick.trim_ascii_end()), Some(step));
        assert_eq!(&quick, &general);
    }

    #[test]
    fn whatever_is_read_after_any_one_edit_is_what_serde_reads() {
        let line = br#","send":[{"seat":0,"packet":"0a00"},{"seat":10,"packet":"0a00"},{"seat":1,"packet":""}]}"#;
        let mut written = Vec::new();
        write_reply(&read_reply(line).unwrap(), &mut written);
        assert_eq!(written.trim_ascii_end(), line);

        for (at, removed) in (0..line.len()).flat_map(|at| [(at, 0), (at, 1)]) {
            for inserted in (0..=255).map(|byte| vec![byte]).chain([vec![]]) {
                let edited = [&line[..at], &inserted, &line[at + removed..]].concat();
                let Some(quick) = read_reply(&edited) else {
                    continue;
                };
                let general: Reply =
                    serde_json::from_slice(&[b"{\"id\":1", &edited[..]].concat()).unwrap();
                assert_eq!(flow(&quick), flow(&general));
            }
        }
    }
}
