//! The caller's rows, checked: their values, their units and their place in time.

mod calendar;
mod columns;
mod panel;
mod spikes;
mod timeline;
mod units;

pub use self::calendar::{Calendar, Code, CodeKind};
pub(crate) use self::columns::{checked_column, checked_columns, checked_series, matrix};
pub(crate) use self::panel::Panel;
pub(crate) use self::spikes::shrink_spikes;
#[cfg(feature = "python")]
pub(crate) use self::spikes::wild_row;
pub(crate) use self::timeline::{Segments, Timeline, starts_among};
pub(crate) use self::units::{Units, autocorrelations};
