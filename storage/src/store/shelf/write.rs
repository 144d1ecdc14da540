//! Writes a shelf.

use super::{FIRST_PAGE, FIRST_TWIN, FLAT, SHAPE};
use crate::codec::Writer;
use crate::leaf::{Blob, Plane, bytes, nodes, twin_of};
use crate::store::Slot;
use crate::store::slot::Place;
use crate::{Bytes, Leaf, LeafId, Nodes};

/// No part of any leaf may be on the heap.
pub(in crate::store) fn encode<'a>(leaves: impl Iterator<Item = (LeafId, &'a Leaf)>) -> Vec<u8> {
    let mut out = Writer::default();
    for (id, leaf) in leaves {
        let [x, y, z] = [0, 1, 2].map(|axis| id.grid()[axis].rem_euclid(SHAPE[axis]));
        out.put((x + SHAPE[0] * (y + SHAPE[1] * z)) as u8).number(leaf.version);
        out.put([leaf.present, leaf.unfinished]);
        put_nodes(&mut out, &leaf.nodes);
        put_bytes(&mut out, &leaf.light);
        put_bytes(&mut out, &leaf.param2);
        match leaf.sides.0.slot() {
            Some(slot) if leaf.sides.is_flat() => put_flat(&mut out, slot),
            _ => put_blob(&mut out, &leaf.sides.0),
        }
        put_blob(&mut out, &leaf.attachments);
    }
    out.0
}

fn put_nodes(out: &mut Writer, nodes: &Nodes) {
    match &nodes.0 {
        nodes::Form::Uniform(id) => _ = out.put(0u8).number(u64::from(*id) + 1),
        nodes::Form::Coded(coded) => {
            out.put(coded.planes.len() as u8);
            for entry in coded.palette.entries() {
                out.number(entry.map_or(0, |id| u64::from(id) + 1));
            }
            put_planes(out, &coded.planes);
        }
        nodes::Form::Flat(flat) => {
            put_flat(out, &flat.slot);
            out.bytes(bytemuck::cast_slice::<u16, u8>(&flat.summary));
        }
    }
}

fn put_bytes(out: &mut Writer, bytes: &Bytes) {
    match &bytes.0 {
        bytes::Form::Uniform(value) => _ = out.put([0, *value]),
        bytes::Form::Planes(planes) => put_planes(out.put(1u8), &**planes),
        bytes::Form::Flat(flat) => put_flat(out, &flat.slot),
    }
}

fn put_planes(out: &mut Writer, planes: &[Plane]) {
    for (index, plane) in planes.iter().enumerate() {
        if let Some(twin) = twin_of(planes, index) {
            out.number(FIRST_TWIN + twin as u64);
            continue;
        }
        match plane {
            Plane::Uniform(is_set) => out.number((*is_set).into()),
            Plane::Stored(slot) => {
                let (extent, _) = slot.place.extent();
                out.number(FIRST_PAGE + extent.page).put(extent.crc)
            }
            Plane::Heap(_) => unreachable!("a leaf is written before its shelf"),
        };
    }
}

fn put_blob(out: &mut Writer, blob: &Blob) {
    match blob {
        Blob::Empty => out.put(0u8),
        Blob::Stored(slot) => {
            let (extent, at) = slot.place.extent();
            match slot.place {
                Place::Own(_) => out.put(1u8),
                Place::Shared { .. } => out.put(2u8).put(at),
            };
            out.number(extent.page).number(extent.len.into()).put(extent.crc)
        }
        Blob::Heap(_) => unreachable!("a leaf is written before its shelf"),
    };
}

fn put_flat(out: &mut Writer, slot: &Slot) {
    out.put(FLAT).put(slot.place.extent().0);
}
