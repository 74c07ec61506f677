//! The terms that X and the noise of a single series select, and fits on them.

use super::{Equation, less_multiple};
use crate::data::Units;
use crate::error::Result;
use crate::math::sums::{dot, normalize, root_mean_square};
use crate::regression::chunk::Padded;
use crate::regression::design::Design;
use crate::regression::determined::own_rounding;
use crate::regression::finding::Finding;
use crate::regression::fit::Regression;
use crate::regression::gram::least_squares;
use crate::regression::noise::Noise;
use crate::regression::pooling::merge;
use crate::regression::search::{Choice, plain_seasons};
use crate::regression::selection::Column;
use crate::regression::terms::{Terms, total_count};
use crate::regression::tuning::Part;
use crate::runtime::Runtime;

/// Terms are chosen again while the slope's last move explains this share of the noise's squares.
const MOVED: f64 = 0.1;
const MOST_ROUNDS: usize = 3;
/// What a season must gain in X and the noise together, beyond twice the log of the rows.
const SHARED_SEASON: f64 = 5.0;

pub(super) struct Model<'a> {
    pub design: &'a Design,
    pub terms: &'a [Terms],
    pub runtime: &'a Runtime,
}

impl Model<'_> {
    pub fn residual(&self, target: &Padded, noise: &Noise) -> Result<Padded> {
        let shape = least_squares(self.design, self.terms, target, noise, self.runtime)?;
        Ok(shape.residual(self.design, target))
    }

    /// Generalised least squares under `noise`.
    pub fn equation(&self, [x, y]: [&Padded; 2], noise: &Noise) -> Result<Equation> {
        let shocks = |values| self.residual(values, noise).map(|r| noise.shocks(&r, self.design));
        Ok(Equation::least_squares(shocks(x)?, shocks(y)?))
    }
}

pub(super) struct Selected {
    pub terms: Vec<Terms>,
    /// That of X, and that of the noise.
    pub choices: Vec<Choice>,
    pub findings: Vec<Finding>,
    /// A first estimate.
    pub slope: f64,
}

impl Selected {
    /// X is never offered to the search, which therefore cannot take up a slope that changes.
    pub fn new(
        regression: &Regression,
        of_x: &Column,
        [x, y]: [&Padded; 2],
        y_units: Units,
        runtime: &Runtime,
    ) -> Result<Self> {
        let design = &regression.design;
        let solve = |terms: &[Terms], choices: &[Choice], y: &Padded| {
            Model { design, terms, runtime }.equation([x, y], &choices[1].noise)
        };
        let (_, mut terms, mut findings) = regression.pooled(&[of_x], runtime)?;
        let mut choices = vec![of_x.choice.clone(); 2];
        let mut equation = solve(&terms, &choices, y)?;
        let mut slope = equation.slope();
        for _ in 0..MOST_ROUNDS {
            if root_mean_square(&equation.noise()) <= 1e-3 * own_rounding(y_units) {
                return Ok(Self { terms, choices, findings, slope });
            }
            let rest = less_multiple(y, slope, x);
            let selection = regression.select(rest.clone(), 2, runtime)?;
            let Some(of_rest) = selection.varying() else { break };
            (choices, terms, findings) = regression.pooled(&[of_x, of_rest], runtime)?;
            equation = solve(&terms, &choices, &padded(rest))?;
            let (moved, Equation { x, y, .. }) = (equation.slope(), &equation);
            slope += moved;
            if moved * moved * dot(x, x) <= MOVED * dot(y, y) {
                break;
            }
        }
        let before = total_count(&terms);
        if regression.tuning.undersmooths(Part::NearMisses) {
            merge(&mut terms, &shared_seasons(&equation, design), design.rows() / 3);
        }
        if total_count(&terms) > before {
            slope = solve(&terms, &choices, y)?.slope();
        }
        Ok(Self { terms, choices, findings, slope })
    }
}

/// A season that is too faint to be found in X or in the noise can still bias their slope. It then
/// stands out in their sum or their difference.
fn shared_seasons(equation: &Equation, design: &Design) -> Vec<Terms> {
    let mut both = [equation.x.clone(), equation.noise()];
    both.iter_mut().for_each(|values| normalize(values, 1.0));
    let bar = SHARED_SEASON + 2.0 * (design.rows() as f64).ln();
    let mut seasons = [1.0, -1.0]
        .map(|sign| plain_seasons(design, &less_multiple(&both[0], sign, &both[1]), bar))
        .concat();
    seasons.sort_by(Terms::by_chain);
    seasons
}

pub(super) fn padded(values: Vec<f64>) -> Padded {
    Padded::new(values.into_iter())
}
