//! Compiles only while the `voxherd` crate has all that this release had. Additions pass.
//! Written by `.ci/pin_interface.py`. Do not edit it: an error here is an error in users' programs.
#![allow(dead_code, unused, clippy::all)]

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};

use voxherd::Applied;
mod of_applied {
    use super::*;
    fn shape(it: Applied) { match it {
        Applied { workers: f_workers, leaves: f_leaves, warnings: f_warnings, undefined: f_undefined, .. } => { let _: Vec<AppliedWorker> = f_workers; let _: Vec<LeafId> = f_leaves; let _: Vec<String> = f_warnings; let _: Vec<Name> = f_undefined; }
    } }
    const _: () = { trait Has: Sized + Clone + Debug + Default + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for Applied {} };
}

use voxherd::AppliedWorker;
mod of_applied_worker {
    use super::*;
    fn shape(it: AppliedWorker) { match it {
        AppliedWorker { name: f_name, cells_changed: f_cells_changed, .. } => { let _: String = f_name; let _: u64 = f_cells_changed; }
    } }
    const _: () = { trait Has: Sized + Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for AppliedWorker {} };
}

use voxherd::ApplyOptions;
mod of_apply_options {
    use super::*;
    fn new<'a>() -> ApplyOptions<'a> { ApplyOptions::new() }
    fn seed<'a>(a: ApplyOptions<'a>, b: u64) -> ApplyOptions<'a> { ApplyOptions::seed(a, b) }
    fn inside<'a>(a: ApplyOptions<'a>, b: CellBox) -> ApplyOptions<'a> { ApplyOptions::inside(a, b) }
    fn outside<'a>(a: ApplyOptions<'a>, b: CellBox) -> ApplyOptions<'a> { ApplyOptions::outside(a, b) }
    fn ignore_labels<'a>(a: ApplyOptions<'a>, b: bool) -> ApplyOptions<'a> { ApplyOptions::ignore_labels(a, b) }
    fn progress<'a>(a: ApplyOptions<'a>, b: &'a (dyn Fn(u64, u64) -> bool + Sync)) -> ApplyOptions<'a> { ApplyOptions::progress(a, b) }
    fn relight<'a>(a: ApplyOptions<'a>, b: bool) -> ApplyOptions<'a> { ApplyOptions::relight(a, b) }
    const _: () = { trait Has<'a>: Sized + Clone + Copy + Default + Send + Sync + Unpin {} impl<'a> Has<'a> for ApplyOptions<'a> {} };
    const _: () = { trait Has: Sized + Debug {} impl Has for ApplyOptions<'static> {} };
}

use voxherd::At;
mod of_at {
    use super::*;
    fn shape(it: At) { match it {
        self::At::Itself => {}
        self::At::Above => {}
        self::At::Below => {}
        self::At::Sides => {}
        self::At::BelowSides => {}
        self::At::Faces => {}
        self::At::Around => {}
        At::Offsets(f_0) => { let _: Vec<[i8; 3]> = f_0; }
        _ => {}
    } }
    const _: () = { trait Has: Sized + Clone + Debug + Default + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for At {} };
    const _: () = { trait Has: Sized + From<At> {} impl Has for Choice {} };
}

use voxherd::BadChunkKey;
mod of_bad_chunk_key {
    use super::*;
    const _: () = { trait Has: Sized + Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error {} impl Has for BadChunkKey {} };
}

use voxherd::BadChunkSize;
mod of_bad_chunk_size {
    use super::*;
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error {} impl Has for BadChunkSize {} };
}

use voxherd::BiomeId;
mod of_biome_id {
    use super::*;
    fn shape(it: BiomeId) { match it {
        BiomeId(f_0) => { let _: u16 = f_0; }
    } }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Eq + Hash + Ord + PartialEq + PartialOrd + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for BiomeId {} };
}

use voxherd::Blend;
mod of_blend {
    use super::*;
    fn shape(it: Blend) { match it {
        self::Blend::Nearness => {}
        self::Blend::OppositeCorner => {}
        _ => {}
    } }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Default + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for Blend {} };
}

use voxherd::Cause;
mod of_cause {
    use super::*;
    fn shape(it: Cause) { match it {
        self::Cause::Host => {}
        self::Cause::Worker => {}
        self::Cause::Generator => {}
        self::Cause::Hook => {}
        _ => {}
    } }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Eq + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for Cause {} };
}

use voxherd::Cell;
mod of_cell {
    use super::*;
    fn shape(it: Cell) { match it {
        Cell { node: f_node, light: f_light, param2: f_param2 } => { let _: NodeId = f_node; let _: u8 = f_light; let _: u8 = f_param2; }
    } }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Default + Eq + From<NodeId> + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for Cell {} };
}

use voxherd::CellBox;
mod of_cell_box {
    use super::*;
    const WORLD: CellBox = CellBox::WORLD;
    fn new(a: impl Into<CellPos>, b: impl Into<CellPos>) -> CellBox { CellBox::new(a, b) }
    const fn min(a: CellBox) -> CellPos { CellBox::min(a) }
    const fn max(a: CellBox) -> CellPos { CellBox::max(a) }
    fn size(a: CellBox) -> [u64; 3] { CellBox::size(a) }
    fn checked(a: CellBox) -> Result<CellBox, OutOfRange> { CellBox::checked(a) }
    fn contains(a: CellBox, b: CellPos) -> bool { CellBox::contains(a, b) }
    fn covers(a: CellBox, b: CellBox) -> bool { CellBox::covers(a, b) }
    fn intersection(a: CellBox, b: CellBox) -> Option<CellBox> { CellBox::intersection(a, b) }
    fn hull(a: CellBox, b: CellBox) -> CellBox { CellBox::hull(a, b) }
    fn iter(a: CellBox) -> impl Iterator<Item = CellPos> + Clone { CellBox::iter(a) }
    fn leaves(a: CellBox) -> impl Iterator<Item = LeafId> + Clone { CellBox::leaves(a) }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Display + Eq + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for CellBox {} };
}

use voxherd::CellPos;
mod of_cell_pos {
    use super::*;
    fn shape(it: CellPos) { match it {
        CellPos { x: f_x, y: f_y, z: f_z } => { let _: i32 = f_x; let _: i32 = f_y; let _: i32 = f_z; }
    } }
    const MIN: i32 = CellPos::MIN;
    const MAX: i32 = CellPos::MAX;
    const fn new(a: i32, b: i32, c: i32) -> CellPos { CellPos::new(a, b, c) }
    fn from_world(a: [f64; 3]) -> Result<CellPos, OutOfRange> { CellPos::from_world(a) }
    fn to_world(a: CellPos) -> [f64; 3] { CellPos::to_world(a) }
    const fn to_array(a: CellPos) -> [i32; 3] { CellPos::to_array(a) }
    fn checked(a: CellPos) -> Result<CellPos, OutOfRange> { CellPos::checked(a) }
    fn offset(a: CellPos, b: [i32; 3]) -> CellPos { CellPos::offset(a, b) }
    fn index_in_leaf(a: CellPos) -> usize { CellPos::index_in_leaf(a) }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Default + Display + Eq + From<[i32; 3]> + Hash + Ord + PartialEq + PartialOrd + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for CellPos {} };
}

use voxherd::Change;
mod of_change {
    use super::*;
    fn leaf(a: &Change) -> LeafId { Change::leaf(a) }
    fn version(a: &Change) -> u64 { Change::version(a) }
    fn cause(a: &Change) -> Cause { Change::cause(a) }
    fn cells<'it>(a: &'it Change) -> &'it Mask { Change::cells(a) }
    fn sides<'it>(a: &'it Change) -> &'it Mask { Change::sides(a) }
    const _: () = { trait Has: Sized + Clone + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for Change {} };
}

use voxherd::Choice;
mod of_choice {
    use super::*;
    fn at(a: At) -> Choice { Choice::at(a) }
    fn weights(a: Choice, b: impl IntoIterator<Item = u32>) -> Choice { Choice::weights(a, b) }
    fn when(a: Choice, b: Test) -> Choice { Choice::when(a, b) }
    const _: () = { trait Has: Sized + Clone + Debug + From<At> + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for Choice {} };
}

use voxherd::ChunkGrid;
mod of_chunk_grid {
    use super::*;
    const MAX_SIZE: u32 = ChunkGrid::MAX_SIZE;
    fn new(a: u32) -> Result<ChunkGrid, BadChunkSize> { ChunkGrid::new(a) }
    const fn chunk_size(a: ChunkGrid) -> u32 { ChunkGrid::chunk_size(a) }
    const fn side(a: ChunkGrid) -> i32 { ChunkGrid::side(a) }
    fn chunk_at(a: ChunkGrid, b: [f64; 3]) -> Result<ChunkId, OutOfRange> { ChunkGrid::chunk_at(a, b) }
    fn chunk_of(a: ChunkGrid, b: CellPos) -> Result<ChunkId, OutOfRange> { ChunkGrid::chunk_of(a, b) }
    fn cells(a: ChunkGrid, b: ChunkId) -> CellBox { ChunkGrid::cells(a, b) }
    fn chunks_in(a: ChunkGrid, b: CellBox) -> impl Iterator<Item = ChunkId> + Clone { ChunkGrid::chunks_in(a, b) }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Default + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for ChunkGrid {} };
}

use voxherd::ChunkId;
mod of_chunk_id {
    use super::*;
    fn shape(it: ChunkId) { match it {
        ChunkId { x: f_x, y: f_y, z: f_z } => { let _: i32 = f_x; let _: i32 = f_y; let _: i32 = f_z; }
    } }
    const fn new(a: i32, b: i32, c: i32) -> ChunkId { ChunkId::new(a, b, c) }
    const fn grid(a: ChunkId) -> [i32; 3] { ChunkId::grid(a) }
    fn key(a: ChunkId) -> String { ChunkId::key(a) }
    fn neighbours(a: ChunkId, b: u32, c: u32) -> impl Iterator<Item = ChunkId> { ChunkId::neighbours(a, b, c) }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Default + Display + Eq + From<[i32; 3]> + Hash + Ord + PartialEq + PartialOrd + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::str::FromStr<Err = BadChunkKey> {} impl Has for ChunkId {} };
}

use voxherd::ChunkLabels;
mod of_chunk_labels {
    use super::*;
    fn shape(it: ChunkLabels) { match it {
        ChunkLabels { labels: f_labels, visits: f_visits, .. } => { let _: Vec<Label> = f_labels; let _: Vec<Label> = f_visits; }
    } }
    fn new(a: impl IntoIterator<Item = Label>) -> ChunkLabels { ChunkLabels::new(a) }
    fn to_bytes(a: &ChunkLabels) -> Vec<u8> { ChunkLabels::to_bytes(a) }
    fn from_bytes(a: &[u8]) -> Result<ChunkLabels, Error> { ChunkLabels::from_bytes(a) }
    const _: () = { trait Has: Sized + Clone + Debug + Default + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for ChunkLabels {} };
}

use voxherd::ColumnId;
mod of_column_id {
    use super::*;
    const SIZE: [i32; 3] = ColumnId::SIZE;
    fn from_world(a: [f64; 3]) -> Result<ColumnId, OutOfRange> { ColumnId::from_world(a) }
    fn from_cell(a: CellPos) -> Result<ColumnId, OutOfRange> { ColumnId::from_cell(a) }
    fn from_grid(a: [i32; 3]) -> Result<ColumnId, OutOfRange> { ColumnId::from_grid(a) }
    fn from_bits(a: u64) -> Option<ColumnId> { ColumnId::from_bits(a) }
    const fn to_bits(a: ColumnId) -> u64 { ColumnId::to_bits(a) }
    fn grid(a: ColumnId) -> [i32; 3] { ColumnId::grid(a) }
    fn corner(a: ColumnId) -> CellPos { ColumnId::corner(a) }
    fn to_world(a: ColumnId) -> [f64; 3] { ColumnId::to_world(a) }
    fn cells(a: ColumnId) -> CellBox { ColumnId::cells(a) }
    fn neighbours(a: ColumnId, b: u32, c: u32) -> impl Iterator<Item = ColumnId> { ColumnId::neighbours(a, b, c) }
    fn tile(a: ColumnId) -> TileId { ColumnId::tile(a) }
    fn sedectile(a: ColumnId) -> SedectileId { ColumnId::sedectile(a) }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Display + Eq + Hash + Ord + PartialEq + PartialOrd + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for ColumnId {} };
}

use voxherd::Command;
mod of_command {
    use super::*;
    fn shape(it: Command) { match it {
        Command { name: f_name, arguments: f_arguments, description: f_description, needs_admin: f_needs_admin, .. } => { let _: &'static str = f_name; let _: &'static str = f_arguments; let _: &'static str = f_description; let _: bool = f_needs_admin; }
    } }
    const ALL: &[Command] = Command::ALL;
    fn of(a: &str) -> Option<Command> { Command::of(a) }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for Command {} };
}

use voxherd::Damage;
mod of_damage {
    use super::*;
    fn shape(it: Damage) { match it {
        Damage { leaf: f_leaf, cause: f_cause, .. } => { let _: LeafId = f_leaf; let _: String = f_cause; }
    } }
    const _: () = { trait Has: Sized + Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error {} impl Has for Damage {} };
    const _: () = { trait Has: Sized + From<Damage> {} impl Has for StoreError {} };
}

use voxherd::Engine;
mod of_engine {
    use super::*;
    fn command(a: &mut Engine, b: &str, c: [f64; 3]) -> Option<String> { Engine::command(a, b, c) }
    fn commit(a: &mut Engine) -> Result<(), Error> { Engine::commit(a) }
    fn stats(a: &Engine) -> Stats { Engine::stats(a) }
    fn queue_length(a: &Engine) -> usize { Engine::queue_length(a) }
    fn world<'it>(a: &'it Engine) -> &'it World { Engine::world(a) }
    fn world_mut<'it>(a: &'it mut Engine) -> &'it mut World { Engine::world_mut(a) }
    fn add_rules(a: &mut Engine, b: &Rules) -> Result<(), Error> { Engine::add_rules(a, b) }
    fn register(a: &mut Engine, b: Worker) -> Result<(), Error> { Engine::register(a, b) }
    fn unregister(a: &mut Engine, b: &str) -> bool { Engine::unregister(a, b) }
    fn set_param(a: &mut Engine, b: &str, c: &str) -> Result<(), Error> { Engine::set_param(a, b, c) }
    fn param<'it>(a: &'it Engine, b: &str) -> Option<&'it str> { Engine::param(a, b) }
    fn move_player(a: &mut Engine, b: PlayerId, c: [f64; 3]) -> Result<(), Error> { Engine::move_player(a, b, c) }
    fn remove_player(a: &mut Engine, b: PlayerId) -> bool { Engine::remove_player(a, b) }
    fn pin(a: &mut Engine, b: CellBox, c: Tier) -> Result<PinId, Error> { Engine::pin(a, b, c) }
    fn unpin(a: &mut Engine, b: PinId) -> bool { Engine::unpin(a, b) }
    fn chunk_tier(a: &Engine, b: ChunkId) -> Option<Tier> { Engine::chunk_tier(a, b) }
    fn zone_tier(a: &Engine, b: ZoneId) -> Option<Tier> { Engine::zone_tier(a, b) }
    fn on_tier(a: &mut Engine, b: impl FnMut(&TierEvent, &Snapshot) + Send + 'static) -> ListenerId { Engine::on_tier(a, b) }
    fn remove_listener(a: &mut Engine, b: ListenerId) -> bool { Engine::remove_listener(a, b) }
    fn add_generated(a: &mut Engine, b: &NewChunk) -> Result<(), Error> { Engine::add_generated(a, b) }
    fn export_state(a: &Engine) -> Vec<u8> { Engine::export_state(a) }
    fn import_state(a: &mut Engine, b: &[u8]) -> Result<(), Error> { Engine::import_state(a, b) }
    fn tick(a: &mut Engine, b: GameTime) -> Result<(), Error> { Engine::tick(a, b) }
    fn drain(a: &mut Engine) -> Result<(), Error> { Engine::drain(a) }
    fn into_world(a: Engine) -> World { Engine::into_world(a) }
    const _: () = { trait Has: Sized + Debug + Send + Unpin {} impl Has for Engine {} };
}

use voxherd::EngineOptions;
mod of_engine_options {
    use super::*;
    fn new() -> EngineOptions { EngineOptions::new() }
    fn tracker(a: EngineOptions, b: impl Into<Tracker>) -> EngineOptions { EngineOptions::tracker(a, b) }
    fn generator(a: EngineOptions, b: impl Generator + 'static) -> EngineOptions { EngineOptions::generator(a, b) }
    fn bounds(a: EngineOptions, b: CellBox) -> EngineOptions { EngineOptions::bounds(a, b) }
    fn seed(a: EngineOptions, b: u64) -> EngineOptions { EngineOptions::seed(a, b) }
    fn interval(a: EngineOptions, b: std::time::Duration) -> EngineOptions { EngineOptions::interval(a, b) }
    fn commit_interval(a: EngineOptions, b: std::time::Duration) -> EngineOptions { EngineOptions::commit_interval(a, b) }
    fn batch_chunks(a: EngineOptions, b: usize) -> EngineOptions { EngineOptions::batch_chunks(a, b) }
    fn threads(a: EngineOptions, b: usize) -> EngineOptions { EngineOptions::threads(a, b) }
    fn pool(a: EngineOptions, b: std::sync::Arc<ThreadPool>) -> EngineOptions { EngineOptions::pool(a, b) }
    fn memory(a: EngineOptions, b: usize) -> EngineOptions { EngineOptions::memory(a, b) }
    fn tick_budget(a: EngineOptions, b: std::time::Duration) -> EngineOptions { EngineOptions::tick_budget(a, b) }
    fn start(a: EngineOptions, b: World) -> Result<Engine, Error> { EngineOptions::start(a, b) }
    const _: () = { trait Has: Sized + Clone + Debug + Default + Send + Sync + Unpin {} impl Has for EngineOptions {} };
}

use voxherd::Error;
mod of_error {
    use super::*;
    fn shape(it: Error) { match it {
        Error::ChunkSizeMismatch { stored: f_stored, wanted: f_wanted, .. } => { let _: u32 = f_stored; let _: u32 = f_wanted; }
        Error::UnknownNode(f_0) => { let _: NodeId = f_0; }
        Error::UnregisteredTag(f_0) => { let _: String = f_0; }
        Error::BadTag(f_0) => { let _: String = f_0; }
        Error::ReservedValue(f_0) => { let _: String = f_0; }
        self::Error::BadLabels => {}
        self::Error::BadState => {}
        Error::TimeWentBack { now: f_now, asked: f_asked, .. } => { let _: GameTime = f_now; let _: GameTime = f_asked; }
        Error::Tie { worker: f_worker, tie: f_tie, .. } => { let _: String = f_worker; let _: Tie = f_tie; }
        Error::CustomWorker(f_0) => { let _: String = f_0; }
        Error::BadOption(f_0) => { let _: String = f_0; }
        Error::Generator { chunk: f_chunk, source: f_source, .. } => { let _: ChunkId = f_chunk; let _: GeneratorError = f_source; }
        Error::Threads(f_0) => { let _: String = f_0; }
        self::Error::Cancelled => {}
        Error::Store(f_0) => { let _: StoreError = f_0; }
        Error::Damage(f_0) => { let _: Damage = f_0; }
        Error::OutOfRange(f_0) => { let _: OutOfRange = f_0; }
        Error::Name(f_0) => { let _: NameError = f_0; }
        Error::Rules(f_0) => { let _: RuleError = f_0; }
        Error::ChunkSize(f_0) => { let _: BadChunkSize = f_0; }
        Error::Volume(f_0) => { let _: VolumeTooLarge = f_0; }
        Error::Simd(f_0) => { let _: SimdError = f_0; }
        _ => {}
    } }
    const _: () = { trait Has: Sized + Debug + Display + From<BadChunkSize> + From<Damage> + From<NameError> + From<OutOfRange> + From<RuleError> + From<SimdError> + From<StoreError> + From<VolumeTooLarge> + Send + Sync + Unpin + std::error::Error {} impl Has for Error {} };
}

use voxherd::Faces;
mod of_faces {
    use super::*;
    const NONE: Faces = Faces::NONE;
    const NEG_Z: Faces = Faces::NEG_Z;
    const POS_Z: Faces = Faces::POS_Z;
    const POS_X: Faces = Faces::POS_X;
    const NEG_X: Faces = Faces::NEG_X;
    const POS_Y: Faces = Faces::POS_Y;
    const NEG_Y: Faces = Faces::NEG_Y;
    const ALL: Faces = Faces::ALL;
    const fn from_bits(a: u8) -> Faces { Faces::from_bits(a) }
    const fn bits(a: Faces) -> u8 { Faces::bits(a) }
    const fn contains(a: Faces, b: Faces) -> bool { Faces::contains(a, b) }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Default + Eq + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::ops::BitAnd<Output = Faces> + std::ops::BitOr<Output = Faces> + std::ops::Not<Output = Faces> {} impl Has for Faces {} };
}

use voxherd::Finder;
mod of_finder {
    use super::*;
    fn biomes(a: impl IntoIterator<Item = impl Into<String>>) -> Finder { Finder::biomes(a) }
    fn decorations(a: impl IntoIterator<Item = impl Into<String>>) -> Finder { Finder::decorations(a) }
    fn add_labels(a: Finder, b: impl IntoIterator<Item = impl Into<String>>) -> Finder { Finder::add_labels(a, b) }
    fn remove_labels(a: Finder, b: impl IntoIterator<Item = impl Into<String>>) -> Finder { Finder::remove_labels(a, b) }
    const _: () = { trait Has: Sized + Clone + Debug + Default + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for Finder {} };
}

use voxherd::GameTime;
mod of_game_time {
    use super::*;
    const ZERO: GameTime = GameTime::ZERO;
    const MAX: GameTime = GameTime::MAX;
    const fn from_millis(a: u64) -> GameTime { GameTime::from_millis(a) }
    const fn from_secs(a: u64) -> GameTime { GameTime::from_secs(a) }
    const fn as_millis(a: GameTime) -> u64 { GameTime::as_millis(a) }
    const fn since(a: GameTime, b: GameTime) -> std::time::Duration { GameTime::since(a, b) }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Default + Display + Eq + Hash + Ord + PartialEq + PartialOrd + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::ops::Add<std::time::Duration, Output = GameTime> {} impl Has for GameTime {} };
}

use voxherd::Generator;
mod of_generator {
    use super::*;
    struct Own; impl Generator for Own {
        fn generate(self: &Self, chunk: &mut NewChunk) -> Result<(), GeneratorError> { loop {} }
    }
    fn as_object(it: &dyn Generator) {}
    const _: () = { trait Has<F>: Sized + Generator {} impl<F> Has<F> for F where F: Fn(&mut NewChunk) -> Result<(), GeneratorError> + Send + Sync {} };
    const _: () = { trait Has: Sized + Generator {} impl Has for Terrain {} };
}

use voxherd::GeneratorError;
mod of_generator_error {
    use super::*;
    fn alias(it: GeneratorError) -> Box<(dyn std::error::Error + Send + Sync)> { it }
}

use voxherd::Label;
mod of_label {
    use super::*;
    fn shape(it: Label) { match it {
        Label { name: f_name, time: f_time, .. } => { let _: String = f_name; let _: GameTime = f_time; }
    } }
    fn new(a: impl Into<String>, b: GameTime) -> Label { Label::new(a, b) }
    const _: () = { trait Has: Sized + Clone + Debug + Eq + Ord + PartialEq + PartialOrd + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for Label {} };
}

use voxherd::LabelChanges;
mod of_label_changes {
    use super::*;
    fn new() -> LabelChanges { LabelChanges::new() }
    fn add_label(a: LabelChanges, b: impl Into<String>) -> LabelChanges { LabelChanges::add_label(a, b) }
    fn remove_label(a: LabelChanges, b: impl Into<String>) -> LabelChanges { LabelChanges::remove_label(a, b) }
    fn found(a: LabelChanges, b: bool) -> LabelChanges { LabelChanges::found(a, b) }
    const _: () = { trait Has: Sized + Clone + Debug + Default + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for LabelChanges {} };
}

use voxherd::LeafId;
mod of_leaf_id {
    use super::*;
    const SIZE: [i32; 3] = LeafId::SIZE;
    fn from_world(a: [f64; 3]) -> Result<LeafId, OutOfRange> { LeafId::from_world(a) }
    fn from_cell(a: CellPos) -> Result<LeafId, OutOfRange> { LeafId::from_cell(a) }
    fn from_grid(a: [i32; 3]) -> Result<LeafId, OutOfRange> { LeafId::from_grid(a) }
    fn from_bits(a: u64) -> Option<LeafId> { LeafId::from_bits(a) }
    const fn to_bits(a: LeafId) -> u64 { LeafId::to_bits(a) }
    fn grid(a: LeafId) -> [i32; 3] { LeafId::grid(a) }
    fn corner(a: LeafId) -> CellPos { LeafId::corner(a) }
    fn to_world(a: LeafId) -> [f64; 3] { LeafId::to_world(a) }
    fn cells(a: LeafId) -> CellBox { LeafId::cells(a) }
    fn neighbours(a: LeafId, b: u32, c: u32) -> impl Iterator<Item = LeafId> { LeafId::neighbours(a, b, c) }
    fn column(a: LeafId) -> ColumnId { LeafId::column(a) }
    fn tile(a: LeafId) -> TileId { LeafId::tile(a) }
    fn sedectile(a: LeafId) -> SedectileId { LeafId::sedectile(a) }
    fn cell(a: LeafId, b: usize) -> CellPos { LeafId::cell(a, b) }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Display + Eq + Hash + Ord + PartialEq + PartialOrd + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for LeafId {} };
}

use voxherd::LeafView;
mod of_leaf_view {
    use super::*;
    fn version<'a>(a: LeafView<'a>) -> u64 { LeafView::version(a) }
    fn summary<'a>(a: LeafView<'a>) -> &'a [NodeId] { LeafView::summary(a) }
    fn nodes<'a>(a: LeafView<'a>) -> Result<PlaneView<'a, NodeId>, Damage> { LeafView::nodes(a) }
    fn light<'a>(a: LeafView<'a>) -> Result<PlaneView<'a, u8>, Damage> { LeafView::light(a) }
    fn param2<'a>(a: LeafView<'a>) -> Result<PlaneView<'a, u8>, Damage> { LeafView::param2(a) }
    fn sides<'a>(a: LeafView<'a>) -> Result<Option<&'a [Mask; 6]>, Damage> { LeafView::sides(a) }
    fn verify<'a>(a: LeafView<'a>) -> Result<(), Damage> { LeafView::verify(a) }
    const _: () = { trait Has<'a>: Sized + Clone + Copy + Send + Sync + Unpin {} impl<'a> Has<'a> for LeafView<'a> {} };
    const _: () = { trait Has: Sized + Debug {} impl Has for LeafView<'static> {} };
}

use voxherd::ListenerId;
mod of_listener_id {
    use super::*;
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Eq + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for ListenerId {} };
}

use voxherd::Mask;
mod of_mask {
    use super::*;
    fn shape(it: Mask) { match it {
        Mask(f_0) => { let _: [u32; 1024] = f_0; }
    } }
    const EMPTY: Mask = Mask::EMPTY;
    const FULL: Mask = Mask::FULL;
    fn contains(a: &Mask, b: usize) -> bool { Mask::contains(a, b) }
    fn set(a: &mut Mask, b: usize, c: bool) { Mask::set(a, b, c) }
    fn is_empty(a: &Mask) -> bool { Mask::is_empty(a) }
    fn remove(a: &mut Mask, b: &Mask) { Mask::remove(a, b) }
    fn cells<'it>(a: &'it Mask) -> impl Iterator<Item = usize> + 'it { Mask::cells(a) }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + bytemuck::Pod + bytemuck::Zeroable + for<'any> std::ops::BitAndAssign<&'any Mask> + for<'any> std::ops::BitOrAssign<&'any Mask> {} impl Has for Mask {} };
}

use voxherd::Mistake;
mod of_mistake {
    use super::*;
    fn cause<'it>(a: &'it Mistake) -> &'it str { Mistake::cause(a) }
    fn suggestion<'it>(a: &'it Mistake) -> Option<&'it str> { Mistake::suggestion(a) }
    fn line(a: &Mistake) -> Option<usize> { Mistake::line(a) }
    const _: () = { trait Has: Sized + Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for Mistake {} };
    const _: () = { trait Has: Sized + From<Mistake> {} impl Has for RuleError {} };
}

use voxherd::Move;
mod of_move {
    use super::*;
    fn new() -> Move { Move::new() }
    fn replace(a: Move, b: impl Into<Name>, c: impl Into<Name>) -> Move { Move::replace(a, b, c) }
    fn set_param2(a: Move, b: u8) -> Move { Move::set_param2(a, b) }
    fn to(a: Move, b: impl Into<Choice>) -> Move { Move::to(a, b) }
    fn passes(a: Move, b: u32) -> Move { Move::passes(a, b) }
    const _: () = { trait Has: Sized + Clone + Debug + Default + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for Move {} };
}

use voxherd::Name;
mod of_name {
    use super::*;
    const MAX_LEN: usize = Name::MAX_LEN;
    fn as_bytes<'it>(a: &'it Name) -> &'it [u8] { Name::as_bytes(a) }
    fn to_text(a: &Name) -> String { Name::to_text(a) }
    const _: () = { trait Has: Sized + AsRef<[u8]> + Clone + Debug + Display + Eq + From<String> + Hash + Ord + PartialEq + PartialOrd + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + for<'any> PartialEq<&'any str> + std::borrow::Borrow<[u8]> {} impl Has for Name {} };
    const _: () = { trait Has<T>: Sized + for<'any> From<&'any T> where T: AsRef<[u8]> + ?Sized {} impl<T> Has<T> for Name where T: AsRef<[u8]> + ?Sized {} };
}

use voxherd::NameError;
mod of_name_error {
    use super::*;
    fn shape(it: NameError) { match it {
        NameError::TableFull(f_0) => { let _: Name = f_0; }
        NameError::TooLong(f_0) => { let _: usize = f_0; }
        self::NameError::TooManyBytes => {}
        _ => {}
    } }
    const _: () = { trait Has: Sized + Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error {} impl Has for NameError {} };
}

use voxherd::NameTable;
mod of_name_table {
    use super::*;
    const MAX_BYTES: usize = NameTable::MAX_BYTES;
    fn id(a: &NameTable, b: impl AsRef<[u8]>) -> Option<NodeId> { NameTable::id(a, b) }
    fn name(a: &NameTable, b: NodeId) -> Option<Name> { NameTable::name(a, b) }
    fn register(a: &NameTable, b: impl AsRef<[u8]>) -> Result<NodeId, NameError> { NameTable::register(a, b) }
    fn count(a: &NameTable) -> usize { NameTable::count(a) }
    fn to_vec(a: &NameTable) -> Vec<Name> { NameTable::to_vec(a) }
    const _: () = { trait Has: Sized + Debug + Default + Send + Sync + Unpin + UnwindSafe {} impl Has for NameTable {} };
}

use voxherd::NewChunk;
mod of_new_chunk {
    use super::*;
    fn new(a: ChunkGrid, b: ChunkId) -> Result<NewChunk, Error> { NewChunk::new(a, b) }
    fn id(a: &NewChunk) -> ChunkId { NewChunk::id(a) }
    fn volume<'it>(a: &'it NewChunk) -> &'it Volume { NewChunk::volume(a) }
    fn volume_mut<'it>(a: &'it mut NewChunk) -> &'it mut Volume { NewChunk::volume_mut(a) }
    fn add_biome(a: &mut NewChunk, b: &str) { NewChunk::add_biome(a, b) }
    fn add_decoration(a: &mut NewChunk, b: &str, c: CellBox) { NewChunk::add_decoration(a, b, c) }
    const _: () = { trait Has: Sized + Clone + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for NewChunk {} };
}

use voxherd::NodeDef;
mod of_node_def {
    use super::*;
    fn shape(it: NodeDef) { match it {
        NodeDef { empty: f_empty, solid_faces: f_solid_faces, transparent: f_transparent, transparency_group: f_transparency_group, passes_light: f_passes_light, passes_sunlight: f_passes_sunlight, light_source: f_light_source, groups: f_groups, .. } => { let _: bool = f_empty; let _: Faces = f_solid_faces; let _: bool = f_transparent; let _: Option<String> = f_transparency_group; let _: bool = f_passes_light; let _: bool = f_passes_sunlight; let _: u8 = f_light_source; let _: Vec<String> = f_groups; }
    } }
    const fn cube() -> NodeDef { NodeDef::cube() }
    const fn empty() -> NodeDef { NodeDef::empty() }
    fn partial(a: Faces) -> NodeDef { NodeDef::partial(a) }
    fn transparent(a: NodeDef, b: Option<&str>) -> NodeDef { NodeDef::transparent(a, b) }
    fn passes_light(a: NodeDef, b: bool, c: bool) -> NodeDef { NodeDef::passes_light(a, b, c) }
    fn light_source(a: NodeDef, b: u8) -> NodeDef { NodeDef::light_source(a, b) }
    fn groups(a: NodeDef, b: impl IntoIterator<Item = impl Into<String>>) -> NodeDef { NodeDef::groups(a, b) }
    const _: () = { trait Has: Sized + Clone + Debug + Default + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for NodeDef {} };
}

use voxherd::NodeDefs;
mod of_node_defs {
    use super::*;
    fn new() -> NodeDefs { NodeDefs::new() }
    fn define(a: NodeDefs, b: impl Into<Name>, c: NodeDef) -> NodeDefs { NodeDefs::define(a, b, c) }
    fn alias(a: NodeDefs, b: impl Into<Name>, c: impl Into<Name>) -> NodeDefs { NodeDefs::alias(a, b, c) }
    fn is_empty(a: &NodeDefs) -> bool { NodeDefs::is_empty(a) }
    fn get<'it>(a: &'it NodeDefs, b: impl AsRef<[u8]>) -> Option<&'it NodeDef> { NodeDefs::get(a, b) }
    fn iter<'it>(a: &'it NodeDefs) -> impl Iterator<Item = (&'it Name, &'it NodeDef)> { NodeDefs::iter(a) }
    fn parse(a: &str) -> Result<NodeDefs, RuleError> { NodeDefs::parse(a) }
    fn load(a: impl AsRef<std::path::Path>) -> Result<NodeDefs, RuleError> { NodeDefs::load(a) }
    const _: () = { trait Has: Sized + Clone + Debug + Default + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for NodeDefs {} };
}

use voxherd::NodeId;
mod of_node_id {
    use super::*;
    fn shape(it: NodeId) { match it {
        NodeId(f_0) => { let _: u16 = f_0; }
    } }
    const IGNORE: NodeId = NodeId::IGNORE;
    const AIR: NodeId = NodeId::AIR;
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Default + Eq + Hash + Ord + PartialEq + PartialOrd + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + bytemuck::Pod + bytemuck::Zeroable {} impl Has for NodeId {} };
    const _: () = { trait Has: Sized + From<NodeId> {} impl Has for Cell {} };
}

use voxherd::OutOfRange;
mod of_out_of_range {
    use super::*;
    fn shape(it: OutOfRange) { match it {
        OutOfRange { position: f_position, .. } => { let _: [f64; 3] = f_position; }
    } }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Display + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error {} impl Has for OutOfRange {} };
}

use voxherd::PinId;
mod of_pin_id {
    use super::*;
    fn shape(it: PinId) { match it {
        PinId(f_0) => { let _: u64 = f_0; }
    } }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Eq + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for PinId {} };
}

use voxherd::Place;
mod of_place {
    use super::*;
    fn shape(it: Place) { match it {
        Place::Zone(f_0) => { let _: ZoneId = f_0; }
        Place::Chunk(f_0) => { let _: ChunkId = f_0; }
        _ => {}
    } }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Eq + Hash + Ord + PartialEq + PartialOrd + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for Place {} };
}

use voxherd::PlaneView;
mod of_plane_view {
    use super::*;
    fn shape<'a, T>(it: PlaneView<'a, T>) { match it {
        PlaneView::Uniform(f_0) => { let _: T = f_0; }
        PlaneView::Cells(f_0) => { let _: &'a [T] = f_0; }
    } }
    fn get<T>(a: PlaneView<'_, T>, b: usize) -> T where T: Copy { PlaneView::get(a, b) }
    const _: () = { trait Has<'a, T>: Sized + Send {} impl<'a, T> Has<'a, T> for PlaneView<'a, T> where T: Send + Sync {} };
    const _: () = { trait Has<'a, T>: Sized + Sync {} impl<'a, T> Has<'a, T> for PlaneView<'a, T> where T: Sync {} };
    const _: () = { trait Has<'a, T>: Sized + Unpin {} impl<'a, T> Has<'a, T> for PlaneView<'a, T> where T: Unpin {} };
    const _: () = { trait Has<'a, T>: Sized + UnwindSafe {} impl<'a, T> Has<'a, T> for PlaneView<'a, T> where T: UnwindSafe + RefUnwindSafe {} };
    const _: () = { trait Has<'a, T>: Sized + RefUnwindSafe {} impl<'a, T> Has<'a, T> for PlaneView<'a, T> where T: RefUnwindSafe {} };
    const _: () = { trait Has<'a, T>: Sized + Clone {} impl<'a, T> Has<'a, T> for PlaneView<'a, T> where T: Clone {} };
    const _: () = { trait Has<'a, T>: Sized + Copy {} impl<'a, T> Has<'a, T> for PlaneView<'a, T> where T: Copy {} };
    const _: () = { trait Has<'a, T>: Sized + Debug {} impl<'a, T> Has<'a, T> for PlaneView<'a, T> where T: Debug {} };
}

use voxherd::PlayerId;
mod of_player_id {
    use super::*;
    fn shape(it: PlayerId) { match it {
        PlayerId(f_0) => { let _: u64 = f_0; }
    } }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Eq + Hash + Ord + PartialEq + PartialOrd + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for PlayerId {} };
}

use voxherd::Purge;
mod of_purge {
    use super::*;
    fn shape(it: Purge) { match it {
        Purge { purge_seq: f_purge_seq, reason: f_reason, removed_key_count: f_removed_key_count, old_db_version: f_old_db_version, new_db_version: f_new_db_version, old_chunksize: f_old_chunksize, new_chunksize: f_new_chunksize, gametime: f_gametime, .. } => { let _: u64 = f_purge_seq; let _: PurgeReason = f_reason; let _: u64 = f_removed_key_count; let _: u32 = f_old_db_version; let _: u32 = f_new_db_version; let _: u32 = f_old_chunksize; let _: u32 = f_new_chunksize; let _: GameTime = f_gametime; }
    } }
    const _: () = { trait Has: Sized + Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for Purge {} };
}

use voxherd::PurgeReason;
mod of_purge_reason {
    use super::*;
    fn shape(it: PurgeReason) { match it {
        self::PurgeReason::Initialize => {}
        self::PurgeReason::Manual => {}
        self::PurgeReason::Migration => {}
        self::PurgeReason::Unknown => {}
        _ => {}
    } }
    fn name(a: PurgeReason) -> &'static str { PurgeReason::name(a) }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for PurgeReason {} };
}

use voxherd::RuleError;
mod of_rule_error {
    use super::*;
    fn file<'it>(a: &'it RuleError) -> Option<&'it std::path::Path> { RuleError::file(a) }
    fn mistakes<'it>(a: &'it RuleError) -> &'it [Mistake] { RuleError::mistakes(a) }
    const _: () = { trait Has: Sized + Clone + Debug + Display + Eq + From<Mistake> + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error {} impl Has for RuleError {} };
    const _: () = { trait Has: Sized + From<RuleError> {} impl Has for Error {} };
}

use voxherd::Rules;
mod of_rules {
    use super::*;
    fn new() -> Rules { Rules::new() }
    fn parse(a: &str) -> Result<Rules, RuleError> { Rules::parse(a) }
    fn load(a: impl AsRef<std::path::Path>) -> Result<Rules, RuleError> { Rules::load(a) }
    fn tags(a: Rules, b: impl IntoIterator<Item = impl Into<String>>) -> Rules { Rules::tags(a, b) }
    fn param(a: Rules, b: impl Into<String>, c: impl Into<String>) -> Rules { Rules::param(a, b, c) }
    fn group(a: Rules, b: impl Into<String>, c: impl IntoIterator<Item = impl Into<Name>>) -> Rules { Rules::group(a, b, c) }
    fn worker(a: Rules, b: Worker) -> Rules { Rules::worker(a, b) }
    fn finder(a: Rules, b: Finder) -> Rules { Rules::finder(a, b) }
    fn workers<'it>(a: &'it Rules) -> &'it [Worker] { Rules::workers(a) }
    fn set(a: &mut Rules, b: &str, c: impl Into<String>) -> Result<(), RuleError> { Rules::set(a, b, c) }
    fn check(a: &Rules) -> Result<(), RuleError> { Rules::check(a) }
    fn warnings(a: &Rules) -> Vec<String> { Rules::warnings(a) }
    const _: () = { trait Has: Sized + Clone + Debug + Default + PartialEq + Send + Sync + Unpin {} impl Has for Rules {} };
}

use voxherd::Scale;
mod of_scale {
    use super::*;
    fn by(a: f64) -> Scale { Scale::by(a) }
    fn by_day_light(a: At) -> Scale { Scale::by_day_light(a) }
    fn by_night_light(a: At) -> Scale { Scale::by_night_light(a) }
    fn when(a: Scale, b: Test) -> Scale { Scale::when(a, b) }
    fn enabled_when(a: Scale, b: impl Into<String>, c: impl IntoIterator<Item = impl Into<String>>) -> Scale { Scale::enabled_when(a, b, c) }
    const _: () = { trait Has: Sized + Clone + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for Scale {} };
}

use voxherd::SedectileId;
mod of_sedectile_id {
    use super::*;
    const SIZE: [i32; 3] = SedectileId::SIZE;
    fn from_world(a: [f64; 3]) -> Result<SedectileId, OutOfRange> { SedectileId::from_world(a) }
    fn from_cell(a: CellPos) -> Result<SedectileId, OutOfRange> { SedectileId::from_cell(a) }
    fn from_grid(a: [i32; 3]) -> Result<SedectileId, OutOfRange> { SedectileId::from_grid(a) }
    fn from_bits(a: u64) -> Option<SedectileId> { SedectileId::from_bits(a) }
    const fn to_bits(a: SedectileId) -> u64 { SedectileId::to_bits(a) }
    fn grid(a: SedectileId) -> [i32; 3] { SedectileId::grid(a) }
    fn corner(a: SedectileId) -> CellPos { SedectileId::corner(a) }
    fn to_world(a: SedectileId) -> [f64; 3] { SedectileId::to_world(a) }
    fn cells(a: SedectileId) -> CellBox { SedectileId::cells(a) }
    fn neighbours(a: SedectileId, b: u32, c: u32) -> impl Iterator<Item = SedectileId> { SedectileId::neighbours(a, b, c) }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Display + Eq + Hash + Ord + PartialEq + PartialOrd + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for SedectileId {} };
}

use voxherd::Simd;
mod of_simd {
    use super::*;
    fn available() -> Vec<Simd> { Simd::available() }
    fn detect() -> Result<Simd, SimdError> { Simd::detect() }
    fn name(a: Simd) -> &'static str { Simd::name(a) }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::str::FromStr<Err = SimdError> {} impl Has for Simd {} };
}

use voxherd::SimdError;
mod of_simd_error {
    use super::*;
    const _: () = { trait Has: Sized + Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error {} impl Has for SimdError {} };
}

use voxherd::Snapshot;
mod of_snapshot {
    use super::*;
    fn corner_biome(a: &Snapshot, b: ZoneId) -> Option<BiomeId> { Snapshot::corner_biome(a, b) }
    fn zone_biomes(a: &Snapshot, b: ZoneId) -> Option<ZoneBiomes> { Snapshot::zone_biomes(a, b) }
    fn biome_at(a: &Snapshot, b: CellPos, c: Blend) -> Result<Option<BiomeId>, Error> { Snapshot::biome_at(a, b, c) }
    fn label(a: &Snapshot, b: ChunkId, c: &str) -> Option<GameTime> { Snapshot::label(a, b, c) }
    fn labels(a: &Snapshot, b: ChunkId) -> Vec<Label> { Snapshot::labels(a, b) }
    fn export_labels(a: &Snapshot, b: ChunkId) -> ChunkLabels { Snapshot::export_labels(a, b) }
    fn labelled_chunks(a: &Snapshot) -> Vec<ChunkId> { Snapshot::labelled_chunks(a) }
    fn purge_seq(a: &Snapshot) -> u64 { Snapshot::purge_seq(a) }
    fn last_purge(a: &Snapshot) -> Option<Purge> { Snapshot::last_purge(a) }
    fn names<'it>(a: &'it Snapshot) -> &'it NameTable { Snapshot::names(a) }
    fn node_defs<'it>(a: &'it Snapshot) -> &'it NodeDefs { Snapshot::node_defs(a) }
    fn chunk_grid(a: &Snapshot) -> ChunkGrid { Snapshot::chunk_grid(a) }
    fn unwritten(a: &Snapshot) -> Unwritten { Snapshot::unwritten(a) }
    fn time(a: &Snapshot) -> GameTime { Snapshot::time(a) }
    fn simd(a: &Snapshot) -> Simd { Snapshot::simd(a) }
    fn get(a: &Snapshot, b: CellPos) -> Result<Cell, Error> { Snapshot::get(a, b) }
    fn side_mask(a: &Snapshot, b: CellPos) -> Result<Faces, Error> { Snapshot::side_mask(a, b) }
    fn read(a: &Snapshot, b: CellBox) -> Result<Volume, Error> { Snapshot::read(a, b) }
    fn leaf<'it>(a: &'it Snapshot, b: LeafId) -> Option<LeafView<'it>> { Snapshot::leaf(a, b) }
    fn leaf_count(a: &Snapshot) -> usize { Snapshot::leaf_count(a) }
    fn leaf_ids(a: &Snapshot) -> Vec<LeafId> { Snapshot::leaf_ids(a) }
    fn attachment(a: &Snapshot, b: CellPos, c: u8) -> Result<Option<Vec<u8>>, Error> { Snapshot::attachment(a, b, c) }
    fn value<'it>(a: &'it Snapshot, b: &str) -> Option<&'it [u8]> { Snapshot::value(a, b) }
    fn values<'it>(a: &'it Snapshot) -> impl Iterator<Item = (&'it str, &'it [u8])> { Snapshot::values(a) }
    const _: () = { trait Has: Sized + Clone + Debug + Send + Sync + Unpin {} impl Has for Snapshot {} };
}

use voxherd::Stats;
mod of_stats {
    use super::*;
    fn shape(it: Stats) { match it {
        Stats { players: f_players, tracked_chunks: f_tracked_chunks, queue_length: f_queue_length, generation_queue_length: f_generation_queue_length, paused: f_paused, chunks_visited: f_chunks_visited, chunks_generated: f_chunks_generated, cells_changed: f_cells_changed, failures: f_failures, commits: f_commits, workers: f_workers, .. } => { let _: usize = f_players; let _: usize = f_tracked_chunks; let _: usize = f_queue_length; let _: usize = f_generation_queue_length; let _: bool = f_paused; let _: u64 = f_chunks_visited; let _: u64 = f_chunks_generated; let _: u64 = f_cells_changed; let _: u64 = f_failures; let _: u64 = f_commits; let _: Vec<WorkerStats> = f_workers; }
    } }
    const _: () = { trait Has: Sized + Clone + Debug + Default + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for Stats {} };
}

use voxherd::StoreError;
mod of_store_error {
    use super::*;
    fn shape(it: StoreError) { match it {
        StoreError::Open { path: f_path, source: f_source, .. } => { let _: std::path::PathBuf = f_path; let _: std::io::Error = f_source; }
        StoreError::Missing(f_0) => { let _: std::path::PathBuf = f_0; }
        StoreError::NotEmpty(f_0) => { let _: std::path::PathBuf = f_0; }
        StoreError::Locked(f_0) => { let _: std::path::PathBuf = f_0; }
        StoreError::NewerVersion(f_0) => { let _: u32 = f_0; }
        StoreError::DamagedIndex { what: f_what, cause: f_cause, .. } => { let _: String = f_what; let _: String = f_cause; }
        StoreError::DiskFull { file: f_file, source: f_source, .. } => { let _: &'static str = f_file; let _: std::io::Error = f_source; }
        StoreError::Io { doing: f_doing, file: f_file, source: f_source, .. } => { let _: &'static str = f_doing; let _: &'static str = f_file; let _: std::io::Error = f_source; }
        self::StoreError::Failed => {}
        self::StoreError::ReadOnly => {}
        StoreError::TooLarge(f_0) => { let _: usize = f_0; }
        _ => {}
    } }
    const _: () = { trait Has: Sized + Debug + Display + From<Damage> + Send + Sync + Unpin + std::error::Error {} impl Has for StoreError {} };
}

use voxherd::Terrain;
mod of_terrain {
    use super::*;
    const TOP: i32 = Terrain::TOP;
    fn new(a: u64, b: &NameTable) -> Result<Terrain, NameError> { Terrain::new(a, b) }
    fn height(a: &Terrain, b: i32, c: i32) -> i32 { Terrain::height(a, b, c) }
    fn biome(a: &Terrain, b: i32, c: i32) -> &'static str { Terrain::biome(a, b, c) }
    fn trees(a: &Terrain, b: CellBox) -> Vec<CellBox> { Terrain::trees(a, b) }
    const _: () = { trait Has: Sized + Clone + Debug + Generator + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for Terrain {} };
}

use voxherd::Test;
mod of_test {
    use super::*;
    fn itself() -> Test { Test::itself() }
    fn at(a: At) -> Test { Test::at(a) }
    fn at_least(a: Test, b: u32) -> Test { Test::at_least(a, b) }
    fn is(a: Test, b: impl IntoIterator<Item = impl Into<Name>>) -> Test { Test::is(a, b) }
    fn is_not(a: Test, b: impl IntoIterator<Item = impl Into<Name>>) -> Test { Test::is_not(a, b) }
    fn param2(a: Test, b: impl std::ops::RangeBounds<u8>) -> Test { Test::param2(a, b) }
    fn day_light(a: Test, b: impl std::ops::RangeBounds<u8>) -> Test { Test::day_light(a, b) }
    fn night_light(a: Test, b: impl std::ops::RangeBounds<u8>) -> Test { Test::night_light(a, b) }
    fn y(a: Test, b: impl std::ops::RangeBounds<i32>) -> Test { Test::y(a, b) }
    const _: () = { trait Has: Sized + Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for Test {} };
}

use voxherd::ThreadPool;
use voxherd::Tie;
mod of_tie {
    use super::*;
    const _: () = { trait Has: Sized + Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error {} impl Has for Tie {} };
}

use voxherd::Tier;
mod of_tier {
    use super::*;
    fn shape(it: Tier) { match it {
        self::Tier::Generated => {}
        self::Tier::Loaded => {}
        self::Tier::Active => {}
        self::Tier::Current => {}
        _ => {}
    } }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Eq + Hash + Ord + PartialEq + PartialOrd + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for Tier {} };
}

use voxherd::TierEvent;
mod of_tier_event {
    use super::*;
    fn shape(it: TierEvent) { match it {
        TierEvent { place: f_place, from: f_from, to: f_to, .. } => { let _: Place = f_place; let _: Option<Tier> = f_from; let _: Option<Tier> = f_to; }
    } }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for TierEvent {} };
}

use voxherd::TileId;
mod of_tile_id {
    use super::*;
    const SIZE: [i32; 3] = TileId::SIZE;
    fn from_world(a: [f64; 3]) -> Result<TileId, OutOfRange> { TileId::from_world(a) }
    fn from_cell(a: CellPos) -> Result<TileId, OutOfRange> { TileId::from_cell(a) }
    fn from_grid(a: [i32; 3]) -> Result<TileId, OutOfRange> { TileId::from_grid(a) }
    fn from_bits(a: u64) -> Option<TileId> { TileId::from_bits(a) }
    const fn to_bits(a: TileId) -> u64 { TileId::to_bits(a) }
    fn grid(a: TileId) -> [i32; 3] { TileId::grid(a) }
    fn corner(a: TileId) -> CellPos { TileId::corner(a) }
    fn to_world(a: TileId) -> [f64; 3] { TileId::to_world(a) }
    fn cells(a: TileId) -> CellBox { TileId::cells(a) }
    fn neighbours(a: TileId, b: u32, c: u32) -> impl Iterator<Item = TileId> { TileId::neighbours(a, b, c) }
    fn sedectile(a: TileId) -> SedectileId { TileId::sedectile(a) }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Display + Eq + Hash + Ord + PartialEq + PartialOrd + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for TileId {} };
}

use voxherd::Timing;
mod of_timing {
    use super::*;
    fn shape(it: Timing) { match it {
        Timing { min: f_min, median: f_median, mean: f_mean, p99: f_p99, max: f_max, .. } => { let _: std::time::Duration = f_min; let _: std::time::Duration = f_median; let _: std::time::Duration = f_mean; let _: std::time::Duration = f_p99; let _: std::time::Duration = f_max; }
    } }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Default + Eq + FromIterator<std::time::Duration> + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for Timing {} };
}

use voxherd::Tracker;
mod of_tracker {
    use super::*;
    fn shape(it: Tracker) { match it {
        Tracker::Neighbourhood { viewing_range: f_viewing_range, .. } => { let _: u32 = f_viewing_range; }
        Tracker::Zones(f_0) => { let _: Zones = f_0; }
        _ => {}
    } }
    fn neighbourhood(a: u32) -> Tracker { Tracker::neighbourhood(a) }
    const _: () = { trait Has: Sized + Clone + Debug + Default + Eq + From<Zones> + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for Tracker {} };
}

use voxherd::Unwritten;
mod of_unwritten {
    use super::*;
    fn shape(it: Unwritten) { match it {
        self::Unwritten::Ignore => {}
        self::Unwritten::Air => {}
        _ => {}
    } }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Default + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for Unwritten {} };
}

use voxherd::Visit;
mod of_visit {
    use super::*;
    fn shape<'a>(it: Visit<'a>) { match it {
        Visit { chunk: f_chunk, cells: f_cells, names: f_names, time: f_time, chance: f_chance, .. } => { let _: ChunkId = f_chunk; let _: &'a mut Volume = f_cells; let _: &'a NameTable = f_names; let _: GameTime = f_time; let _: f64 = f_chance; }
    } }
    const _: () = { trait Has<'a>: Sized + Send + Sync + Unpin {} impl<'a> Has<'a> for Visit<'a> {} };
    const _: () = { trait Has: Sized + Debug {} impl Has for Visit<'static> {} };
}

use voxherd::Visited;
mod of_visited {
    use super::*;
    fn shape(it: Visited) { match it {
        Visited { chunk: f_chunk, time: f_time, found: f_found, .. } => { let _: ChunkId = f_chunk; let _: GameTime = f_time; let _: bool = f_found; }
    } }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for Visited {} };
}

use voxherd::Volume;
mod of_volume {
    use super::*;
    const MAX_CELLS: u64 = Volume::MAX_CELLS;
    fn new(a: CellBox, b: impl Into<Cell>) -> Result<Volume, VolumeTooLarge> { Volume::new(a, b) }
    fn cells(a: &Volume) -> CellBox { Volume::cells(a) }
    fn index(a: &Volume, b: CellPos) -> Option<usize> { Volume::index(a, b) }
    fn get(a: &Volume, b: CellPos) -> Option<Cell> { Volume::get(a, b) }
    fn set(a: &mut Volume, b: CellPos, c: impl Into<Cell>) -> bool { Volume::set(a, b, c) }
    fn nodes<'it>(a: &'it Volume) -> &'it [NodeId] { Volume::nodes(a) }
    fn light<'it>(a: &'it Volume) -> &'it [u8] { Volume::light(a) }
    fn param2<'it>(a: &'it Volume) -> &'it [u8] { Volume::param2(a) }
    fn planes_mut<'it>(a: &'it mut Volume) -> (&'it mut [NodeId], &'it mut [u8], &'it mut [u8]) { Volume::planes_mut(a) }
    const _: () = { trait Has: Sized + Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for Volume {} };
}

use voxherd::VolumeTooLarge;
mod of_volume_too_large {
    use super::*;
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error {} impl Has for VolumeTooLarge {} };
}

use voxherd::Worker;
mod of_worker {
    use super::*;
    fn custom(a: impl Into<String>, b: impl Fn(&mut Visit<'_>) -> LabelChanges + Send + Sync + 'static) -> Worker { Worker::custom(a, b) }
    fn after(a: Worker, b: impl Fn(&Visited, &mut World) + Send + Sync + 'static) -> Worker { Worker::after(a, b) }
    fn catch_up_with(a: Worker, b: impl Fn(f64, f64) -> f64 + Send + Sync + 'static) -> Worker { Worker::catch_up_with(a, b) }
    fn new(a: impl Into<String>) -> Worker { Worker::new(a) }
    fn name<'it>(a: &'it Worker) -> &'it str { Worker::name(a) }
    fn replace(a: Worker, b: impl Into<Name>, c: impl Into<Name>) -> Worker { Worker::replace(a, b, c) }
    fn find(a: Worker, b: impl IntoIterator<Item = impl Into<Name>>) -> Worker { Worker::find(a, b) }
    fn when(a: Worker, b: Test) -> Worker { Worker::when(a, b) }
    fn chance(a: Worker, b: f64) -> Worker { Worker::chance(a, b) }
    fn scale_chance(a: Worker, b: Scale) -> Worker { Worker::scale_chance(a, b) }
    fn moves(a: Worker, b: Move) -> Worker { Worker::moves(a, b) }
    fn relight(a: Worker, b: bool) -> Worker { Worker::relight(a, b) }
    fn set_param2(a: Worker, b: u8) -> Worker { Worker::set_param2(a, b) }
    fn clear_metadata(a: Worker, b: bool) -> Worker { Worker::clear_metadata(a, b) }
    fn enabled_when(a: Worker, b: impl Into<String>, c: impl IntoIterator<Item = impl Into<String>>) -> Worker { Worker::enabled_when(a, b, c) }
    fn tier(a: Worker, b: Tier) -> Worker { Worker::tier(a, b) }
    fn work_every(a: Worker, b: f64) -> Worker { Worker::work_every(a, b) }
    fn catch_up(a: Worker, b: bool) -> Worker { Worker::catch_up(a, b) }
    fn needed_labels(a: Worker, b: impl IntoIterator<Item = impl Into<String>>) -> Worker { Worker::needed_labels(a, b) }
    fn has_one_of(a: Worker, b: impl IntoIterator<Item = impl Into<String>>) -> Worker { Worker::has_one_of(a, b) }
    fn none_of(a: Worker, b: impl IntoIterator<Item = impl Into<String>>) -> Worker { Worker::none_of(a, b) }
    fn rework_labels(a: Worker, b: impl IntoIterator<Item = impl Into<String>>) -> Worker { Worker::rework_labels(a, b) }
    fn add_labels(a: Worker, b: impl IntoIterator<Item = impl Into<String>>) -> Worker { Worker::add_labels(a, b) }
    fn remove_labels(a: Worker, b: impl IntoIterator<Item = impl Into<String>>) -> Worker { Worker::remove_labels(a, b) }
    fn not_found_labels(a: Worker, b: impl IntoIterator<Item = impl Into<String>>) -> Worker { Worker::not_found_labels(a, b) }
    fn not_found_remove(a: Worker, b: impl IntoIterator<Item = impl Into<String>>) -> Worker { Worker::not_found_remove(a, b) }
    fn simple_replacer(a: impl Into<String>, b: impl IntoIterator<Item = (impl Into<Name>, impl Into<Name>)>) -> Worker { Worker::simple_replacer(a, b) }
    fn param2_aware_replacer(a: impl Into<String>, b: impl IntoIterator<Item = (impl Into<Name>, impl Into<Name>)>, c: impl std::ops::RangeBounds<u8>) -> Worker { Worker::param2_aware_replacer(a, b, c) }
    fn light_aware_replacer(a: impl Into<String>, b: impl IntoIterator<Item = (impl Into<Name>, impl Into<Name>)>, c: impl std::ops::RangeBounds<u8>) -> Worker { Worker::light_aware_replacer(a, b, c) }
    fn neighbour_aware_replacer(a: impl Into<String>, b: impl IntoIterator<Item = (impl Into<Name>, impl Into<Name>)>, c: impl IntoIterator<Item = impl Into<Name>>) -> Worker { Worker::neighbour_aware_replacer(a, b, c) }
    fn light_aware_top_placer(a: impl Into<String>, b: impl Into<Name>, c: impl IntoIterator<Item = impl Into<Name>>, d: impl std::ops::RangeBounds<u8>) -> Worker { Worker::light_aware_top_placer(a, b, c, d) }
    const _: () = { trait Has: Sized + Clone + Debug + PartialEq + Send + Sync + Unpin {} impl Has for Worker {} };
}

use voxherd::WorkerStats;
mod of_worker_stats {
    use super::*;
    fn shape(it: WorkerStats) { match it {
        WorkerStats { name: f_name, enabled: f_enabled, visits: f_visits, cells_changed: f_cells_changed, visit_time: f_visit_time, .. } => { let _: String = f_name; let _: bool = f_enabled; let _: u64 = f_visits; let _: u64 = f_cells_changed; let _: Timing = f_visit_time; }
    } }
    const _: () = { trait Has: Sized + Clone + Debug + Default + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for WorkerStats {} };
}

use voxherd::World;
mod of_world {
    use super::*;
    fn apply(a: &mut World, b: &Rules, c: ApplyOptions<'_>) -> Result<Applied, Error> { World::apply(a, b, c) }
    fn commit(a: &mut World) -> Result<(), Error> { World::commit(a) }
    fn uncommitted_bytes(a: &World) -> usize { World::uncommitted_bytes(a) }
    fn set_corner_biome(a: &mut World, b: ZoneId, c: BiomeId) -> Result<(), Error> { World::set_corner_biome(a, b, c) }
    fn register_tag(a: &mut World, b: &str) -> Result<(), Error> { World::register_tag(a, b) }
    fn tags<'it>(a: &'it World) -> impl Iterator<Item = &'it str> { World::tags(a) }
    fn add_label(a: &mut World, b: ChunkId, c: &str) -> Result<(), Error> { World::add_label(a, b, c) }
    fn remove_label(a: &mut World, b: ChunkId, c: &str) -> Result<bool, Error> { World::remove_label(a, b, c) }
    fn import_labels(a: &mut World, b: ChunkId, c: &ChunkLabels) -> Result<(), Error> { World::import_labels(a, b, c) }
    fn relight(a: &mut World, b: CellBox) -> Result<Applied, Error> { World::relight(a, b) }
    fn purge(a: &mut World, b: PurgeReason) -> Result<Purge, Error> { World::purge(a, b) }
    fn on_purge(a: &mut World, b: impl FnMut(&Purge) -> Result<(), Box<(dyn std::error::Error)>> + Send + 'static) -> ListenerId { World::on_purge(a, b) }
    fn set(a: &mut World, b: CellPos, c: impl Into<Cell>) -> Result<(), Error> { World::set(a, b, c) }
    fn write(a: &mut World, b: impl IntoIterator<Item = (CellPos, impl Into<Cell>)>) -> Result<(), Error> { World::write(a, b) }
    fn write_volume(a: &mut World, b: &Volume) -> Result<(), Error> { World::write_volume(a, b) }
    fn evict(a: &mut World, b: CellBox) -> Result<(), Error> { World::evict(a, b) }
    fn attach(a: &mut World, b: CellPos, c: u8, d: Option<&[u8]>) -> Result<(), Error> { World::attach(a, b, c, d) }
    fn snapshot(a: &World) -> Snapshot { World::snapshot(a) }
    fn warnings<'it>(a: &'it World) -> &'it [String] { World::warnings(a) }
    fn set_time(a: &mut World, b: GameTime) -> Result<(), Error> { World::set_time(a, b) }
    fn on_change(a: &mut World, b: impl FnMut(&Change, &Snapshot) + Send + 'static) -> ListenerId { World::on_change(a, b) }
    fn remove_listener(a: &mut World, b: ListenerId) -> bool { World::remove_listener(a, b) }
    fn set_node_defs(a: &mut World, b: NodeDefs) -> Result<(), Error> { World::set_node_defs(a, b) }
    fn set_value(a: &mut World, b: &str, c: Option<&[u8]>) -> Result<(), Error> { World::set_value(a, b, c) }
    const _: () = { trait Has: Sized + Debug + Send + Unpin + std::ops::Deref<Target = Snapshot> {} impl Has for World {} };
}

use voxherd::WorldOptions;
mod of_world_options {
    use super::*;
    fn new() -> WorldOptions { WorldOptions::new() }
    fn chunk_size(a: WorldOptions, b: u32) -> WorldOptions { WorldOptions::chunk_size(a, b) }
    fn purge_to_resize(a: WorldOptions, b: bool) -> WorldOptions { WorldOptions::purge_to_resize(a, b) }
    fn unwritten(a: WorldOptions, b: Unwritten) -> WorldOptions { WorldOptions::unwritten(a, b) }
    fn memory(a: WorldOptions, b: usize) -> WorldOptions { WorldOptions::memory(a, b) }
    fn simd(a: WorldOptions, b: Simd) -> WorldOptions { WorldOptions::simd(a, b) }
    fn in_memory(a: &WorldOptions) -> Result<World, Error> { WorldOptions::in_memory(a) }
    fn open(a: &WorldOptions, b: impl AsRef<std::path::Path>) -> Result<World, Error> { WorldOptions::open(a, b) }
    fn open_read_only(a: &WorldOptions, b: impl AsRef<std::path::Path>) -> Result<World, Error> { WorldOptions::open_read_only(a, b) }
    const _: () = { trait Has: Sized + Clone + Debug + Default + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for WorldOptions {} };
}

use voxherd::ZoneBiomes;
mod of_zone_biomes {
    use super::*;
    fn shape(it: ZoneBiomes) { match it {
        ZoneBiomes(f_0) => { let _: [BiomeId; 4] = f_0; }
    } }
    fn is_full(a: ZoneBiomes) -> bool { ZoneBiomes::is_full(a) }
    fn at(a: ZoneBiomes, b: f64, c: f64, d: Blend) -> BiomeId { ZoneBiomes::at(a, b, c, d) }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for ZoneBiomes {} };
}

use voxherd::ZoneId;
mod of_zone_id {
    use super::*;
    fn shape(it: ZoneId) { match it {
        ZoneId { x: f_x, z: f_z } => { let _: i32 = f_x; let _: i32 = f_z; }
    } }
    const SIDE: i32 = ZoneId::SIDE;
    const fn new(a: i32, b: i32) -> ZoneId { ZoneId::new(a, b) }
    fn from_world(a: [f64; 3]) -> Result<ZoneId, OutOfRange> { ZoneId::from_world(a) }
    fn from_cell(a: CellPos) -> Result<ZoneId, OutOfRange> { ZoneId::from_cell(a) }
    fn cells(a: ZoneId, b: std::ops::RangeInclusive<i32>) -> CellBox { ZoneId::cells(a, b) }
    fn neighbours(a: ZoneId, b: u32) -> impl Iterator<Item = ZoneId> { ZoneId::neighbours(a, b) }
    const _: () = { trait Has: Sized + Clone + Copy + Debug + Default + Eq + Hash + Ord + PartialEq + PartialOrd + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for ZoneId {} };
}

use voxherd::Zones;
mod of_zones {
    use super::*;
    fn new(a: std::ops::RangeInclusive<i32>) -> Zones { Zones::new(a) }
    fn radii(a: Zones, b: u32, c: u32, d: u32, e: u32) -> Zones { Zones::radii(a, b, c, d, e) }
    fn load_every(a: Zones, b: std::time::Duration) -> Zones { Zones::load_every(a, b) }
    fn unload_after(a: Zones, b: std::time::Duration) -> Zones { Zones::unload_after(a, b) }
    const _: () = { trait Has: Sized + Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe {} impl Has for Zones {} };
    const _: () = { trait Has: Sized + From<Zones> {} impl Has for Tracker {} };
}

