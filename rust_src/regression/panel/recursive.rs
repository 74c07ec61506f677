//! Hypotheses with lags, in which a unit's mean would carry its future into its past.
//!
//! That bias (Nickell, 1981) shrinks only with a unit's length, so many short units turn it into
//! a false link. Here the present deviates from its later rows alone and the past from its earlier
//! rows alone, so that no shock of the present reaches the past.

use super::effects::{Effects, remove};
use super::evidence::of_unit_trends;
use super::slopes::Slopes;
use crate::error::Result;
use crate::runtime::Runtime;

/// Deviations from a short line are far noisier than those from a mean, so trends need evidence.
const CLEAR_TRENDS: f64 = 2.5;

/// A column, and whether it lies in the past.
pub(super) type Timed<'a> = (&'a [f64], bool);

/// The weighted residuals of `columns` on `terms`, with zeros at both ends of each unit.
///
/// `kept` is what each column keeps of the periods' effects. The units get trends if a column
/// that `is_noise` of the present shows them.
pub(super) fn residuals(
    effects: &mut Effects<'_>,
    columns: &[Timed<'_>],
    is_noise: impl Fn(usize) -> bool,
    kept: &[Option<Vec<f64>>],
    terms: &[Timed<'_>],
    runtime: &Runtime,
) -> Result<Vec<Vec<f64>>> {
    effects.trends = false;
    let plain = with_trends_as_set(effects, columns, kept, terms, runtime)?;
    let mut present = plain.iter().zip(0..).filter(|&(_, column)| is_noise(column));
    effects.trends = present.any(|(rest, _)| of_unit_trends(effects.panel, rest) > CLEAR_TRENDS);
    match effects.trends {
        true => with_trends_as_set(effects, columns, kept, terms, runtime),
        false => Ok(plain),
    }
}

fn with_trends_as_set(
    effects: &Effects<'_>,
    columns: &[Timed<'_>],
    kept: &[Option<Vec<f64>>],
    terms: &[Timed<'_>],
    runtime: &Runtime,
) -> Result<Vec<Vec<f64>>> {
    let cleaned = |values: &[f64]| {
        let mut rest = effects.without_periods(values);
        effects.each_unit(&mut rest, |unit, own| remove(effects.bases[unit].others(), own));
        rest
    };
    let both = runtime.map(terms.len(), |index| {
        let (rest, past) = (cleaned(terms[index].0), terms[index].1);
        Ok((deviations(effects, &rest, false), deviations(effects, &rest, past)))
    })?;
    let (forward, backward): (Vec<_>, Vec<_>) = both.into_iter().unzip();
    // The instruments' noise is about one over the units, and least squares' bias is far smaller.
    let share = (effects.panel.units.len() as f64).recip();
    let slopes = [(&forward, &backward), (&backward, &forward)]
        .map(|(terms, instruments)| Slopes::instrumented(terms, instruments, share, runtime.level));
    runtime.map(columns.len(), |index| {
        let (mut rest, past) = (cleaned(columns[index].0), columns[index].1);
        rest.iter_mut().zip(kept[index].iter().flatten()).for_each(|(value, more)| *value += more);
        Ok(slopes[usize::from(past)].residual(deviations(effects, &rest, past)))
    })
}

/// Each row less what the unit's earlier rows predict if it is `past`, or else its later rows.
fn deviations(effects: &Effects<'_>, values: &[f64], past: bool) -> Vec<f64> {
    let (mut deviations, ends) = (vec![0.0; values.len()], 1 + usize::from(effects.trends));
    for rows in &effects.panel.units {
        let (ticks, mut line) =
            (Vec::from_iter(effects.panel.ticks(rows.clone())), Line::default());
        for seen in 0..rows.len().saturating_sub(ends) {
            let at = if past { seen } else { rows.len() - 1 - seen };
            let (time, value) = (ticks[at] - ticks[0], values[rows.start + at]);
            if seen >= ends {
                deviations[rows.start + at] = line.surprise(time, value, effects.trends);
            }
            line.add(time, value);
        }
    }
    effects.weigh(&mut deviations);
    deviations
}

/// A running mean and slope, by Welford's updates.
#[derive(Default)]
struct Line {
    count: f64,
    time: f64,
    value: f64,
    squares: f64,
    products: f64,
}

impl Line {
    fn add(&mut self, time: f64, value: f64) {
        let away = time - self.time;
        self.count += 1.0;
        self.time += away / self.count;
        self.value += (value - self.value) / self.count;
        self.squares += away * (time - self.time);
        self.products += away * (value - self.value);
    }

    /// The error of its prediction, scaled so that white noise keeps its variance.
    fn surprise(&self, time: f64, value: f64, sloped: bool) -> f64 {
        let away = time - self.time;
        let reach = if sloped { away / self.squares } else { 0.0 };
        (value - self.value - reach * self.products)
            / (1.0 + self.count.recip() + reach * away).sqrt()
    }
}
