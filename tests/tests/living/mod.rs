//! Light, moves, scaled chance, node definitions and the seasons pack, through the command.

mod kit;
mod light;
mod moves;
mod nodes;
mod seasons;
mod server;
