//! A node's colour, guessed from its name, since a world does not store its textures.

use foldhash::HashMap;
use parking_lot::RwLock;
use voxherd::Name;
use voxherd_kernels::mix;
use voxherd_worlds::{block_of, split_state};

pub(super) type Rgb = [u8; 3];

/// The first word that occurs in a name gives its colour.
const BY_WORD: &[(&str, Rgb)] = &[
    ("snow", [244, 247, 252]),
    ("waterlily", [60, 130, 60]),
    ("water", WATER),
    ("lava", [236, 98, 22]),
    ("fire", [245, 150, 30]),
    ("glass", [200, 225, 235]),
    ("needles", [36, 84, 52]),
    ("leaves", [44, 108, 40]),
    ("dry_grass", [178, 160, 84]),
    ("litter", [104, 86, 50]),
    ("moss", [88, 116, 72]),
    ("grass", [98, 158, 62]),
    ("fern", [70, 130, 60]),
    ("cactus", [66, 128, 56]),
    ("papyrus", [110, 160, 70]),
    ("flower", [214, 190, 80]),
    ("desert_s", [204, 150, 90]),
    ("silver_sand", [196, 194, 184]),
    ("sand", [220, 206, 154]),
    ("gravel", [134, 128, 122]),
    ("clay", [166, 168, 178]),
    ("dirt", [124, 90, 58]),
    ("soil", [104, 74, 48]),
    ("tree", [96, 72, 44]),
    ("_log", [96, 72, 44]),
    ("wood", WOOD),
    ("plank", WOOD),
    ("obsidian", [30, 24, 44]),
    ("cobble", [112, 110, 108]),
    ("stone", [130, 130, 130]),
    ("brick", [152, 80, 66]),
    ("ice", [166, 204, 244]),
];

/// The same for Minecraft's blocks, tried first.
const MINECRAFT: &[(&str, Rgb)] = &[
    ("kelp", WATER),
    ("seagrass", WATER),
    ("bubble_column", WATER),
    ("lily_pad", [60, 130, 60]),
    ("cherry_leaves", [228, 170, 194]),
    ("spruce_leaves", [36, 84, 52]),
    ("azalea", [84, 122, 48]),
    ("vine", [44, 108, 40]),
    ("sugar_cane", [110, 160, 70]),
    ("bamboo", [110, 160, 70]),
    ("sapling", [70, 130, 60]),
    ("dead_bush", [140, 104, 56]),
    ("shrub", [140, 104, 56]),
    ("bush", [70, 130, 60]),
    ("dandelion", [214, 190, 80]),
    ("poppy", [190, 50, 44]),
    ("tulip", [214, 120, 80]),
    ("daisy", [220, 224, 210]),
    ("bluet", [220, 224, 210]),
    ("lily", [220, 224, 210]),
    ("lilac", [190, 140, 196]),
    ("peony", [190, 140, 196]),
    ("allium", [190, 140, 196]),
    ("wheat", [190, 170, 70]),
    ("hay", [190, 170, 70]),
    ("path", [150, 122, 66]),
    ("podzol", [104, 86, 50]),
    ("farmland", [104, 74, 48]),
    ("mud", [72, 62, 60]),
    ("mycelium", [112, 98, 104]),
    ("soul_s", [82, 62, 50]),
    ("red_sand", [190, 104, 40]),
    ("nether_brick", [54, 28, 32]),
    ("netherrack", [110, 46, 44]),
    ("nether_", [116, 36, 34]),
    ("crimson", [126, 44, 60]),
    ("warped", [40, 116, 112]),
    ("magma", [150, 70, 30]),
    ("glowstone", [230, 190, 110]),
    ("torch", [245, 200, 90]),
    ("lantern", [245, 200, 90]),
    ("end_stone", [220, 222, 160]),
    ("purpur", [168, 124, 168]),
    ("chorus", [110, 76, 110]),
    ("prismarine", [90, 160, 146]),
    ("quartz", [232, 228, 220]),
    ("calcite", [222, 224, 220]),
    ("diorite", [190, 190, 190]),
    ("granite", [150, 106, 88]),
    ("copper", [176, 112, 84]),
    ("deepslate", [78, 78, 82]),
    ("blackstone", [44, 38, 44]),
    ("basalt", [78, 78, 82]),
    ("bedrock", [70, 70, 70]),
    ("sculk", [16, 36, 44]),
    ("tuff", [108, 110, 102]),
    ("andesite", [134, 134, 134]),
    ("_ore", [130, 130, 130]),
    ("iron", [210, 210, 210]),
    ("terracotta", [152, 94, 68]),
];

/// A name that starts with one of these is of that dye.
const DYES: &[(&str, Rgb)] = &[
    ("white", [232, 234, 234]),
    ("light_gray", [146, 146, 140]),
    ("gray", [66, 70, 74]),
    ("grey", [146, 146, 140]),
    ("dark_grey", [66, 70, 74]),
    ("black", [24, 24, 28]),
    ("brown", [112, 72, 42]),
    ("red", [162, 42, 36]),
    ("orange", [236, 118, 24]),
    ("yellow", [244, 198, 44]),
    ("lime", [112, 184, 30]),
    ("green", [86, 120, 32]),
    ("dark_green", [56, 92, 28]),
    ("cyan", [24, 136, 146]),
    ("light_blue", [62, 174, 216]),
    ("blue", [54, 58, 158]),
    ("purple", [122, 44, 172]),
    ("violet", [122, 44, 172]),
    ("magenta", [188, 70, 180]),
    ("pink", [236, 142, 172]),
];
const DYED: [&str; 7] = ["wool", "carpet", "concrete", "terracotta", "bed", "banner", "shulker"];
const WOODS: [&str; 8] =
    ["oak", "poplar", "spruce", "birch", "jungle", "acacia", "mangrove", "cherry"];
const WATER: Rgb = [46, 98, 186];
const WOOD: Rgb = [164, 126, 76];

/// A guess is slow, and every mapblock asks again. These limits keep the cache under 40 MiB.
const MAX_REMEMBERED: usize = 1 << 17;
const MAX_REMEMBERED_BYTES: usize = 200;

/// The colours that have been guessed. Threads may share it.
#[derive(Default)]
pub(super) struct Colours {
    known: RwLock<HashMap<Name, Option<Rgb>>>,
    /// By the user.
    given: HashMap<Name, Rgb>,
}

impl Colours {
    pub(super) fn new(given: HashMap<Name, Rgb>) -> Colours {
        Colours { given, known: RwLock::default() }
    }

    /// The colour of each name; `None` for what cannot be seen.
    pub(super) fn of(&self, names: &[Name]) -> Vec<Option<Rgb>> {
        let known = self.known.read();
        let found = Vec::from_iter(names.iter().map(|name| known.get(name).copied()));
        drop(known);
        let colours = found.into_iter().zip(names);
        colours.map(|(found, name)| found.unwrap_or_else(|| self.add(name))).collect()
    }

    fn add(&self, name: &Name) -> Option<Rgb> {
        let given = self.given.get(name.as_bytes()).or(self.given.get(block_of(name.as_bytes())));
        // Some files give air a colour, and mean it to be seen through.
        let colour = guess(name).map(|guessed| given.copied().unwrap_or(guessed));
        let mut known = self.known.write();
        if known.len() < MAX_REMEMBERED && name.as_bytes().len() <= MAX_REMEMBERED_BYTES {
            known.insert(name.clone(), colour);
        }
        colour
    }
}

fn guess(name: &Name) -> Option<Rgb> {
    let text = name.to_text();
    // Without the properties, or `waterlogged=false` would be water.
    let text = split_state(&text).0;
    let node = text.rsplit(':').next().unwrap_or("");
    let is_minecraft = text.starts_with("minecraft:");
    if matches!(node, "air" | "ignore")
        || node.ends_with("_air")
        || is_minecraft && matches!(node, "barrier" | "light" | "structure_void")
    {
        return None;
    }
    let has = |words: &[&str]| words.iter().any(|word| text.contains(word));
    let dye = DYES.iter().find(|(dye, _)| node.starts_with(dye)).filter(|_| has(&DYED));
    let known = dye
        .map(|dye| dye.1)
        .or(first_in(MINECRAFT, node).filter(|_| is_minecraft))
        .or(first_in(BY_WORD, node))
        .or(first_in(BY_WORD, text))
        .or((is_minecraft && has(&WOODS)).then_some(WOOD));
    let [r, g, b, ..] = text.bytes().fold(0, |key, byte| mix(key, byte.into())).to_le_bytes();
    Some(known.unwrap_or([r, g, b].map(|channel| 70 + channel / 2)))
}

fn first_in(words: &[(&str, Rgb)], text: &str) -> Option<Rgb> {
    words.iter().find(|(word, _)| text.contains(word)).map(|(_, colour)| *colour)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_names_of_a_large_game_are_guessed_only_once() {
        let names = Vec::from_iter((0..20_000).map(|number| Name::from(format!("mod:n{number}"))));
        let colours = Colours::default();
        assert_eq!(colours.of(&names), Vec::from_iter(names.iter().map(guess)));
        // A second guess would not give this.
        colours.known.write().values_mut().for_each(|colour| *colour = Some([1, 2, 3]));
        assert!(colours.of(&names).iter().all(|colour| *colour == Some([1, 2, 3])));
    }
}
