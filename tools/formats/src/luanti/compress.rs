//! zlib and zstd for mapblocks, with a cap on the size and with contexts that are reused.

use std::cell::RefCell;

use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};
use zstd::zstd_safe::{self, CCtx, CParameter, DCtx};

use super::BlockError;
use super::bytes::Reader;

/// The largest mapblock that is read, stored or decompressed. Blocks of 35 MB are known.
pub const MAX_BLOCK_BYTES: usize = 128 << 20;

/// Room for nearly every block.
const USUAL_BYTES: usize = 64 << 10;

/// One thread's contexts. Making them costs more than coding a block.
struct Contexts {
    inflate: Decompress,
    deflate: Option<Compress>,
    unzstd: DCtx<'static>,
    zstd: CCtx<'static>,
}

thread_local! {
    static CONTEXTS: RefCell<Contexts> = RefCell::new(Contexts {
        inflate: Decompress::new(true),
        deflate: None,
        unzstd: DCtx::create(),
        zstd: zstd_compressor(),
    });
}

fn zstd_compressor() -> CCtx<'static> {
    let mut context = CCtx::create();
    for parameter in [CParameter::CompressionLevel(1), CParameter::ContentSizeFlag(false)] {
        context.set_parameter(parameter).expect("the parameter is within zstd's limits");
    }
    context
}

/// The next size to try, after `size` was too small.
fn grown(size: usize) -> Result<usize, BlockError> {
    (size < MAX_BLOCK_BYTES).then(|| (size * 8).min(MAX_BLOCK_BYTES)).ok_or(BlockError::TooLarge)
}

/// Decompresses the zlib stream that `reader` is at, and passes over it.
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
        deflate.reset();
        loop {
            out.reserve(1024 + plain.len() / 8);
            let input = &plain[deflate.total_in() as usize..];
            let status = deflate.compress_vec(input, out, FlushCompress::Finish);
            if status.expect("a fresh stream takes any input") == Status::StreamEnd {
                return;
            }
        }
    })
}

/// Decompresses the one zstd frame that is `frame`.
///
/// The engine's frames do not state their size. Guessing it is faster than streaming, which goes
/// through a window of 2 MiB or more.
pub(super) fn unzstd(frame: &[u8]) -> Result<Vec<u8>, BlockError> {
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
    let mut size = USUAL_BYTES;
    loop {
        let mut out = Vec::with_capacity(size);
        let result = CONTEXTS.with_borrow_mut(|c| c.unzstd.decompress(&mut out, &frame[..len]));
        match result.map_err(error) {
            Ok(_) if len < frame.len() => return Err(BlockError::UnknownBytes(PART)),
            Ok(_) => return Ok(out),
            Err(BlockError::TooLarge) => size = grown(size)?,
            Err(error) => return Err(error),
        }
    }
}

/// Appends `plain` to `out` as a zstd frame.
pub(super) fn zstd(plain: &[u8], out: &mut Vec<u8>) {
    let mut frame = Vec::with_capacity(zstd_safe::compress_bound(plain.len()));
    CONTEXTS
        .with_borrow_mut(|contexts| contexts.zstd.compress2(&mut frame, plain))
        .expect("the frame has room for any input");
    out.reserve_exact(frame.len());
    out.extend(frame);
}
