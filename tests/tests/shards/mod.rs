//! `--shard` and `merge`: the result is that of the whole job, or there is none.

#![cfg(unix)]

mod equal;
mod from_minecraft;
mod kit;
mod postgres;
mod refusals;
mod reruns;
use crate::minecraft::kit as saves;
mod stored;
use crate::minecraft::writer;
