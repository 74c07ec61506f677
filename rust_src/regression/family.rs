//! The dictionary of terms: each [`Family`] is an ordered list of functions, simplest first.

use std::sync::Arc;

use fearless_simd::dispatch;

use super::basis::{bump, dated, piecewise, polynomial, season, surface};
use super::chunk::{Chunk, WIDTH};
use super::design::Design;
use super::terms::Shape;
use super::variable::TIME;

#[derive(Clone, Debug, PartialEq, PartialOrd)]
#[cfg_attr(feature = "python", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Family {
    Constant,
    /// The variable itself.
    Linear {
        variable: usize,
    },
    /// Its square, cube and fourth power, for effects that grow without bound.
    Power {
        variable: usize,
    },
    /// Legendre polynomials of its bounded coordinate, from degree `first`.
    Smooth {
        variable: usize,
        first: usize,
    },
    /// An indicator for each of its repeated values.
    Levels {
        variable: usize,
    },
    /// A jump at a value, then a change of slope there.
    Step {
        variable: usize,
        at: f64,
    },
    /// A change of slope at a value, then a jump there.
    #[cfg_attr(not(feature = "python"), expect(dead_code, reason = "only stored models hold it"))]
    Kink {
        variable: usize,
        at: f64,
    },
    /// A bell in the bounded coordinate, then the Hermite functions that move and reshape it.
    Bump {
        variable: usize,
        centre: f64,
        width: f64,
    },
    /// The cosine and sine of each harmonic.
    Season {
        period: f64,
    },
    /// An indicator of `width` steps around `phase` in each period, then a ramp that frees the
    /// sizes of its two jumps.
    Pulse {
        period: f64,
        phase: f64,
        width: f64,
    },
    /// The harmonics of the time of day, moved by a code of summer time or as it is.
    TimeOfDay {
        summer: Option<usize>,
    },
    /// The harmonics of a code of the calendar that has `length` levels.
    Cycle {
        code: usize,
        length: usize,
    },
    /// An indicator of the days that have a level of a code from `first` to `last`.
    Flag {
        code: usize,
        first: usize,
        last: usize,
    },
    /// The level itself.
    Count {
        code: usize,
    },
    /// Legendre polynomials, from degree `first`, of a weighted sum of covariates once bounded.
    /// They stand in for a link function, as of counts or probabilities.
    Index {
        sum: Arc<Shape>,
        first: usize,
    },
    /// Cosines of time, the slowest first. Unlike polynomials, they treat all moments alike.
    Cosines,
    /// Polynomials of several covariates at once, along `axes` that make those uncorrelated.
    Surface {
        variables: Vec<usize>,
        axes: Vec<Vec<f64>>,
    },
    /// An effect fitted earlier, as a single term.
    Fitted(Arc<Shape>),
    /// A term in time as it was one, two, ... rows before.
    Echo(Arc<Shape>),
}

/// A set of the ways in which a term moves with time. A product's factors share none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Rhythms(u8);

impl Rhythms {
    const TREND: Self = Self(1);
    const SEASON: Self = Self(2);
    const DAYS: Self = Self(4);
    pub const HOURS: Self = Self(8);

    pub fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn overlap(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether there is more than a trend.
    pub fn repeat(self) -> bool {
        self.0 > Self::TREND.0
    }

    pub fn drift(self) -> bool {
        self.repeat() && self.overlap(Self::TREND)
    }
}

impl Family {
    /// A break in time just before `row`, which may be the first or one past the last.
    pub fn step_before(design: &Design, row: usize) -> Self {
        let clock = &design.variables[TIME].value;
        let before = row.checked_sub(1).map_or(-2.0, |row| clock[row]);
        Self::Step { variable: TIME, at: before.midpoint(*clock.get(row).unwrap_or(&2.0)) }
    }

    /// The variables that it is a function of. An index counts as none: it may multiply any.
    pub fn variables(&self) -> Vec<usize> {
        match *self {
            Self::Constant | Self::Index { .. } => Vec::new(),
            Self::Season { .. }
            | Self::Pulse { .. }
            | Self::TimeOfDay { .. }
            | Self::Cycle { .. }
            | Self::Flag { .. }
            | Self::Count { .. }
            | Self::Echo(_)
            | Self::Cosines => vec![TIME],
            Self::Surface { ref variables, .. } => variables.clone(),
            Self::Fitted(ref shape) => shape.variables(),
            Self::Linear { variable }
            | Self::Power { variable }
            | Self::Smooth { variable, .. }
            | Self::Levels { variable }
            | Self::Step { variable, .. }
            | Self::Kink { variable, .. }
            | Self::Bump { variable, .. } => vec![variable],
        }
    }

    pub fn rhythms(&self) -> Rhythms {
        match self {
            Self::Fitted(shape) | Self::Echo(shape) => shape.rhythms(),
            Self::Season { .. } | Self::Pulse { .. } => Rhythms::SEASON,
            Self::TimeOfDay { .. } => Rhythms::HOURS,
            Self::Cycle { .. } | Self::Flag { .. } | Self::Count { .. } => Rhythms::DAYS,
            _ if self.variables() == [TIME] => Rhythms::TREND,
            _ => Rhythms::default(),
        }
    }

    pub fn is_seasonal(&self) -> bool {
        self.rhythms().repeat()
    }

    /// How many terms it has.
    pub fn capacity(&self, design: &Design) -> usize {
        let curves = |variable: usize| match variable {
            TIME => usize::MAX,
            _ => design.covariate(variable).distinct.saturating_sub(2),
        };
        let harmonics = |period: f64| (period.ceil() as usize - 1).clamp(1, 170);
        match *self {
            Self::Constant
            | Self::Linear { .. }
            | Self::Flag { .. }
            | Self::Count { .. }
            | Self::Fitted(_) => 1,
            Self::Power { variable } => curves(variable).min(3),
            Self::Smooth { variable: TIME, .. } => 60,
            Self::Smooth { variable, .. } => curves(variable).min(30),
            Self::Levels { variable } => {
                design.covariate(variable).levels.len().min(curves(variable))
            }
            Self::Step { .. } | Self::Kink { .. } | Self::Pulse { .. } => 2,
            Self::Bump { .. } => 7,
            Self::Index { .. } => 16,
            Self::Echo(_) => WIDTH,
            Self::Cosines | Self::Surface { .. } => design.rows(),
            Self::Season { period } => harmonics(period),
            Self::TimeOfDay { .. } => harmonics(design.calendar.steps_in_day),
            Self::Cycle { length, .. } => harmonics(length as f64),
        }
    }

    /// Writes its first `out.len()` terms over one chunk of rows.
    pub fn fill(&self, design: &Design, chunk: usize, out: &mut [Chunk]) {
        dispatch!(design.level, _ => self.fill_inline(design, chunk, out));
    }

    #[inline(always)]
    fn fill_inline(&self, design: &Design, chunk: usize, out: &mut [Chunk]) {
        let value = |variable: usize| design.variables[variable].value.chunk(chunk);
        let bounded = |variable: usize| design.variables[variable].bounded.chunk(chunk);
        let (ticks, calendar) = (design.ticks.chunk(chunk), &*design.calendar);
        let level = |code: usize| {
            let levels = calendar.codes[code].levels.row(0);
            dated::look_up(&calendar.days, chunk, |day| levels[day as usize].max(0).into())
        };
        match *self {
            Self::Constant => out[0].fill(1.0),
            Self::Linear { variable } => out[0].0 = *value(variable),
            Self::Power { variable } => polynomial::powers(value(variable), out),
            Self::Smooth { variable, first } => polynomial::legendre(bounded(variable), first, out),
            Self::Index { ref sum, first } => {
                let mut x = Chunk::ZERO;
                sum.fill(design, chunk, &mut x);
                x.iter_mut().for_each(|x| *x /= (1.0 + *x * *x).sqrt());
                polynomial::legendre(&x, first, out);
            }
            Self::Levels { variable } => {
                piecewise::indicators(value(variable), &design.covariate(variable).levels, out);
            }
            Self::Step { variable, at } => piecewise::edge(value(variable), at, true, out),
            Self::Kink { variable, at } => piecewise::edge(value(variable), at, false, out),
            Self::Bump { variable, centre, width } => {
                bump::hermite(bounded(variable), centre, width, out)
            }
            Self::Season { period } => season::harmonics(ticks, period, out),
            Self::Pulse { period, phase, width } => season::pulse(ticks, period, phase, width, out),
            Self::TimeOfDay { summer } => {
                let mut time = dated::look_up(&calendar.time_of_day, chunk, |time| time);
                if let Some(code) = summer {
                    time.add_multiple(calendar.steps_in_day / 24.0, &level(code));
                }
                season::harmonics(&time, calendar.steps_in_day, out);
            }
            Self::Cycle { code, length } => season::harmonics(&level(code), length as f64, out),
            Self::Count { code } => out[0] = level(code),
            Self::Flag { code, first, last } => {
                let marks = |day: u32| calendar.codes[code].marks(day as usize, first, last).into();
                out[0] = dated::look_up(&calendar.days, chunk, marks);
            }
            Self::Cosines => season::cosines(bounded(TIME), out),
            Self::Surface { ref variables, ref axes } => {
                surface::polynomials(
                    &Vec::from_iter(variables.iter().map(|&v| value(v))),
                    axes,
                    out,
                );
            }
            Self::Fitted(ref shape) => shape.fill(design, chunk, &mut out[0]),
            Self::Echo(ref shape) => {
                let [mut before, mut now] = [Chunk::ZERO; 2];
                chunk.checked_sub(1).inspect(|&last| shape.fill(design, last, &mut before));
                shape.fill(design, chunk, &mut now);
                for (lag, term) in (1..).zip(out) {
                    term[..lag].copy_from_slice(&before[WIDTH - lag..]);
                    term[lag..].copy_from_slice(&now[..WIDTH - lag]);
                }
            }
        }
    }
}
