//! libzstd is the oracle: it must read back whatever is written.

use proptest::collection::vec;
use proptest::prelude::*;

use super::*;

const CELLS: usize = size_of::<Cells>();

/// The size of the frame, if one is written.
fn round_trip(writer: &mut FrameWriter, head: &[u8], cells: &[u8], tail: &[u8]) -> Option<usize> {
    let (plain, mut out) = ([head, cells, tail].concat(), vec![29]);
    if !writer.write(&plain, head.len(), &mut out) {
        assert_eq!(out, [29]);
        return None;
    }
    assert!(zstd::bulk::decompress(&out[1..], plain.len()).unwrap() == plain);
    // Luanti streams, which is stricter about the window.
    assert!(zstd::stream::decode_all(&out[1..]).unwrap() == plain);
    Some(out.len() - 1)
}

fn noise(seed: usize, len: usize) -> Vec<u8> {
    let next = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    let states = std::iter::successors(Some(seed as u64), next);
    states.skip(2).take(len).map(|state| (state >> 56) as u8).collect()
}

/// Runs that are copied from a neighbour or from anywhere, each after a new byte.
fn patterned_cells() -> impl Strategy<Value = Vec<u8>> {
    let back = prop_oneof![prop::sample::select(vec![1, 2, 16, 32, 256, 512]), 1..40usize];
    let run = (prop_oneof![0..3u8, any::<u8>()], back, prop_oneof![0..6usize, 0..80usize]);
    (vec(run, 0..400), 0..CELLS).prop_map(|(runs, first)| {
        let mut cells = vec![0; first];
        for (byte, back, length) in runs {
            cells.push(byte);
            (0..length).for_each(|_| cells.push(cells[cells.len().saturating_sub(back)]));
        }
        cells.resize(CELLS, 0);
        cells
    })
}

proptest! {
    #[test]
    fn libzstd_reads_back_any_block(
        blocks in vec((vec(0..4u8, 0..700), patterned_cells(), vec(0..3u8, 0..300)), 2)
    ) {
        let mut writer = FrameWriter::new();
        for (head, cells, tail) in blocks {
            round_trip(&mut writer, &head, &cells, &tail);
        }
    }
}

#[test]
fn every_length_of_a_match_and_of_literals_is_read_back() {
    let mut writer = FrameWriter::new();
    // A short head has few sequences and a long one many, so both sets of tables are used.
    let heads = [vec![7; 12], noise(1, 300).iter().map(|byte| byte & 1).collect()];
    for length in (0..300).chain((300..CELLS / 2).step_by(61)).chain([CELLS / 2 - 1]) {
        for head in &heads {
            let mut cells = vec![0; CELLS];
            cells[length] = 1;
            assert!(round_trip(&mut writer, head, &cells, &[]).is_some());
            cells[CELLS / 2 - length..CELLS / 2].copy_from_slice(&noise(length, length));
            let written = round_trip(&mut writer, head, &cells, &[0]).is_some();
            assert!(written || length > 3500, "{length} literals");
        }
    }
}

#[test]
fn every_count_of_sequences_is_read_back() {
    let (mut writer, mut cells) = (FrameWriter::new(), vec![0; CELLS]);
    for (index, byte) in noise(2, 400).into_iter().enumerate() {
        cells[index * 37] = byte;
        assert!(round_trip(&mut writer, &[1; 12], &cells, &[0; 7]).is_some());
    }
}

#[test]
fn stone_with_a_cave_and_ores_is_about_as_small_as_at_the_engines_level() {
    let mut cells = vec![0; CELLS];
    for (cell, luck) in noise(3, 4096).into_iter().enumerate() {
        let [x, y, z] = [cell % 16, cell / 16 % 16, cell / 256].map(|part| part.abs_diff(7).pow(2));
        cells[2 * cell + 1] = match luck {
            _ if x + 2 * y + z < 30 => 1,
            ..4 => 2 + luck,
            _ => 0,
        };
    }
    let ours = round_trip(&mut FrameWriter::new(), &[], &cells, &[]).unwrap();
    let theirs = zstd::bulk::compress(&cells, 3).unwrap().len();
    assert!(ours <= theirs + theirs / 20, "{ours} bytes against {theirs}");
}

#[test]
fn the_longest_codes_follow_each_other() {
    let text = noise(6, MAX_OTHER_BYTES / 2);
    let cells = [noise(7, 2100), vec![0; CELLS - 2100]].concat();
    for tail in [[&text[..], &text[..]].concat(), [&text[..9], &[0; 2030], &text[..9]].concat()] {
        assert!(round_trip(&mut FrameWriter::new(), &[], &cells, &tail).is_some());
    }
}

#[test]
fn noise_and_long_text_are_declined() {
    let mut writer = FrameWriter::new();
    assert_eq!(round_trip(&mut writer, &[], &noise(4, CELLS), &[]), None);
    let bits: Vec<u8> = noise(5, CELLS).iter().map(|byte| byte & 1).collect();
    assert_eq!(round_trip(&mut writer, &[], &bits, &[]), None);
    assert!(round_trip(&mut writer, &[], &[0; CELLS], &[0; MAX_OTHER_BYTES]).is_some());
    assert_eq!(round_trip(&mut writer, &[], &[0; CELLS], &[0; MAX_OTHER_BYTES + 1]), None);
}
