//! Where players appear. No setting of a Luanti world holds that, so a small mod does.

use std::fs;
use std::path::Path;

use voxherd::{CellPos, NodeId};
use voxherd_formats::anvil::{Chunk, ChunkPos, Section, Wanted};

use super::mapping::Mapping;
use super::source::{Passed, Source};
use super::unit;
use crate::JobError;
use crate::error::Doing;

/// The roof of the Nether, on which nobody is meant to stand.
const NETHER_ROOF: i32 = 127;

const MOD_CONF: &str = "\
name = voxherd_spawn
description = Where players appear in a world that was converted from Minecraft
";

const INIT_LUA: &str = r#"
local function place(player)
	if minetest.setting_get_pos("static_spawnpoint") then
		return false
	end
	player:set_pos(spawn)
	return true
end

minetest.register_on_newplayer(place)

minetest.register_on_respawnplayer(function(player)
	local has_bed = minetest.global_exists("beds") and beds.spawn
		and beds.spawn[player:get_player_name()]
		and minetest.settings:get_bool("enable_bed_respawn", true)
	return not has_bed and place(player)
end)
"#;

/// A cell to stand in, in Luanti's axes: the nearest to the world's own spawn point, or else to the
/// origin, among those that are converted.
pub(super) fn find(source: &Source<'_>, mapping: &Mapping) -> Result<Option<CellPos>, JobError> {
    let stated = source.dimension.spawn();
    let near = stated.unwrap_or_default();
    let distance = |x: i32, z: i32| i64::from(x - near.x).pow(2) + i64::from(z - near.z).pow(2);
    let mut regions = Vec::from_iter(source.dimension.regions.keys().copied());
    regions.sort_by_key(|pos| distance(pos.x * 512 + 256, pos.z * 512 + 256));
    let roof = if source.dimension.is_nether() { NETHER_ROOF } else { i32::MAX };
    // In a world of only water, swimming will have to do.
    let mut afloat = None;
    for region in regions {
        let open = source.regions([region], false)?;
        let mut chunks = Vec::from_iter(open.chunks().filter(|&pos| unit::is_inside_map(pos)));
        let home = ChunkPos { x: near.x >> 4, z: near.z >> 4 };
        chunks.sort_by_key(|pos| (*pos != home, distance(pos.x * 16 + 8, pos.z * 16 + 8)));
        for pos in chunks {
            let Some(chunk) = open.chunk(pos, Wanted::default(), &mut Passed::default())? else {
                continue;
            };
            let ground = Ground::of(&chunk, mapping)?;
            if let Some(cell) = stated.filter(|&cell| pos == home && ground.can_stand(cell)) {
                return Ok(Some(unit::turned(cell)));
            }
            let corner = pos.section(0).corner();
            let mut columns =
                Vec::from_iter((0..256).map(|i| (corner.x + i % 16, corner.z + i / 16)));
            columns.sort_by_key(|&(x, z)| distance(x, z));
            for cell in columns.into_iter().filter_map(|(x, z)| ground.surface(x, z, roof)) {
                if ground.can_stand(cell) {
                    return Ok(Some(unit::turned(cell)));
                }
                afloat.get_or_insert(unit::turned(cell));
            }
        }
        if afloat.is_some() {
            break;
        }
    }
    Ok(afloat)
}

pub(super) fn write_mod(world: &Path, spawn: CellPos) -> Result<(), JobError> {
    let folder = world.join("worldmods/voxherd_spawn");
    let CellPos { x, y, z } = spawn;
    let init = format!("local spawn = {{x = {x}, y = {y}, z = {z}}}\n{INIT_LUA}");
    fs::create_dir_all(&folder)
        .and_then(|()| fs::write(folder.join("mod.conf"), MOD_CONF))
        .and_then(|()| fs::write(folder.join("init.lua"), init))
        .doing("write in", &folder)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Footing {
    Air,
    /// Such as a plant, a liquid or glass.
    Doubtful,
    Firm,
}

/// A chunk, with the footing of each name of each section.
struct Ground<'a>(&'a Chunk, Vec<Vec<Footing>>);

impl<'a> Ground<'a> {
    fn of(chunk: &'a Chunk, mapping: &Mapping) -> Result<Ground<'a>, JobError> {
        let footing = |node: NodeId| {
            let name = mapping.names.name(node);
            match name.and_then(|name| mapping.defs.get(name)) {
                _ if node == NodeId::AIR => Footing::Air,
                Some(def) if def.passes_light || def.light_source > 0 => Footing::Doubtful,
                _ => Footing::Firm,
            }
        };
        let section = |names| Ok(mapping.targets(names)?.iter().map(|t| footing(t.node)).collect());
        let sections = chunk.sections.iter().map(|s| section(&s.names));
        Ok(Ground(chunk, sections.collect::<Result<_, JobError>>()?))
    }

    fn at(&self, cell: CellPos) -> Footing {
        let index = self.0.sections.binary_search_by_key(&(cell.y >> 4), |section| section.y);
        index.map_or(Footing::Air, |index| {
            self.1[index][usize::from(self.0.sections[index].ids[Section::index_of(cell)])]
        })
    }

    fn has_room(&self, cell: CellPos) -> bool {
        [0, 1].iter().all(|&up| self.at(cell.offset([0, up, 0])) == Footing::Air)
    }

    fn can_stand(&self, cell: CellPos) -> bool {
        self.has_room(cell) && self.at(cell.offset([0, -1, 0])) == Footing::Firm
    }

    /// The highest cell below `roof` that has room, and anything under it.
    fn surface(&self, x: i32, z: i32, roof: i32) -> Option<CellPos> {
        let heights =
            self.0.sections.iter().flat_map(|section| section.y * 16..section.y * 16 + 16);
        let cells = heights.rev().filter(|&y| y < roof).map(|y| CellPos::new(x, y, z));
        let filled = cells.filter(|&cell| self.at(cell) != Footing::Air);
        filled.map(|cell| cell.offset([0, 1, 0])).find(|&cell| self.has_room(cell))
    }
}
