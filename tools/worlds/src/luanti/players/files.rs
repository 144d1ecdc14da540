//! Players in the files of the folder `players`: settings, `PlayerArgsEnd`, and an inventory.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use voxherd::Name;
use voxherd_storage::text;

use super::PlayersError;
use crate::JobError;
use crate::error::Context;
use crate::luanti::bytes::Reader;
use crate::luanti::inventory;
use crate::output::Staging;
use crate::seam::{EachSlot, PlayerSlot, SlotChange};

const MAX_FILE_BYTES: usize = 64 << 20;

struct PlayerFile {
    bytes: Vec<u8>,
    name: Name,
    inventory_at: usize,
}

pub(super) fn read(folder: &Path, each: EachSlot<'_>) -> Result<(), JobError> {
    for path in paths(folder)? {
        let Some(file) = PlayerFile::read(&path)? else { continue };
        for slot in inventory::slots_of(&file.bytes[file.inventory_at..]) {
            each(file.slot(&slot), slot.item)?;
        }
    }
    Ok(())
}

pub(super) fn change(folder: &Path, changes: &[SlotChange]) -> Result<usize, JobError> {
    let by_slot = BTreeMap::from_iter(changes.iter().map(|change| (&change.slot, change)));
    let mut changed = 0;
    for path in paths(folder)? {
        let Some(file) = PlayerFile::read(&path)? else { continue };
        let (head, text) = file.bytes.split_at(file.inventory_at);
        let mut new = head.to_vec();
        let mut copied = 0;
        for slot in inventory::slots_of(text) {
            if let Some(change) = by_slot.get(&file.slot(&slot)).filter(|it| it.old == slot.item) {
                new.extend(&text[copied..slot.line.start]);
                new.extend(inventory::line_of(&change.new));
                copied = slot.line.end;
                changed += 1;
            }
        }
        if copied > 0 {
            new.extend(&text[copied..]);
            let staging = Staging::to_replace(&path)?;
            fs::write(staging.path(), new).context("write", &path)?;
            staging.replace()?;
        }
    }
    Ok(changed)
}

fn paths(folder: &Path) -> Result<Vec<PathBuf>, JobError> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound && !folder.is_symlink() => {
            return Ok(Vec::new());
        }
        entries => entries.context("read", folder)?,
    };
    let mut paths = Vec::new();
    for entry in entries {
        let entry = entry.context("read", folder)?;
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        paths.extend(Some(entry.path()).filter(|path| !is_hidden && path.is_file()));
    }
    paths.sort();
    Ok(paths)
}

impl PlayerFile {
    /// `None` for a copy under another name, which Luanti never loads.
    fn read(path: &Path) -> Result<Option<PlayerFile>, JobError> {
        let bytes = text::read_bytes(path, MAX_FILE_BYTES).context("read", path)?;
        let refusal =
            |why: &dyn ToString| PlayersError::File { path: path.into(), why: why.to_string() };
        let mut reader = Reader { rest: &bytes, part: "inventory" };
        let mut name = None;
        loop {
            let line = reader.line().map_err(|_| refusal(&"it has no line PlayerArgsEnd"))?;
            let mut parts = line.splitn(2, |&byte| byte == b'=').map(<[u8]>::trim_ascii);
            match (parts.next(), parts.next()) {
                (Some(b"PlayerArgsEnd"), None) => break,
                (Some(b"name"), Some(value)) => name = Some(Name::from(value)),
                _ => {}
            }
        }
        let name = name.ok_or_else(|| refusal(&"it names no player"))?;
        let inventory_at = bytes.len() - reader.rest.len();
        if reader.rest.windows(2).any(|pair| pair == b"\r\n") {
            return Err(refusal(
                &"its inventory has Windows line endings, which Luanti does not read",
            )
            .into());
        }
        inventory::check(&mut reader, &mut None).map_err(|error| refusal(&error))?;
        // Luanti adds a number if the name is taken, as it is by another case on some disks.
        let file_name = path.file_name().unwrap_or_default().as_encoded_bytes();
        let rest = file_name.strip_prefix(name.as_bytes());
        let is_loaded = rest.is_some_and(|rest| rest.iter().all(u8::is_ascii_digit));
        Ok(is_loaded.then_some(PlayerFile { bytes, name, inventory_at }))
    }

    fn slot(&self, slot: &inventory::Slot<'_>) -> PlayerSlot {
        PlayerSlot { player: self.name.clone(), list: slot.list.into(), index: slot.index }
    }
}
