//! The power fails after every write and sync, and the store reopens as the last or the next commit.

use voxherd::{NodeId, PurgeReason, Snapshot, Unwritten, World, WorldOptions};
use voxherd_storage::store::Part;

use crate::support::{Contents, FakeDisk, Fate, Moment, Rng, Step, at};

/// Cuts the power at moments, and counts what it tried.
pub struct Crashes {
    options: WorldOptions,
    rng: Rng,
    /// One moment in so many is also recovered from, and crashed again all through; 0 for none.
    again: usize,
    moments: usize,
    cuts: usize,
    recoveries: usize,
}

impl Crashes {
    pub fn new(options: WorldOptions, seed: u64, again: usize) -> Crashes {
        Crashes { options, rng: Rng(seed), again, moments: 0, cuts: 0, recoveries: 0 }
    }

    /// Whatever becomes of the unsynced writes, the store reopens as one of `allowed`.
    pub fn cut(&mut self, moment: &Moment, allowed: &[&Contents]) {
        let (torn, mixed) = (Fate::Torn(self.rng.bits()), Fate::Mixed(self.rng.bits()));
        let fates = [Fate::Kept, Fate::Dropped, torn, mixed];
        self.moments += 1;
        for &fate in &fates[..if moment.is_synced() { 1 } else { 4 }] {
            self.cuts += 1;
            let place = format!("moment {}, {fate:?}", self.moments);
            let world = moment.power_cut(fate).open(&self.options);
            let world = world.unwrap_or_else(|error| panic!("{place}: {error}"));
            let found = Contents::try_of(&world).unwrap_or_else(|error| panic!("{place}: {error}"));
            assert!(allowed.contains(&&found), "{place}: {found:#?} is none of {allowed:#?}");
        }
        if self.again > 0 && self.rng.one_in(self.again) {
            let again = std::mem::take(&mut self.again);
            let disk = if self.rng.one_in(2) { moment.killed() } else { moment.power_cut(mixed) };
            self.recover(&disk, allowed, true);
            self.again = again;
        }
    }

    /// Reopens a store and may go on working, with a cut at every moment of both.
    pub fn recover(&mut self, disk: &FakeDisk, allowed: &[&Contents], go_on: bool) {
        self.recoveries += 1;
        disk.moments();
        let mut world = disk.open(&self.options).unwrap();
        let found = Contents::of(&world);
        assert!(allowed.contains(&&found), "{found:#?} is none of {allowed:#?}");
        disk.moments().iter().for_each(|moment| self.cut(moment, allowed));
        // What a writer has seen is durable.
        self.cut(&disk.now(), &[&found]);
        let mut last = found;
        for step in Step::few(self.rng.bits()).into_iter().filter(|_| go_on) {
            self.run(disk, &mut world, &mut last, step.commits(), |world| step.run(world).unwrap());
        }
    }

    /// Does something to a world, and cuts the power at every moment of it.
    pub fn run(
        &mut self,
        disk: &FakeDisk,
        world: &mut World,
        last: &mut Contents,
        commits: bool,
        action: impl FnOnce(&mut World),
    ) {
        action(world);
        let next = if commits { Contents::of(world) } else { last.clone() };
        disk.moments().iter().for_each(|moment| self.cut(moment, &[last, &next]));
        if commits {
            self.cut(&disk.now(), &[&next]);
            for root in 0..2 {
                let damaged = disk.now().power_cut(Fate::Dropped);
                damaged.flip_bit(Part::Index, root * 4096 * 8 + self.rng.below(512 * 8));
                let found = Contents::of(&damaged.open(&self.options).unwrap());
                assert_eq!(found, next, "damage to root {root} rolled a commit back");
            }
        }
        *last = next;
    }

    pub fn report(&self, what: &str) {
        let Crashes { moments, cuts, recoveries, .. } = self;
        println!("{what}: {moments} moments, {cuts} power cuts, {recoveries} recoveries");
    }
}

/// A world with no files, which runs the same steps to say what a store should hold.
pub fn twin(unwritten: Unwritten) -> World {
    let mut world = WorldOptions::new().unwritten(unwritten).in_memory().unwrap();
    world.purge(PurgeReason::Initialize).unwrap();
    world
}

fn workload(seed: u64, unwritten: Unwritten, memory: usize) {
    let node = if unwritten == Unwritten::Air { NodeId::AIR } else { NodeId::IGNORE };
    let (disk, options) = (FakeDisk::formatted(node), WorldOptions::new().memory(memory));
    let (mut crashes, mut twin) = (Crashes::new(options.clone(), seed, 60), twin(unwritten));
    // The first opening commits too.
    crashes.recover(&disk, &[&Contents::of(&twin)], false);
    let mut world = disk.open(&options).unwrap();
    let mut last = Contents::of(&world);
    let mut held = Vec::<(Snapshot, Contents)>::new();
    for (number, step) in Step::list(seed, 4).into_iter().enumerate() {
        crashes.run(&disk, &mut world, &mut last, step.commits(), |world| step.run(world).unwrap());
        step.run(&mut twin).unwrap();
        assert_eq!(Contents::of(&world), Contents::of(&twin), "after step {number}, {step:?}");

        for (snapshot, contents) in &held {
            snapshot.leaf_ids().iter().for_each(|&id| snapshot.leaf(id).unwrap().verify().unwrap());
            assert_eq!(Contents::of(snapshot).without_names(), *contents);
        }
        held.retain(|_| !crashes.rng.one_in(8));
        if crashes.rng.one_in(8) {
            held.push((world.snapshot(), Contents::of(&twin).without_names()));
        }
    }
    assert!(crashes.moments > 300 && crashes.recoveries > 1);
    crashes.report(&format!("seed {seed}"));
}

#[test]
fn at_every_moment_of_a_workload() {
    workload(1, Unwritten::Ignore, 128 << 20);
    workload(2, Unwritten::Air, 128 << 20);
}

#[test]
fn at_every_moment_of_a_workload_that_spills() {
    workload(3, Unwritten::Ignore, 0);
    workload(4, Unwritten::Air, 300 << 10);
}

#[test]
#[ignore = "slow: the same with many more seeds"]
fn at_every_moment_of_many_workloads() {
    for seed in 10..40 {
        let unwritten = [Unwritten::Ignore, Unwritten::Air][seed % 2];
        workload(seed as u64, unwritten, [0, 300 << 10, 128 << 20][seed % 3]);
    }
}

#[test]
fn at_every_moment_of_every_recovery_from_a_commit() {
    let (disk, options) = (FakeDisk::formatted(NodeId::AIR), WorldOptions::new());
    let mut world = disk.open(&options).unwrap();
    let [last, next] = [2, 3].map(|param2| {
        disk.moments();
        world.set(at(1, 2, 3), voxherd::Cell { node: NodeId::AIR, light: 0, param2 }).unwrap();
        world.commit().unwrap();
        Contents::of(&world)
    });
    let mut crashes = Crashes::new(options, 5, 0);
    for (seed, moment) in disk.moments().iter().enumerate() {
        for disk in [moment.killed(), moment.power_cut(Fate::Torn(seed as u64))] {
            crashes.recover(&disk, &[&last, &next], true);
        }
    }
    crashes.report("recoveries");
}

/// Fills the table to just under `records`, and crashes all through the commit that passes it.
fn grow_table(records: usize, later_commits: bool) {
    let (disk, options) = (FakeDisk::formatted(NodeId::AIR), WorldOptions::new());
    let mut world = disk.open(&options).unwrap();
    let set = |world: &mut World, numbers: std::ops::Range<usize>, bytes: Option<&[u8]>| {
        numbers.for_each(|number| world.set_value(&format!("{number}"), bytes).unwrap());
        world.commit().unwrap();
    };
    let entries = || {
        let mut field = [0; 8];
        voxherd_storage::store::Disk::read(&disk, Part::Index, 40, &mut field).unwrap();
        u64::from_le_bytes(field) as usize
    };
    // The names and the first purge are records too.
    set(&mut world, 2..records, Some(b"old"));
    assert_eq!(entries(), records);
    let (mut last, mut crashes) = (Contents::of(&world), Crashes::new(options, 6, 0));
    disk.moments();
    if !later_commits {
        // Opening so many records is slow, so each moment meets one fate.
        set(&mut world, records..records + 1, Some(b"new"));
        let next = Contents::of(&world);
        for (seed, moment) in disk.moments().iter().enumerate() {
            let world = moment.power_cut(Fate::Mixed(seed as u64)).open(&crashes.options);
            assert!([&last, &next].contains(&&Contents::of(&world.unwrap())));
        }
        assert_eq!(Contents::of(&disk.now().killed().open(&crashes.options).unwrap()), next);
        return assert_eq!(entries(), records + 1);
    }
    let steps: [(_, Option<&[u8]>); 4] = [
        (records..records + 2, Some(b"new")),
        (records - 3..records + 2, None),
        (5..7, Some(b"changed")),
        (1000..1006, Some(b"in vacant entries")),
    ];
    for (numbers, bytes) in steps {
        crashes.run(&disk, &mut world, &mut last, true, |world| set(world, numbers, bytes));
    }
    assert_eq!(entries(), records + 3);
    crashes.report("a growing table");
}

#[test]
fn while_the_table_gets_a_second_level_of_pages() {
    grow_table(128, true);
}

#[test]
fn while_the_table_gets_a_third_level_of_pages() {
    grow_table(128 * 128, false);
}

#[test]
fn while_the_chunk_size_changes() {
    let disk = FakeDisk::formatted(NodeId::AIR);
    let mut world = disk.open(&WorldOptions::new()).unwrap();
    Step::few(7).into_iter().for_each(|step| step.run(&mut world).unwrap());
    let last = Contents::of(&world);
    drop(world);
    disk.moments();
    let resized = disk.open(&WorldOptions::new().chunk_size(3).purge_to_resize(true)).unwrap();
    let (next, mut crashes) = (Contents::of(&resized), Crashes::new(WorldOptions::new(), 7, 0));
    assert_ne!(last, next);
    disk.moments().iter().for_each(|moment| crashes.cut(moment, &[&last, &next]));
    crashes.cut(&disk.now(), &[&next]);
}
