//! How a computation runs: threads, vector instructions and interruption.

use std::fmt;
use std::sync::Arc;

use fearless_simd::Level;
use rayon::prelude::*;

use crate::error::{Error, Result};

/// A set of vector instructions that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct Instructions {
    name: &'static str,
    level: Level,
}

impl Instructions {
    /// Every set that this processor can run, fastest first. Never empty.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let named = [
            ("avx512", best.as_avx512().map(Level::Avx512)),
            ("avx2", best.as_avx2().map(Level::Avx2)),
            ("sse4.2", best.as_sse4_2().map(Level::Sse4_2)),
            ("sse2", Some(best.as_sse2().map_or(best, Level::Sse2))),
        ];
        #[cfg(target_arch = "aarch64")]
        let named = [("neon", Some(best))];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")))]
        let named = [("portable", Some(best))];
        named.into_iter().filter_map(|(name, level)| Some(Self { name, level: level? })).collect()
    }

    /// The usual name, such as `"avx2"`.
    pub fn name(self) -> &'static str {
        self.name
    }
}

/// Threads, vector instructions and interruption. None of them changes a result.
///
/// The default spreads work over the ambient rayon pool, with the fastest instructions.
#[derive(Clone)]
pub struct Runtime {
    parallel: bool,
    pub(crate) level: Level,
    should_stop: Option<Arc<dyn Fn() -> bool + Send + Sync>>,
}

impl Default for Runtime {
    fn default() -> Self {
        Self { parallel: true, level: Level::new(), should_stop: None }
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runtime")
            .field("parallel", &self.parallel)
            .field("level", &self.level)
            .finish_non_exhaustive()
    }
}

impl Runtime {
    /// Stays on the calling thread and never touches rayon.
    #[must_use]
    pub fn sequential(self) -> Self {
        Self { parallel: false, ..self }
    }

    /// Uses the given instructions.
    #[must_use]
    pub fn with_instructions(self, instructions: Instructions) -> Self {
        Self { level: instructions.level, ..self }
    }

    /// Polls `should_stop` often, and ends with [`Error::Interrupted`] once it returns true.
    #[must_use]
    pub fn stop_when(self, should_stop: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { should_stop: Some(Arc::new(should_stop)), ..self }
    }

    pub(crate) fn checkpoint(&self) -> Result<()> {
        match &self.should_stop {
            Some(should_stop) if should_stop() => Err(Error::Interrupted),
            _ => Ok(()),
        }
    }

    /// The results of `task(0..count)`, in order.
    pub(crate) fn map<T: Send>(
        &self,
        count: usize,
        task: impl Fn(usize) -> Result<T> + Send + Sync,
    ) -> Result<Vec<T>> {
        let task = |index| self.checkpoint().and_then(|()| task(index));
        if self.parallel && count > 1 {
            // Gathered first, so that the error reported does not depend on timing. Short runs
            // keep a delayed thread from holding up the end.
            let results: Vec<_> = (0..count).into_par_iter().with_max_len(4).map(task).collect();
            results.into_iter().collect()
        } else {
            (0..count).map(task).collect()
        }
    }
}
