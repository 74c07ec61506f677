//! The equations of a single series.

use std::sync::Arc;

use super::model::{Model, Selected, padded};
use super::{Equation, InShocks, Partial, less_multiple};
use crate::data::{Units, matrix};
use crate::error::{Error, Input, Result};
use crate::limits::MIN_ROWS;
use crate::math::sums::root_mean_square;
use crate::regression::chunk::Padded;
use crate::regression::determined::{fitted_rounding, is_determined, own_rounding};
use crate::regression::finding::Finding;
use crate::regression::fit::{Regression, memory, note_codes};
use crate::regression::noise::{Filter, Noise, weights_in_time};
use crate::regression::panel::{Columns, Setting};
use crate::regression::projection::Projection;
use crate::regression::residual::Absorbed;
use crate::regression::shocks::is_endogenous;
use crate::regression::terms::Terms;
use crate::regression::tuning::Part;

const DETERMINED: Error = Error::Determined { input: Input::X, column: 0 };

/// X and Y with their terms, and without the effects of any codes in Z.
pub(super) struct Series {
    regression: Regression,
    terms: Vec<Terms>,
    /// X, and Y less `offset` times X.
    columns: [Padded; 2],
    offset: f64,
    /// What the search took for the noise of each.
    noises: [Noise; 2],
    /// By plain least squares.
    plain: Equation,
    absorbed: Absorbed,
    findings: Vec<Finding>,
}

impl Series {
    /// For responses, give the `longest` horizon.
    pub fn new(
        columns: &Columns,
        [x_units, y_units]: [Units; 2],
        longest: Option<usize>,
        setting: Setting<'_>,
    ) -> Result<Self> {
        let Setting { timeline, hints, standardize, tuning, runtime } = setting;
        let z = matrix(&columns.z, 0..timeline.rows());
        let regression =
            Regression::new(z.view(), timeline, hints, standardize, tuning.clone(), runtime)?;
        drop(z);
        let [x, y] = [0, 1].map(|side| Padded::new(columns.tested[side].iter().copied()));
        let of_x = regression.select(x.to_vec(), 2, runtime)?;
        let of_x = of_x.varying().filter(|column| !column.choice.exact).ok_or(DETERMINED)?;
        let Selected { terms, choices, mut findings, slope: mut offset } =
            Selected::new(&regression, of_x, [&x, &y], y_units, runtime)?;
        let (design, y) = (&regression.design, padded(less_multiple(&y, offset, &x)));
        let noises = [&of_x.choice, &choices[1]].map(|choice| choice.noise.clone());

        let projection = Projection::new(design, &terms, runtime)?;
        let (codes, rests) =
            regression.beside_codes([&x, &y].into_iter().zip(&choices), &projection)?;
        let count = projection.rank() + note_codes(&codes, &mut findings) + 1;
        let [x, mut y] = rests.try_into().unwrap_or([x, y]);
        if !codes.is_empty() {
            let more =
                Model { design, terms: &terms, runtime }.equation([&x, &y], &noises[1])?.slope();
            (y, offset) = (padded(less_multiple(&y, more, &x)), offset + more);
        }

        let shape = projection.fit(&x)?;
        let own = shape.residual(design, &x);
        let rounding = fitted_rounding(design, &shape, &own, own_rounding(x_units));
        if is_determined(design, &x, &own, rounding) {
            return Err(DETERMINED);
        }
        let plain = Equation::least_squares(own.to_vec(), projection.residual(&y)?.to_vec());
        let reach = longest.unwrap_or_else(|| memory(&plain.x).max(memory(&plain.noise())));
        let leverages = projection.neighbour_leverages(reach)?;
        let absorbed = Absorbed { terms: count, leverages, ..Absorbed::default() };
        Ok(Self { regression, terms, columns: [x, y], offset, noises, plain, absorbed, findings })
    }

    /// For the slope at the same time.
    pub fn partial(self, y_units: Units, setting: Setting<'_>) -> Result<Partial> {
        let (design, [x, y]) = (&self.regression.design, &self.columns);
        let model = Model { design, terms: &self.terms, runtime: setting.runtime };
        let (mut levels, mut weights, mut shocks) = (self.plain, None, InShocks::default());
        if setting.standardize && root_mean_square(&levels.noise()) > own_rounding(y_units) {
            // Weights that follow Z would change which slope is estimated, where that varies with Z.
            let mut tuning = setting.tuning.clone();
            tuning.without.push(Part::WeightsByCovariates);
            let start = Noise { by_covariates: None, ..self.noises[1].clone() };
            let rests = [model.residual(x, &self.noises[0])?, model.residual(y, &start)?];
            let noise = start.refitted(&rests[1], design, &tuning);
            weights = noise.weights().map(|weights| weights.to_vec());
            if weights.is_some() {
                levels = model.equation([x, y], &noise.with_filter(Filter::default()))?;
            }
            let noises = [(&self.noises[0], &rests[0]), (&noise, &rests[1])]
                .map(|(noise, rest)| noise.with_lags(usize::MAX, rest, design, &tuning));
            shocks = in_shocks(&model, [x, y], &rests, &noises)?;
        }
        if let Some(weights) = &weights {
            let whitest = shocks.efficient.as_ref().map_or(&levels, |filtered| &filtered.equation);
            let raise = raise_for_weights(whitest, weights);
            shocks.equations().chain([&mut levels]).for_each(|equation| equation.raise = raise);
        }
        let Self { offset, absorbed, findings, .. } = self;
        Ok(Partial {
            levels,
            shocks,
            weights,
            offset,
            unit: 1.0,
            absorbed: absorbed.into(),
            findings,
        })
    }

    /// For Y's values `ahead` steps `later`, which are known on the `kept` rows.
    pub fn response(
        &self,
        ahead: usize,
        (later, units): (&[f64], Units),
        kept: &[usize],
        setting: Setting<'_>,
    ) -> Result<Partial> {
        let (design, Absorbed { terms, leverages, .. }) = (&self.regression.design, &self.absorbed);
        if kept.len() < terms + MIN_ROWS {
            return Err(Error::TooFewRows { rows: kept.len(), needed: terms + MIN_ROWS });
        }
        let model = Model { design, terms: &self.terms, runtime: setting.runtime };
        let on_all_rows = |values: &[f64]| {
            let mut all = vec![0.0; design.rows()];
            kept.iter().zip(values).for_each(|(&row, &value)| all[row] = value);
            padded(all)
        };
        // The other rows get the weight zero.
        let present = Some(on_all_rows(&vec![1.0; kept.len()]).into());
        let noise = Noise { by_time: present, ..Noise::default() };
        let mut levels = model.equation([&self.columns[0], &on_all_rows(later)], &noise)?;
        levels.undo_leak(&leverages[..ahead.min(leverages.len())], &design.segments);
        let mut levels = levels.take(kept);
        let noise = levels.noise();
        let reweights = setting.standardize && root_mean_square(&noise) > own_rounding(units);
        let weights = reweights.then(|| weights_in_time(&noise)).flatten();
        if let Some(weights) = &weights {
            levels = levels.times(weights);
            levels.raise = raise_for_weights(&levels, weights);
        }
        Ok(Partial {
            levels,
            shocks: InShocks::default(),
            weights,
            offset: 0.0,
            unit: 1.0,
            absorbed: Arc::new(Absorbed { terms: *terms, ..Absorbed::default() }),
            findings: self.findings.clone(),
        })
    }
}

/// For an equation that has its `weights` already.
fn raise_for_weights(equation: &Equation, weights: &[f64]) -> f64 {
    let plain = equation.times(&Vec::from_iter(weights.iter().map(|weight| weight.recip())));
    plain.raise_for(equation.slope(), |noise| {
        weights_in_time(noise).unwrap_or_else(|| weights.to_vec())
    })
}

/// `rests` are the residuals of X and of the noise, fitted on the filtered scale.
fn in_shocks(
    model: &Model<'_>,
    columns: [&Padded; 2],
    rests: &[Padded; 2],
    noises: &[Noise; 2],
) -> Result<InShocks> {
    let design = model.design;
    let in_levels =
        rests.iter().zip(noises).any(|(rest, noise)| is_endogenous(rest, noise, design));
    let shocks = |columns: &[&Padded], noise: &Noise| {
        let unfiltered = noise.with_filter(Filter::default());
        let scale = if in_levels { &unfiltered } else { noise };
        let one = |values| model.residual(values, scale).map(|rest| noise.shocks(&rest, design));
        columns.iter().copied().map(one).collect()
    };
    InShocks::new(columns, noises.each_ref(), design.rows(), shocks, design)
}
