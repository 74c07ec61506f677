//! The equations of a slope that all units share.

use std::ops::Range;
use std::sync::Arc;

use super::common::keepers;
use super::evidence::{evened, persistence};
use super::model::Model;
use super::scale::unit_weights;
use super::slopes::Slopes;
use super::{Columns, MEMORY, Setting, in_own_units, in_standard_units};
use crate::data::{Panel, Units, matrix};
use crate::error::{Error, Input, Result, require};
use crate::math::sums::{dot, root_mean_square};
use crate::regression::chunk::Padded;
use crate::regression::design::Design;
use crate::regression::determined::own_rounding;
use crate::regression::noise::Noise;
use crate::regression::partial::{Equation, InShocks, Partial, less_multiple};
use crate::regression::shocks::lags_in_unit;

/// The z-score from which X's deviations from its past are a strong enough instrument.
const STRONG: f64 = 4.0;

/// `columns` holds X and Y. For a response that many steps `ahead`, the present Y comes third.
pub(in crate::regression) fn partial_of_panel(
    columns: Columns,
    [x_units, y_units]: [Units; 2],
    ahead: Option<usize>,
    panel: &Arc<Panel>,
    setting: Setting<'_>,
) -> Result<Partial> {
    let Columns { tested, mut z, lags, .. } = columns;
    let z_units = Vec::from_iter(z.iter_mut().map(|values| in_standard_units(values)));
    let (x, guide) = (&tested[0], &tested[tested.len() - 1]);
    let common = panel.is_common(x);
    let expected = "a series that differs between units, as x does (or else average x over them)";
    require(common || !panel.is_common(&tested[1]), "y", expected, "the same series in all")?;
    let past = Vec::from_iter(lags.iter().map(|&lag| lag > lags[0].min(lags[1])));
    let (z_past, lagged) = (&past[tested.len()..], past.contains(&true));

    let is_exact = |levels: &Equation| root_mean_square(&levels.noise()) <= own_rounding(y_units);
    // Factors and breaks that are found in Y less a wrong multiple of X draw the slope towards it.
    // The periods' effects take all of a common X, and with it its part in Y.
    let mut offset = 0.0;
    if !common {
        let lines = Model::new(panel, vec![x.clone(), guide.clone()], z.clone(), false, setting)?;
        offset = first_slope(&lines);
    }
    let mut rest = less_multiple(guide, offset, x);
    in_standard_units(&mut rest);
    let mut model = Model::new(panel, vec![x.clone(), rest], z, common, setting)?;
    // X's own memory can pass for a factor, and beside lags that brings the short-panel bias back.
    // One that the noise lacks confounds nothing.
    model.factors_from = usize::from(lagged);
    let mut model = model.grown(1, lagged, common)?;
    let remembers = persistence(panel, &evened(panel, &model.residuals[1])) > MEMORY;
    let offset = if tested.len() == 2 { offset } else { 0.0 };
    model.refit_to(vec![x.clone(), less_multiple(&tested[1], offset, x), x.clone()])?;

    // A response corrects the short-panel bias in its own way, and a noise with memory has little.
    let recursive = lagged && ahead.is_none() && !remembers;
    let kept = model.period_noise(&keepers(&[common, false, common], 1))?;
    let mut absorbed = model.absorbed(panel, recursive);
    // The past and the present deviate from different means. X is then the instrument as itself,
    // and the regressor when treated like Y.
    let mut rests = match recursive {
        true => model.recursive_residuals(
            &[past[0], past[1], past[1]],
            z_past,
            |column| column == 1,
            &kept,
        )?,
        false => model.plain_residuals(kept),
    };
    for rows in model.effects.silent_units(x) {
        rests.iter_mut().for_each(|rest| rest[rows.clone()].fill(0.0));
    }
    let [instrument, y, x] = rests.try_into().expect("three columns were fitted");
    if root_mean_square(&x) <= own_rounding(x_units) {
        return Err(Error::Determined { input: Input::X, column: 0 });
    }
    let instrument = if is_strong(&instrument, &x, panel) { instrument } else { x.clone() };
    let (mut levels, mut shocks) =
        (Equation { instrument, x, y, ..Equation::default() }, InShocks::default());
    if setting.standardize && !is_exact(&levels) {
        let weights_of = |noise: &[f64]| unit_weights(panel, noise, false);
        if ahead.is_none() && !recursive {
            shocks = in_shocks(&levels, &model, setting)?;
            shocks.equations().for_each(|equation| *equation = equation.weighted_by(weights_of));
        }
        levels = levels.weighted_by(weights_of);
    }
    if let Some(ahead) = ahead {
        levels.undo_leak(&neighbour_leverages(&model, ahead), setting.timeline.segments());
    }
    absorbed.leverages.clear();
    let (absorbed, findings) = (Arc::new(absorbed), in_own_units(model.findings, &z_units));
    Ok(Partial { levels, shocks, weights: None, offset, unit: 1.0, absorbed, findings })
}

/// That of the second column on the first, each less what its last row foretells.
fn first_slope(model: &Model<'_>) -> f64 {
    let panel = model.effects.panel;
    let [x, y] = [0, 1].map(|side| {
        let mut rest = model.residuals[side].clone();
        model.effects.weigh(&mut rest);
        rest
    });
    let noise = Equation::least_squares(x.clone(), y.clone()).noise();
    let [own, kept] = [&x, &noise].map(|rest| persistence(panel, &evened(panel, rest)));
    let changes = |values: &[f64], kept: f64| {
        let later = panel.units.iter().flat_map(|rows| rows.clone().skip(1));
        later.map(|row| values[row] - kept * values[row - 1]).collect()
    };
    let (instrument, x, y) = (changes(&x, own.min(kept)), changes(&x, kept), changes(&y, kept));
    Equation { instrument, x, y, ..Equation::default() }.slope()
}

/// A very persistent X deviates from its past and from its future in unrelated ways.
fn is_strong(instrument: &[f64], x: &[f64], panel: &Panel) -> bool {
    let (whole, rows) = (dot(instrument, x), x.len() as f64);
    let deviation = |own: &Range<usize>| {
        dot(&instrument[own.clone()], &x[own.clone()]) - whole * own.len() as f64 / rows
    };
    let variance: f64 = panel.units.iter().map(|rows| deviation(rows).powi(2)).sum();
    let correlation = whole / (dot(instrument, instrument) * dot(x, x)).sqrt();
    correlation > 0.5 || whole > STRONG * variance.sqrt()
}

/// How much a row's fit depends, on average, on its unit's row 1, 2, ..., `lags` steps away.
fn neighbour_leverages(model: &Model<'_>, lags: usize) -> Vec<f64> {
    let (bases, units) = (&model.effects.bases, &model.effects.panel.units);
    let at = |lag: usize| {
        let terms = bases.iter().flat_map(|basis| basis.terms()).filter(|term| term.len() > lag);
        let pairs: usize = units.iter().map(|rows| rows.len().saturating_sub(lag)).sum();
        terms.map(|term| dot(term, &term[lag..])).sum::<f64>() / pairs.max(1) as f64
    };
    (1..=lags).map(at).collect()
}

/// With one filter for all units, and the terms fitted again on its scale.
fn in_shocks(levels: &Equation, model: &Model<'_>, setting: Setting<'_>) -> Result<InShocks> {
    let (Setting { timeline, tuning, runtime, .. }, effects) = (setting, &model.effects);
    let (panel, padded) = (effects.panel, |rows: &[f64]| Padded::new(rows.iter().copied()));
    let design = &Design::new(matrix(&[], 0..panel.rows()).view(), timeline, runtime)?;
    let length = panel.usual_length();
    let noises = [&levels.x, &levels.noise()].map(|rest| {
        let mut even = rest.clone();
        effects.weigh(&mut even);
        Noise::default().with_lags(lags_in_unit(length), &padded(&even), design, tuning)
    });
    let terms = &model.shared.terms;
    let shocks = |columns: &[&Padded], noise: &Noise| {
        let filter = |values: &[f64]| noise.shocks(&padded(values), design);
        let refitted = |weighted: &[f64]| {
            let mut shocks = filter(weighted);
            effects.refit_filtered(&mut shocks, &filter);
            shocks
        };
        let terms =
            runtime.map(terms.len(), |term| Ok(refitted(&effects.residual(&terms[term]))))?;
        let slopes = Slopes::new(&terms, runtime.level);
        runtime.map(columns.len(), |column| {
            let mut values = columns[column].to_vec();
            effects.weigh(&mut values);
            let mut rest = slopes.residual(refitted(&values));
            effects.unweigh(&mut rest);
            Ok(rest)
        })
    };
    InShocks::new(
        [&padded(&levels.x), &padded(&levels.y)],
        noises.each_ref(),
        length,
        shocks,
        design,
    )
}
