//! The tests of single formats.

mod attachments;
mod lvl;
mod shepherd;
mod upkeep;
