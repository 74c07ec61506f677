//! Step 3: the products of residuals whose means are zero under the null.

use crate::error::{Error, Input, Result, require};
use crate::limits::{MIN_ROWS, check_size};
use crate::math::sums::{binary_unit, largest_magnitude, window_sums};
use crate::regression::{Absorbed, Residual};

/// What is tested. Coordinates are formed one at a time, so they are never all in memory.
pub(crate) struct Moments {
    pub(super) x: Vec<Vec<f64>>,
    pub(super) y: Vec<Vec<f64>>,
    /// The column of X and of Y behind each coordinate.
    pub(super) pairs: Vec<(usize, usize)>,
    /// What multiplies a product back into the caller's units.
    pub(super) unit: f64,
    pub(super) absorbed: Absorbed,
}

impl Moments {
    /// The products of the given `pairs` of residuals; by default of all, with Y changing fastest.
    pub fn new(
        x: Vec<Residual>,
        y: Vec<Residual>,
        pairs: Option<Vec<(usize, usize)>>,
    ) -> Result<Self> {
        let rows = x.first().ok_or(Error::NoColumns { input: Input::X })?.values.len();
        y.first().ok_or(Error::NoColumns { input: Input::Y })?;
        let count = pairs.as_ref().map_or(x.len() * y.len(), Vec::len);
        check_size(rows, [x.len(), y.len(), 0], count)?;
        if let Some(other) = x.iter().chain(&y).find(|other| other.values.len() != rows) {
            return Err(Error::LengthMismatch {
                input: Input::Y,
                rows: other.values.len(),
                expected: rows,
            });
        }
        if rows < MIN_ROWS {
            return Err(Error::TooFewRows { rows, needed: MIN_ROWS });
        }
        let every = || (0..x.len()).flat_map(|i| (0..y.len()).map(move |j| (i, j))).collect();
        let pairs = pairs.unwrap_or_else(every);
        let valid = !pairs.is_empty() && pairs.iter().all(|&(i, j)| i < x.len() && j < y.len());
        require(valid, "pairs", "columns of x and y", format_args!("{pairs:?}"))?;

        let leader = if x[0].absorbed.terms > 0 { &x[0] } else { &y[0] };
        let absorbed = Absorbed {
            terms: x.iter().chain(&y).fold(0, |most, residual| residual.absorbed.terms.max(most)),
            leverages: leader.absorbed.leverages.clone(),
        };
        let [mut x, mut y] =
            [x, y].map(|side| side.into_iter().map(|r| r.values).collect::<Vec<_>>());
        let unit = bring_near_one(&mut x) * bring_near_one(&mut y);
        if !(1e-280..1e280).contains(&unit) {
            return Err(Error::OutOfRange);
        }
        Ok(Self { x, y, pairs, unit, absorbed })
    }

    pub fn rows(&self) -> usize {
        self.x[0].len()
    }

    pub fn dimension(&self) -> usize {
        self.pairs.len()
    }

    pub fn residuals(&self, coordinate: usize) -> (&[f64], &[f64]) {
        let (x, y) = self.pairs[coordinate];
        (&self.x[x], &self.y[y])
    }

    pub fn coordinate(&self, coordinate: usize) -> Vec<f64> {
        let (x, y) = self.residuals(coordinate);
        x.iter().zip(y).map(|(x, y)| x * y).collect()
    }

    /// One coordinate of the factors w of step 6.
    pub fn window_sums(&self, coordinate: usize, window: usize) -> Vec<f64> {
        window_sums(&self.coordinate(coordinate), window)
    }
}

fn bring_near_one(columns: &mut [Vec<f64>]) -> f64 {
    let unit = binary_unit(columns.iter().map(|c| largest_magnitude(c)).fold(0.0, f64::max));
    let inverse = unit.recip();
    columns.iter_mut().flatten().for_each(|value| *value *= inverse);
    unit
}
