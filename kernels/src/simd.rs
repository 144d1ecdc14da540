//! The choice of instruction set.

use std::fmt;
use std::str::FromStr;
use std::sync::OnceLock;

#[cfg(target_arch = "x86_64")]
use crate::backend::{Avx2, Avx512};

/// An instruction set that this CPU has: `scalar`, `portable` (SSE2 or NEON), `avx2` or `avx512`.
///
/// Every level gives the same results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Simd(pub(crate) Level);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    Scalar,
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512),
}

/// A level was asked for that does not exist, or that this CPU lacks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{asked:?} is not a SIMD level of this CPU; VOXHERD_SIMD can be {available}")]
pub struct SimdError {
    asked: String,
    available: String,
}

impl Simd {
    /// Every level that this CPU has, the fastest last.
    pub fn available() -> Vec<Simd> {
        let levels = [Level::Scalar, Level::Portable].into_iter();
        #[cfg(target_arch = "x86_64")]
        let levels = levels
            .chain(Avx2::detect().map(Level::Avx2))
            .chain(Avx512::detect().map(Level::Avx512));
        levels.map(Simd).collect()
    }

    /// The level that `VOXHERD_SIMD` names, or else the fastest. Decided on first use.
    pub fn detect() -> Result<Simd, SimdError> {
        static CHOSEN: OnceLock<Result<Simd, SimdError>> = OnceLock::new();
        let choose = || match std::env::var_os("VOXHERD_SIMD") {
            Some(name) if !name.is_empty() => name.to_string_lossy().parse(),
            _ => Ok(Simd::available().pop().unwrap_or(Simd(Level::Portable))),
        };
        CHOSEN.get_or_init(choose).clone()
    }

    /// The level for work that belongs to no world, such as checking a store's bytes.
    #[doc(hidden)]
    pub fn any() -> Simd {
        Simd::detect().unwrap_or(Simd(Level::Portable))
    }

    /// Calls `loops`, so that the compiler may use this level for all that is inlined into it.
    #[doc(hidden)]
    #[inline(always)]
    pub fn widened<R>(self, loops: impl FnOnce() -> R) -> R {
        match self.0 {
            Level::Scalar | Level::Portable => loops(),
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(avx2) => avx2.run(loops),
            #[cfg(target_arch = "x86_64")]
            Level::Avx512(avx512) => avx512.run(loops),
        }
    }

    /// The name that `VOXHERD_SIMD` takes for this level.
    pub fn name(self) -> &'static str {
        match self.0 {
            Level::Scalar => "scalar",
            Level::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Level::Avx512(_) => "avx512",
        }
    }
}

impl FromStr for Simd {
    type Err = SimdError;

    fn from_str(name: &str) -> Result<Simd, SimdError> {
        let levels = Simd::available();
        let found = levels.iter().find(|level| level.name().eq_ignore_ascii_case(name.trim()));
        found.copied().ok_or_else(|| SimdError {
            asked: name.to_owned(),
            available: levels.iter().map(|level| level.name()).collect::<Vec<_>>().join(", "),
        })
    }
}

impl fmt::Display for Simd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
