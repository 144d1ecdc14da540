//! What is public of the command: its flags, its JSON, and the manual that describes them.

mod flags;
mod guide;
mod json;
pub mod kit;
mod manual;
use crate::minecraft::kit as saves;
mod terminal;
use crate::minecraft::writer;
