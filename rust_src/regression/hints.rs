//! Seasons and breaks that the caller knows of.

use super::design::Design;
use super::family::Family;
use super::terms::Terms;
use crate::data::CodeKind;
use crate::error::{Result, require};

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
    /// How many terms they take, at most.
    pub(crate) fn terms(&self) -> usize {
        2 * self.periods.len() + self.breaks.len()
    }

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
            required.push((Family::step_before(design, row), 1));
        }
        let counts = design.calendar.codes_of(CodeKind::Count);
        let known = counts.filter(|&code| design.calendar.codes[code].known);
        required.extend(known.map(|code| (Family::Count { code }, 1)));
        let mut terms: Vec<Terms> = Vec::new();
        for (family, count) in required {
            if terms.iter().all(|terms| terms.chain.family != family) {
                terms.push(Terms { chain: family.into(), count });
            }
        }
        Ok(terms)
    }
}
