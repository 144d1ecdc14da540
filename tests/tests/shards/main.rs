//! `--shard` and `merge`: the result is that of the whole job, or there is none.

#![cfg(unix)]

mod equal;
mod from_minecraft;
mod kit;
mod postgres;
mod refusals;
mod reruns;
#[path = "../minecraft/kit.rs"]
#[allow(dead_code, reason = "the Minecraft tests use the rest")]
mod saves;
mod stored;
#[path = "../minecraft/writer.rs"]
#[allow(dead_code, reason = "the Minecraft tests use the rest")]
mod writer;
