//! The world against plain models: cells, side masks, events, labels, purges and `apply`.

mod apply;
mod cells;
mod labels;
mod model;
mod nodes_file;
mod readers;
