//! How far a chunk is from the nearest player, without asking every player.

use foldhash::HashMap;

use crate::ChunkId;

/// Chunks along x and z in a bucket.
const BUCKET: i32 = 4;
/// Beyond this, distances are all the same.
const FAR: u32 = 2 * BUCKET as u32;

/// The chunks that hold players, each with how many.
#[derive(Default)]
pub(in crate::engine) struct Nearness(HashMap<(i32, i32), Vec<(ChunkId, u32)>>);

fn bucket(chunk: ChunkId) -> (i32, i32) {
    (chunk.x.div_euclid(BUCKET), chunk.z.div_euclid(BUCKET))
}

impl Nearness {
    pub(super) fn shift(&mut self, from: Option<ChunkId>, to: Option<ChunkId>) {
        if let Some(chunk) = to {
            let occupied = self.0.entry(bucket(chunk)).or_default();
            match occupied.iter_mut().find(|entry| entry.0 == chunk) {
                Some(entry) => entry.1 += 1,
                None => occupied.push((chunk, 1)),
            }
        }
        if let Some(chunk) = from {
            let occupied = self.0.entry(bucket(chunk)).or_default();
            occupied.retain_mut(|(other, players)| {
                *players -= u32::from(*other == chunk);
                *players > 0
            });
            if occupied.is_empty() {
                self.0.remove(&bucket(chunk));
            }
        }
    }

    /// In chunks along the axis where it is furthest, and at most 8.
    pub(in crate::engine) fn distance(&self, chunk: ChunkId) -> u32 {
        let ((x, z), mut nearest) = (bucket(chunk), FAR);
        for ring in 0..=2i32 {
            // Nothing in this ring can be nearer than this.
            if self.0.is_empty() || nearest as i32 <= (ring - 1) * BUCKET + 1 {
                break;
            }
            let steps = (-ring..=ring).flat_map(|dx| (-ring..=ring).map(move |dz| (dx, dz)));
            let buckets = steps.filter(|(dx, dz)| dx.abs().max(dz.abs()) == ring);
            for (other, _) in buckets.filter_map(|(dx, dz)| self.0.get(&(x + dx, z + dz))).flatten()
            {
                let apart = [chunk.x - other.x, chunk.y - other.y, chunk.z - other.z];
                nearest = nearest
                    .min(apart.into_iter().fold(0, |most, part| most.max(part.unsigned_abs())));
            }
        }
        nearest
    }
}
