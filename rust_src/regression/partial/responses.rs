//! Local projections: the slope of a later Y on X, given Z and their past.
//!
//! The present Y chooses the terms for every horizon. The later noise overlaps from row to row,
//! and would pass for waves and breaks. It also holds X's later moves, so it is never filtered.

use super::series::Series;
use super::{Partial, in_standard_units, standardized};
use crate::data::Units;
use crate::error::{Error, Input, Result};
use crate::regression::panel::{Columns, Setting, partial_of_panel};
use crate::regression::rows_needed;

pub(crate) struct Responses {
    /// X and Y in standard units.
    columns: Columns,
    x_units: Units,
    /// A panel's effects hold only for its own rows, so it is fitted anew at each horizon.
    series: Option<Series>,
}

impl Responses {
    /// `columns` holds one X and the present Y, and the past in Z.
    pub fn new(mut columns: Columns, longest: usize, setting: Setting<'_>) -> Result<Self> {
        let units = in_standard_units(&mut columns)?;
        let series = || Series::new(&columns, units, Some(longest), setting);
        let series = setting.timeline.panel().is_none().then(series).transpose()?;
        Ok(Self { columns, x_units: units[0], series })
    }

    /// `later` is Y that many steps `ahead`, with NaN on the rows that are left out.
    pub fn at(&self, ahead: usize, later: &[f64], setting: Setting<'_>) -> Result<Partial> {
        let Columns { tested, z, lags, .. } = &self.columns;
        let kept = Vec::from_iter((0..later.len()).filter(|&row| !later[row].is_nan()));
        let needed = rows_needed(z.len());
        if kept.len() < needed {
            return Err(Error::TooFewRows { rows: kept.len(), needed });
        }
        let take = |values: &[f64]| Vec::from_iter(kept.iter().map(|&row| values[row]));
        let (x, mut y) = (take(&tested[0]), take(later));
        let y_units = standardized(&mut y, [&x[..]].into_iter(), Input::Y)?;
        let units = [self.x_units, y_units];
        if let Some(series) = &self.series {
            return series.response(ahead, (&y, y_units), &kept, setting)?.in_units(units);
        }
        let timeline = &setting.timeline.take(&kept)?;
        let panel = timeline.panel().ok_or(Error::OneUnitLeft)?;
        let columns = Columns {
            tested: vec![x, y, take(&tested[1])],
            x_columns: 1,
            z: z.iter().map(|z| take(z)).collect(),
            lags: [&[lags[0], lags[1] - ahead as i64], &lags[1..]].concat(),
        };
        let setting = Setting { timeline, ..setting };
        partial_of_panel(columns, units, Some(ahead), panel, setting)?.in_units(units)
    }
}
