//! Input words, frames and packets.

use prost::Message;
use tickspec_proto::{ClientPacket, Frames, ServerPacket, client_packet, server_packet};

/// The most seats that a match can have.
pub const MAX_SEATS: usize = 16;
/// The longest datagram, in bytes.
pub const MAX_DATAGRAM: usize = 1200;

/// One input word for each seat.
pub type Frame = Vec<u32>;

/// The fields of an input word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InputWord {
    /// The low byte.
    pub buttons: u8,
    /// The second byte.
    pub angle: u8,
    /// The third byte.
    pub strength: u8,
    /// The high byte.
    pub aim: u8,
}

impl InputWord {
    /// Joins the fields into a word.
    pub fn pack(self) -> u32 {
        // [codec.word.layout]
        u32::from_le_bytes([self.buttons, self.angle, self.strength, self.aim])
    }

    /// Splits a word into its fields.
    pub fn unpack(word: u32) -> Self {
        let [buttons, angle, strength, aim] = word.to_le_bytes();
        Self {
            buttons,
            angle,
            strength,
            aim,
        }
    }
}

/// Why a frame is rejected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FrameError {
    /// The length does not match the mask.
    #[error("its length is not 2 bytes plus 4 for each bit of its mask")]
    Length,
    /// The mask names a seat that the match lacks.
    #[error("its mask names a seat that the match lacks")]
    Seat,
    /// A word that the mask calls active is zero.
    #[error("it holds a word of zero")]
    ZeroWord,
    /// The frame's number does not fit 32 bits.
    #[error("its number is above 4294967295")]
    Number,
}

/// Encodes a frame. Words beyond [`MAX_SEATS`] are left out.
pub fn encode_frame(inputs: &[u32]) -> Vec<u8> {
    // [codec.frame.encode]
    let mut mask = 0u16;
    let mut bytes = vec![0; 2];
    for (seat, &word) in inputs.iter().enumerate().take(MAX_SEATS) {
        if word != 0 {
            mask |= 1 << seat;
            bytes.extend(word.to_le_bytes());
        }
    }
    bytes[..2].copy_from_slice(&mask.to_le_bytes());
    bytes
}

/// Decodes a frame of a match with `seats` seats.
pub fn decode_frame(bytes: &[u8], seats: usize) -> Result<Frame, FrameError> {
    // [codec.frame.reject]
    let (mask, words) = bytes.split_first_chunk().ok_or(FrameError::Length)?;
    let mask = u16::from_le_bytes(*mask);
    if words.len() != 4 * mask.count_ones() as usize {
        return Err(FrameError::Length);
    }
    // [codec.frame.decode]
    let mut inputs = vec![0; seats];
    let active_seats = (0..MAX_SEATS).filter(|seat| mask & (1 << seat) != 0);
    for (seat, word) in active_seats.zip(words.as_chunks().0) {
        let input = inputs.get_mut(seat).ok_or(FrameError::Seat)?;
        *input = u32::from_le_bytes(*word);
        if *input == 0 {
            return Err(FrameError::ZeroWord);
        }
    }
    Ok(inputs)
}

/// Encodes a packet from a client.
pub fn encode_client(member: client_packet::Msg) -> Vec<u8> {
    // [codec.packet.encode]
    ClientPacket { msg: Some(member) }.encode_to_vec()
}

/// Encodes a packet from a server.
pub fn encode_server(member: server_packet::Msg) -> Vec<u8> {
    ServerPacket { msg: Some(member) }.encode_to_vec()
}

/// Decodes a packet from a client. `None` means that the datagram is dropped.
pub fn decode_client(datagram: &[u8]) -> Option<client_packet::Msg> {
    // [codec.packet.decode] [codec.packet.reject]
    ClientPacket::decode(datagram).ok()?.msg
}

/// Decodes a packet from a server. `None` means that the datagram is dropped.
pub fn decode_server(datagram: &[u8]) -> Option<server_packet::Msg> {
    ServerPacket::decode(datagram).ok()?.msg
}

/// Decodes all the frames of a packet, each with its number, or none of them.
pub fn decode_frames(packet: &Frames, seats: usize) -> Result<Vec<(u32, Frame)>, FrameError> {
    // [codec.packet.frames]
    let mut numbers = packet.first_frame..=u32::MAX;
    let decode = |bytes: &Vec<u8>| {
        let number = numbers.next().ok_or(FrameError::Number)?;
        Ok((number, decode_frame(bytes, seats)?))
    };
    packet.frames.iter().map(decode).collect()
}
