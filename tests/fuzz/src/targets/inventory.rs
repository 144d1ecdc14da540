//! The text of an inventory, and each of its lines as an item string.

use std::convert::Infallible;

use voxherd_worlds::luanti::{InventoryList, ItemStack, Metadata};

use super::{MIB, texts, within};

/// An item of one of these names reads as the start of an item string from before 2012.
const OLD_KINDS: &str =
    "node NodeItem craft CraftItem tool ToolItem MaterialItem MaterialItem2 MaterialItem3 MBOItem";

pub fn check(text: &[u8]) -> bool {
    text.split(|&byte| byte == b'\n').filter_map(ItemStack::parse).for_each(check_stack);

    let entry = Metadata { cell: 0, body: [&[0; 4], text].concat() };
    let lists = within(MIB + 100 * text.len(), || entry.lists(2));
    let edited = |edit: fn(ItemStack) -> Option<ItemStack>| {
        let mut entry = entry.clone();
        let Ok(()) = entry.edit_stacks(2, |stack| Ok::<_, Infallible>(edit(stack.clone())));
        let expected = lists.iter().map(|list| InventoryList {
            slots: list.slots.iter().map(|slot| slot.clone().and_then(edit)).collect(),
            ..list.clone()
        });
        assert_eq!(entry.lists(2), Vec::from_iter(expected));
        entry
    };
    assert_eq!(edited(Some), entry, "an edit that changes nothing keeps every byte");
    edited(|_| None);
    edited(|mut stack| {
        stack.rename(b"new \"name\"\n\xff");
        Some(stack)
    });
    lists.iter().any(|list| list.slots.iter().any(Option::is_some))
}

fn check_stack(mut stack: ItemStack) {
    if OLD_KINDS.split(' ').any(|kind| kind.as_bytes() == stack.name()) {
        return;
    }
    let parts = |stack: &ItemStack| (stack.name().to_vec(), stack.count(), stack.wear());
    let (name, count, wear) = parts(&stack);
    assert_eq!(ItemStack::parse(&stack.to_bytes()).as_ref(), Some(&stack));
    let made = ItemStack::new(&name, count, wear).with_metadata(&[("a b", "\x02\n")]);
    stack.clear_metadata();
    for stack in [stack, made] {
        assert_eq!(
            parts(&ItemStack::parse(&stack.to_bytes()).unwrap()),
            (name.clone(), count, wear)
        );
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    let stacks = [
        "a:stone",
        "a:pick 1 300",
        r#"a:book 1 0 "\u0001text\u0002one \"two\"\n\u0003""#,
        r#""odd\u00ff name" 5"#,
        "node \"a:dirt\" 7",
        "ToolItem a:axe 12",
    ];
    let list = |stack| {
        format!(
            "{stack}\nList main 2\nWidth 1\nItem {stack}\nEmpty\nEndInventoryList\nEndInventory\n"
        )
    };
    let mut seeds = Vec::from(stacks.map(|stack| list(stack).into_bytes()));
    seeds.extend(texts(&["List a 1\nItem a:b 2\nend\nList b 0\nend\nend"]));
    seeds
}
