//! Seeded workloads that use every way of changing a world.

use std::time::Duration;

use voxherd::{
    ApplyOptions, Cell, CellBox, ChunkId, ChunkLabels, Error, Faces, Label, NodeDef, NodeDefs,
    PurgeReason, Rules, Volume, World,
};

use super::Rng;

const NODES: [&str; 5] = ["air", "stone", "dirt", "water", "slab"];
const TAGS: [&str; 3] = ["wet", "dry", "seen"];

/// One call or a few, the same each time that it is run. One that failed can be run again.
#[derive(Clone, Copy, Debug)]
pub struct Step(Kind, u64);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Cells,
    Volume,
    Evict,
    Attach,
    Define,
    Labels,
    Import,
    Value,
    Time,
    Apply,
    Purge,
    Commit,
}

impl Step {
    /// `rounds` times every kind of step in a random order, with commits between and at the end.
    pub fn list(seed: u64, rounds: usize) -> Vec<Step> {
        use Kind::*;
        let (mut rng, mut steps) = (Rng(seed), Vec::new());
        for _ in 0..rounds {
            let mut kinds = vec![
                Cells, Cells, Volume, Evict, Attach, Define, Labels, Labels, Import, Value, Value,
                Time, Apply, Purge, Commit, Commit, Commit, Commit,
            ];
            while !kinds.is_empty() {
                steps.push(Step(kinds.swap_remove(rng.below(kinds.len())), rng.bits()));
            }
        }
        steps.push(Step(Commit, 0));
        steps
    }

    /// Two small commits of cells and labels.
    pub fn few(seed: u64) -> Vec<Step> {
        let (mut rng, kinds) = (Rng(seed), [Kind::Attach, Kind::Labels, Kind::Commit]);
        let kinds = kinds.into_iter().chain([Kind::Cells, Kind::Value, Kind::Commit]);
        kinds.map(|kind| Step(kind, rng.bits())).collect()
    }

    pub fn commits(self) -> bool {
        matches!(self.0, Kind::Commit | Kind::Purge)
    }

    pub fn run(self, world: &mut World) -> Result<(), Error> {
        // Four leaves, on four shelves of the directory.
        let region = CellBox::new([-32, 0, -32], [31, 31, 31]);
        let rng = &mut Rng(self.1);
        let chunk = |rng: &mut Rng| ChunkId::new(rng.between(-1, 1), 0, rng.between(-1, 1));
        match self.0 {
            Kind::Cells => {
                let (near, count) = (rng.box_in(region), 1 + rng.below(20));
                let cells: Vec<_> =
                    (0..count).map(|_| (rng.cell_in(near), cell(world, rng))).collect();
                world.write(cells)
            }
            Kind::Volume => {
                let whole = rng.pick(&Vec::from_iter(region.leaves())).cells();
                let cells = if rng.one_in(2) { whole } else { rng.box_in(region) };
                world.write_volume(&Volume::new(cells, cell(world, rng))?)
            }
            Kind::Evict => {
                let whole = rng.pick(&Vec::from_iter(region.leaves())).cells();
                let half = CellBox::new(whole.min(), whole.max().offset([0, -16, 0]));
                world.evict(rng.pick(&[whole, half]))
            }
            Kind::Attach => world.attach(rng.cell_in(region), 200, Some(&rng.bytes(6000))),
            Kind::Define => {
                let slab = NodeDef::partial(Faces::from_bits(rng.bits() as u8));
                let water = NodeDef::cube().transparent(rng.pick(&[None, Some("water")]));
                world.set_node_defs(NodeDefs::new().define("slab", slab).define("water", water))
            }
            Kind::Labels => (0..6).try_for_each(|_| {
                let (chunk, tag) = (chunk(rng), rng.pick(&TAGS));
                world.register_tag(tag)?;
                match rng.one_in(3) {
                    true => world.remove_label(chunk, tag).map(drop),
                    false => world.add_label(chunk, tag),
                }
            }),
            Kind::Import => {
                let label = |name: &str| Label::new(name, world.time());
                let mut labels = ChunkLabels::new([label("foreign")]);
                labels.visits.push(label("worker"));
                world.import_labels(chunk(rng), &labels)
            }
            Kind::Value => (0..3).try_for_each(|_| {
                let (name, bytes) = (format!("value {}", rng.below(6)), rng.bytes(6000));
                world.set_value(&name, (!rng.one_in(3)).then_some(&bytes))
            }),
            Kind::Time => world.set_time(world.time() + Duration::from_millis(rng.bits() % 9999)),
            Kind::Apply => {
                let rules = Rules::parse(&format!(
                    "tags = ['seen', 'dry']\n[[worker]]\nname = 'w'\nchance = 0.5\n\
                     add_labels = 'seen'\nnot_found_labels = 'dry'\n\
                     replace = {{ stone = 'dirt', dirt = 'new{}', water = 'air' }}",
                    rng.below(1000)
                ))?;
                world.apply(&rules, ApplyOptions::new().seed(self.1)).map(drop)
            }
            Kind::Purge => world.purge(PurgeReason::Manual).map(drop),
            Kind::Commit => world.commit(),
        }
    }
}

fn cell(world: &World, rng: &mut Rng) -> Cell {
    let node = world.names().register(rng.pick(&NODES)).unwrap();
    let mut byte = || if rng.one_in(8) { rng.bits() as u8 } else { 0 };
    Cell { node, light: byte(), param2: byte() }
}
