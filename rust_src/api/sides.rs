//! Which columns of X and Y have noise to test.

use crate::error::{Error, Input, Result};
use crate::inference::Outcome;
use crate::regression::{NoNoise, Residual};

pub(super) struct Sides {
    /// The caller's numbers of those columns, in X and in Y.
    pub noisy: [Vec<usize>; 2],
    /// Why the first of the others has none.
    fault: Option<Error>,
}

impl Sides {
    /// Also returns the residuals of those columns; the first `x_columns` of all are X's.
    pub fn new(
        residuals: Vec<std::result::Result<Residual, NoNoise>>,
        x_columns: usize,
    ) -> Result<(Self, [Vec<Residual>; 2])> {
        let (mut noisy, mut kept, mut faults) = ([vec![], vec![]], [vec![], vec![]], [None, None]);
        for (index, residual) in residuals.into_iter().enumerate() {
            let (side, input, column) = match index.checked_sub(x_columns) {
                Some(column) => (1, Input::Y, column),
                None => (0, Input::X, index),
            };
            match residual {
                Ok(residual) => {
                    noisy[side].push(column);
                    kept[side].push(residual);
                }
                Err(NoNoise::Constant) => {
                    _ = faults[side].get_or_insert(Error::Constant { input, column })
                }
                Err(NoNoise::Determined) => {
                    _ = faults[side].get_or_insert(Error::Determined { input, column })
                }
            }
        }
        // A constant is the plainer fault, so it is named first.
        let silent = faults
            .iter()
            .zip(&kept)
            .filter(|(_, kept)| kept.is_empty())
            .flat_map(|(fault, _)| fault);
        match silent.min_by_key(|fault| !matches!(fault, Error::Constant { .. })) {
            Some(fault) => Err(fault.clone()),
            None => Ok((Self { noisy, fault: faults.into_iter().flatten().next() }, kept)),
        }
    }

    pub fn require_all(self) -> Result<()> {
        self.fault.map_or(Ok(()), Err)
    }

    /// Gives each pair the caller's numbers.
    pub fn renumber(&self, mut outcome: Outcome) -> Outcome {
        for pair in &mut outcome.pairs {
            (pair.x, pair.y) = (self.noisy[0][pair.x], self.noisy[1][pair.y]);
        }
        outcome
    }
}
