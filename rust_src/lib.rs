#![doc = include_str!("../docs/rust.md")]
#![forbid(unsafe_code)]

mod api;
mod data;
mod error;
mod inference;
pub mod limits;
mod math;
#[cfg(feature = "python")]
mod python;
mod regression;
mod runtime;

pub use ndarray;

pub use crate::api::{
    EffectReport, Given, GrangerReport, Lags, Report, StabilityReport, covariance_factors,
    estimate_effect, estimate_responses, granger_test, independence_test, residual_test,
    stability_test,
};
pub use crate::data::{Calendar, Code, CodeKind};
pub use crate::error::{Error, Input, Result};
pub use crate::inference::{Change, ChangeKind, CurvePoint, Date, Regime, Slope, Stability};
pub use crate::inference::{
    Effect, Episode, MixedLink, Options, Outcome, Pair, Statistic, Unit, Window,
};
pub use crate::regression::{Finding, Hints, rows_needed};
pub use crate::runtime::{Instructions, Runtime};
