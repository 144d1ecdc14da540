//! The mods of `tools/luanti`, in the real server. `VOXHERD_SERVER` names another than Debian's.
//!
//! Each test runs a script of `lua/scripts`, mostly in the small game of `lua/game`.
#![cfg(target_os = "linux")]

mod cells;
mod install;
mod kit;
mod labels;
mod messages;
mod players;
mod shepherd;
