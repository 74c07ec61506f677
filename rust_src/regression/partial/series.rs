//! The equations of a single series.

use std::sync::Arc;

use super::{Equation, InShocks, Partial, less_multiple};
use crate::data::{Units, matrix};
use crate::error::{Error, Input, Result};
use crate::math::sums::{dot, normalize, root_mean_square};
use crate::regression::chunk::Padded;
use crate::regression::design::Design;
use crate::regression::determined::{fitted_rounding, is_determined, own_rounding};
use crate::regression::finding::Finding;
use crate::regression::fit::{Regression, memory, note_codes};
use crate::regression::gram::least_squares;
use crate::regression::noise::{Filter, Noise, weights_in_time};
use crate::regression::panel::{Columns, Setting};
use crate::regression::pooling::merge;
use crate::regression::projection::Projection;
use crate::regression::residual::Absorbed;
use crate::regression::search::{Choice, plain_seasons};
use crate::regression::selection::Column;
use crate::regression::shocks::is_endogenous;
use crate::regression::terms::{Terms, total_count};
use crate::regression::tuning::Part;
use crate::runtime::Runtime;

const DETERMINED: Error = Error::Determined { input: Input::X, column: 0 };
/// Terms are chosen again while the slope's last move explains this share of the noise's squares.
const MOVED: f64 = 0.1;
const MOST_ROUNDS: usize = 3;
/// What a season must gain in X and the noise together, beyond twice the log of the rows.
const SHARED_SEASON: f64 = 5.0;

/// The terms that X and the noise selected.
struct Model<'a> {
    design: &'a Design,
    terms: Vec<Terms>,
    /// That of X, and that of the noise.
    choices: Vec<Choice>,
    findings: Vec<Finding>,
    runtime: &'a Runtime,
}

pub(super) fn partial(
    columns: Columns,
    [x_units, y_units]: [Units; 2],
    ahead: Option<usize>,
    setting: Setting<'_>,
) -> Result<Partial> {
    let Setting { timeline, hints, standardize, tuning, runtime } = setting;
    let z = matrix(&columns.z, 0..timeline.rows());
    let regression =
        Regression::new(z.view(), timeline, hints, standardize, tuning.clone(), runtime)?;
    let guided = columns.tested.len() > 2;
    let [x, y, guide] = [0, 1, columns.tested.len() - 1]
        .map(|side| Padded::new(columns.tested[side].iter().copied()));
    drop((z, columns));
    let of_x = regression.select(x.to_vec(), 2, runtime)?;
    let of_x = of_x.varying().filter(|column| !column.choice.exact).ok_or(DETERMINED)?;
    let (mut model, first) = Model::select(&regression, of_x, [&x, &guide], y_units, runtime)?;
    let (design, terms) = (model.design, model.terms.clone());
    let plain = Projection::new(design, &terms, runtime)?;
    let first = if guided { 0.0 } else { first };
    let y = padded(less_multiple(&y, first, &x));
    let (codes, rests) =
        regression.beside_codes([&x, &y].into_iter().zip(&model.choices), &plain)?;
    let count = plain.rank() + note_codes(&codes, &mut model.findings) + 1;
    let [x, y] = rests.try_into().unwrap_or([x, y]);
    let start = Noise { by_covariates: None, ..model.choices[1].noise.clone() };
    let more =
        if guided || !codes.is_empty() { model.equation([&x, &y], &start)?.slope() } else { 0.0 };
    let (y, offset) = (padded(less_multiple(&y, more, &x)), first + more);

    let shape = plain.fit(&x)?;
    let own = shape.residual(design, &x);
    let rounding = fitted_rounding(design, &shape, &own, own_rounding(x_units));
    if is_determined(design, &x, &own, rounding) {
        return Err(DETERMINED);
    }
    let mut levels = Equation::least_squares(own.to_vec(), plain.residual(&y)?.to_vec());
    let (mut weights, mut shocks) = (None, InShocks::default());
    if standardize && root_mean_square(&levels.noise()) > own_rounding(y_units) {
        // Weights that follow Z would change which slope is estimated, where that varies with Z.
        let mut tuning = tuning.clone();
        tuning.without.push(Part::WeightsByCovariates);
        let rest = model.residual(&y, &start)?;
        let noise = start.refitted(&rest, design, &tuning);
        weights = noise.weights().map(|weights| weights.to_vec());
        if weights.is_some() {
            levels = model.equation([&x, &y], &noise.with_filter(Filter::default()))?;
        }
        if ahead.is_none() {
            let own = model.residual(&x, &of_x.choice.noise)?;
            let noises = [(&of_x.choice.noise, &own), (&noise, &rest)]
                .map(|(noise, rest)| noise.with_lags(usize::MAX, rest, design, &tuning));
            shocks = model.filtered([&x, &y], [&own, &rest], noises.each_ref())?;
        }
    }
    if let Some(weights) = &weights {
        let whitest = shocks.efficient.as_ref().map_or(&levels, |filtered| &filtered.equation);
        let plain = whitest.times(&Vec::from_iter(weights.iter().map(|w| w.recip())));
        let weights_of = |noise: &[f64]| weights_in_time(noise).unwrap_or_else(|| weights.clone());
        let raise = plain.raise_for(plain.times(weights).slope(), weights_of);
        shocks.equations().chain([&mut levels]).for_each(|equation| equation.raise = raise);
    }
    let reach = ahead.unwrap_or_else(|| memory(&levels.x).max(memory(&levels.noise())));
    let mut leverages = plain.neighbour_leverages(reach)?;
    if ahead.is_some() {
        levels.undo_leak(&std::mem::take(&mut leverages), &design.segments);
    }
    let absorbed = Arc::new(Absorbed { terms: count, leverages, ..Absorbed::default() });
    Ok(Partial { levels, shocks, weights, offset, unit: 1.0, absorbed, findings: model.findings })
}

impl<'a> Model<'a> {
    /// Also returns a first slope. X is never offered to the search, which therefore cannot take
    /// up a slope that changes.
    fn select(
        regression: &'a Regression,
        of_x: &Column,
        [x, y]: [&Padded; 2],
        y_units: Units,
        runtime: &'a Runtime,
    ) -> Result<(Self, f64)> {
        let (_, terms, findings) = regression.pooled(&[of_x], runtime)?;
        let choices = vec![of_x.choice.clone(); 2];
        let mut model = Self { design: &regression.design, terms, choices, findings, runtime };
        let mut equation = model.equation([x, y], &model.choices[1].noise)?;
        let mut slope = equation.slope();
        for _ in 0..MOST_ROUNDS {
            if root_mean_square(&equation.noise()) <= 1e-3 * own_rounding(y_units) {
                break;
            }
            let rest = less_multiple(y, slope, x);
            let selection = regression.select(rest.clone(), 2, runtime)?;
            let Some(of_rest) = selection.varying() else { break };
            let (choices, terms, findings) = regression.pooled(&[of_x, of_rest], runtime)?;
            model = Self { terms, choices, findings, ..model };
            equation = model.equation([x, &padded(rest)], &model.choices[1].noise)?;
            slope += equation.slope();
            let Equation { x, y, .. } = &equation;
            if equation.slope().powi(2) * dot(x, x) <= MOVED * dot(y, y) {
                break;
            }
        }
        if regression.tuning.undersmooths(Part::NearMisses) && model.add_shared_seasons(&equation) {
            slope = model.equation([x, y], &model.choices[1].noise)?.slope();
        }
        Ok((model, slope))
    }

    /// A season that is too faint to be found in either series can still bias their slope. It then
    /// stands out in their sum or their difference. Returns whether there was one.
    fn add_shared_seasons(&mut self, equation: &Equation) -> bool {
        let (mut both, rows) = ([equation.x.clone(), equation.noise()], self.design.rows());
        both.iter_mut().for_each(|values| normalize(values, 1.0));
        let bar = SHARED_SEASON + 2.0 * (rows as f64).ln();
        let mut seasons = [1.0, -1.0]
            .map(|sign| plain_seasons(self.design, &less_multiple(&both[0], sign, &both[1]), bar))
            .concat();
        seasons.sort_by(Terms::by_chain);
        let before = total_count(&self.terms);
        merge(&mut self.terms, &seasons, rows / 3);
        total_count(&self.terms) > before
    }

    fn residual(&self, target: &Padded, noise: &Noise) -> Result<Padded> {
        let shape = least_squares(self.design, &self.terms, target, noise, self.runtime)?;
        Ok(shape.residual(self.design, target))
    }

    /// Generalised least squares under `noise`.
    fn equation(&self, [x, y]: [&Padded; 2], noise: &Noise) -> Result<Equation> {
        let shocks = |values| self.residual(values, noise).map(|r| noise.shocks(&r, self.design));
        Ok(Equation::least_squares(shocks(x)?, shocks(y)?))
    }

    /// `rests` are the residuals of X and of the noise, on the filtered scale.
    fn filtered(
        &self,
        columns: [&Padded; 2],
        rests: [&Padded; 2],
        noises: [&Noise; 2],
    ) -> Result<InShocks> {
        let design = self.design;
        let in_levels = (0..2).any(|side| is_endogenous(rests[side], noises[side], design));
        let shocks = |columns: &[&Padded], noise: &Noise| {
            let unfiltered = noise.with_filter(Filter::default());
            let scale = if in_levels { &unfiltered } else { noise };
            let one = |values| self.residual(values, scale).map(|rest| noise.shocks(&rest, design));
            columns.iter().copied().map(one).collect()
        };
        InShocks::new(columns, noises, design.rows(), shocks, design)
    }
}

fn padded(values: Vec<f64>) -> Padded {
    Padded::new(values.into_iter())
}
