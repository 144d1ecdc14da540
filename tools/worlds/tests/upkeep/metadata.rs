//! Metadata, inventories and item strings.

use std::convert::Infallible;

use proptest::collection::vec;
use proptest::prelude::*;
use voxherd_worlds::Cube;
use voxherd_worlds::luanti::{Field, InventoryList, ItemStack, Mapblock, Metadata};

fn chest(version: u8) -> Mapblock {
    let mut block = Mapblock { version, ..Mapblock::new(Cube::filled("a:chest".into())) };
    let book = ItemStack::new("a:book", 1, 0).with_metadata(&[("title", "Ä \"b\"\n")]);
    let slots = vec![Some(ItemStack::new("a:stone", 99, 0)), None, Some(book)];
    let main = InventoryList { name: "main".into(), width: 0, slots };
    block.set_metadata(7, &[Field::new("infotext", "Chest")], &[main]);
    block
}

#[test]
fn a_new_chest_is_written_as_the_format_says() {
    let inventory = r#"List main 3
Width 0
Item a:stone 99
Empty
Item a:book 1 0 "\u0001title\u0002\u00c3\u0084 \"b\"\u000a\u0003"
EndInventoryList
EndInventory
"#;
    for (version, list_version, flag) in [(29, 2, "\0"), (25, 1, "")] {
        let block = Mapblock::decode(&chest(version).encode()).unwrap();
        let body = format!("\0\0\0\x01\0\x08infotext\0\0\0\x05Chest{flag}{inventory}").into_bytes();
        assert_eq!(block.metadata, [Metadata { cell: 7, body }]);
        assert_eq!(block.metadata_version, list_version);
        let slots = &block.metadata[0].lists(list_version)[0].slots;
        assert_eq!(Vec::from_iter(slots.iter().flatten().map(ItemStack::count)), [99, 1]);
    }
}

#[test]
fn a_private_field_stays_private_in_an_old_block() {
    let (mut block, secret) = (chest(25), Field { private: true, ..Field::new("code", "1234") });
    block.set_metadata(8, &[secret], &[]);
    let block = Mapblock::decode(&block.encode()).unwrap();
    let fields = block.metadata.iter().flat_map(|entry| entry.fields(block.metadata_version));
    assert_eq!(Vec::from_iter(fields), [Field::new("infotext", "Chest"), secret]);
    assert_eq!((block.version, &block.metadata[0]), (25, &chest(29).metadata[0]));
}

#[test]
fn item_strings_keep_all_but_what_is_changed() {
    for (text, name, renamed, plain) in [
        ("a:b", "a:b", "new", "a:b"),
        ("a:b 1 0 \"x y\"", "a:b", "new 1 0 \"x y\"", "a:b"),
        ("a:b 05 7 x", "a:b", "new 05 7 x", "a:b 5 7"),
        ("a:b 3  x", "a:b", "new 3  x", "a:b 3  x"),
        (r#""a \u0062\"" 2"#, "a b\"", "new 2", r#""a \u0062\"" 2"#),
        ("node \"a:b\" 4", "a:b", "new 4", "a:b 4"),
        ("tool a:b 300", "a:b", "new 1 300", "a:b 1 300"),
    ] {
        let mut stacks = [0; 2].map(|_| ItemStack::parse(text.as_bytes()).unwrap());
        assert_eq!(stacks[0].name(), name.as_bytes());
        stacks[0].rename(b"new");
        stacks[1].clear_metadata();
        assert_eq!(stacks.map(|stack| stack.to_bytes()), [renamed, plain].map(str::as_bytes));
    }
    for text in ["", " 5", "\"a", "\"a\"b", "\"\\u00", "MaterialItem 3 4", "node"] {
        assert_eq!(ItemStack::parse(text.as_bytes()), None, "{text}");
    }
}

proptest! {
    #![proptest_config(crate::upkeep::seeded())]

    #[test]
    fn any_name_comes_back(name in vec(any::<u8>(), 1..12), count: u16, wear: u16) {
        let stack = ItemStack::new(&name, count, wear).with_metadata(&[("k", "v w")]);
        let back = ItemStack::parse(&stack.to_bytes()).unwrap();
        prop_assert_eq!((back.name(), back.count(), back.wear()), (&name[..], count, wear));
    }

    #[test]
    fn a_mutated_entry_that_decodes_still_does_after_edits(
        version in prop::sample::select(&[25u8, 29][..]),
        mutations in vec((any::<prop::sample::Index>(), prop::sample::select(&b" \n\"\\\0\x01uIe\xff"[..])), 0..4),
    ) {
        let mut block = chest(version);
        for (at, byte) in mutations {
            *at.get_mut(&mut block.metadata[0].body) = byte;
        }
        let Ok(mut block) = Mapblock::decode(&block.encode()) else { return Ok(()) };
        let (version, entry) = (block.metadata_version, &mut block.metadata[0]);
        let before = entry.clone();
        let Ok(()) = entry.edit_stacks(version, |stack| Ok::<_, Infallible>(Some(stack.clone())));
        prop_assert!(entry.set_field(version, b"new", Some(b"1")));
        prop_assert!(entry.set_field(version, b"new", None));
        prop_assert_eq!(&*entry, &before);

        let Ok(()) = entry.edit_stacks(version, |stack| {
            let mut stack = stack.clone();
            stack.rename(b"x\nEndInventoryList");
            Ok::<_, Infallible>(Some(stack))
        });
        let numbers = |entry: &Metadata| {
            let slots = entry.lists(version).into_iter().flat_map(|list| list.slots);
            Vec::from_iter(slots.map(|slot| slot.map(|stack| (stack.count(), stack.wear()))))
        };
        prop_assert_eq!(numbers(entry), numbers(&before));
        prop_assert!(entry.fields(version).eq(before.fields(version)));
        prop_assert_eq!(Mapblock::decode(&block.encode()), Ok(block));
    }
}
