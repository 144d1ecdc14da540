//! The file of a player.

use std::fs;

use voxherd_worlds::database::Layout;
use voxherd_worlds::luanti::SqliteMap;
use voxherd_worlds::recognise;
use voxherd_worlds::seam::{PlayerSlot, Players, SlotChange};

use super::{MIB, scratch, texts, within, write};

thread_local!(static PLAYERS: Box<dyn Players> = open());

fn open() -> Box<dyn Players> {
    let folder = scratch().join("played");
    fs::create_dir_all(folder.join("players")).unwrap();
    fs::write(folder.join("world.mt"), "player_backend = files\n").unwrap();
    SqliteMap::create(&folder.join("map.sqlite"), Layout::Pos).unwrap().commit().unwrap();
    recognise(&folder).unwrap().players(None).unwrap()
}

fn slots(players: &dyn Players) -> Option<Vec<(PlayerSlot, Vec<u8>)>> {
    let mut slots = Vec::new();
    let mut each = |slot, bytes: &[u8]| {
        assert_eq!(players.stack(bytes).is_none(), bytes.is_empty());
        slots.push((slot, bytes.to_vec()));
        Ok(())
    };
    players.read(&mut each).ok().map(|()| slots)
}

/// A change to one slot leaves the others as they were.
pub fn check(input: &[u8]) -> bool {
    PLAYERS.with(|players| {
        write("played/players/ann", input);
        let Some(mut expected) = within(MIB + 256 * input.len(), || slots(&**players)) else {
            return false;
        };
        let Some((slot, old)) = expected.first().cloned() else { return true };
        let change = SlotChange { slot, old, new: b"a:new 2".into() };
        for (slot, bytes) in &mut expected {
            if (&*slot, &*bytes) == (&change.slot, &change.old) {
                bytes.clone_from(&change.new);
            }
        }
        assert!(players.change(&[change]).unwrap() > 0);
        assert_eq!(slots(&**players), Some(expected));
        true
    })
}

pub fn seeds() -> Vec<Vec<u8>> {
    texts(&["name = ann\nhp = 20\nPlayerArgsEnd\nList main 3\nWidth 0\nItem a:stone 9\nEmpty\n\
             Item \"a b\" 1 3 \"\\u0001k\\u0002v\\u0003\"\nEndInventoryList\nList craft 1\nEmpty\n\
             EndInventoryList\nEndInventory\n"])
}
