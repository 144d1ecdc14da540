//! What is public of the command: its flags, its JSON, and the manual that describes them.

mod flags;
mod json;
mod kit;
mod manual;
#[path = "../minecraft/kit.rs"]
#[allow(dead_code, reason = "the Minecraft tests use the rest")]
mod saves;
mod terminal;
#[path = "../minecraft/writer.rs"]
#[allow(dead_code, reason = "the Minecraft tests use the rest")]
mod writer;
