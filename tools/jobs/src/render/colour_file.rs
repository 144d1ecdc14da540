//! A `colors.txt`, as games ship it for the map renderer minetestmapper.
//!
//! ```text
//! default:stone 128 128 128  # numbers after the third say how it is seen through
//! ```

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use voxherd::Name;
use voxherd_worlds::{JobError, read_text};

use super::colours::Rgb;

#[derive(Debug, thiserror::Error)]
enum ColourError {
    #[error("{}, line {line}: expected a node and three numbers from 0 to 255, such as `default:stone 128 128 128`", path.display())]
    Line { path: PathBuf, line: usize },
    #[error("{} gives no node a colour", .0.display())]
    Empty(PathBuf),
}

voxherd_worlds::particular_errors!(ColourError);

/// Of two lines for one node, the later counts.
pub(super) fn read(path: &Path) -> Result<HashMap<Name, Rgb>, JobError> {
    let mut colours = HashMap::default();
    for (text, line) in read_text(path)?.split_terminator('\n').zip(1..) {
        let mut words = text.split('#').next().unwrap_or_default().split_whitespace();
        let Some(node) = words.next() else { continue };
        match words.map(str::parse).collect::<Result<Vec<u8>, _>>().as_deref() {
            Ok(&[red, green, blue, ref rest @ ..]) if rest.len() <= 2 => {
                colours.insert(node.into(), [red, green, blue])
            }
            _ => return Err(ColourError::Line { path: path.to_owned(), line }.into()),
        };
    }
    if colours.is_empty() {
        return Err(ColourError::Empty(path.to_owned()).into());
    }
    Ok(colours)
}
