//! Each row of `voxherd bench` beside its baselines, and the stages that no row isolates.

use std::hint::black_box;

use criterion::{Criterion, SamplingMode, Throughput};
use voxherd::{Cell, CellPos, Name, WorldOptions};
use voxherd_bench::{ROWS, Scene};
use voxherd_storage::MapblockPos;
use voxherd_worlds::luanti::Mapblock;
use voxherd_worlds::{Cube, Job};

type Failure = Box<dyn std::error::Error>;

fn main() -> Result<(), Failure> {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let job = Job::new(None)?;
    let scene = Scene::generated(&job)?;
    for (name, build) in ROWS {
        let mut group = criterion.benchmark_group(*name);
        group.sampling_mode(SamplingMode::Flat);
        for mut side in build(&scene)?.sides {
            group.throughput(Throughput::Elements(side.units));
            group.bench_function(side.name, |b| {
                b.iter_custom(|runs| {
                    (0..runs).map(|_| (side.run)().expect("a right answer")).sum()
                });
            });
        }
    }
    codec(&mut criterion, &scene)?;
    commit(&mut criterion)?;
    criterion.final_summary();
    Ok(())
}

fn codec(criterion: &mut Criterion, scene: &Scene) -> Result<(), Failure> {
    let volume = scene.world.read(MapblockPos::of(scene.surface.corner()).cells())?;
    let mut cube = Cube::filled(Name::from("air"));
    cube.names = scene.world.names().to_vec();
    cube.cells.ids.copy_from_slice(bytemuck::cast_slice(volume.nodes()));
    cube.cells.light.copy_from_slice(volume.light());
    for version in [28, 29] {
        let block = Mapblock { version, ..Mapblock::new(cube.clone()) };
        let (blob, mut group) =
            (block.encode(), criterion.benchmark_group(format!("mapblock_{version}")));
        group.bench_function("encode", |b| b.iter(|| black_box(&block).encode()));
        group.bench_function("decode", |b| b.iter(|| Mapblock::decode(black_box(&blob))));
    }
    Ok(())
}

fn commit(criterion: &mut Criterion) -> Result<(), Failure> {
    let folder = tempfile::tempdir()?;
    let mut world = WorldOptions::new().open(&folder)?;
    let (node, mut param2) = (world.names().register("bench:node")?, 0u8);
    criterion.bench_function("write_and_commit_64_leaves", |b| {
        b.iter(|| {
            param2 = param2.wrapping_add(1);
            let cells = (0..64)
                .map(|leaf| (CellPos::new(32 * leaf, 0, 0), Cell { node, light: 0, param2 }));
            world.write(cells).and_then(|()| world.commit()).expect("room on the disk");
        });
    });
    Ok(())
}
