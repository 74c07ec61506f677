//! One column of X or Y, with the terms and weights chosen for it.

use super::chunk::Padded;
use super::design::Design;
use super::pool::Rules;
use super::price::Prices;
use super::search::search;
use super::terms::{Family, Terms, total_count};
use super::variable::TIME;
use crate::columns::Units;
use crate::error::{Result, require};
use crate::runtime::Runtime;

/// Residuals below this share of a column's spread cannot be told from the fit's own rounding.
const FIT_PRECISION: f64 = 3e-7;
/// Terms that a column may take beyond the required ones, if a quarter of the rows allows.
const MOST_TERMS: usize = 300;

/// What is known about the series beforehand. The regression finds these by itself when they
/// are strong; giving them makes sure.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hints {
    /// Lengths of seasons, in steps of time.
    pub periods: Vec<f64>,
    /// The first time after each break in level.
    pub breaks: Vec<f64>,
}

impl Hints {
    /// The terms that every model holds: a constant, straight lines, and these hints.
    pub(super) fn required_terms(&self, design: &Design) -> Result<Vec<Terms>> {
        let lines = (0..design.variables.len()).map(|variable| (Family::Linear { variable }, 1));
        let mut required: Vec<_> = std::iter::once((Family::Constant, 1)).chain(lines).collect();
        for &period in &self.periods {
            require(
                period >= 2.0 && period.is_finite(),
                "periods",
                "at least 2 steps each",
                period,
            )?;
            let season = Family::Season { period };
            let count = season.capacity(design).min(2);
            required.push((season, count));
        }
        let (start, end) = (design.encoding.start, design.encoding.start + design.encoding.span);
        for &time in &self.breaks {
            let expected =
                format_args!("after the first time, {start}, and at most the last, {end}");
            require(time > start && time <= end, "breaks", expected, time)?;
            let row = design
                .ticks
                .partition_point(|&tick| tick < time - start)
                .clamp(1, design.rows() - 1);
            let clock = &design.variables[TIME].value;
            required.push((
                Family::Step { variable: TIME, at: clock[row - 1].midpoint(clock[row]) },
                1,
            ));
        }
        let mut terms: Vec<Terms> = Vec::new();
        for (family, count) in required {
            if terms.iter().all(|terms| terms.chain.family != family) {
                terms.push(Terms { chain: family.into(), count });
            }
        }
        Ok(terms)
    }
}

pub(crate) struct Selection {
    pub(super) units: Units,
    /// The column in standard units.
    pub(super) target: Padded,
    pub(super) terms: Vec<Terms>,
    pub(super) weights: Option<Padded>,
    /// A residual smaller than this is rounding noise.
    pub(super) rounding: f64,
}

#[cfg(feature = "python")]
impl Selection {
    pub fn row_weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }
}

/// How columns are searched.
#[derive(Clone, Copy)]
pub(crate) struct Selector<'a> {
    pub design: &'a Design,
    pub hints: &'a Hints,
    /// How many columns will pool their terms.
    pub pooled: usize,
    /// Whether rows are weighted by their local scale.
    pub reweight: bool,
    pub runtime: &'a Runtime,
}

impl Selector<'_> {
    /// Searches one finite column, as long as the design; `None` when it is constant.
    pub fn select(&self, mut values: Vec<f64>) -> Result<Option<Selection>> {
        let Self { design, reweight, runtime, .. } = *self;
        let Some(units) = Units::standardize(&mut values) else { return Ok(None) };
        let target = Padded::new(values.into_iter());
        let inputs = design.encoding.covariates.iter().map(|covariate| covariate.units.rounding());
        let rounding = (2.0 * inputs.fold(units.rounding(), f64::max)).clamp(FIT_PRECISION, 1e-3);
        let required = &self.hints.required_terms(design)?;
        let mut rules = Rules {
            design,
            required,
            target: &target,
            weights: None,
            prices: Prices::new(design, self.pooled),
            white: false,
            most_terms: total_count(required) + MOST_TERMS.min(design.rows() / 4),
            runtime,
        };
        let (terms, weights) = (search(&mut rules, reweight, rounding)?, rules.weights);
        Ok(Some(Selection { units, target, terms, weights, rounding }))
    }
}
