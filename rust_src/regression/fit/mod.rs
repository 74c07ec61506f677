//! Steps 1 and 2: every column fitted on the terms that any of them selected.

mod chosen;

pub(super) use self::chosen::Chosen;
use std::sync::Arc;

use ndarray::ArrayView2;

use super::chunk::Padded;
use super::codes::{Codes, Left, with_effects, without_effects};
use super::design::Design;
use super::determined::{NEARLY_EXACT, fitted_rounding, is_determined, own_rounding};
use super::family::Family;
use super::finding::{Finding, findings};
use super::gram::least_squares;
use super::hints::Hints;
use super::model::Model;
use super::noise::Filter;
use super::pooling::pooled_terms;
use super::projection::Projection;
use super::residual::{Absorbed, NoNoise, Residual};
use super::search::{Choice, Search, hidden_power};
use super::selection::{Column, Selection, choose, corroborated, switches};
use super::shocks::Shocks;
use super::terms::Terms;
use super::tuning::{Part, Tuning};
use super::variable::TIME;
use crate::data::{Timeline, Units, shrink_spikes};
use crate::error::Result;
use crate::limits::check_memory;
use crate::math::sums::{dot, normalize, root_mean_square};
use crate::runtime::Runtime;

const MOST_NEIGHBOURS: usize = 100;
/// The further lags of a series that are searched for effects of Z. A search for each would make a
/// Granger test cubic in its lags, and a bias needs an effect that Y's own search missed too.
const SEARCHED_LAGS: usize = 4;

/// What steps 1 and 2 return, with one model and one residual for each column.
pub(crate) struct Fit {
    #[cfg_attr(
        not(any(test, feature = "python")),
        expect(dead_code, reason = "only estimators predict")
    )]
    pub models: Vec<Model>,
    pub residuals: Vec<std::result::Result<Residual, NoNoise>>,
    #[cfg_attr(not(feature = "python"), expect(dead_code, reason = "residuals carry it too"))]
    pub absorbed: Arc<Absorbed>,
    pub findings: Vec<Finding>,
}

/// Time and the covariates, prepared once for any number of columns.
pub(crate) struct Regression {
    pub(super) design: Design,
    required: Vec<Terms>,
    codes: Vec<Codes>,
    /// Whether residuals come in units of their local scale, or in each column's own.
    standardize: bool,
    pub(super) tuning: Tuning,
}

impl Regression {
    pub fn new(
        z: ArrayView2<'_, f64>,
        timeline: &Timeline,
        hints: &Hints,
        standardize: bool,
        tuning: Tuning,
        runtime: &Runtime,
    ) -> Result<Self> {
        let design = Design::new(z, timeline, runtime)?;
        let tied = design.covariates().filter(|&variable| {
            tuning.undersmooths(Part::Codes) && design.covariate(variable).has_ties(design.rows())
        });
        let codes = tied.filter_map(|variable| {
            Codes::new(design.covariate(variable).column, &design.variables[variable].value)
        });
        let (codes, required) = (codes.collect(), hints.required_terms(&design)?);
        Ok(Self { design, required, codes, standardize, tuning })
    }

    #[cfg(feature = "python")]
    pub fn rows(&self) -> usize {
        self.design.rows()
    }

    /// Chooses terms for one finite column, which will be fitted with `pooled` columns in all.
    pub fn select(&self, values: Vec<f64>, pooled: usize, runtime: &Runtime) -> Result<Selection> {
        self.select_after(values, pooled, None, runtime)
    }

    /// Another lag of the `leader`'s series, this many columns on, takes its terms in time and gets
    /// no more.
    fn select_after(
        &self,
        mut values: Vec<f64>,
        pooled: usize,
        leader: Option<(&Column, usize)>,
        runtime: &Runtime,
    ) -> Result<Selection> {
        // Like the surplus, this serves a test and would spoil a prediction.
        if self.tuning.uses(Part::Surplus) {
            shrink_spikes(&mut values, self.design.variables[1..].iter().map(|z| &z.value[..]));
        }
        let first = values[0];
        let Some(units) = Units::standardize(&mut values) else {
            return Ok(Selection::Constant(first));
        };
        let target = Padded::new(values.into_iter());
        let rounding = own_rounding(units);
        let switches = switches(&target) && self.tuning.uses(Part::Switches);
        let leader = leader.filter(|(leader, _)| !leader.choice.exact);
        let search = |target: &Padded| {
            let search =
                Search { local: !switches, ..self.search(target, rounding, pooled, runtime) };
            match leader {
                None => choose(search),
                Some((leader, ..=SEARCHED_LAGS)) => search.following(&leader.choice),
                Some((leader, _)) => Ok(leader.choice.for_follower()),
            }
        };
        let mut choice = search(&target)?;
        // The effects of many codes are noise to the search, which may hide other terms.
        if !self.codes.is_empty() && !choice.exact {
            let plain = Projection::new(&self.design, &choice.terms, runtime)?;
            let (codes, rest) = self.beside_codes([(&target, &choice)], &plain)?;
            if !codes.is_empty() {
                choice = search(&rest[0])?;
            }
        }
        Ok(Selection::Varying(Box::new(Column { units, target, choice, rounding, switches })))
    }

    /// Likewise for many columns. `leaders` holds each one's leader, or its own number.
    pub fn select_all(
        &self,
        values: impl Fn(usize) -> Result<Vec<f64>> + Sync,
        leaders: &[usize],
        pooled: usize,
        runtime: &Runtime,
    ) -> Result<Vec<Selection>> {
        let select =
            |index, leader| self.select_after(values(index)?, pooled, leader, runtime).map(Some);
        let led = runtime.map(leaders.len(), |index| {
            if leaders[index] == index { select(index, None) } else { Ok(None) }
        })?;
        let others = runtime.map(leaders.len(), |index| match led[index] {
            None => {
                let leader = led.get(leaders[index]).and_then(|led| led.as_ref()?.varying());
                select(index, leader.map(|leader| (leader, index.abs_diff(leaders[index]))))
            }
            Some(_) => Ok(None),
        })?;
        Ok(led.into_iter().zip(others).filter_map(|(led, other)| led.or(other)).collect())
    }

    fn search<'a>(
        &'a self,
        target: &'a Padded,
        rounding: f64,
        pooled: usize,
        runtime: &'a Runtime,
    ) -> Search<'a> {
        let Self { design, required, standardize, tuning, .. } = self;
        Search {
            design,
            tuning,
            required,
            target,
            pooled,
            reweight: *standardize,
            local: true,
            in_time: !design.stacked,
            follows: false,
            hidden_power: hidden_power(design, target),
            rounding,
            runtime,
        }
    }

    pub fn fit(&self, selections: &[&Selection], runtime: &Runtime) -> Result<Fit> {
        check_memory(self.design.rows(), selections.len())?;
        let columns = Vec::from_iter(selections.iter().filter_map(|s| s.varying()));
        let (choices, terms, mut findings) = self.pooled(&columns, runtime)?;
        let plain = Projection::new(&self.design, &terms, runtime)?;
        let targets = columns.iter().map(|column| &column.target);
        let (codes, rests) = self.beside_codes(targets.zip(&choices), &plain)?;
        let levels = note_codes(&codes, &mut findings);
        let fitted = runtime.map(columns.len(), |index| {
            let target = rests.get(index).unwrap_or(&columns[index].target);
            self.fit_column(columns[index], target, &choices[index], &plain)
        })?;

        let reach =
            fitted.iter().flat_map(|(_, residual)| residual).map(|r| memory(&r.values)).max();
        let leverages = plain.neighbour_leverages(reach.unwrap_or(0))?;
        let terms = plain.rank() + levels;
        let absorbed = Arc::new(Absorbed { terms, leverages, ..Absorbed::default() });
        let mut fitted = fitted.into_iter();
        let place = |selection: &&Selection| match selection {
            &&Selection::Constant(value) => {
                Some((Model::Constant { value }, Err(NoNoise::Constant)))
            }
            Selection::Varying(_) => fitted.next().map(|(model, residual)| {
                (
                    model,
                    residual
                        .map(|residual| Residual { absorbed: Arc::clone(&absorbed), ..residual }),
                )
            }),
        };
        let (models, residuals) = selections.iter().filter_map(place).unzip();
        Ok(Fit { models, residuals, absorbed, findings })
    }

    /// The codes that have effects on these columns beside the terms of `plain`, and if there are
    /// some, each column without them.
    pub(super) fn beside_codes<'a>(
        &self,
        columns: impl IntoIterator<Item = (&'a Padded, &'a Choice)>,
        plain: &Projection<'_>,
    ) -> Result<(Vec<&Codes>, Vec<Padded>)> {
        let columns = Vec::from_iter(columns.into_iter().filter(|_| !self.codes.is_empty()));
        let leaders = columns.iter().filter(|(_, choice)| !choice.follows || columns.len() == 1);
        let left = leaders.filter(|(_, choice)| !choice.exact).map(|(target, choice)| {
            let residual = plain.residual(target)?;
            Ok(Left { shocks: choice.noise.shocks(&residual, &self.design), residual })
        });
        let codes = with_effects(&self.codes, &left.collect::<Result<Vec<_>>>()?);
        let rests = columns.iter().filter(|_| !codes.is_empty());
        let rests = rests.map(|(all, _)| without_effects(&codes, all, |rest| plain.residual(rest)));
        let rests = rests.collect::<Result<_>>()?;
        Ok((codes, rests))
    }

    /// Each column's final choice, the union of their terms, and what is worth reporting.
    pub(super) fn pooled(
        &self,
        columns: &[&Column],
        runtime: &Runtime,
    ) -> Result<(Vec<Choice>, Vec<Terms>, Vec<Finding>)> {
        let choices = runtime
            .map(columns.len(), |index| self.beside_switches(columns[index], columns, runtime))?;
        let choices = corroborated(choices);
        let terms = pooled_terms(&self.design, &self.tuning, &self.required, &choices);
        let found = choices.iter().flat_map(|choice| choice.terms.iter().zip(&choice.evidence));
        // A doubtful term is worth removing, but only a clear one is worth reporting.
        let bar = |terms: &Terms| match terms.chain.family {
            Family::Flag { .. } | Family::Count { .. } => self.tuning.clear_days,
            _ => self.tuning.clear,
        };
        let clear = found.filter(|&(terms, &evidence)| evidence > bar(terms));
        let findings = findings(&self.design, clear.map(|(terms, _)| &terms.chain));
        Ok((choices, terms, findings))
    }

    /// The choice for `column`, searched again without the effects of the columns that switch.
    ///
    /// Otherwise a response to a treatment would be taken for breaks, and removed from both.
    fn beside_switches(
        &self,
        column: &Column,
        columns: &[&Column],
        runtime: &Runtime,
    ) -> Result<Choice> {
        let Column { target, choice, rounding, switches, .. } = column;
        let others: Vec<_> = columns.iter().filter(|other| other.switches).collect();
        if *switches || others.is_empty() || choice.terms == self.required {
            return Ok(choice.clone());
        }
        let (design, noise) = (&self.design, &choice.noise);
        // The effect is judged without the terms that could have copied it.
        let apart = |terms: &&Terms| {
            !terms.chain.variables().contains(&TIME)
                || self.required.contains(terms)
                || (terms.chain.family.is_seasonal() && !terms.chain.is_local_in_time())
        };
        let smooth = Vec::from_iter(choice.terms.iter().filter(apart).cloned());
        let shocks = |values: &Padded| {
            Ok(noise.shocks(
                &least_squares(design, &smooth, values, noise, runtime)?.residual(design, values),
                design,
            ))
        };
        let mut rest = target.clone();
        for other in others {
            let moves = shocks(&other.target)?;
            let slope = dot(&moves, &shocks(&rest)?) / dot(&moves, &moves).max(1e-12);
            rest = Padded::new(
                rest.iter().zip(other.target.iter()).map(|(value, x)| value - slope * x),
            );
        }
        choose(self.search(&rest, *rounding, columns.len(), runtime))
    }

    /// The model of a `column`'s `target` on the terms of `plain`, and what that leaves.
    fn fit_column(
        &self,
        column: &Column,
        target: &Padded,
        choice: &Choice,
        plain: &Projection<'_>,
    ) -> Result<(Model, std::result::Result<Residual, NoNoise>)> {
        let (design, Column { units, rounding, .. }) = (&self.design, column);
        let (weights, unfiltered) =
            (choice.noise.weights(), choice.noise.with_filter(Filter::default()));
        let shape = match weights {
            Some(_) => least_squares(design, plain.terms, target, &unfiltered, plain.runtime)?,
            None => plain.fit(target)?,
        };
        let residual = shape.residual(design, target);
        let rounding = &fitted_rounding(design, &shape, &residual, *rounding);
        let model = Model::Fitted { encoding: design.encoding.clone(), units: *units, shape };
        // Weights can fit most rows of a function so closely that no neighbour does better.
        let close = weights.is_some() && root_mean_square(&residual) <= NEARLY_EXACT;
        if column.choice.exact
            || is_determined(design, target, &residual, *rounding)
            || (close && is_determined(design, target, &plain.residual(target)?, *rounding))
        {
            return Ok((model, Err(NoNoise::Determined)));
        }
        let mut values = match &weights {
            // Where size and sign go together, as in floods, dividing by the scale moves the mean.
            Some(weights) => plain.residual(&residual.times(weights))?.to_vec(),
            None => residual.to_vec(),
        };
        let mut shocks = None;
        if self.standardize {
            normalize(&mut values, units.orientation());
            shocks =
                Some(Arc::new(Shocks::new(&residual, column, &choice.noise, plain, &self.tuning)?));
        } else {
            values.iter_mut().for_each(|value| *value = units.original_difference(*value));
        }
        let weights = weights.map(|weights| weights.to_vec());
        Ok((model, Ok(Residual { values, weights, shocks, absorbed: Arc::default() })))
    }
}

/// Adds the `codes` to the `findings`, and counts their values.
pub(super) fn note_codes(codes: &[&Codes], findings: &mut Vec<Finding>) -> usize {
    let found = codes.iter().map(|codes| Finding::Nonlinear { column: codes.column });
    findings.extend(Vec::from_iter(found.filter(|found| !findings.contains(found))));
    codes.iter().map(|codes| codes.levels()).sum()
}

/// Over how many rows a residual's autocorrelation dies out.
pub(super) fn memory(residual: &[f64]) -> usize {
    let correlation = (dot(residual, &residual[1..]) / dot(residual, residual)).abs();
    let rows = 3.0 / -correlation.ln();
    (rows as usize).min(MOST_NEIGHBOURS).min((residual.len() as f64 * 0.1) as usize)
}
