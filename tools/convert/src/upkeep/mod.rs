//! Upkeep of a Luanti world.

/// An upkeep job cannot be done.
#[derive(Debug, thiserror::Error)]
pub enum UpkeepError {}
