//! zlib and zstd for mapblocks, with a cap on the size and with contexts that are reused.

use std::cell::RefCell;

use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};
use zstd::zstd_safe::{self, CCtx, CParameter, DCtx};

use super::BlockError;
use super::bytes::Reader;
use super::frame::FrameWriter;

/// The largest mapblock that is read, stored or decompressed. Blocks of 35 MB are known.
pub const MAX_BLOCK_BYTES: usize = 128 << 20;

/// Room for nearly every block.
const USUAL_BYTES: usize = 64 << 10;

/// Few blocks of terrain take more than this. One that does is offered to libzstd as well.
const GOOD_FRAME_BYTES: usize = 1536;

/// One thread's contexts. Making them costs more than coding a block.
struct Contexts {
    inflate: Decompress,
    deflate: Option<Compress>,
    unzstd: DCtx<'static>,
    zstd: CCtx<'static>,
    /// For a level that the user chose.
    chosen_deflate: Option<(u8, Compress)>,
    chosen_zstd: Option<(u8, CCtx<'static>)>,
    frames: FrameWriter,
    /// Where blocks of the usual size are decompressed to.
    plain: Vec<u8>,
}

thread_local! {
    static CONTEXTS: RefCell<Contexts> = RefCell::new(Contexts {
        inflate: Decompress::new(true),
        deflate: None,
        unzstd: DCtx::create(),
        zstd: zstd_compressor(1),
        chosen_deflate: None,
        chosen_zstd: None,
        frames: FrameWriter::new(),
        plain: Vec::with_capacity(USUAL_BYTES),
    });
}

fn zstd_compressor(level: u8) -> CCtx<'static> {
    let mut context = CCtx::create();
    for parameter in
        [CParameter::CompressionLevel(level.into()), CParameter::ContentSizeFlag(false)]
    {
        context.set_parameter(parameter).expect("the parameter is within zstd's limits");
    }
    context
}

/// The next size to try, after `size` was too small.
fn grown(size: usize) -> Result<usize, BlockError> {
    (size < MAX_BLOCK_BYTES).then(|| (size * 8).min(MAX_BLOCK_BYTES)).ok_or(BlockError::TooLarge)
}

/// Decompresses the zlib stream that `reader` is at, and moves past it.
pub(super) fn inflate(reader: &mut Reader<'_>) -> Result<Vec<u8>, BlockError> {
    let part = reader.part;
    CONTEXTS.with_borrow_mut(|Contexts { inflate, .. }| {
        inflate.reset(true);
        let mut out = Vec::with_capacity(USUAL_BYTES / 2);
        loop {
            let input = &reader.rest[inflate.total_in() as usize..];
            match inflate.decompress_vec(input, &mut out, FlushDecompress::None) {
                Ok(Status::StreamEnd) => break,
                Ok(_) if out.len() < out.capacity() => return Err(BlockError::CutShort(part)),
                Ok(_) => out.reserve_exact(grown(out.len())? - out.len()),
                Err(error) => return Err(BlockError::Corrupt { part, cause: error.to_string() }),
            }
        }
        reader.take(inflate.total_in() as usize)?;
        Ok(out)
    })
}

/// Appends `plain` to `out` as a zlib stream.
pub(super) fn deflate(plain: &[u8], out: &mut Vec<u8>) {
    CONTEXTS.with_borrow_mut(|Contexts { deflate, .. }| {
        let deflate = deflate.get_or_insert_with(|| Compress::new(Compression::default(), true));
        deflate_with(deflate, plain, out);
    })
}

/// As [`deflate`], at `level` or at zlib's highest.
pub(super) fn deflate_at(plain: &[u8], level: u8, out: &mut Vec<u8>) {
    let new = || (level, Compress::new(Compression::new(level.min(9).into()), true));
    CONTEXTS.with_borrow_mut(|Contexts { chosen_deflate, .. }| {
        chosen_deflate.take_if(|(known, _)| *known != level);
        deflate_with(&mut chosen_deflate.get_or_insert_with(new).1, plain, out);
    })
}

fn deflate_with(deflate: &mut Compress, plain: &[u8], out: &mut Vec<u8>) {
    deflate.reset();
    loop {
        out.reserve(1024 + plain.len() / 8);
        let input = &plain[deflate.total_in() as usize..];
        let status = deflate.compress_vec(input, out, FlushCompress::Finish);
        if status.expect("a fresh stream takes any input") == Status::StreamEnd {
            return;
        }
    }
}

/// Decompresses the one zstd frame that is `frame`, for `read`, which must not use this module.
///
/// Luanti's frames do not state their size. Guessing it is faster than streaming, which goes
/// through a window of 2 MiB or more.
pub(super) fn unzstd<T>(
    frame: &[u8],
    read: impl FnOnce(&[u8]) -> Result<T, BlockError>,
) -> Result<T, BlockError> {
    const PART: &str = "compressed block";
    let error = |code| {
        use zstd_safe::zstd_sys::ZSTD_ErrorCode::*;
        match 0usize.wrapping_sub(code) {
            kind if kind == ZSTD_error_srcSize_wrong as usize => BlockError::CutShort(PART),
            kind if kind == ZSTD_error_dstSize_tooSmall as usize => BlockError::TooLarge,
            _ => BlockError::Corrupt { part: PART, cause: zstd_safe::get_error_name(code).into() },
        }
    };
    let len = zstd_safe::find_frame_compressed_size(frame).map_err(error)?;
    CONTEXTS.with_borrow_mut(|Contexts { unzstd, plain, .. }| {
        let mut large = Vec::new();
        loop {
            let out = if large.capacity() == 0 { &mut *plain } else { &mut large };
            match unzstd.decompress(out, &frame[..len]).map_err(error) {
                Ok(_) if len < frame.len() => {
                    return read(out).and(Err(BlockError::UnknownBytes(PART)));
                }
                Ok(_) => return read(out),
                Err(BlockError::TooLarge) => large = Vec::with_capacity(grown(out.capacity())?),
                Err(error) => return Err(error),
            }
        }
    })
}

/// Appends `plain`, a block whose cells start at `cells_at`, to `out` as a zstd frame.
pub(super) fn zstd(plain: &[u8], cells_at: usize, out: &mut Vec<u8>) {
    CONTEXTS.with_borrow_mut(|Contexts { zstd, frames, .. }| {
        let start = out.len();
        let ours = frames.write(plain, cells_at, out).then(|| out.len() - start);
        if ours.is_some_and(|bytes| bytes <= GOOD_FRAME_BYTES) {
            return;
        }
        let frame = frame_with(zstd, plain);
        if ours.is_none_or(|bytes| frame.len() < bytes) {
            out.truncate(start);
            out.reserve_exact(frame.len());
            out.extend(frame);
        }
    })
}

/// `plain` as a frame of libzstd's, at `level`.
pub(super) fn zstd_at(plain: &[u8], level: u8) -> Vec<u8> {
    // The highest levels take ten times the size of a large input, on every thread.
    let level = if plain.len() > 1 << 20 { level.min(12) } else { level };
    CONTEXTS.with_borrow_mut(|Contexts { chosen_zstd, .. }| {
        chosen_zstd.take_if(|(known, _)| *known != level);
        frame_with(&mut chosen_zstd.get_or_insert_with(|| (level, zstd_compressor(level))).1, plain)
    })
}

fn frame_with(zstd: &mut CCtx<'_>, plain: &[u8]) -> Vec<u8> {
    let mut frame = Vec::with_capacity(zstd_safe::compress_bound(plain.len()));
    zstd.compress2(&mut frame, plain).expect("the frame has room for any input");
    frame
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Cells;

    #[test]
    fn a_pattern_that_is_not_along_the_axes_still_comes_out_small() {
        // The first is too much for our own frames; the second fits, but badly.
        for bytes in [size_of::<Cells>(), 2000] {
            let mut plain: Vec<u8> = (0..bytes).map(|i| (i % 7) as u8).collect();
            plain.resize(size_of::<Cells>(), 0);
            let mut blob = vec![29];
            zstd(&plain, 0, &mut blob);
            assert!(blob.len() < 100, "{} bytes", blob.len());
            assert_eq!((blob[0], unzstd(&blob[1..], |back| Ok(back.to_vec()))), (29, Ok(plain)));
        }
    }
}
