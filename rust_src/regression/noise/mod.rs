//! What is left after the terms: its memory, and its size over time and over the covariates.

mod autoregression;
mod scale;

pub(super) use self::autoregression::{Autoregression, LaggedProduct};
pub(super) use self::scale::local_weights;
