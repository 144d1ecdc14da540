//! Players join, walk, dig and build.

use valence::interact_block::InteractBlockEvent;
use valence::inventory::HeldItem;
use valence::prelude::*;
use voxherd::{CellPos, PlayerId};

use crate::claims::Claims;
use crate::commands::HELP;
use crate::herd::{Herd, log};
use crate::terrain::MEADOW_Y;

const HOTBAR: [ItemKind; 4] =
    [ItemKind::Stone, ItemKind::OakPlanks, ItemKind::Sand, ItemKind::WaterBucket];
const FIRST_HOTBAR_SLOT: u16 = 36;

type Layers<'a> = (&'a mut EntityLayerId, &'a mut VisibleChunkLayer, &'a mut VisibleEntityLayers);
type Newcomer<'a> =
    (&'a mut Client, Layers<'a>, &'a mut Position, &'a mut GameMode, &'a mut Inventory);

pub fn join(
    mut newcomers: Query<Newcomer<'_>, Added<Client>>,
    layers: Query<Entity, With<ChunkLayer>>,
) {
    let layer = layers.single();
    for (mut client, mut seen, mut position, mut mode, mut inventory) in &mut newcomers {
        seen.0.0 = layer;
        seen.1.0 = layer;
        seen.2.0.insert(layer);
        position.set([0.5, f64::from(MEADOW_Y + 1), 0.5]);
        *mode = GameMode::Creative;
        for (slot, item) in (FIRST_HOTBAR_SLOT..).zip(HOTBAR) {
            inventory.set_slot(slot, ItemStack::new(item, 1, None));
        }
        client.send_chat_message(HELP);
    }
}

pub fn follow(
    mut herd: NonSendMut<Herd>,
    players: Query<(Entity, &Position), With<Client>>,
    mut gone: RemovedComponents<Client>,
) {
    for (player, position) in &players {
        // A client may claim any position, and one outside the world is simply not followed.
        let _ = herd.engine.move_player(PlayerId(player.to_bits()), position.get().to_array());
    }
    for player in gone.iter() {
        herd.engine.remove_player(PlayerId(player.to_bits()));
    }
}

pub fn edit(
    mut herd: NonSendMut<Herd>,
    claims: Res<Claims>,
    mut layers: Query<&mut ChunkLayer>,
    players: Query<(&Username, &Inventory, &HeldItem)>,
    mut digs: EventReader<DiggingEvent>,
    mut uses: EventReader<InteractBlockEvent>,
) {
    let dug = digs.iter().filter(|dig| dig.state == DiggingState::Start);
    let dug = dug.map(|dig| (dig.client, dig.position, BlockState::AIR));
    let placed = uses.iter().filter(|it| it.hand == Hand::Main).filter_map(|it| {
        let (_, inventory, held) = players.get(it.client).ok()?;
        let state = match inventory.slot(held.slot())?.item {
            ItemKind::WaterBucket => BlockState::WATER,
            item => BlockKind::from_item_kind(item)?.to_state(),
        };
        Some((it.client, it.position.get_in_direction(it.face), state))
    });
    for (player, BlockPos { x, y, z }, state) in dug.chain(placed) {
        let at = CellPos::new(x, y, z);
        if players.get(player).is_ok_and(|(name, ..)| claims.lets_edit(&name.0, at)) {
            log(herd.write(&mut layers.single_mut(), [(at, state)]));
        }
    }
}
