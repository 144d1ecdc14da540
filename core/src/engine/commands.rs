//! Chat commands for admins.

use std::fmt::Write;
use std::time::Duration;

use super::Engine;
use crate::rules::nearest;
use crate::{ChunkId, Name};

/// A chat command that [`Engine::command`] knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Command {
    /// Its name, without the slash.
    pub name: &'static str,
    /// What follows the name.
    pub arguments: &'static str,
    /// What it does.
    pub description: &'static str,
    /// Whether the host should let only admins run it.
    pub needs_admin: bool,
}

const fn command(name: &'static str, description: &'static str, needs_admin: bool) -> Command {
    Command {
        name,
        arguments: if needs_admin { "LABEL [KEY]" } else { "" },
        description,
        needs_admin,
    }
}

impl Command {
    /// Every command, for a host's help text.
    pub const ALL: &[Command] = &[
        command(
            "shepherd_status",
            "Shows the tracked chunks, the queue and each worker's times",
            false,
        ),
        command("chunk_labels", "Shows the key and the labels of your chunk", false),
        command("chunk_label_add", "Adds a label to your chunk, or to the one with that key", true),
        command(
            "chunk_label_remove",
            "Removes a label from your chunk, or from the one with that key",
            true,
        ),
        command("registered_labels", "Lists the tags", false),
    ];

    /// The command that a chat line starts with, with or without its slash.
    pub fn of(line: &str) -> Option<Command> {
        let word = line.split_whitespace().next()?;
        Command::ALL
            .iter()
            .copied()
            .find(|command| command.name == word.strip_prefix('/').unwrap_or(word))
    }
}

impl Engine {
    /// Runs a chat line for a caller at `position`, and returns the text to show; `None` if the line
    /// is no command of ours. Ask [`Command::of`] first whether it needs an admin.
    pub fn command(&mut self, line: &str, position: [f64; 3]) -> Option<String> {
        let command = Command::of(line)?;
        let words: Vec<&str> = line.split_whitespace().skip(1).collect();
        let here = self.world.chunk_grid().chunk_at(position).map_err(|error| error.to_string());
        let reply = match (command.name, &words[..]) {
            ("shepherd_status", []) => Ok(self.status()),
            ("registered_labels", []) => {
                Ok(format!("Registered labels: {}", Vec::from_iter(self.world.tags()).join(", ")))
            }
            ("chunk_labels", []) => here.map(|chunk| self.describe_labels(chunk)),
            (_, [tag, key @ ..]) if command.needs_admin && key.len() <= 1 => {
                let keyed = key
                    .first()
                    .map(|key| key.parse::<ChunkId>().map_err(|error| error.to_string()));
                keyed.unwrap_or(here).and_then(|chunk| {
                    self.edit_label(chunk, tag, command.name == "chunk_label_add")
                })
            }
            _ => {
                return Some(
                    format!("Usage: /{} {}", command.name, command.arguments).trim_end().to_owned(),
                );
            }
        };
        Some(reply.unwrap_or_else(|why| format!("Refused: {why}")))
    }

    fn status(&self) -> String {
        let stats = self.stats();
        let mut text = format!(
            "Tracked chunks: {}\nQueue length: {}",
            stats.tracked_chunks, stats.queue_length
        );
        if stats.paused {
            text.push_str("\nWorkers are paused, because the last commit failed.");
        }
        for worker in stats.workers {
            let time = worker.visit_time;
            let [min, median, mean, max] =
                [time.min, time.median, time.mean, time.max].map(|t| t.as_secs_f64() * 1e3);
            let _ = write!(
                text,
                "\n{}{}: {} visits, {} cells changed; ms a visit: min {min:.3}, median {median:.3}, mean {mean:.3}, max {max:.3}",
                Name::from(&worker.name),
                if worker.enabled { "" } else { " (disabled)" },
                worker.visits,
                worker.cells_changed,
            );
        }
        text
    }

    fn describe_labels(&self, chunk: ChunkId) -> String {
        let age = |time| Duration::as_secs(&self.world.time().since(time));
        let labels = self.world.labels(chunk).into_iter();
        let labels: Vec<_> = labels
            .map(|label| format!("{} ({} s old)", Name::from(label.name), age(label.time)))
            .collect();
        let labels = if labels.is_empty() { "no labels".to_owned() } else { labels.join(", ") };
        format!("Chunk {} {chunk}: {labels}", chunk.key())
    }

    fn edit_label(&mut self, chunk: ChunkId, tag: &str, add: bool) -> Result<String, String> {
        if !self.world.tags().any(|known| known == tag) {
            let hint =
                nearest(tag, self.world.tags()).map(|near| format!("; did you mean {near:?}?"));
            return Err(format!("the tag {tag:?} is not registered{}", hint.unwrap_or_default()));
        }
        let key = chunk.key();
        let done = if add {
            self.world.add_label(chunk, tag).map(|()| format!("Added {tag} to chunk {key}"))
        } else {
            self.world.remove_label(chunk, tag).map(|had| {
                if had {
                    format!("Removed {tag} from chunk {key}")
                } else {
                    format!("Chunk {key} has no label {tag}")
                }
            })
        };
        done.map_err(|error| error.to_string())
    }
}
