//! Reading, writing and evicting cells, and handing over generated chunks.

use std::mem::MaybeUninit;

use voxherd::{CellBox, CellPos, Error, LeafReader, NewChunk, NodeId, Volume};

use crate::engine::{VoxherdEngine, with};
use crate::pointers::{VoxherdString, array, fill, growing_in, required};
use crate::status::{Failure, Outcome, VOXHERD_ERROR_SIZE, VoxherdStatus};
use crate::types::{VoxherdBox, VoxherdCell, VoxherdChunk, VoxherdPos};

/// In a side mask: the face towards -z is exposed.
pub const VOXHERD_SIDE_NEG_Z: u8 = 1;
/// Towards +z.
pub const VOXHERD_SIDE_POS_Z: u8 = 2;
/// Towards +x.
pub const VOXHERD_SIDE_POS_X: u8 = 4;
/// Towards -x.
pub const VOXHERD_SIDE_NEG_X: u8 = 8;
/// Towards +y.
pub const VOXHERD_SIDE_POS_Y: u8 = 16;
/// Towards -y.
pub const VOXHERD_SIDE_NEG_Y: u8 = 32;

/// In the order of a leaf's planes of side masks.
const SIDES: [u8; 6] = [
    VOXHERD_SIDE_NEG_Z,
    VOXHERD_SIDE_POS_Z,
    VOXHERD_SIDE_POS_X,
    VOXHERD_SIDE_NEG_X,
    VOXHERD_SIDE_POS_Y,
    VOXHERD_SIDE_NEG_Y,
];

/// Something that a generator placed. Its box may reach into other chunks.
#[repr(C)]
pub struct VoxherdDecoration {
    pub name: VoxherdString,
    pub cells: VoxherdBox,
}

/// A chunk that the host generated.
#[repr(C)]
pub struct VoxherdNewChunk {
    pub size: u32,
    pub chunk: VoxherdChunk,
    /// These four are as in `voxherd_write_box`, for the box of `voxherd_chunk_cells`.
    pub nodes: *const u16,
    pub light: *const u8,
    pub param2: *const u8,
    pub count: usize,
    /// The biomes that occur in it.
    pub biomes: *const VoxherdString,
    pub biome_count: usize,
    pub decorations: *const VoxherdDecoration,
    pub decoration_count: usize,
}

/// The number of cells in a box, if arrays of `count` items have that many.
fn length(cells: CellBox, count: usize) -> Outcome<usize> {
    let needed = cells.size().into_iter().fold(1, u64::saturating_mul);
    usize::try_from(needed).ok().filter(|&needed| needed <= count).ok_or_else(|| {
        let message = format!("the box {cells} needs {needed} items, and the count is {count}");
        Failure::Error(VOXHERD_ERROR_SIZE, message)
    })
}

/// # Safety
/// Each pointer is null or has as many items as `volume`.
unsafe fn copy_in(
    volume: &mut Volume,
    nodes: *const u16,
    light: *const u8,
    param2: *const u8,
) -> Outcome {
    let (to_nodes, to_light, to_param2) = volume.planes_mut();
    // SAFETY: the caller's promise.
    to_nodes
        .copy_from_slice(bytemuck::cast_slice(unsafe { array(nodes, to_nodes.len(), "nodes") }?));
    for (to, from) in [(to_light, light), (to_param2, param2)] {
        if !from.is_null() {
            // SAFETY: the caller's promise.
            to.copy_from_slice(unsafe { array(from, to.len(), "a plane") }?);
        }
    }
    Ok(())
}

/// The chunk that a cell is in.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_chunk_of(
    engine: Option<&mut VoxherdEngine>,
    cell: VoxherdPos,
    chunk: Option<&mut MaybeUninit<VoxherdChunk>>,
) -> VoxherdStatus {
    with(engine, |handle| {
        let grid = handle.engine.world().chunk_grid();
        required(chunk, "chunk")?.write(grid.chunk_of(cell.into())?.into());
        Ok(())
    })
}

/// The cells of a chunk, as far as the world goes.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_chunk_cells(
    engine: Option<&mut VoxherdEngine>,
    chunk: VoxherdChunk,
    cells: Option<&mut MaybeUninit<VoxherdBox>>,
) -> VoxherdStatus {
    with(engine, |handle| {
        let inside = handle.engine.world().chunk_grid().cells_in_world(chunk.into()).checked()?;
        required(cells, "cells")?.write(inside.into());
        Ok(())
    })
}

/// Reads the cells at `count` positions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxherd_read_cells(
    engine: Option<&mut VoxherdEngine>,
    positions: *const VoxherdPos,
    cells: *mut VoxherdCell,
    count: usize,
) -> VoxherdStatus {
    with(engine, |handle| {
        // SAFETY: the header's contract.
        let positions = unsafe { array(positions, count, "positions") }?;
        let read = |&at: &VoxherdPos| handle.engine.world().get(at.into()).map(VoxherdCell::from);
        let read: Vec<_> = positions.iter().map(read).collect::<Result<_, _>>()?;
        // SAFETY: the header's contract, and `read` has `count` items.
        unsafe { fill(cells, &read, "cells") }
    })
}

/// Writes the cells at `count` positions, all or nothing. Of two writes to one cell the later wins.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxherd_write_cells(
    engine: Option<&mut VoxherdEngine>,
    positions: *const VoxherdPos,
    cells: *const VoxherdCell,
    count: usize,
) -> VoxherdStatus {
    with(engine, |handle| {
        // SAFETY: the header's contract.
        let (positions, cells) =
            unsafe { (array(positions, count, "positions")?, array(cells, count, "cells")?) };
        let writes = positions.iter().zip(cells).map(|(&at, &cell)| (CellPos::from(at), cell));
        Ok(handle.engine.world_mut().write(writes)?)
    })
}

/// Reads a box into arrays of `count` items. `light` and `param2` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxherd_read_box(
    engine: Option<&mut VoxherdEngine>,
    cells: VoxherdBox,
    nodes: *mut u16,
    light: *mut u8,
    param2: *mut u8,
    count: usize,
) -> VoxherdStatus {
    with(engine, |handle| {
        let cells = cells.checked()?;
        length(cells, count)?;
        let volume = handle.engine.world().read(cells)?;
        // SAFETY: the header's contract, and the volume has at most `count` cells.
        unsafe { fill(nodes, bytemuck::cast_slice(volume.nodes()), "nodes") }?;
        for (to, from) in [(light, volume.light()), (param2, volume.param2())] {
            if !to.is_null() {
                // SAFETY: as for the nodes.
                unsafe { fill(to, from, "a plane") }?;
            }
        }
        Ok(())
    })
}

/// Writes a box from arrays of `count` items, all or nothing. `light` and `param2` may be NULL for
/// zeros. This is how a host with its own storage loads cells.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxherd_write_box(
    engine: Option<&mut VoxherdEngine>,
    cells: VoxherdBox,
    nodes: *const u16,
    light: *const u8,
    param2: *const u8,
    count: usize,
) -> VoxherdStatus {
    with(engine, |handle| {
        let cells = cells.checked()?;
        length(cells, count)?;
        let mut volume = Volume::new(cells, NodeId::AIR)?;
        // SAFETY: the header's contract, and the volume has at most `count` cells.
        unsafe { copy_in(&mut volume, nodes, light, param2) }?;
        Ok(handle.engine.world_mut().write_volume(&volume)?)
    })
}

/// Reads the side masks of a box, as `VOXHERD_SIDE_` bits, into an array of `count` items.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxherd_read_sides(
    engine: Option<&mut VoxherdEngine>,
    cells: VoxherdBox,
    sides: *mut u8,
    count: usize,
) -> VoxherdStatus {
    with(engine, |handle| {
        let (cells, world) = (cells.checked()?, handle.engine.world());
        length(cells, count)?;
        if !world.has_side_masks() {
            return Err(Error::NoSideMasks.into());
        }
        // A volume for its size limit and its indices; the masks go in a byte plane.
        let mut volume = Volume::new(cells, NodeId::IGNORE)?;
        let mut reader = LeafReader::new();
        for id in cells.leaves() {
            let Some(leaf) = world.leaf(id) else { continue };
            let faces = reader.sides(leaf)?;
            for (face, side) in faces.into_iter().flatten().zip(SIDES) {
                let mut exposed = cells.mask(id);
                exposed &= face;
                for cell in exposed.cells() {
                    if let Some(index) = volume.index(id.cell(cell)) {
                        volume.planes_mut().1[index] |= side;
                    }
                }
            }
        }
        // SAFETY: the header's contract, and the volume has at most `count` cells.
        unsafe { fill(sides, volume.light(), "sides") }
    })
}

/// Removes the mapblocks (16 x 16 x 16 cells) that lie wholly in a box, so that they are unwritten
/// again. Labels stay.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_evict(
    engine: Option<&mut VoxherdEngine>,
    cells: VoxherdBox,
) -> VoxherdStatus {
    with(engine, |handle| Ok(handle.engine.world_mut().evict(cells.checked()?)?))
}

/// Recomputes day and night light in a box and wherever that reaches. A node with no definition is
/// opaque.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_relight(
    engine: Option<&mut VoxherdEngine>,
    cells: VoxherdBox,
) -> VoxherdStatus {
    with(engine, |handle| Ok(handle.engine.world_mut().relight(cells.checked()?).map(drop)?))
}

/// Takes a chunk that the host generated, and runs the finders on it. Cells that were written
/// there before stay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxherd_add_generated(
    engine: Option<&mut VoxherdEngine>,
    chunk: *const VoxherdNewChunk,
) -> VoxherdStatus {
    with(engine, |handle| {
        // SAFETY: the header's contract, and the struct is its size, integers and raw pointers.
        let given = unsafe { growing_in(chunk, "chunk") }?;
        let mut chunk = NewChunk::new(handle.engine.world().chunk_grid(), given.chunk.into())?;
        length(chunk.volume().cells(), given.count)?;
        // SAFETY: the header's contract, and the volume has at most `count` cells.
        let (biomes, decorations) = unsafe {
            copy_in(chunk.volume_mut(), given.nodes, given.light, given.param2)?;
            (
                array(given.biomes, given.biome_count, "biomes")?,
                array(given.decorations, given.decoration_count, "decorations")?,
            )
        };
        for biome in biomes {
            chunk.add_biome(biome.get("a biome")?);
        }
        for VoxherdDecoration { name, cells } in decorations {
            chunk.add_decoration(name.get("a decoration's name")?, cells.checked()?);
        }
        Ok(handle.engine.add_generated(&chunk)?)
    })
}
