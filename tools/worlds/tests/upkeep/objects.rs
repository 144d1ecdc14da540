//! Stored objects, and the stacks of dropped items.

use proptest::prelude::*;
use voxherd_worlds::Cube;
use voxherd_worlds::luanti::{ItemStack, Mapblock, Object};

const STATES: [&str; 4] = [
    r#"return {dropped_by="itemstring=\"a:b\"",itemstring="a:b 2 0 \"\\u0001k\\u0002v\"",age=1.5}"#,
    r#"return {["age"] = 12, ["itemstring"] = "a:b 2"}"#,
    r#"return { ["always_collect"] = true, ["itemstring"] = "node \"a:b\" 2" }"#,
    "a:b 2",
];

fn block(position: [i32; 3], state: &[u8], rest: &[u8]) -> Mapblock {
    let data = [b"\x01\0\x0e__builtin:item", &(state.len() as u32).to_be_bytes()[..], state, rest];
    let (position, data) = (position.map(i32::to_be_bytes), data.concat());
    let objects =
        [&[0, 0, 1, 7], position.as_flattened(), &(data.len() as u16).to_be_bytes(), &data];
    Mapblock { objects: objects.concat(), ..Mapblock::new(Cube::filled("air".into())) }
}

fn object(position: [i32; 3], state: &[u8], rest: &[u8]) -> Object {
    block(position, state, rest).read_objects().remove(0)
}

#[test]
fn a_renamed_stack_changes_only_its_own_string() {
    let renamed = [
        &STATES[0].replace("\"a:b 2", "\"new 2")[..],
        r#"return {["age"] = 12, ["itemstring"] = "new 2"}"#,
        r#"return { ["always_collect"] = true, ["itemstring"] = "new 2" }"#,
        r#"return {itemstring="new 2"}"#,
    ];
    for (state, renamed) in STATES.into_iter().zip(renamed) {
        let mut item = object([1, 2, 3], state.as_bytes(), b"rest");
        let mut stack = item.stack().unwrap();
        assert_eq!((stack.name(), stack.count()), (&b"a:b"[..], 2));
        stack.rename(b"new");
        item.set_stack(&stack);
        assert_eq!(item, object([1, 2, 3], renamed.as_bytes(), b"rest"));
    }
}

#[test]
fn positions_round_as_the_engine_does_and_a_moved_copy_has_no_id() {
    let cell = |position| object(position, b"", b"").cell().to_array();
    assert_eq!(cell([4999, 5000, 155_000]), [0, 1, 16]);
    assert_eq!(cell([-4999, -5000, i32::MIN]), [0, -1, -214_748]);

    let rest = |version, id: &[u8]| [&[9; 18][..], &[version], &[8; 8], id].concat();
    let original = object([1, 2, 3], b"x", &rest(2, &[7; 16]));
    assert_eq!(original.shifted([0; 3]), original);
    assert_eq!(original.shifted([1, 0, -2]), object([10_001, 2, -19_997], b"x", &rest(1, &[])));
}

#[test]
fn what_does_not_fit_is_refused_and_changes_nothing() {
    let mut block = block([0; 3], b"a:b", b"");
    let (before, mut item) = (block.clone(), block.read_objects().remove(0));
    assert!(block.write_objects(&vec![item.clone(); 65_536]).is_err());
    item.set_stack(&ItemStack::new("x".repeat(65_535), 1, 0));
    assert!(block.write_objects(&[item]).is_err());
    assert_eq!(block, before);
}

proptest! {
    #![proptest_config(crate::upkeep::seeded())]

    #[test]
    fn a_mutated_state_is_left_alone_or_takes_any_stack(state in crate::upkeep::mutated(&STATES), name: Vec<u8>) {
        let mut item = object([0; 3], &state, b"rest");
        let stack = ItemStack::new([b"x", &name[..]].concat(), 3, 4);
        let was_readable = item.stack().is_some();
        item.set_stack(&stack);
        let back = item.stack();
        prop_assert!(back == Some(stack) || (!was_readable && back.is_none()));
    }

    #[test]
    fn a_mutated_list_that_decodes_is_written_back_as_it_was(at: prop::sample::Index, byte: u8) {
        let mut block = block([5, 6, 7], STATES[0].as_bytes(), &[2; 43]);
        *at.get_mut(&mut block.objects) = byte;
        let Ok(mut block) = Mapblock::decode(&block.encode()) else { return Ok(()) };
        let (before, objects) = (block.clone(), block.read_objects());
        for object in &objects {
            prop_assert_eq!(object.shifted([1, 2, 3]).stack(), object.stack());
        }
        block.write_objects(&objects).unwrap();
        prop_assert_eq!(block, before);
    }
}
