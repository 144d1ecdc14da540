//! Finds out which world a Luanti process runs, in the order in which Luanti chooses it:
//! `--worldname`, a path on the command line, `map-dir` in its settings, or else its only world.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::platform::{FileId, Process};

use super::MAP_FILE;
use crate::luanti::Settings;
use crate::luanti::settings::WORLD_MT;

/// The last is a fork that has the same worlds and command line.
const PROGRAMS: [&str; 3] = ["luanti", "minetest", "multicraft"];
/// The options that a value follows.
const VALUED: &str = "address config color gameid logfile map-dir migrate migrate-auth \
    migrate-mod-storage migrate-players name password password-file port test-module world \
    worldlist worldname";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    /// It was started on this world.
    Here,
    /// It was started on another.
    Elsewhere,
    /// It is the game with its menu, and shows its world by the files that it has open.
    Menu,
    Unclear,
}

/// The world that a job is about.
pub(super) struct World {
    path: PathBuf,
    folder: Option<FileId>,
    map: Option<FileId>,
}

/// A process of the server, or of the game, which can be one too.
pub(super) struct Luanti<'a> {
    process: &'a Process,
    line: CommandLine,
    is_dedicated: bool,
}

struct CommandLine {
    program: PathBuf,
    /// A flag has an empty value, and a word that follows no option an empty name.
    options: Vec<(String, OsString)>,
}

impl World {
    pub(super) fn new(folder: Option<&Path>, map: Option<&Path>) -> World {
        let id = |path: Option<&Path>| FileId::of(path?).ok();
        let path = folder.or(map).map(Path::to_owned).unwrap_or_default();
        World { path, folder: id(folder), map: id(map) }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    fn is_at(&self, folder: &Path) -> bool {
        self.folder.as_ref().is_some_and(|own| own.is_at(folder))
            || self.map.as_ref().is_some_and(|own| own.is_at(&folder.join(MAP_FILE)))
    }
}

impl<'a> Luanti<'a> {
    pub(super) fn of(process: &'a Process) -> Option<Luanti<'a>> {
        let name = process.holder().program.to_lowercase();
        let rest = PROGRAMS.iter().find_map(|program| name.strip_prefix(program))?;
        let is_server = rest.trim_start_matches('-').starts_with("server");
        // As `luanti.bin` and `luanti-5.12` are the game, but `minetestmapper` is not.
        let is_game = !rest.trim_start_matches('-').starts_with(char::is_alphabetic);
        let line = CommandLine::parse(process.arguments()).filter(|_| is_server || is_game)?;
        let is_dedicated = is_server || line.value("server").is_some();
        Some(Luanti { process, line, is_dedicated })
    }

    pub(super) fn verdict(&self, world: &World) -> Verdict {
        if !self.is_dedicated {
            let could_be_here = !self.process.can_be_inspected()
                && (self
                    .line
                    .world()
                    .is_some_and(|path| self.at(path, world) != Verdict::Elsewhere)
                    || self.among_its_worlds(world, None) != Verdict::Elsewhere);
            return if could_be_here { Verdict::Unclear } else { Verdict::Menu };
        }
        let has_a_map = || self.process.open_files().any(|open| open.name() == MAP_FILE);
        match self.by_its_start(world) {
            // Had it been this world's map, that would have been the sign.
            Verdict::Unclear if has_a_map() => Verdict::Elsewhere,
            verdict => verdict,
        }
    }

    fn by_its_start(&self, world: &World) -> Verdict {
        if let Some(name) = self.line.value("worldname").filter(|name| !name.is_empty()) {
            return self.among_its_worlds(world, Some(name));
        }
        if let Some(path) = self.line.world() {
            return self.at(path, world);
        }
        let Some(settings) = self.settings() else { return Verdict::Unclear };
        match settings.whole_value("map-dir").filter(|path| !path.is_empty()) {
            Some(path) => self.at(Path::new(path), world),
            None => self.among_its_worlds(world, None),
        }
    }

    fn at(&self, path: &Path, world: &World) -> Verdict {
        let path = path.parent().filter(|_| path.ends_with(WORLD_MT)).unwrap_or(path);
        let Some(folder) = self.process.resolve(path) else { return Verdict::Unclear };
        // Through a container's root, a link to an absolute path leads astray.
        let is_sure = || self.process.can_be_inspected() && folder.exists();
        if world.is_at(&folder) {
            Verdict::Here
        } else if is_sure() || self.process.shares_mounts() {
            Verdict::Elsewhere
        } else {
            Verdict::Unclear
        }
    }

    /// For a process that took the world with this name, or else the only one that it found.
    fn among_its_worlds(&self, world: &World, name: Option<&OsStr>) -> Verdict {
        let is_named = |folder: &Path| name.is_none_or(|name| name_of(folder) == name);
        let mut worlds = self.worlds();
        worlds.retain(|folder| is_named(folder));
        let here = worlds.iter().filter(|folder| world.is_at(folder)).count();
        match (here, worlds.len() - here) {
            (1.., 0) => Verdict::Here,
            (0, 1..) if self.process.can_be_inspected() || self.process.shares_mounts() => {
                Verdict::Elsewhere
            }
            (0, 0) if fs::canonicalize(&world.path).is_ok_and(|own| !is_named(&own)) => {
                Verdict::Elsewhere
            }
            _ => Verdict::Unclear,
        }
    }

    /// The worlds in the folders that it searches.
    fn worlds(&self) -> Vec<PathBuf> {
        let listed = self.variable("WORLD_PATH").unwrap_or_default();
        let usual = self.user_folders().into_iter().map(|folder| folder.join("worlds"));
        let folders = env::split_paths(&listed).filter(|it| it != Path::new("")).chain(usual);
        let entries =
            folders.filter_map(|folder| fs::read_dir(self.process.resolve(&folder)?).ok());
        let paths = entries.flatten().flatten().map(|entry| entry.path());
        paths.filter(|path| path.join(WORLD_MT).is_file()).collect()
    }

    /// Where its worlds and settings may be. Some builds keep them beside their `bin` folder.
    fn user_folders(&self) -> Vec<PathBuf> {
        let program = self.process.program_path().unwrap_or_else(|| self.line.program.clone());
        let in_place = program.parent().and_then(Path::parent).map(Path::to_owned);
        let in_home = || Some(self.process.home()?.join(".minetest"));
        let own = self.variable("USER_PATH").map(PathBuf::from).or_else(in_home);
        own.into_iter().chain(in_place).collect()
    }

    /// `None` if they cannot be read.
    fn settings(&self) -> Option<Settings> {
        let usual = || self.user_folders().into_iter().map(|it| it.join("minetest.conf")).collect();
        let named = self.line.value("config");
        let paths: Vec<PathBuf> = named.map_or_else(usual, |path| vec![path.into()]);
        match paths.iter().filter_map(|path| self.process.resolve(path)).find(|it| it.is_file()) {
            Some(path) => Settings::read(&path).ok(),
            None => named.is_none().then(Settings::default),
        }
    }

    fn variable(&self, name: &str) -> Option<OsString> {
        ["LUANTI", "MINETEST"].iter().find_map(|of| self.process.variable(&format!("{of}_{name}")))
    }
}

impl CommandLine {
    fn parse(arguments: Vec<OsString>) -> Option<CommandLine> {
        let mut words = arguments.into_iter();
        let mut line = CommandLine { program: words.next()?.into(), options: Vec::new() };
        while let Some(word) = words.next() {
            let option = match word.to_str().and_then(|word| word.strip_prefix("--")) {
                Some(name) if VALUED.split(' ').any(|valued| valued == name) => {
                    (name.to_owned(), words.next().unwrap_or_default())
                }
                Some(flag) => (flag.to_owned(), OsString::new()),
                None => (String::new(), word),
            };
            line.options.push(option);
        }
        Some(line)
    }

    /// The last one counts, as after Debian's script, which puts its own `--config` first.
    fn value(&self, name: &str) -> Option<&OsStr> {
        self.options.iter().rfind(|option| option.0 == name).map(|option| &*option.1)
    }

    fn world(&self) -> Option<&Path> {
        let nameless = || self.options.iter().find(|it| it.0.is_empty()).map(|it| &*it.1);
        let path = self.value("world").or(self.value("map-dir")).or_else(nameless);
        path.filter(|path| !path.is_empty()).map(Path::new)
    }
}

/// What `--worldname` calls a world.
fn name_of(folder: &Path) -> OsString {
    let settings = Settings::read(&folder.join(WORLD_MT)).unwrap_or_default();
    let own = settings.whole_value("world_name").map(OsStr::new);
    own.or(folder.file_name()).unwrap_or_default().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_world_is_the_one_that_luanti_would_take() {
        for (line, world) in [
            ("s --world a --world b", Some("b")),
            ("s c --map-dir b --world a", Some("a")),
            ("s c --map-dir b", Some("b")),
            ("s --config x --quiet c d", Some("c")),
            ("s --logfile --world --port 1", None),
            ("s --world", None),
        ] {
            let line = CommandLine::parse(line.split(' ').map(OsString::from).collect()).unwrap();
            assert_eq!(line.world(), world.map(Path::new));
        }
    }
}
