//! The settings of a test.

use super::window::Window;
use crate::error::{Result, require};
use crate::inference::statistic::Statistic;
use crate::limits::MAX_DRAWS;
use crate::runtime::Runtime;

/// The settings of a test. The defaults need no tuning.
///
/// ```
/// use dgcm::{Options, Statistic};
///
/// let options = Options { statistic: Statistic::Scan, alpha: 0.01, ..Options::default() };
/// assert!(options.validate().is_ok());
/// ```
#[derive(Clone, Debug)]
pub struct Options {
    /// Which sums of the products are compared.
    pub statistic: Statistic,
    /// The order p of the norm over the products, from 2 to infinity (the default).
    pub norm: f64,
    /// How the window is chosen.
    pub window: Window,
    /// Whether the regression searches for terms. Off, it fits only lines and the hints.
    pub search: bool,
    /// Whether each residual is divided by its local scale, and a persistent one is also tested
    /// through its shocks. On by default; off, steps 3 to 10 are the paper's.
    pub standardize: bool,
    /// The number of bootstrap draws; 4,999 by default.
    pub draws: usize,
    /// The level of the test, and one minus that of the confidence intervals; 0.05 by default.
    pub alpha: f64,
    /// The seed of the draws.
    pub seed: u64,
    /// Whether a walk of few dimensions may merge small steps. On by default: the draws then cost
    /// the same for any number of rows, and 100,000 of them cannot tell the two laws apart.
    pub merge_steps: bool,
    /// Threads, vector instructions and interruption.
    pub runtime: Runtime,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            statistic: Statistic::default(),
            norm: f64::INFINITY,
            window: Window::default(),
            search: true,
            standardize: true,
            draws: 4999,
            alpha: 0.05,
            seed: 0,
            merge_steps: true,
            runtime: Runtime::default(),
        }
    }
}

impl Options {
    /// Checks every setting that does not depend on the data.
    ///
    /// # Errors
    /// [`Error::InvalidOption`](crate::Error::InvalidOption), naming the setting.
    pub fn validate(&self) -> Result<()> {
        let Self { norm, alpha, draws, .. } = *self;
        require(norm >= 2.0, "norm", "at least 2, or infinite", norm)?;
        require(
            (1e-300..1.0).contains(&alpha),
            "alpha",
            "above 0 and below 1, such as 0.05",
            alpha,
        )?;
        let expected = format_args!("between 1 and {MAX_DRAWS}");
        require((1..=MAX_DRAWS).contains(&draws), "draws", expected, draws)
    }
}
