#![doc = include_str!("../docs/rust.md")]
#![forbid(unsafe_code)]

mod api;
mod autoregression;
mod block_scale;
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
