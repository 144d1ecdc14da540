//! Random edits against the plain array, on every instruction set: cells, masks, events, versions.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, Receiver};

use voxherd::{
    Cause, Cell, CellBox, CellPos, Change, Error, Faces, LeafId, Mask, NameError, NodeDef,
    NodeDefs, NodeId, Simd, Unwritten, Volume, World, WorldOptions,
};

use crate::support::{Contents, FakeDisk, Rng, at, leaf};
use crate::world::model::{Model, NAMES};

enum Edit {
    Cells(Vec<(CellPos, Cell)>),
    Volume(Volume),
    Evict(CellBox),
    Define(NodeDefs),
}

fn random_defs(rng: &mut Rng) -> NodeDefs {
    // Definitions of `ignore` and `air` must have no effect, and the last node never has one.
    NAMES[..9].iter().fold(NodeDefs::new(), |defs, name| {
        let some = Faces::from_bits(rng.bits() as u8);
        let mut def =
            NodeDef::partial(rng.pick(&[Faces::ALL, Faces::ALL, Faces::NONE, some, some]));
        def.empty = rng.one_in(6);
        if rng.one_in(2) {
            def = def.transparent(rng.pick(&[None, Some("water"), Some("water"), Some("glass")]));
        }
        defs.define(name, def)
    })
}

fn random_edit(rng: &mut Rng, model: &Model) -> Edit {
    let (region, lit) = (model.region, rng.one_in(3));
    let palette: Vec<u16> =
        (0..rng.pick(&[1, 1, 2, 3, 12])).map(|_| rng.below(10) as u16).collect();
    let cell = |rng: &mut Rng| {
        let [light, param2] = [(); 2].map(|()| if lit { rng.below(3) as u8 } else { 0 });
        Cell { node: NodeId(rng.pick(&palette)), light, param2 }
    };
    // Mostly on and beside the borders of leaves and mapblocks.
    let spot = |rng: &mut Rng| {
        region.min().offset([(); 3].map(|()| {
            let anywhere = rng.between(0, 63);
            rng.pick(&[0, 0, 15, 16, 30, 31, 31, 32, 32, 33, 63, 63, anywhere, anywhere])
        }))
    };
    let cells = match rng.below(4) {
        0 => rng.pick(&Vec::from_iter(region.leaves())).cells(),
        _ => CellBox::new(spot(rng), spot(rng)),
    };
    match rng.below(12) {
        0 => Edit::Define(random_defs(rng)),
        1 | 2 => Edit::Evict(cells),
        3..=5 => {
            let count = rng.pick(&[1, 1, 3, 200]);
            Edit::Cells((0..count).map(|_| (spot(rng), cell(rng))).collect())
        }
        // What is there already, or that with only its light changed.
        6 => {
            let (spot, more) = (spot(rng), rng.below(2) as u8);
            let old = model.cells[model.index(spot)];
            Edit::Cells(vec![(spot, cell(rng)), (spot, Cell { light: old.light + more, ..old })])
        }
        _ => {
            let mut volume = Volume::new(cells, cell(rng)).unwrap();
            if palette.len() > 1 {
                cells.iter().for_each(|spot| assert!(volume.set(spot, cell(rng))));
            }
            Edit::Volume(volume)
        }
    }
}

impl Edit {
    fn on_world(&self, world: &mut World) -> Result<(), Error> {
        match self {
            Edit::Cells(cells) => world.write(cells.iter().copied()),
            Edit::Volume(volume) => world.write_volume(volume),
            Edit::Evict(cells) => world.evict(*cells),
            Edit::Define(defs) => world.set_node_defs(defs.clone()),
        }
    }

    fn on_model(&self, model: &mut Model) {
        match self {
            Edit::Cells(cells) => {
                cells.iter().for_each(|&(at, cell)| model.fill(CellBox::new(at, at), |_| cell))
            }
            Edit::Volume(volume) => model.fill(volume.cells(), |at| volume.get(at).unwrap()),
            Edit::Evict(cells) => model.evict(*cells),
            Edit::Define(defs) => model.defs = defs.clone(),
        }
        model.remask();
    }
}

fn listen(world: &mut World) -> Receiver<Change> {
    let (sender, receiver) = mpsc::channel();
    world.on_change(move |change, _| sender.send(change.clone()).unwrap());
    receiver
}

fn mask_of(indices: &[usize], member: impl Fn(usize) -> bool) -> Mask {
    let row = |row: &[usize]| row.iter().rev().fold(0, |bits, &i| bits << 1 | u32::from(member(i)));
    Mask(std::array::from_fn(|number| row(&indices[number * 32..][..32])))
}

fn random_edits(seed: u64, corner: i32, unwritten: NodeId) {
    let (mut rng, mut model) = (Rng(seed), Model::new(at(corner, corner, corner), unwritten));
    let mut worlds = Vec::from_iter(Simd::available().into_iter().map(|simd| {
        let options = WorldOptions::new().simd(simd).memory(rng.pick(&[0, 1 << 20, 1 << 30]));
        let disk = FakeDisk::formatted(unwritten);
        let mut world = disk.open(&options).unwrap();
        NAMES.iter().for_each(|name| assert!(world.names().register(name).is_ok()));
        (listen(&mut world), world, disk, options)
    }));
    let mut versions = BTreeMap::<LeafId, u64>::new();
    for step in 0..60 {
        let edit = if step == 0 {
            Edit::Define(random_defs(&mut rng))
        } else {
            random_edit(&mut rng, &model)
        };
        let before = model.clone();
        edit.on_model(&mut model);
        let (mut events, mut leaves) = (BTreeMap::new(), BTreeMap::new());
        for id in model.region.leaves() {
            let indices = model.indices(id);
            let cells = mask_of(&indices, |i| model.cells[i] != before.cells[i]);
            let masks = mask_of(&indices, |i| model.masks[i] != before.masks[i]);
            let version = versions.entry(id).or_default();
            if !(cells.is_empty() && masks.is_empty()) {
                *version += 1;
                events.insert(id, (id, *version, Cause::Host, cells, masks));
            }
            if !model.exists(id) {
                *version = 0;
                continue;
            }
            let sides =
                [0, 1, 2, 3, 4, 5].map(|f| mask_of(&indices, |i| model.masks[i] >> f & 1 != 0));
            let cells = Vec::from_iter(indices.iter().map(|&i| model.cells[i]));
            let used = cells.iter().fold(0u16, |set, cell| set | 1 << cell.node.0);
            let summary = Vec::from_iter((0..10).filter(|id| used >> id & 1 != 0).map(NodeId));
            leaves.insert(id, (cells, summary, sides));
        }

        for (heard, world, disk, options) in &mut worlds {
            let place = format!("seed {seed}, step {step}, {}", world.simd().name());
            edit.on_world(world).unwrap();
            let told = heard.try_iter();
            let told = told.map(|c| (c.leaf(), c.version(), c.cause(), *c.cells(), *c.sides()));
            assert_eq!(Vec::from_iter(told), Vec::from_iter(events.values().copied()), "{place}");
            if rng.one_in(5) {
                world.commit().unwrap();
                if rng.one_in(2) {
                    *disk = disk.now().killed();
                    *world = disk.open(options).unwrap();
                    *heard = listen(world);
                }
            }
            assert_eq!(world.leaf_ids(), Vec::from_iter(leaves.keys().copied()), "{place}");
            for (&id, (cells, summary, sides)) in &leaves {
                let view = world.leaf(id).unwrap();
                let (nodes, light) = (view.nodes().unwrap(), view.light().unwrap());
                let param2 = view.param2().unwrap();
                let cell =
                    |i| Cell { node: nodes.get(i), light: light.get(i), param2: param2.get(i) };
                assert!((0..cells.len()).all(|i| cell(i) == cells[i]), "{place}, leaf {id}");
                assert_eq!(
                    (view.version(), view.summary()),
                    (versions[&id], &summary[..]),
                    "{place}"
                );
                let sides = Some(sides).filter(|sides| !sides.iter().all(Mask::is_empty));
                assert_eq!(view.sides().unwrap(), sides, "{place}, leaf {id}");
            }
            let spot = rng.cell_in(model.region);
            let near = CellBox::new(spot.offset([-20, -3, -3]), spot.offset([20, 3, 3]));
            let volume = world.read(near.intersection(CellBox::WORLD).unwrap()).unwrap();
            for spot in volume.cells().iter() {
                let (cell, mask) = match model.region.contains(spot) {
                    true => (model.cells[model.index(spot)], model.masks[model.index(spot)]),
                    false => (unwritten.into(), 0),
                };
                assert_eq!((volume.get(spot), world.get(spot).unwrap()), (Some(cell), cell));
                assert_eq!(world.side_mask(spot).unwrap().bits(), mask, "{place}");
            }
        }
    }
}

#[test]
fn random_edits_where_eight_tiles_meet() {
    random_edits(1, -32, NodeId::IGNORE);
    random_edits(2, 1024 - 32, NodeId::AIR);
}

#[test]
fn random_edits_in_the_lowest_corner_of_the_world() {
    random_edits(3, CellPos::MIN, NodeId::IGNORE);
    random_edits(4, CellPos::MIN, NodeId::AIR);
}

#[test]
fn random_edits_in_the_highest_corner_of_the_world() {
    random_edits(5, CellPos::MAX - 63, NodeId::IGNORE);
    random_edits(6, CellPos::MAX - 63, NodeId::AIR);
}

#[test]
#[ignore = "slow: the same with many more seeds"]
fn many_random_edits() {
    (10..70).for_each(|seed| random_edits(seed, -32, NodeId(seed as u16 % 2)));
}

fn air_world() -> (World, NodeId) {
    let world = WorldOptions::new().unwritten(Unwritten::Air).in_memory().unwrap();
    let stone = world.names().register("stone").unwrap();
    (world, stone)
}

#[test]
fn opposite_edges_of_the_world_do_not_touch() {
    let (mut world, stone) = air_world();
    let edges = [at(CellPos::MIN, 0, 0), at(CellPos::MAX, 0, 0)];
    world.write(edges.map(|cell| (cell, stone))).unwrap();
    assert_eq!(edges.map(|cell| world.side_mask(cell).unwrap()), [Faces::ALL; 2]);
}

#[test]
fn a_batch_with_one_bad_cell_changes_nothing() {
    let (mut world, stone) = air_world();
    let (before, heard) = (Contents::of(&world), listen(&mut world));
    let outside = at(CellPos::MAX + 1, 0, 0);
    let over_the_edge = Volume::new(CellBox::new(at(CellPos::MAX, 0, 0), outside), stone).unwrap();
    let results = [
        world.write([(at(0, 0, 0), stone), (outside, stone)]),
        world.write_volume(&over_the_edge),
        world.attach(outside, 200, Some(b"")),
        world.get(outside).map(drop),
        world.read(over_the_edge.cells()).map(drop),
    ];
    assert!(results.iter().all(|result| matches!(result, Err(Error::OutOfRange(_)))));
    let unknown = world.write([(at(0, 0, 0), stone), (at(99, 0, 0), NodeId(3))]);
    assert!(matches!(unknown, Err(Error::UnknownNode(NodeId(3)))));
    assert!(matches!(world.read(CellBox::WORLD), Err(Error::Volume(_))));
    assert_eq!((Contents::of(&world), heard.try_iter().count()), (before, 0));
}

#[test]
fn listeners_see_the_whole_batch_and_survive_each_other() {
    let (mut world, stone) = air_world();
    let (sender, seen) = mpsc::channel();
    world.on_change(|_, _| std::panic::resume_unwind(Box::new("on purpose")));
    let id = world.on_change(move |_, world| sender.send(world.leaf_count()).unwrap());
    // More leaves than are settled in one step.
    world.write((0..600).map(|x| (at(32 * x, 0, 0), stone))).unwrap();
    assert_eq!(Vec::from_iter(seen.try_iter()), [600; 600]);
    assert!(world.remove_listener(id) && !world.remove_listener(id));
    world.evict(CellBox::WORLD).unwrap();
    assert_eq!((seen.try_iter().count(), world.leaf_count()), (0, 0));
}

#[test]
fn attachments_are_by_cell_and_kind_and_go_with_their_mapblock() {
    let (mut world, _) = air_world();
    world.attach(at(0, 0, 0), 200, None).unwrap();
    assert_eq!(world.leaf_count(), 0, "dropping what is not there creates nothing");
    let spots = [(at(0, 0, 0), 200), (at(0, 0, 0), 201), (at(16, 0, 0), 200), (at(17, 0, 0), 200)];
    for (i, (cell, kind)) in spots.into_iter().enumerate() {
        world.attach(cell, kind, Some(b"old")).unwrap();
        world.attach(cell, kind, Some(&vec![9; i])).unwrap();
    }
    let lens = |world: &World| {
        spots.map(|(cell, kind)| world.attachment(cell, kind).unwrap().map(|bytes| bytes.len()))
    };
    world.attach(at(17, 0, 0), 200, None).unwrap();
    assert_eq!(lens(&world), [Some(0), Some(1), Some(2), None]);
    world.evict(CellBox::new([0; 3], [20; 3])).unwrap();
    assert_eq!(
        (lens(&world), world.leaf_ids()),
        ([None, None, Some(2), None], vec![leaf(0, 0, 0)])
    );
}

#[test]
fn a_65_537th_name_is_an_error_that_changes_nothing() {
    let (disk, options) = (FakeDisk::formatted(NodeId::AIR), WorldOptions::new());
    let mut world = disk.open(&options).unwrap();
    for id in 2..=u16::MAX {
        assert_eq!(world.names().register(format!("n{id}")), Ok(NodeId(id)));
        if id % 20_000 == 0 {
            world.commit().unwrap();
        }
    }
    // One leaf in which every cell has a node of its own.
    let cells = leaf(0, 0, 0).cells().iter().zip((0..=u16::MAX).rev().map(NodeId));
    world.write(cells).unwrap();
    world.commit().unwrap();
    let (contents, mut world) = (Contents::of(&world), disk.now().killed().open(&options).unwrap());
    assert_eq!(world.names().register("more"), Err(NameError::TableFull("more".into())));
    let rules = "[[worker]]\nname = 'w'\nreplace = { n65535 = 'n2', n65534 = 'more' }";
    let applied = world.apply(&voxherd::Rules::parse(rules).unwrap(), Default::default());
    assert!(matches!(applied, Err(Error::Name(NameError::TableFull(_)))));
    assert_eq!(Contents::of(&world), contents);
    assert_eq!(world.get(at(0, 0, 0)).unwrap().node, NodeId(u16::MAX));
    assert_eq!(world.side_mask(at(0, 1, 1)).unwrap(), Faces::NEG_X);
}
