//! Each kernel on each SIMD level, over one surface leaf that is in the cache.

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use voxherd::tools::TerrainTools;
use voxherd::{LeafId, NameTable, NodeId, Terrain, Volume};
use voxherd_kernels::*;
use voxherd_storage::{Bytes, Nodes};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let names = NameTable::default();
    let terrain = Terrain::new(12, &names)?;
    let mut volume = Volume::new(LeafId::from_grid([0, 0, 0])?.cells(), NodeId::AIR)?;
    terrain.fill(&mut volume);
    let flat: &[u16] = bytemuck::cast_slice(volume.nodes());
    let air = NodeId::AIR.0;
    let to_stone = [(air, names.register("default:stone")?.0)];
    let sunlit = Pattern::of_range(ByteRange { bits: 0x0f, min: 15, max: 15 });
    let times: Vec<u64> = (0..CELLS as u64).map(|i| mix(1, i) >> 1).collect();

    let mut criterion = Criterion::default().configure_from_args();
    for simd in Simd::available() {
        let mut group = criterion.benchmark_group(simd.name());
        group.throughput(Throughput::Elements(CELLS as u64));
        let mut nodes = Nodes::uniform(air);
        nodes.edit_flat(simd, |ids| ids.copy_from_slice(flat))?;
        let mut light = Bytes::uniform(0);
        light.edit_flat(simd, |bytes| bytes.copy_from_slice(volume.light()))?;
        let mut in_air = Mask::FULL;
        nodes.keep(simd, &mut in_air, |id| id == air)?;
        let mut some_air = in_air;
        simd.keep_by_chance(&mut some_air, Dice::new(7), Chance::new(0.5));
        let mut changed = nodes.clone();
        changed.replace_where(simd, &to_stone, &some_air)?;
        let mut halo = Halo::EMPTY;
        *halo.inside_mut() = in_air;
        let cover = Cover { halo: &halo, faces: 63, among: &in_air };
        let mut sides: Box<SideWords> = bytemuck::zeroed_box();
        let mut unpacked: Box<Rows<u16>> = bytemuck::zeroed_box();

        // Each starts from a full mask, whose making is part of what is timed.
        let mut bench = |name: &str, kernel: &mut dyn FnMut(&mut Mask)| {
            group.bench_function(name, |b| b.iter(|| kernel(black_box(&mut { Mask::FULL }))));
        };
        bench("members_1", &mut |out| _ = black_box(nodes.keep(simd, out, |id| id == air)));
        bench("members_half", &mut |out| _ = black_box(nodes.keep(simd, out, |id| id % 2 == 0)));
        bench("in_range", &mut |out| _ = black_box(light.keep(simd, &sunlit, out)));
        bench("rename", &mut |_| _ = black_box(nodes.clone().rename(simd, &to_stone)));
        bench("replace_where", &mut |_| {
            _ = black_box(nodes.clone().replace_where(simd, &to_stone, &some_air));
        });
        bench("differences", &mut |_| _ = black_box(nodes.differences(simd, &changed)));
        bench("count_nodes", &mut |all| _ = black_box(nodes.counts(simd, all)));
        bench("count_cells", &mut |_| _ = black_box(simd.count_cells(&in_air)));
        bench("unpack_ids", &mut |_| _ = black_box(nodes.copy_slabs(simd, 0, &mut *unpacked)));
        bench("pack_ids", &mut |_| {
            _ = black_box(Nodes::uniform(0).edit_flat(simd, |ids| ids.copy_from_slice(flat)));
        });
        bench("any_of_6_neighbours", &mut |out| {
            _ = simd.keep_with_neighbours(out, &halo, &FACES, 1)
        });
        bench("3_of_6_neighbours", &mut |out| _ = simd.keep_with_neighbours(out, &halo, &FACES, 3));
        bench("exposed_faces", &mut |all| {
            black_box(simd.exposed_faces(all, &[cover], PackedSides(&[]), !0, &mut sides));
        });
        bench("chance_0.5", &mut |out| simd.keep_by_chance(out, Dice::new(7), Chance::new(0.5)));
        bench("chance_0.02", &mut |out| simd.keep_by_chance(out, Dice::new(7), Chance::new(0.02)));
        bench("keep_earlier", &mut |_| {
            simd.keep_earlier(black_box(&mut [!0; CELLS / 64]), &times, 1 << 62)
        });
    }
    criterion.final_summary();
    Ok(())
}
