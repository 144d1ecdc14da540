//! A node's colour, guessed from its name, since a world does not store its textures.

use voxherd::Name;
use voxherd_kernels::mix;

use crate::memo::Memo;

pub(super) type Rgb = [u8; 3];

/// The first word that occurs in a name gives its colour.
const BY_WORD: &[(&str, Rgb)] = &[
    ("snow", [244, 247, 252]),
    ("waterlily", [60, 130, 60]),
    ("water", [46, 98, 186]),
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
    ("wood", [164, 126, 76]),
    ("plank", [164, 126, 76]),
    ("obsidian", [30, 24, 44]),
    ("cobble", [112, 110, 108]),
    ("stone", [130, 130, 130]),
    ("brick", [152, 80, 66]),
    ("ice", [166, 204, 244]),
];

pub(super) struct Colours(Memo<Option<Rgb>>);

impl Default for Colours {
    fn default() -> Colours {
        Colours(Memo::new())
    }
}

impl Colours {
    /// `None` for what cannot be seen.
    pub(super) fn of(&self, name: &Name) -> Option<Rgb> {
        let Ok(colour) = self.0.get(
            name.as_bytes(),
            || Ok::<_, std::convert::Infallible>(guess(name)),
            |_| true,
        );
        colour
    }
}

fn guess(name: &Name) -> Option<Rgb> {
    let text = name.to_text();
    let node = text.rsplit(':').next().unwrap_or("");
    if matches!(node, "air" | "ignore") || node.ends_with("_air") {
        return None;
    }
    let known = [node, &text]
        .into_iter()
        .find_map(|text| BY_WORD.iter().find(|(word, _)| text.contains(word)));
    let [r, g, b, ..] = text.bytes().fold(0, |key, byte| mix(key, byte.into())).to_le_bytes();
    Some(known.map_or([r, g, b].map(|channel| 70 + channel / 2), |(_, colour)| *colour))
}
