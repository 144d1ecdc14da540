//! The faces of a cell, for side masks and node definitions.

use std::ops::{BitAnd, BitOr, Not};

/// A set of a cell's six faces. From the lowest bit: -z, +z, +x, -x, +y, -y.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Faces(u8);

impl Faces {
    /// No face.
    pub const NONE: Faces = Faces(0);
    /// The face towards -z.
    pub const NEG_Z: Faces = Faces(1);
    /// The face towards +z.
    pub const POS_Z: Faces = Faces(2);
    /// The face towards +x.
    pub const POS_X: Faces = Faces(4);
    /// The face towards -x.
    pub const NEG_X: Faces = Faces(8);
    /// The face towards +y.
    pub const POS_Y: Faces = Faces(16);
    /// The face towards -y.
    pub const NEG_Y: Faces = Faces(32);
    /// All six.
    pub const ALL: Faces = Faces(63);

    /// The faces of the six lowest bits.
    pub const fn from_bits(bits: u8) -> Faces {
        Faces(bits & Faces::ALL.0)
    }

    /// The set as bits.
    pub const fn bits(self) -> u8 {
        self.0
    }

    /// Whether all of `faces` are in the set.
    pub const fn contains(self, faces: Faces) -> bool {
        self.0 & faces.0 == faces.0
    }
}

impl BitOr for Faces {
    type Output = Faces;

    fn bitor(self, other: Faces) -> Faces {
        Faces(self.0 | other.0)
    }
}

impl BitAnd for Faces {
    type Output = Faces;

    fn bitand(self, other: Faces) -> Faces {
        Faces(self.0 & other.0)
    }
}

impl Not for Faces {
    type Output = Faces;

    fn not(self) -> Faces {
        Faces::from_bits(!self.0)
    }
}
