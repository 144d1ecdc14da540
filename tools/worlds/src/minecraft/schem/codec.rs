//! A block of a Sponge schematic as a record. **It is a stored format**, in undo records.
//!
//! ```text
//! u8 1, i32 data version or 0, the mapblock of its nodes, and the payload of each block entity
//! ```
//!
//! The mapblock and each payload follow their length.

use std::collections::BTreeMap;
use std::slice;

use voxherd::Name;
use voxherd_storage::MapblockPos;
use voxherd_storage::codec::{Reader, Writer};

use crate::extras::CellData;
use crate::luanti::Mapblock;
use crate::minecraft::anvil::nbt::Tag;
use crate::minecraft::edit::{BlockEntities, cell_of, check_targets};
use crate::seam::{Blob, Codec, Decoded, Unreadable};
use crate::{Cube, JobError, Warning};

const FORMAT: u8 = 1;

pub(super) struct PieceCodec;

pub(super) struct Piece {
    pub(super) cube: Cube,
    block_entities: BlockEntities,
    game_version: i32,
}

pub(super) fn encode(cube: Cube, block_entities: &[&[u8]], game_version: i32) -> Vec<u8> {
    let mut out = Writer::default();
    out.put(FORMAT).put(game_version).bytes(Mapblock::new(cube).encode());
    block_entities.iter().fold(&mut out, |out, payload| out.bytes(payload));
    out.0
}

impl Piece {
    pub(super) fn decode(bytes: &[u8]) -> Option<Piece> {
        let mut reader = Reader(bytes.strip_prefix(&[FORMAT])?);
        let game_version = reader.get()?;
        let cube = Mapblock::decode(reader.bytes()?).ok()?.cube;
        let mut block_entities = BlockEntities::default();
        while !reader.is_empty() {
            let payload = reader.bytes()?;
            let cell = MapblockPos::index_of(cell_of(Tag::compound(payload))?);
            block_entities.add(Some((0, cell)), payload, slice::from_ref(&cube));
        }
        Some(Piece { cube, block_entities, game_version })
    }
}

impl Codec for PieceCodec {
    fn decode(&self, blob: &Blob) -> Result<Box<dyn Decoded>, Unreadable> {
        let piece = blob.as_deref().ok().and_then(Piece::decode);
        let damage = || Unreadable {
            cause: "it is not a block of a schematic".to_owned(),
            is_unsupported: false,
        };
        Ok(Box::new(piece.ok_or_else(damage)?))
    }

    fn check_targets(
        &self,
        targets: &[Name],
        game_version: Option<i32>,
    ) -> Result<Vec<Warning>, JobError> {
        Ok(check_targets(targets, game_version)?.into_values().collect())
    }
}

impl Decoded for Piece {
    fn cubes(&self) -> &[Cube] {
        slice::from_ref(&self.cube)
    }

    fn cubes_mut(&mut self) -> &mut [Cube] {
        slice::from_mut(&mut self.cube)
    }

    fn height(&self, _: usize) -> i32 {
        0
    }

    fn game_version(&self) -> Option<i32> {
        Some(self.game_version).filter(|&version| version != 0)
    }

    fn patched(&mut self) -> Vec<u8> {
        encode(self.cube.clone(), &self.block_entities.payloads(self.cubes()), self.game_version)
    }

    fn has_stacks(&self, cube: usize, is_asked: &dyn Fn(usize) -> bool) -> bool {
        self.block_entities.have_stacks(cube, self.cubes(), is_asked)
    }

    fn loses_stacks(&self) -> bool {
        self.block_entities.lose_stacks(self.cubes())
    }

    fn packed_data(&self, cube: usize) -> BTreeMap<usize, &[u8]> {
        self.block_entities.packed(cube, self.cubes())
    }

    fn clear_data(&mut self, cube: usize, is_cleared: &dyn Fn(usize) -> bool) -> bool {
        self.block_entities.clear(cube, is_cleared)
    }

    fn data(&self, cube: usize) -> BTreeMap<usize, CellData> {
        self.block_entities.data(cube, self.cubes())
    }

    fn copy_data(&mut self, cube: usize, from: &dyn Decoded, metadata: &[usize], _: &[usize]) {
        let packed = from.packed_data(cube);
        for &cell in metadata {
            self.block_entities
                .put((cube, cell), packed.get(&cell).map(|payload| payload.to_vec()));
        }
    }
}
