//! The store: crashes, failing disks, damage, costs, and the format that every release must open.

mod copies;
mod costs;
mod crashes;
mod damage;
mod failures;
mod files;
mod fixture;
mod fixture_v2;
mod kill;
mod rich_fixture;
mod upgrade;
