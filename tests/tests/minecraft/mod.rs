//! Minecraft Java worlds: reading them, editing them, and converting them to a store and to Luanti.

mod damage;
mod dimensions;
mod editing;
pub mod kit;
mod layouts;
mod luanti;
mod mapping;
pub mod other_readers;
pub mod parser;
mod reading;
mod safety;
mod samples;
mod server;
pub mod upkeep;
mod voxelibre;
pub mod writer;
