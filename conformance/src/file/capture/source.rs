//! The bytes of a capture, unpacked if the file is gzipped.

use std::io::{self, Chain, Cursor, ErrorKind, Read, Take};

use flate2::read::MultiGzDecoder;

use crate::base::{Error, bad_usage};

const GZIP: &[u8] = b"\x1f\x8b";
/// How other compressed files begin, with their names and what unpacks them.
const OTHER_COMPRESSIONS: [(&[u8], &str, &str); 6] = [
    (b"\x28\xb5\x2f\xfd", "zstd", "`zstd -d`"),
    (b"\x04\x22\x4d\x18", "lz4", "`lz4 -d`"),
    (b"\xfd7zXZ\0", "xz", "`xz -d`"),
    (b"BZh", "bzip2", "`bzip2 -d`"),
    (b"PK\x03\x04", "zip", "`unzip`"),
    (b"7z\xbc\xaf\x27\x1c", "7z", "`7z x`"),
];
const LONGEST_MAGIC: u64 = 6;

/// A small file must not keep the reader busy for long. So once it has given `FREE_BYTES`, it may
/// unpack to only `MAX_RATIO` times its size. Gzip itself can reach about 1,000.
const FREE_BYTES: u64 = 16 << 20;
const MAX_RATIO: u64 = 200;

/// A file, with the bytes that were read to tell its kind put back.
type Rewound<R> = Chain<Cursor<Vec<u8>>, R>;

enum Stream<R> {
    Plain(Rewound<R>),
    /// The limit of `Take` counts down the bytes that were read.
    Gzip(Box<MultiGzDecoder<Take<Rewound<R>>>>),
}

/// Why the bytes ended early.
enum Trouble {
    Cut,
    TooLarge,
    Failed(io::Error),
}

/// The parser of captures hides the cause of a failed read. So this only ever ends, and `finish` says why.
pub struct Source<R> {
    stream: Stream<R>,
    given: u64,
    trouble: Option<Trouble>,
}

impl<R: Read> Source<R> {
    pub fn open(name: &str, mut file: R) -> Result<Self, Error> {
        let mut start = Vec::new();
        if let Err(error) = file.by_ref().take(LONGEST_MAGIC).read_to_end(&mut start) {
            return bad_usage!("cannot read {name}: {error}");
        }
        for (magic, compression, command) in OTHER_COMPRESSIONS {
            if start.starts_with(magic) {
                return bad_usage!(
                    "{name} is compressed with {compression}, and only gzip is read. Unpack it first, as with {command}"
                );
            }
        }
        let is_gzip = start.starts_with(GZIP);
        let file = Cursor::new(start).chain(file);
        Ok(Self {
            stream: match is_gzip {
                true => Stream::Gzip(Box::new(MultiGzDecoder::new(file.take(u64::MAX)))),
                false => Stream::Plain(file),
            },
            given: 0,
            trouble: None,
        })
    }

    pub fn is_gzip(&self) -> bool {
        matches!(self.stream, Stream::Gzip(_))
    }

    /// Whether the compressed data was cut short. After an error, none of the bytes can be trusted.
    pub fn finish(self, name: &str) -> Result<bool, Error> {
        match &self.trouble {
            None => Ok(false),
            Some(Trouble::Cut) => Ok(true),
            Some(Trouble::TooLarge) => bad_usage!(
                "{name} unpacks to over {MAX_RATIO} times its size, which is the limit. If you trust it, unpack it first, as with `gzip -d`"
            ),
            Some(Trouble::Failed(error)) if self.is_gzip() => {
                bad_usage!("{name} cannot be unpacked, since its gzip data is damaged: {error}")
            }
            Some(Trouble::Failed(error)) => bad_usage!("cannot read {name}: {error}"),
        }
    }

    fn read_some(&mut self, buffer: &mut [u8]) -> Result<usize, Trouble> {
        let read = match &mut self.stream {
            Stream::Plain(file) => file.read(buffer),
            Stream::Gzip(decoder) => {
                let packed = u64::MAX - decoder.get_ref().limit();
                if self.given > FREE_BYTES.max(packed * MAX_RATIO) {
                    return Err(Trouble::TooLarge);
                }
                decoder.read(buffer)
            }
        };
        read.map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => Trouble::Cut,
            _ => Trouble::Failed(error),
        })
    }
}

impl<R: Read> Read for Source<R> {
    /// Fills the buffer, since the parser looks for the file's whole header in its first read.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() && self.trouble.is_none() {
            match self.read_some(&mut buffer[filled..]) {
                Ok(0) => break,
                Ok(length) => {
                    filled += length;
                    self.given += length as u64;
                }
                Err(trouble) => self.trouble = Some(trouble),
            }
        }
        Ok(filled)
    }
}
