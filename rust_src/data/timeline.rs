//! Where each row sits in time.

use std::ops::Range;
use std::sync::Arc;

use ndarray::{Array1, ArrayView1};

use super::calendar::Calendar;
use super::columns::checked_column;
use super::panel::Panel;
use crate::error::{Input, Result, require};

/// A gap of more than this many typical ones starts a segment.
const LONG_GAP: f64 = 5.0;
/// Beyond this, a double cannot tell neighbouring steps apart.
const MOST_STEPS: f64 = 1e15;

/// The time of each row, counted in steps, and what is known of the calendar.
#[derive(Debug)]
pub(crate) struct Timeline {
    ticks: Vec<f64>,
    segments: Segments,
    calendar: Arc<Calendar>,
    /// With several units, the ticks only number the rows, and this knows their times.
    panel: Option<Arc<Panel>>,
}

/// Runs of rows with no long gap. No lag or filter reaches from one into another.
#[derive(Clone, Debug)]
pub(crate) struct Segments {
    /// The first row of each, then the number of rows.
    edges: Arc<[usize]>,
}

impl Segments {
    pub fn one(rows: usize) -> Self {
        Self { edges: [0, rows].into() }
    }

    /// With a new one at each of the rows `starts`.
    pub fn from_starts(starts: &[usize], rows: usize) -> Result<Self> {
        let edges = [&[0], starts, &[rows]].concat();
        let ordered = edges.is_sorted_by(|a, b| a < b);
        require(ordered, "segment_starts", "increasing row numbers", format_args!("{starts:?}"))?;
        Ok(Self { edges: edges.into() })
    }

    pub fn iter(&self) -> impl Iterator<Item = Range<usize>> {
        self.starting_with(0)
    }

    /// The segment that holds `row`, and all later ones.
    pub fn starting_with(&self, row: usize) -> impl Iterator<Item = Range<usize>> {
        let first = self.edges.partition_point(|&edge| edge <= row) - 1;
        self.edges[first..].windows(2).map(|edge| edge[0]..edge[1])
    }
}

impl Timeline {
    /// One unbroken series, one step a row.
    pub fn of_rows(rows: usize) -> Self {
        Self {
            ticks: (0..rows).map(|row| row as f64).collect(),
            segments: Segments::one(rows),
            calendar: Arc::default(),
            panel: None,
        }
    }

    /// Rows at `ticks`, with a new segment after every long gap.
    pub fn of_ticks(ticks: ArrayView1<'_, f64>) -> Result<Self> {
        let gaps: Vec<f64> = ticks.iter().zip(ticks.iter().skip(1)).map(|(a, b)| b - a).collect();
        let typical = match gaps.len() {
            0 => 0.0,
            count => *gaps.clone().select_nth_unstable_by(count / 2, f64::total_cmp).1,
        };
        let long = (1..).zip(gaps).filter(|&(_, gap)| gap > LONG_GAP * typical);
        Self::new(ticks, &long.map(|(row, _)| row).collect::<Vec<_>>())
    }

    /// Rows at `ticks`, with a new segment at each of the rows `starts`.
    pub fn new(ticks: ArrayView1<'_, f64>, starts: &[usize]) -> Result<Self> {
        let ticks = checked_column(ticks, Input::Time, ticks.len())?;
        require(!ticks.is_empty(), "time", "at least one row long", "none")?;
        require(ticks.is_sorted(), "time", "in increasing order", "a step back")?;
        let segments = Segments::from_starts(starts, ticks.len())?;
        let timeline = Self { ticks, segments, calendar: Arc::default(), panel: None };
        let span = timeline.span();
        require(span <= MOST_STEPS, "time", "counted in steps, at most 1e15 of them", span)?;
        Ok(timeline)
    }

    /// Rows at `ticks`, with a new segment at each of `starts`. Among those, `unit_starts` begin
    /// another unit, whose times start again.
    pub fn of_units(
        ticks: ArrayView1<'_, f64>,
        starts: &[usize],
        unit_starts: &[usize],
        calendar: Calendar,
    ) -> Result<Self> {
        if unit_starts.is_empty() {
            return Self::new(ticks, starts)?.with_calendar(calendar);
        }
        let ticks = checked_column(ticks, Input::Time, ticks.len())?;
        Ok(Self {
            segments: Segments::from_starts(starts, ticks.len())?,
            panel: Some(Panel::new(&ticks, unit_starts, calendar)?.into()),
            ..Self::of_rows(ticks.len())
        })
    }

    /// Some of its `rows`, in order.
    pub fn take(&self, rows: &[usize]) -> Result<Self> {
        let starts = starts_among(&self.segments.edges, rows);
        let Some(panel) = &self.panel else {
            let ticks = Array1::from_iter(rows.iter().map(|&row| self.ticks[row]));
            return Self::of_units(ticks.view(), &starts, &[], self.calendar.take(rows));
        };
        let periods = Vec::from_iter(rows.iter().map(|&row| panel.period[row]));
        let ticks = Array1::from_iter(periods.iter().map(|&at| panel.periods.ticks[at]));
        let units = starts_among(&Vec::from_iter(panel.units.iter().map(|unit| unit.start)), rows);
        Self::of_units(ticks.view(), &starts, &units, panel.periods.calendar.take(&periods))
    }

    pub fn panel(&self) -> Option<&Arc<Panel>> {
        self.panel.as_ref()
    }

    pub fn with_calendar(self, calendar: Calendar) -> Result<Self> {
        Ok(Self { calendar: calendar.checked(self.rows())?.into(), ..self })
    }

    pub fn calendar(&self) -> &Arc<Calendar> {
        &self.calendar
    }

    pub fn rows(&self) -> usize {
        self.ticks.len()
    }

    pub fn ticks(&self) -> &[f64] {
        &self.ticks
    }

    /// How far the last row is from the first.
    pub fn span(&self) -> f64 {
        self.ticks[self.rows() - 1] - self.ticks[0]
    }

    pub fn segments(&self) -> &Segments {
        &self.segments
    }
}

/// Where the runs that begin at `starts` begin among some of the `rows`, but for the first.
pub(crate) fn starts_among(starts: &[usize], rows: &[usize]) -> Vec<usize> {
    let mut kept =
        Vec::from_iter(starts.iter().map(|start| rows.partition_point(|row| row < start)));
    kept.dedup();
    kept.retain(|start| (1..rows.len()).contains(start));
    kept
}

#[cfg(test)]
mod tests {
    use ndarray::aview1;

    use super::*;

    #[test]
    fn only_a_long_gap_starts_a_segment() {
        let ticks = aview1(&[3.0, 4.0, 5.0, 8.0, 9.0, 30.0, 31.0]);
        let timeline = Timeline::of_ticks(ticks).unwrap();
        assert_eq!(timeline.segments().iter().collect::<Vec<_>>(), [0..5, 5..7]);
        assert_eq!(timeline.span(), 28.0);
    }

    #[test]
    fn disorder_is_refused() {
        assert!(Timeline::of_ticks(aview1(&[1.0, 0.0])).is_err());
        for starts in [&[0][..], &[3], &[2, 1]] {
            assert!(Timeline::new(aview1(&[0.0, 1.0, 2.0]), starts).is_err());
        }
    }
}
