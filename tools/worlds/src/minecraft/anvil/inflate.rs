//! The four ways in which a chunk is compressed, each with a cap on the size.

use std::cell::RefCell;
use std::sync::{Mutex, PoisonError};

use flate2::{Decompress, FlushDecompress, Status};
use xxhash_rust::xxh32::xxh32;

use super::ChunkError;

/// The largest chunk that is read, stored or decompressed.
pub const MAX_CHUNK_BYTES: usize = 32 << 20;

/// Room for nearly every chunk.
const USUAL_BYTES: usize = 1 << 20;

pub(super) const GZIP: u8 = 1;
pub(super) const ZLIB: u8 = 2;
const NONE: u8 = 3;
const LZ4: u8 = 4;

/// Held while a larger chunk is in memory, so that many threads do not multiply the cap.
static LARGE: Mutex<()> = Mutex::new(());

thread_local! {
    static BUFFERS: RefCell<(Decompress, Vec<u8>)> =
        RefCell::new((Decompress::new(true), Vec::with_capacity(USUAL_BYTES)));
}

/// Decompresses the `len` bytes that `load` gives, for `read`, which must not use this module.
pub(super) fn with_plain<T, E>(
    compression: u8,
    len: usize,
    load: impl FnOnce(&mut [u8]) -> Result<(), E>,
    read: impl FnOnce(&[u8]) -> Result<T, ChunkError>,
) -> Result<Result<T, ChunkError>, E> {
    if len > MAX_CHUNK_BYTES {
        return Ok(Err(ChunkError::TooLarge));
    }
    let alone = || LARGE.lock().unwrap_or_else(PoisonError::into_inner);
    let turn = (len > USUAL_BYTES).then(alone);
    let mut stored = vec![0; len];
    load(&mut stored)?;
    Ok(BUFFERS.with_borrow_mut(|(zlib, plain)| {
        let mut fill = |out: &mut Vec<u8>| match compression {
            GZIP => inflate(&mut Decompress::new_gzip(15), &stored, out),
            ZLIB => {
                zlib.reset(true);
                inflate(zlib, &stored, out)
            }
            LZ4 => lz4_blocks(&stored, out),
            other => Err(ChunkError::Compression(other)),
        };
        if compression == NONE {
            return read(&stored);
        }
        plain.clear();
        match fill(plain) {
            Ok(()) => read(plain),
            Err(ChunkError::TooLarge) => {
                let _turn = turn.unwrap_or_else(alone);
                let mut large = Vec::with_capacity(MAX_CHUNK_BYTES);
                fill(&mut large).and_then(|()| read(&large))
            }
            Err(error) => Err(error),
        }
    }))
}

/// Fills `out`, and never grows it.
fn inflate(stream: &mut Decompress, stored: &[u8], out: &mut Vec<u8>) -> Result<(), ChunkError> {
    match stream.decompress_vec(stored, out, FlushDecompress::Finish) {
        Ok(Status::StreamEnd) => Ok(()),
        Ok(_) if out.len() == out.capacity() => Err(ChunkError::TooLarge),
        Ok(_) => Err(ChunkError::Corrupt("the stream is cut short".into())),
        Err(error) => Err(ChunkError::Corrupt(error.to_string())),
    }
}

/// Fills `out` from lz4-java's block stream, which is not the LZ4 frame format.
///
/// ```text
/// block  "LZ4Block", u8 method, u32 stored size, u32 size, u32 checksum, data; little-endian
/// ```
fn lz4_blocks(mut stored: &[u8], out: &mut Vec<u8>) -> Result<(), ChunkError> {
    let corrupt = |cause: &str| ChunkError::Corrupt(cause.into());
    loop {
        let header = stored.split_off(..21).ok_or_else(|| corrupt("the stream is cut short"))?;
        if !header.starts_with(b"LZ4Block") {
            return Err(corrupt("an LZ4 block has no header"));
        }
        let [len, size, checksum] = [0, 1, 2].map(|word| word_at(&header[9..], word));
        let data = stored.split_off(..len as usize);
        let (data, start) = (data.ok_or_else(|| corrupt("the stream is cut short"))?, out.len());
        match size as usize {
            0 => return Ok(()),
            size if size > out.capacity() - start => return Err(ChunkError::TooLarge),
            size => out.resize(start + size, 0),
        }
        let block = &mut out[start..];
        match header[8] >> 4 {
            1 if len == size => block.copy_from_slice(data),
            2 if lz4_flex::block::decompress_into(data, block).ok() == Some(size as usize) => {}
            _ => return Err(corrupt("an LZ4 block is not valid")),
        }
        // lz4-java keeps only 28 bits.
        if (xxh32(block, 0x9747_b28c) ^ checksum) & 0x0fff_ffff != 0 {
            return Err(corrupt("an LZ4 block has the wrong checksum"));
        }
    }
}

fn word_at(bytes: &[u8], index: usize) -> u32 {
    u32::from_le_bytes(bytes.as_chunks().0[index])
}
