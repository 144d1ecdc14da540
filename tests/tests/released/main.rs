//! What voxherd 0.1.0 gave its users, and every later release must keep.
//!
//! These tests use only the command and the public interface of the `voxherd` crate. When one fails,
//! fix the product: never record its expected values or its fixtures again.

mod c_header;
#[rustfmt::skip]
mod interface;
mod kit;
mod labels;
mod seeds;
mod shards;
mod stores;
