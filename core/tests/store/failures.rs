//! The disk is full at every write, and fails every sync.

use std::sync::Arc;

use voxherd::{Error, NodeId, StoreError, Unwritten, World, WorldOptions};
use voxherd_storage::Leaf;
use voxherd_storage::store::{Part, Store};

use crate::store::crashes::{Crashes, twin};
use crate::support::{Contents, Counts, FakeDisk, Fate, Step, at, leaf};

struct Case {
    options: WorldOptions,
    steps: Vec<Step>,
    /// Before the first step, and after each.
    contents: Vec<Contents>,
    /// The operations of a run in which nothing fails.
    writes: usize,
    syncs: usize,
}

impl Case {
    fn new(seed: u64, memory: usize) -> Case {
        let (steps, mut twin) = (Step::list(seed, 1), twin(Unwritten::Air));
        let mut contents = vec![Contents::of(&twin)];
        for step in &steps {
            step.run(&mut twin).unwrap();
            contents.push(Contents::of(&twin));
        }
        let options = WorldOptions::new().memory(memory);
        let case = Case { options, steps, contents, writes: 0, syncs: 0 };
        let (disk, mut world) = case.start();
        let Counts { writes, syncs, .. } = disk.counts();
        case.steps.iter().for_each(|step| step.run(&mut world).unwrap());
        Case { writes: disk.counts().writes - writes, syncs: disk.counts().syncs - syncs, ..case }
    }

    fn start(&self) -> (FakeDisk, World) {
        let disk = FakeDisk::formatted(NodeId::AIR);
        let world = disk.open(&self.options).unwrap();
        (disk, world)
    }

    /// The step that fails, its error, and the last commit before it.
    fn run_to_error(&self, world: &mut World) -> (usize, Error, &Contents) {
        let mut last = &self.contents[0];
        for (number, step) in self.steps.iter().enumerate() {
            match step.run(world) {
                Ok(()) if step.commits() => last = &self.contents[number + 1],
                Ok(()) => {}
                Err(error) => {
                    let before = self.contents[number].clone().without_names();
                    assert_eq!(Contents::of(world).without_names(), before, "{step:?} failed");
                    return (number, error, last);
                }
            }
        }
        panic!("the disk failed, and no call did");
    }
}

fn assert_read_only(disk: &FakeDisk, world: &mut World) {
    let before = disk.counts();
    let results = [world.commit(), world.set(at(0, 0, 0), NodeId::AIR), world.set_value("v", None)];
    for result in results {
        assert!(matches!(result, Err(Error::Store(StoreError::Failed))), "{result:?}");
    }
    assert_eq!((disk.counts().writes, disk.counts().syncs), (before.writes, before.syncs));
}

#[test]
fn a_full_disk_loses_nothing_and_a_retry_succeeds() {
    for case in [Case::new(11, 128 << 20), Case::new(12, 0)] {
        let (mut crashes, mut at_roots) = (Crashes::new(case.options.clone(), 1, 0), 0);
        for writes in 0..case.writes {
            let (disk, mut world) = case.start();
            disk.fill_after(writes);
            let (number, error, last) = case.run_to_error(&mut world);
            assert!(matches!(error, Error::Store(StoreError::DiskFull { .. })), "{error}");
            let again = case.steps[number].run(&mut world).unwrap_err();
            disk.make_room();
            if matches!(again, Error::Store(StoreError::Failed)) {
                at_roots += 1;
                assert_read_only(&disk, &mut world);
                drop(world);
                crashes.recover(&disk, &[last, &case.contents[number + 1]], false);
                continue;
            }
            crashes.cut(&disk.now(), &[last]);
            case.steps[number..].iter().for_each(|step| step.run(&mut world).unwrap());
            crashes.cut(&disk.now(), &[case.contents.last().unwrap()]);
        }
        // Only the write of a root, which needs no new space, ends the writing.
        assert!(at_roots <= 2 * case.steps.iter().filter(|step| step.commits()).count());
        crashes.report(&format!("full at each of {} writes", case.writes));
    }
}

#[test]
fn a_failed_sync_makes_the_store_read_only_until_it_is_reopened() {
    for case in [Case::new(13, 128 << 20), Case::new(14, 0)] {
        let mut crashes = Crashes::new(case.options.clone(), 2, 0);
        for syncs in 0..case.syncs {
            for fate in [Fate::Dropped, Fate::Torn(syncs as u64), Fate::Kept] {
                let (disk, mut world) = case.start();
                disk.fail_sync_after(syncs, fate);
                let (number, error, last) = case.run_to_error(&mut world);
                assert!(matches!(error, Error::Store(StoreError::Io { .. })), "{error}");
                assert_read_only(&disk, &mut world);
                drop(world);
                let allowed = [last, &case.contents[number + 1]];
                crashes.cut(&disk.now(), &allowed);
                crashes.recover(&disk, &allowed, matches!(fate, Fate::Dropped) && syncs % 3 == 0);
            }
        }
        crashes.report(&format!("each of {} syncs failed", case.syncs));
    }
}

/// A root whose sync failed reads well and may be rubbish on the disk, so the next opening must not
/// put the other one at risk first.
#[test]
fn a_failed_sync_while_opening_and_then_a_crash_leave_a_whole_root() {
    let (disk, options) = (FakeDisk::formatted(NodeId::AIR), WorldOptions::new());
    let contents = Contents::of(&disk.open(&options).unwrap());
    let mut crashes = Crashes::new(options.clone(), 3, 0);
    for seed in 0..60 {
        for (syncs, damaged_root) in
            [(0, None), (1, None), (0, Some(0)), (0, Some(1)), (1, Some(1))]
        {
            let disk = disk.now().killed();
            damaged_root.into_iter().for_each(|root| disk.flip_bit(Part::Index, root * 4096 * 8));
            disk.fail_sync_after(syncs, Fate::Torn(seed));
            assert!(disk.open(&options).is_err());
            crashes.recover(&disk, &[&contents], false);
        }
    }
    crashes.report("failed syncs while opening");
}

#[test]
fn a_full_disk_while_opening_is_an_error_that_loses_nothing() {
    let (options, contents) = (WorldOptions::new(), Contents::of(&twin(Unwritten::Air)));
    let disk = FakeDisk::formatted(NodeId::AIR);
    let (fresh, before) = (disk.now(), disk.counts().writes);
    disk.open(&options).unwrap();
    for writes in 0..disk.counts().writes - before {
        let disk = fresh.killed();
        disk.fill_after(writes);
        assert!(matches!(disk.open(&options), Err(Error::Store(StoreError::DiskFull { .. }))));
        disk.make_room();
        Crashes::new(options.clone(), 4, 0).recover(&disk, &[&contents], false);
    }
}

/// Dropping a store frees the slots of its last commit.
#[test]
fn a_leaf_writer_that_outlives_its_store_writes_nothing() {
    let disk = FakeDisk::formatted(NodeId::AIR);
    let (mut store, _) = Store::open(Arc::new(disk.clone())).unwrap();
    store.allow_writes().unwrap();
    let (writer, mut lit) = (store.leaf_writer(), Leaf::filled(NodeId::AIR));
    lit.light.set_cells(voxherd::Simd::any(), [(0, 1)].into_iter()).unwrap();
    let lit = Arc::new(lit);
    assert!(writer.spill([(leaf(0, 0, 0), &lit)].into_iter()).is_ok());
    drop(store);
    assert!(writer.spill([(leaf(0, 0, 0), &lit)].into_iter()).is_err());
}
