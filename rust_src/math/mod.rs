//! Numerical tools that know nothing of time series or tests.

pub(crate) mod distributions;
pub(crate) mod spectrum;
pub(crate) mod sums;
pub(crate) mod sweep;
