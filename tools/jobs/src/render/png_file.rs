//! Writes a picture to its file.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use voxherd_worlds::JobError;

/// Refuses to write a picture over any other kind of file.
pub(crate) fn check_picture(path: &Path) -> Result<(), JobError> {
    if path.exists() && !is_png(path) {
        return Err(JobError::OutputExists(path.to_owned()));
    }
    Ok(())
}

fn is_png(path: &Path) -> bool {
    let mut start = [0; 4];
    path.is_file()
        && File::open(path).and_then(|mut f| f.read_exact(&mut start)).is_ok()
        && start == *b"\x89PNG"
}

/// Writes rows of RGB pixels, under another name until the file is whole.
pub fn save_picture(path: &Path, size: [u32; 2], row: impl Fn(u32) -> Vec<u8>) -> io::Result<()> {
    let folder = path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new()
        .prefix(".voxherd-")
        .make_in(folder, |path| File::create_new(path))?;
    let mut buffered = BufWriter::new(&mut file);
    let mut encoder = png::Encoder::new(&mut buffered, size[0], size[1]);
    encoder.set_color(png::ColorType::Rgb);
    let mut image = encoder.write_header()?;
    let mut pixels = image.stream_writer()?;
    (0..size[1]).try_for_each(|y| pixels.write_all(&row(y)))?;
    pixels.finish()?;
    image.finish()?;
    buffered.flush()?;
    drop(buffered);
    Ok(file.persist(path).map(drop)?)
}
