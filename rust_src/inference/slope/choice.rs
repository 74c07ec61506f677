//! Which of a slope's equations answers which question.

use super::scores::Scores;
use crate::data::Panel;
use crate::inference::short_run::ShortRun;
use crate::math::sums::{dot, normalize};
use crate::regression::{Equation, Filtered, Partial};

/// What multiplies the variance of a lag's score. A lag that is taken in by chance nearly always
/// moves the slope out of its interval, so it needs more evidence here than in a test.
const DOUBT: f64 = 1.4;
/// The levels' variance counts this much more for each row of memory in a row of data, since few
/// independent swings leave it poorly known.
const FEW_SWINGS: f64 = 20.0;
/// The terms take up much of a change in the slope of a slow X. Its levels must promise this many
/// times less variance to make up for that.
const ABSORBED: f64 = 5.0;

/// From this z-score of their difference on, the shocks have missed lags that the levels hold.
/// Up to the second, that may still be chance, and the levels' interval reaches towards theirs.
const MISSED_LAGS: (f64, f64) = (2.5, 6.0);

/// All aim at one slope: that at which X and the noise are uncorrelated at the same time.
pub(crate) struct Estimator {
    /// Those that promise the smallest error.
    pub(super) overall: Scores,
    /// Those that measure a stretch of time without bias, if the others do not.
    pub(super) local: Option<Scores>,
    tests_locally: bool,
}

impl Estimator {
    pub fn new(partial: &Partial) -> Self {
        let Partial { levels, shocks, absorbed, .. } = partial;
        let [efficient, local] = [&shocks.efficient, &shocks.local]
            .map(|shocks| Short::new(shocks.as_ref()?, absorbed.panel.as_deref()));
        let (memory, rows) =
            (efficient.as_ref().map_or(1.0, |short| short.memory), levels.x.len() as f64);
        let in_levels = promise(levels) * memory * (1.0 + FEW_SWINGS * memory / rows);
        let scores = |short: &Short| Scores::new(partial, &short.equation, true);
        let Some(short) = efficient.filter(|short| short.variance < in_levels) else {
            return Self {
                overall: Scores::new(partial, levels, false),
                tests_locally: local
                    .as_ref()
                    .is_some_and(|own| own.variance < ABSORBED * in_levels),
                local: local.as_ref().map(scores),
            };
        };
        let gap = (levels.slope() - short.equation.slope()).abs();
        let score = gap / (in_levels / rows).sqrt();
        if score > MISSED_LAGS.0 {
            let doubt = ((MISSED_LAGS.1 - score) / (MISSED_LAGS.1 - MISSED_LAGS.0)).max(0.0);
            let levels = Equation { bias: 0.5 * doubt * gap, ..levels.clone() };
            let local = Some(scores(local.as_ref().unwrap_or(&short)));
            return Self {
                overall: Scores::new(partial, &levels, false),
                local,
                tests_locally: true,
            };
        }
        Self {
            overall: scores(&short),
            tests_locally: local.as_ref().is_some_and(|own| own.variance < short.variance),
            local: local.as_ref().map(scores),
        }
    }

    pub fn uses_shocks(&self) -> bool {
        self.overall.from_shocks
    }

    pub(super) fn local(&self) -> &Scores {
        self.local.as_ref().unwrap_or(&self.overall)
    }

    /// Those in which a change shows best.
    pub(super) fn for_changes(&self) -> &Scores {
        if self.tests_locally { self.local() } else { &self.overall }
    }
}

/// The equation that sets the short-run product of X and the noise to zero. Like the test's, it
/// takes in the lags that show.
struct Short {
    equation: Equation,
    variance: f64,
    /// How many rows the plain product remembers.
    memory: f64,
}

impl Short {
    /// `None` if the levels are nearly their own shocks.
    fn new(Filtered { equation, responses }: &Filtered, panel: Option<&Panel>) -> Option<Self> {
        let mut series = [equation.instrument.clone(), equation.noise()];
        series.iter_mut().for_each(|values| normalize(values, 1.0));
        let series = series.each_ref().map(|values| &values[..]);
        let run =
            ShortRun::worth_testing(series, responses.each_ref(), false, DOUBT, panel).pop()?;
        let equation = Equation {
            instrument: run.instrument(&equation.instrument),
            raise: (1.0 + equation.raise) * run.raise - 1.0,
            ..equation.clone()
        };
        let (variance, memory) = (promise(&equation) * run.raise, run.size * run.size / run.share);
        variance.is_finite().then_some(Self { equation, variance, memory })
    }
}

/// The variance of its slope if the noise were white and even, times the rows.
fn promise(equation: &Equation) -> f64 {
    let (Equation { instrument, x, .. }, noise) = (equation, equation.noise());
    dot(instrument, instrument) * dot(&noise, &noise) / dot(instrument, x).max(0.0).powi(2)
}
