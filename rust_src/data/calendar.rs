//! What the calendar says of each row. The caller knows dates; here they are only codes.

use ndarray::Array2;

use crate::error::{Error, Input, Result, require};

/// A code may have this many levels.
const MOST_LEVELS: usize = 1 << 20;

/// The rows' place in the calendar. The default knows nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Calendar {
    /// The seasons that dates imply, such as a year and a week, in steps.
    pub periods: Vec<f64>,
    /// For each row, its column in the [`Code`]s. A "day" may as well be a week or a month.
    pub days: Vec<u32>,
    /// What is known of each day.
    pub codes: Vec<Code>,
    /// The steps from local midnight to each row; empty unless a day has several rows.
    pub time_of_day: Vec<f64>,
    /// The steps in a day, where there is a `time_of_day`.
    pub steps_in_day: f64,
}

/// One way to sort days, such as by their date or their distance from Easter.
#[derive(Clone, Debug, PartialEq)]
pub struct Code {
    pub(crate) kind: CodeKind,
    pub(crate) levels: Array2<i32>,
    /// One more than the highest level.
    pub(crate) length: usize,
    /// How many neighbouring levels one special stretch may cover, such as 1, 2 or 3 days.
    pub widths: Vec<usize>,
    /// Whether it is known to matter: a count is then always fitted, and a day need not recur.
    pub known: bool,
}

/// How the levels of a [`Code`] act on a series.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CodeKind {
    /// Monday is 0. Both a cycle and special days, and the time of day may depend on it.
    Weekday,
    /// Every level has an effect of its own, like the month.
    Cycle,
    /// A few levels are special, like holidays among dates.
    Days,
    /// The effect is proportional to the level, like a month's working days.
    Count,
    /// The hours by which some region's clocks are ahead, which the series may follow.
    SummerTime,
}

impl Code {
    /// `levels` has a column for each day, and a row for each level that one day may have. A
    /// negative level is none.
    pub fn new(kind: CodeKind, levels: Array2<i32>) -> Self {
        let length =
            levels.iter().max().map_or(0, |&highest| (i64::from(highest) + 1).max(0) as usize);
        Self { kind, levels, length, widths: vec![1], known: false }
    }

    /// Whether `day` has one of the levels from `first` to `last`.
    #[inline(always)]
    pub(crate) fn marks(&self, day: usize, first: usize, last: usize) -> bool {
        let wanted = first as i32..=last as i32;
        (0..self.levels.nrows()).any(|layer| wanted.contains(&self.levels[[layer, day]]))
    }
}

impl Calendar {
    /// Checks it against the number of `rows`, and drops the periods that they cannot show.
    pub(crate) fn checked(mut self, rows: usize) -> Result<Self> {
        self.periods.retain(|period| (2.0..1e15).contains(period));
        let needed = [
            (self.days.len(), !self.codes.is_empty()),
            (self.time_of_day.len(), !self.time_of_day.is_empty()),
        ];
        if let Some(&(found, _)) = needed.iter().find(|&&(found, used)| used && found != rows) {
            return Err(Error::LengthMismatch { input: Input::Time, rows: found, expected: rows });
        }
        let days = self.days.iter().max().map_or(0, |&last| last as usize + 1);
        for Code { levels, length, widths, .. } in &self.codes {
            let whole = levels.nrows() > 0 && levels.ncols() >= days;
            require(whole, "calendar", "coded for every day", levels.ncols())?;
            require(*length <= MOST_LEVELS, "calendar", "coded in at most 2^20 levels", length)?;
            require(!widths.contains(&0), "calendar", "coded with widths from 1", 0)?;
        }
        let timed = self.time_of_day.iter().all(|time| time.is_finite())
            && (self.time_of_day.is_empty() || (2.0..1e15).contains(&self.steps_in_day));
        require(timed, "calendar", "timed in finite steps, two or more a day", self.steps_in_day)?;
        Ok(self)
    }

    /// The calendar of some of the `rows`.
    pub(crate) fn take(&self, rows: &[usize]) -> Self {
        fn pick<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().filter_map(|&row| values.get(row).copied()).collect()
        }
        Self {
            days: pick(&self.days, rows),
            time_of_day: pick(&self.time_of_day, rows),
            ..self.clone()
        }
    }

    /// The numbers of the codes of one `kind`.
    pub(crate) fn codes_of(&self, kind: CodeKind) -> impl Iterator<Item = usize> {
        (0..self.codes.len()).filter(move |&code| self.codes[code].kind == kind)
    }
}
