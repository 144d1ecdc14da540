//! How a job changed one leaf. **It is a stored format.** It is made of masks, so keeping the record
//! of a rename unpacks no cell. Numbers are little-endian, and bytes come after their `u32` length.
//!
//! ```text
//! delta        u32 size, and in one LZ4 block: the mask of changed cells, the leaf before, the leaf
//!              after; then, if light changed, a mask, and the light of its cells before and after
//! leaf         u8 present, u8 unfinished, nodes, param2, attachments
//! nodes        u32 count; each a name, and but for the last the mask of its changed cells
//! param2       that of each changed cell; no bytes if all are 0
//! attachments  of the changed cells: u32 count; each u16 cell, u8 kind, bytes
//! ```

use std::collections::BTreeMap;

use voxherd::{Damage, Name, NameTable, NodeId, Simd};
use voxherd_kernels::{CELLS, Mask, MaskBuf};
use voxherd_storage::codec::{Reader, Writer};
use voxherd_storage::{Anchor, Bytes, Leaf};

use crate::census;

/// Above any delta whose entry fits in a record.
const MAX_PLAIN_BYTES: usize = 1 << 29;

/// The kind and the bytes of each attachment, by cell.
pub(super) type CellAttachments = BTreeMap<usize, Vec<(u8, Vec<u8>)>>;

pub(super) struct Delta {
    /// Those whose node, param2 or attachments changed, in rising order.
    pub(super) cells: Vec<usize>,
    /// Before and after.
    pub(super) sides: [Side; 2],
    /// Each cell whose light changed, with that before and after.
    pub(super) light: Vec<(usize, [u8; 2])>,
}

pub(super) struct Side {
    pub(super) present: u8,
    pub(super) unfinished: u8,
    pub(super) names: Vec<Name>,
    /// For each changed cell, the index of its name.
    pub(super) nodes: Vec<usize>,
    pub(super) param2: Vec<u8>,
    pub(super) attachments: CellAttachments,
}

/// `kind` and the delta, unless the two leaves hold the same.
pub(super) fn encode(
    leaves: [&Leaf; 2],
    names: &NameTable,
    simd: Simd,
    kind: u8,
) -> Result<Option<Vec<u8>>, Damage> {
    let [old, new] = leaves;
    let mut cells = old.nodes.differences(simd, &new.nodes)?;
    old.param2.add_differences(simd, &new.param2, &mut cells)?;
    let attachments = [cell_attachments(old)?, cell_attachments(new)?];
    for &cell in attachments.iter().flat_map(BTreeMap::keys) {
        if attachments[0].get(&cell) != attachments[1].get(&cell) {
            cells.set(cell, true);
        }
    }
    let mut relit = MaskBuf::empty();
    old.light.add_differences(simd, &new.light, &mut relit)?;
    let has_light = !relit.is_empty();
    if cells.is_empty() && !has_light && old.present == new.present {
        return Ok(None);
    }

    let mut out = Writer::default();
    out.put(*cells);
    for (leaf, attachments) in leaves.into_iter().zip(attachments) {
        out.put([leaf.present, leaf.unfinished]);
        write_nodes(leaf, &cells, names, simd, &mut out)?;
        let mut with_param2 = MaskBuf::empty();
        leaf.param2.add_differences(simd, &Leaf::filled(NodeId::AIR).param2, &mut with_param2)?;
        *with_param2 &= &*cells;
        out.bytes(if with_param2.is_empty() {
            Vec::new()
        } else {
            values(&leaf.param2, &cells, simd)?
        });
        write_attachments(&attachments, &cells, &mut out);
    }
    if has_light {
        out.put(*relit)
            .bytes(values(&old.light, &relit, simd)?)
            .bytes(values(&new.light, &relit, simd)?);
    }
    Ok(Some([&[kind][..], &lz4_flex::compress_prepend_size(&out.0)].concat()))
}

pub(super) fn cell_attachments(leaf: &Leaf) -> Result<CellAttachments, Damage> {
    let mut by_cell = CellAttachments::new();
    for attachment in leaf.attachments()? {
        if let Anchor::Cell(cell) = attachment.anchor {
            by_cell.entry(cell.into()).or_default().push((attachment.kind, attachment.bytes));
        }
    }
    Ok(by_cell)
}

fn write_nodes(
    leaf: &Leaf,
    cells: &Mask,
    names: &NameTable,
    simd: Simd,
    out: &mut Writer,
) -> Result<(), Damage> {
    let mut nodes =
        Vec::from_iter(leaf.nodes.counts(simd, cells)?.into_iter().map(|(node, _)| node));
    nodes.sort_unstable();
    nodes.dedup();
    out.put(nodes.len() as u32);
    for (index, &node) in nodes.iter().enumerate() {
        out.bytes(census::name_of(names, NodeId(node)));
        if index + 1 < nodes.len() {
            let mut own = *cells;
            leaf.nodes.keep(simd, &mut own, |other| other == node)?;
            out.put(own);
        }
    }
    Ok(())
}

fn write_attachments(attachments: &CellAttachments, cells: &Mask, out: &mut Writer) {
    let changed = attachments.iter().filter(|(cell, _)| cells.contains(**cell));
    out.put(changed.clone().map(|(_, list)| list.len() as u32).sum::<u32>());
    for (&cell, list) in changed {
        for (kind, bytes) in list {
            out.put(cell as u16).put(*kind).bytes(bytes);
        }
    }
}

fn values(bytes: &Bytes, cells: &Mask, simd: Simd) -> Result<Vec<u8>, Damage> {
    let flat = flat(bytes, simd)?;
    Ok(cells.cells().map(|cell| flat[cell]).collect())
}

pub(super) fn flat(bytes: &Bytes, simd: Simd) -> Result<Vec<u8>, Damage> {
    let mut flat = vec![0; CELLS];
    bytes.copy_slabs(simd, 0, bytemuck::cast_slice_mut(&mut flat))?;
    Ok(flat)
}

impl Delta {
    pub(super) fn decode(bytes: &[u8]) -> Option<Delta> {
        // LZ4 shrinks nothing to less than this part.
        let most = MAX_PLAIN_BYTES.min(bytes.len() * 255);
        Reader(bytes).get::<u32>().filter(|&size| size as usize <= most)?;
        let plain = lz4_flex::decompress_size_prepended(bytes).ok()?;
        let reader = &mut Reader(&plain);
        let cells = Vec::from_iter(reader.get::<Mask>()?.cells());
        let sides = [Side::read(reader, &cells)?, Side::read(reader, &cells)?];
        let mut light = Vec::new();
        if !reader.is_empty() {
            let relit = reader.get::<Mask>()?;
            let values = reader.bytes()?.iter().zip(reader.bytes()?);
            light.extend(relit.cells().zip(values.map(|(&old, &new)| [old, new])));
        }
        reader.is_empty().then_some(Delta { cells, sides, light })
    }
}

impl Side {
    fn read(reader: &mut Reader<'_>, cells: &[usize]) -> Option<Side> {
        let [present, unfinished] = reader.get::<[u8; 2]>()?;
        let count = reader.get::<u32>()? as usize;
        let mut names = Vec::new();
        let mut nodes = vec![count.wrapping_sub(1); cells.len()];
        for index in 0..count {
            names.push(reader.bytes()?.into());
            if index + 1 < count {
                for cell in reader.get::<Mask>()?.cells() {
                    nodes[cells.binary_search(&cell).ok()?] = index;
                }
            }
        }
        let mut param2 = reader.bytes()?.to_vec();
        param2.resize(cells.len(), 0);
        let mut attachments = CellAttachments::new();
        for _ in 0..reader.get::<u32>()? {
            let list = attachments.entry(reader.get::<u16>()?.into()).or_default();
            list.push((reader.get()?, reader.bytes()?.to_vec()));
        }
        let side = Side { present, unfinished, names, nodes, param2, attachments };
        (count > 0 || cells.is_empty()).then_some(side)
    }
}
