//! Whether a worker can write in a mapblock, told from a few facts about it and its neighbours.
//!
//! The answer may be a false yes, and is never a false no. So a job need build no leaf where it is no.

use voxherd_kernels::Offset;
use voxherd_storage::NodeId;

use super::{CompiledWorker, Executor};

/// What a mapblock holds, at most.
#[derive(Clone, Copy, Debug)]
pub struct Outlook<'a> {
    /// Its nodes, or `None` if it may hold any.
    pub nodes: Option<&'a [NodeId]>,
    /// Its greatest day light + 16 * its greatest night light.
    pub brightest: u8,
}

impl Outlook<'_> {
    /// A mapblock of which nothing is known.
    pub const ANY: Outlook<'static> = Outlook { nodes: None, brightest: u8::MAX };

    pub(super) fn may_hold(self, is_wanted: impl Fn(NodeId) -> bool) -> bool {
        self.nodes.is_none_or(|nodes| nodes.iter().copied().any(is_wanted))
    }
}

impl Executor<'_> {
    /// Whether `worker` may select a cell of the mapblock `own`. `beside` gives the mapblock one step
    /// away, unless none is stored there. Asking is not meeting a node.
    pub fn may_select<'a>(
        &self,
        worker: &CompiledWorker,
        own: Outlook<'a>,
        beside: impl Fn(Offset) -> Option<Outlook<'a>>,
    ) -> bool {
        own.may_hold(|node| worker.is_source(node, self.names))
            && worker.probes.iter().all(|probe| probe.may_hold(self, own, &beside))
    }
}
