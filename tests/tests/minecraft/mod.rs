//! Minecraft Java worlds: reading them, and converting them to a store and to Luanti.

mod damage;
mod dimensions;
pub mod kit;
mod layouts;
mod luanti;
mod mapping;
mod reading;
mod samples;
mod server;
pub mod writer;
