//! Some cells of a Minecraft world or schematic as Luanti's mapblocks, to be pasted.

use std::collections::BTreeMap;

use voxherd::tools::Optics;
use voxherd::{CellBox, CellPos};
use voxherd_storage::{Area, MapblockPos};

use super::anvil::{AIR, BlockEntity, Dimension, Section};
use super::column::Converter;
use super::mapping::BlockMapping;
use super::unit;
use crate::losses::Losses;
use crate::luanti::{MAP_BOUNDS, Mapblock};
use crate::seam::{
    Access, Decoded, Mapped, Options, Record, SavedWorld, SharedDecoder, Transaction, each_record,
};
use crate::{Job, JobError, Notes};

/// Inserts the job's area of `source` in `map`, near its origin. The blocks have no light.
pub(super) fn map_blocks(
    source: &dyn SavedWorld,
    job: &Job,
    options: Options<'_>,
    map: &Transaction,
    notes: &mut Notes,
) -> Result<Mapped, JobError> {
    let mapping = BlockMapping::load(options, &job.game)?;
    let records = source.open(job, Access::Read, &mut notes.warnings)?;
    let selected = job.area.bounds().and_then(|cells| cells.intersection(records.facts().bounds));
    let selected = selected.ok_or(JobError::Usage(
        "a copy from Minecraft needs an --area in its world, without --invert",
    ))?;
    // Whole blocks, so that cells keep their places in them.
    let origin = MapblockPos::of(selected.min());
    let near =
        |cell: CellPos| unit::turned(cell.offset(origin.corner().to_array().map(|part| -part)), 0);
    let cells = CellBox::new(near(selected.min()), near(selected.max()));
    if !MAP_BOUNDS.covers(cells) {
        return Err(JobError::Usage("--area is larger than half of a Luanti map"));
    }

    let optics = Optics::new(mapping.defs.clone());
    let converter = Converter { simd: job.simd, mapping: &mapping, optics: &optics, rise: 0 };
    let decoder = SharedDecoder::default();
    let look = |record: &Record| {
        decoder.look(records.codec(), record, |decoded| {
            let mut losses = Losses::default();
            let mut blocks = Vec::new();
            for cube in 0..decoded.cubes().len() {
                let pos = decoded.position(record.pos, cube);
                if job.area.touches(pos.cells()) {
                    let block = block_of(converter, decoded, cube, pos, job.area, &mut losses)?;
                    blocks.push((MapblockPos::of(near(pos.corner())), block.encode()));
                }
            }
            Ok((blocks, losses))
        })
    };
    let mut losses = Losses::default();
    let (_, found) = each_record(&*records, job, "mapping", look, |_, looked| {
        let Ok((blocks, more)) = looked else { return Ok(()) };
        losses.merge(more);
        map.insert(&blocks)
    })?;
    notes.merge(found);
    notes.warnings.extend(mapping.unused());

    let corner = if source.is_schematic() {
        selected.min()
    } else {
        let kind = Dimension::open(source.path(), job.dimension.as_deref())?.kind();
        unit::turned(
            CellPos { z: selected.max().z, ..selected.min() },
            unit::rise(kind, options.game),
        )
    };
    let offset = [0, 1, 2].map(|axis| corner.to_array()[axis] - cells.min().to_array()[axis]);
    Ok(Mapped { cells, offset, losses })
}

/// What lies outside `area` becomes air, so that it is not reported as lost.
fn block_of(
    converter: Converter<'_>,
    decoded: &dyn Decoded,
    cube: usize,
    pos: MapblockPos,
    area: Area,
    losses: &mut Losses,
) -> Result<Mapblock, JobError> {
    let mut section = Section::of_cube(pos.y, &decoded.cubes()[cube]);
    section.clip(pos, area);
    section.names.iter_mut().filter(|name| **name == "ignore").for_each(|name| *name = AIR.into());
    let packed =
        decoded.packed_data(cube).into_iter().filter(|(cell, _)| area.contains(pos.cell(*cell)));
    let entity = |(cell, payload)| {
        (
            Section::index_of(pos.cell(cell)),
            BlockEntity::of_payload(payload, decoded.game_version()),
        )
    };
    let entities = BTreeMap::from_iter(packed.map(entity));
    converter.unlit(
        &section,
        entities.iter().map(|(&index, entity)| (index, entity)).collect(),
        losses,
    )
}
