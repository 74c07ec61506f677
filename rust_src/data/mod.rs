//! The caller's rows, checked: their values, their units and their place in time.

mod calendar;
mod columns;
mod timeline;
mod units;

pub use self::calendar::{Calendar, Code, CodeKind};
pub(crate) use self::columns::{checked_column, checked_columns};
pub(crate) use self::timeline::{Segments, Timeline};
pub(crate) use self::units::{Units, autocorrelations};
