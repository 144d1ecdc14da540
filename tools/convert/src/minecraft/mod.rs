//! Jobs on Minecraft Java worlds.

/// A Minecraft world cannot be read or converted.
#[derive(Debug, thiserror::Error)]
pub enum MinecraftError {}
