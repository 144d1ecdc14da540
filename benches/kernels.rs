//! Each kernel on each SIMD level, over one surface leaf that is in the cache.

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use voxherd::{LeafId, NameTable, NodeId, Terrain, Volume};
use voxherd_kernels::*;

fn plane<T: bytemuck::Pod>(values: &[T]) -> Box<Rows<T>> {
    let mut plane: Box<Rows<T>> = bytemuck::zeroed_box();
    plane.as_flattened_mut().copy_from_slice(values);
    plane
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let names = NameTable::default();
    let terrain = Terrain::new(12, &names)?;
    let mut volume = Volume::new(LeafId::from_grid([0, 0, 0])?.cells(), NodeId::AIR)?;
    terrain.fill(&mut volume);
    let ids: Box<Rows<u16>> = plane(bytemuck::cast_slice(volume.nodes()));
    let light = plane(volume.light());
    let (air, stone) = (NodeId::AIR.0, names.register("default:stone")?.0);
    let (swap, sunlit) = ([(air, stone), (stone, air)], ByteRange { bits: 0x0f, min: 15, max: 15 });
    let times: Vec<u64> = (0..CELLS as u64).map(|i| mix(1, i) >> 1).collect();

    let mut criterion = Criterion::default().configure_from_args();
    for simd in Simd::available() {
        let mut group = criterion.benchmark_group(simd.name());
        group.throughput(Throughput::Elements(CELLS as u64));
        let (mut in_air, mut halo) = (Mask::EMPTY, Halo::EMPTY);
        simd.members(&*ids, &[air], &mut in_air.0);
        halo.set_inside(&in_air);
        let (mut scratch_ids, mut scratch_light) = (ids.clone(), light.clone());

        // Each starts from a full mask, whose making is part of what is timed.
        let mut bench = |name: &str, kernel: &mut dyn FnMut(&mut Mask)| {
            group.bench_function(name, |b| b.iter(|| kernel(black_box(&mut { Mask::FULL }))));
        };
        bench("members_1", &mut |out| simd.members(&*ids, &[air], &mut out.0));
        bench("members_4", &mut |out| simd.members(&*ids, &[1, 2, 3, 4], &mut out.0));
        bench("in_range", &mut |out| simd.in_range(&*light, sunlit, &mut out.0));
        bench("replace_2", &mut |_| _ = black_box(simd.replace(&mut scratch_ids, &swap)));
        bench("replace_where_2", &mut |_| simd.replace_where(&mut scratch_ids, &swap, &in_air));
        bench("fill_ids_where", &mut |_| simd.fill_ids_where(&mut scratch_ids, air, &in_air));
        bench("fill_where", &mut |_| simd.fill_where(&mut scratch_light, 3, &in_air));
        bench("id_differences", &mut |out| simd.add_id_differences(&ids, &scratch_ids, out));
        bench("byte_differences", &mut |out| {
            simd.add_byte_differences(&light, &scratch_light, out)
        });
        bench("count_id", &mut |_| _ = black_box(simd.count_id(&*ids, air)));
        bench("contains_absent_id", &mut |_| _ = black_box(simd.contains_id(&*ids, 999)));
        bench("distinct_ids", &mut |_| _ = black_box(simd.distinct_ids(&*ids)));
        bench("count_cells", &mut |_| _ = black_box(simd.count_cells(&in_air)));
        bench("any_of_6_neighbours", &mut |out| simd.keep_with_neighbours(out, &halo, &FACES, 1));
        bench("3_of_6_neighbours", &mut |out| simd.keep_with_neighbours(out, &halo, &FACES, 3));
        let (mut sides, cover) =
            ([Mask::EMPTY; 6], Cover { halo: &halo, faces: 63, among: &in_air });
        bench("exposed_faces", &mut |out| {
            black_box(simd.exposed_faces(out, &[cover], &mut sides));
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
