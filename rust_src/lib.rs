#![doc = include_str!("../docs/rust.md")]

mod api;
mod autoregression;
mod block_variance;
mod bootstrap;
mod calibration;
mod columns;
mod effect;
mod error;
mod inflation;
pub mod limits;
mod numeric;
mod options;
mod outcome;
mod procedure;
mod products;
#[cfg(feature = "python")]
mod python;
mod runtime;
mod scale;
mod sieve;
mod spectrum;
mod statistic;
mod tail;
mod window;

pub use ndarray;

pub use crate::api::{Given, Report, covariance_factors, independence_test, residual_test};
pub use crate::effect::Effect;
pub use crate::error::{Error, Input, Result};
pub use crate::options::Options;
pub use crate::outcome::{Episode, Outcome, Pair};
pub use crate::runtime::{Instructions, Runtime};
pub use crate::sieve::{Finding, Hints, rows_needed};
pub use crate::statistic::Statistic;
pub use crate::window::Window;

pub(crate) fn knob(name: &'static str, default: f64) -> f64 {
    static KNOBS: std::sync::LazyLock<Vec<(String, f64)>> = std::sync::LazyLock::new(|| {
        std::env::vars().filter_map(|(k, v)| Some((k.strip_prefix("K_")?.to_string(), v.parse().ok()?))).collect()
    });
    KNOBS.iter().find(|k| k.0 == name).map_or(default, |k| k.1)
}
