//! The caller's rows in the order of the regression: one unit after the other, each in time order.

use ndarray::{Array1, ArrayView1};

use crate::data::{Calendar, Timeline, checked_column, starts_among};
use crate::error::{Error, Input, Result};

pub(super) struct Stack {
    /// The caller's row at each place; `None` without units, since one series is in order already.
    order: Option<Vec<usize>>,
    ticks: Vec<f64>,
    unit_starts: Vec<usize>,
    /// The rows that start a unit or follow a long gap.
    starts: Vec<usize>,
    calendar: Calendar,
}

impl Stack {
    pub fn new(
        rows: usize,
        time: Option<ArrayView1<'_, f64>>,
        entity: Option<ArrayView1<'_, usize>>,
        calendar: Calendar,
    ) -> Result<Self> {
        let time = time.map(|time| checked_column(time, Input::Time, rows)).transpose()?;
        let (mut order, mut calendar) = (Vec::from_iter(0..rows), calendar.checked(rows)?);
        if let Some(entity) = entity {
            if entity.len() != rows {
                return Err(Error::LengthMismatch {
                    input: Input::Entity,
                    rows: entity.len(),
                    expected: rows,
                });
            }
            let tick = |row: usize| time.as_ref().map_or(0.0, |time| time[row]);
            order.sort_by(|&a, &b| entity[a].cmp(&entity[b]).then(tick(a).total_cmp(&tick(b))));
            calendar = calendar.take(&order);
        }
        let (mut ticks, mut unit_starts, mut starts) = (Vec::new(), Vec::new(), Vec::new());
        for unit in order.chunk_by(|&a, &b| entity.is_none_or(|entity| entity[a] == entity[b])) {
            let tick =
                |(nth, &row): (usize, &usize)| time.as_ref().map_or(nth as f64, |time| time[row]);
            let own =
                Timeline::of_ticks(Array1::from_iter(unit.iter().enumerate().map(tick)).view())?;
            unit_starts.push(ticks.len());
            starts.extend(own.segments().iter().map(|rows| ticks.len() + rows.start));
            ticks.extend(own.ticks());
        }
        Ok(Self { order: entity.map(|_| order), ticks, unit_starts, starts, calendar })
    }

    pub fn arrange(&self, columns: &mut [Vec<f64>]) {
        if let Some(order) = &self.order {
            for column in columns {
                *column = order.iter().map(|&row| column[row]).collect();
            }
        }
    }

    /// The rows that have `skipped` earlier ones in their segment.
    pub fn rows_after(&self, skipped: usize) -> Vec<usize> {
        self.rows_between(skipped, 0)
    }

    /// Those that have this many `earlier` and `later` ones.
    pub fn rows_between(&self, earlier: usize, later: usize) -> Vec<usize> {
        let ends = self.starts[1..].iter().copied().chain([self.ticks.len()]);
        let inner = |(&start, end): (&usize, usize)| start + earlier..end.saturating_sub(later);
        self.starts.iter().zip(ends).flat_map(inner).collect()
    }

    /// The timeline of some of the `rows`.
    pub fn timeline(&self, rows: &[usize]) -> Result<Timeline> {
        let ticks = Array1::from_iter(rows.iter().map(|&row| self.ticks[row]));
        Timeline::of_units(
            ticks.view(),
            &starts_among(&self.starts, rows),
            &starts_among(&self.unit_starts, rows),
            self.calendar.take(rows),
        )
    }
}
