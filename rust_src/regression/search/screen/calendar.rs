//! Special days, cycles and counts, found by summing the residual over each level of each code.

use std::sync::Arc;

use super::edges::Stretch;
use super::shifts::best_shift;
use super::{Evidence, Proposal, Screen};
use crate::data::{Code, CodeKind};
use crate::math::sums::prefix_sums;
use crate::regression::design::Design;
use crate::regression::family::Family;
use crate::regression::terms::{Chain, Shape, Terms};
use crate::regression::variable::TIME;

/// The most special days that one round looks at.
const MOST_FLAGS: usize = 24;
/// What a special day must still gain without its strongest occurrence, which may be an outlier.
const RECURRING: f64 = 4.0;
/// The degrees of the trend, and the terms of the year, by which the daily pattern may drift.
const DRIFT_TERMS: usize = 4;
const DAILY_TERMS: usize = 12;
const WEEKEND: (usize, usize) = (5, 6);

/// The evidence, summed over each day.
struct Days<'a> {
    screen: &'a Screen<'a>,
    sums: Vec<Stretch>,
    all: Stretch,
    rows_in_day: f64,
}

pub(super) fn propose(screen: &Screen<'_>, evidence: &Evidence) -> Vec<Proposal> {
    let calendar = &screen.design.calendar;
    let Some(&last) = calendar.days.iter().max().filter(|_| !calendar.codes.is_empty()) else {
        return Vec::new();
    };
    let mut sums = vec![Stretch::default(); last as usize + 1];
    for ((&day, &value), &mass) in calendar.days.iter().zip(&evidence.values).zip(&evidence.mass) {
        sums[day as usize] = sums[day as usize].plus(Stretch { value, mass }, 1.0);
    }
    let all = sums.iter().fold(Stretch::default(), |all, &day| all.plus(day, 1.0));
    let present = sums.iter().filter(|day| day.mass > 0.0).count().max(1);
    let days = Days { screen, sums, all, rows_in_day: calendar.days.len() as f64 / present as f64 };

    let (mut found, mut flags) = (Vec::new(), Vec::new());
    for (number, code) in calendar.codes.iter().enumerate() {
        let levels = days.by_level(code);
        match code.kind {
            CodeKind::Count => found.extend(days.count(number, &levels)),
            CodeKind::Cycle | CodeKind::Weekday => found.extend(days.cycle(number, &levels)),
            CodeKind::Days | CodeKind::SummerTime => {}
        }
        if matches!(code.kind, CodeKind::Days | CodeKind::Weekday) {
            days.flags(number, &levels, &mut flags);
        }
    }
    found.extend(days.separate(flags));
    found.extend(weekly_slots(screen, evidence));
    found
}

/// What happens at one time of one weekday, like a weekly release. It is too sharp for the first
/// few harmonics to show.
fn weekly_slots(screen: &Screen<'_>, evidence: &Evidence) -> Vec<Proposal> {
    let (design, calendar) = (screen.design, &screen.design.calendar);
    let (week, slots) = (7.0 * calendar.steps_in_day, calendar.steps_in_day.ceil() as usize);
    let timed = !calendar.time_of_day.is_empty() && design.encoding.span > 2.0 * week;
    let Some(code) = calendar.codes_of(CodeKind::Weekday).find(|_| timed) else {
        return Vec::new();
    };
    let (pulse, explained) = best_shift(design, evidence, week, 0.0);
    let mut found =
        Vec::from_iter(screen.propose(pulse.into(), explained / evidence.variance, 1, 1));

    // Across a clock change, only the local time finds it again.
    let (daily, mut sums) =
        (Family::TimeOfDay { summer: None }, vec![Stretch::default(); 7 * slots]);
    let rows = calendar.days.iter().zip(&calendar.time_of_day);
    for ((&day, &time), (&value, &mass)) in rows.zip(evidence.values.iter().zip(&evidence.mass)) {
        let weekday = calendar.codes[code].levels[[0, day as usize]].clamp(0, 6) as usize;
        let sum = &mut sums[weekday * slots + (time as usize).min(slots - 1)];
        *sum = sum.plus(Stretch { value, mass }, 1.0);
    }
    for (day, sums) in
        sums.chunks(slots).enumerate().filter(|_| slots <= daily.capacity(design) + 1)
    {
        let squares =
            sums.iter().filter(|sum| sum.mass > 0.0).map(|sum| sum.value.powi(2) / sum.mass);
        let parent = Some(Shape::single(Family::Flag { code, first: day, last: day }));
        let (chain, gain) =
            (Chain { parent, family: daily.clone() }, squares.sum::<f64>() / evidence.variance);
        found.extend(screen.propose(chain, gain, slots - 1, slots - 1));
    }
    found
}

impl Days<'_> {
    fn by_level(&self, code: &Code) -> Vec<Stretch> {
        let mut levels = vec![Stretch::default(); code.length];
        for layer in code.levels.rows() {
            for (&level, &day) in layer.iter().zip(&self.sums).filter(|(level, _)| **level >= 0) {
                levels[level as usize] = levels[level as usize].plus(day, 1.0);
            }
        }
        levels
    }

    /// The variance of a sum of the evidence, per unit of mass, over runs of this many `days`.
    fn noise(&self, days: f64) -> f64 {
        let run = days * self.rows_in_day;
        self.screen.variance * self.screen.noise.filter.passed(1.0 - run.recip())
    }

    fn count(&self, code: usize, levels: &[Stretch]) -> Option<Proposal> {
        let counts = || (0..).map(f64::from).zip(levels);
        let mean = counts().map(|(count, sum)| count * sum.mass).sum::<f64>() / self.all.mass;
        let score: f64 = counts().map(|(count, sum)| (count - mean) * sum.value).sum();
        let size: f64 = counts().map(|(count, sum)| (count - mean).powi(2) * sum.mass).sum();
        let gain = if size > 1e-9 { score * score / (size * self.noise(1.0)) } else { 0.0 };
        self.screen.propose(Family::Count { code }.into(), gain, 1, 1)
    }

    fn cycle(&self, code: usize, levels: &[Stretch]) -> Option<Proposal> {
        let own = self.screen.design.calendar.codes[code].levels.row(0);
        let runs = 1 + own.iter().zip(own.iter().skip(1)).filter(|(a, b)| a != b).count();
        let seen = Vec::from_iter(levels.iter().filter(|sum| sum.mass > 0.0));
        // A cycle that has not come round again is a set of breaks.
        if seen.len() < 2 || 2 * runs < 3 * seen.len() {
            return None;
        }
        let squares: f64 = seen.iter().map(|sum| sum.value * sum.value / sum.mass).sum();
        let gain = squares / self.noise(own.len() as f64 / runs as f64);
        let cycle = Family::Cycle { code, length: levels.len() };
        self.screen.propose(cycle.into(), gain, seen.len() - 1, usize::MAX)
    }

    fn flags(&self, code: usize, levels: &[Stretch], found: &mut Vec<Proposal>) {
        let values = prefix_sums(levels.iter().map(|sum| sum.value));
        let masses = prefix_sums(levels.iter().map(|sum| sum.mass));
        let widths = &self.screen.design.calendar.codes[code].widths;
        for &width in widths.iter().filter(|&&width| width <= levels.len()) {
            let flag = |first| Chain::from(Family::Flag { code, first, last: first + width - 1 });
            let noise = self.noise((width / widths[0]).max(1) as f64);
            let bar = self.screen.bar(&flag(0), 1) * noise;
            for first in 0..=levels.len() - width {
                let inside = Stretch {
                    value: values[first + width] - values[first],
                    mass: masses[first + width] - masses[first],
                };
                let contrast = inside.contrast(self.all.plus(inside, -1.0), 1e-10 * self.all.mass);
                if contrast > bar {
                    found.extend(self.screen.propose(flag(first), contrast / noise, 1, 1));
                }
            }
        }
    }

    /// The best `flags` that recur, without those that mostly mark the days of a better one.
    fn separate(&self, mut flags: Vec<Proposal>) -> Vec<Proposal> {
        flags.sort_by(|a, b| b.margin.total_cmp(&a.margin));
        let (mut taken, mut kept) = (vec![0_u8; self.sums.len()], Vec::new());
        for flag in flags.into_iter().take(8 * MOST_FLAGS) {
            let Family::Flag { code, first, last } = flag.terms.chain.family else { continue };
            let code = &self.screen.design.calendar.codes[code];
            let marked =
                Vec::from_iter((0..taken.len()).filter(|&day| code.marks(day, first, last)));
            // Two rivals for the same days are left for the selection rule to decide.
            let contested = marked.iter().filter(|&&day| taken[day] >= 2).count();
            if 2 * contested < marked.len() && (code.known || self.recurs(&marked)) {
                marked.iter().for_each(|&day| taken[day] += 1);
                kept.push(flag);
            }
            if kept.len() == MOST_FLAGS {
                break;
            }
        }
        kept
    }

    fn recurs(&self, marked: &[usize]) -> bool {
        let total = |days: &[usize]| {
            days.iter().fold(Stretch::default(), |total, &day| total.plus(self.sums[day], 1.0))
        };
        let (all, runs) =
            (total(marked), Vec::from_iter(marked.chunk_by(|a, b| a + 1 == *b).map(total)));
        let along = |run: &&Stretch| run.value * all.value.signum();
        let Some(&strongest) = runs.iter().max_by(|a, b| along(a).total_cmp(&along(b))) else {
            return false;
        };
        let (rest, noise) =
            (all.plus(strongest, -1.0), self.noise((marked.len() / runs.len()) as f64));
        runs.len() > 1 && along(&&rest).max(0.0).powi(2) > RECURRING * noise * rest.mass
    }
}

/// The daily pattern, and how it differs at weekends. The two only show clearly together.
pub(in crate::regression::search) fn daily_chains(design: &Design) -> Vec<Terms> {
    if design.calendar.time_of_day.is_empty()
        || design.encoding.span < 1.5 * design.calendar.steps_in_day
    {
        return Vec::new();
    }
    let clocks = design.calendar.codes_of(CodeKind::SummerTime).map(Some);
    let mut chains = Vec::from_iter(
        weekdays(design, WEEKEND).map(|flag| Terms { chain: flag.into(), count: 1 }),
    );
    for summer in std::iter::once(None).chain(clocks) {
        let weekends = weekdays(design, WEEKEND).map(|weekend| Some(Shape::single(weekend)));
        let daily = |parent| Terms {
            chain: Chain { parent, family: Family::TimeOfDay { summer } },
            count: DAILY_TERMS,
        };
        chains.extend(std::iter::once(None).chain(weekends).map(daily));
    }
    chains
}

/// What the daily pattern may depend on: the weekday, the season, or both.
pub(super) fn daily_parents(design: &Design) -> Vec<Arc<Shape>> {
    let mut slow = Vec::from_iter(
        (1..=DRIFT_TERMS).map(|first| (Family::Smooth { variable: TIME, first }, vec![1.0])),
    );
    let longest = design.calendar.periods.iter().copied().fold(0.0, f64::max);
    if longest > 7.0 * design.calendar.steps_in_day && design.encoding.span > longest / 2.0 {
        let term = |index| Vec::from_iter((0..=index).map(|term| f64::from(term == index)));
        slow.extend(
            (0..DRIFT_TERMS).map(|index| (Family::Season { period: longest }, term(index))),
        );
    }
    let weekends = weekdays(design, WEEKEND).map(|weekend| Some(Shape::single(weekend)));
    let drifts = std::iter::once(None).chain(weekends).flat_map(|parent| {
        slow.iter().cloned().map(move |(family, weights)| {
            Arc::new(Shape(vec![(Chain { parent: parent.clone(), family }, weights)]))
        })
    });
    let each_day = (0..7).map(|day| (day, day)).chain([WEEKEND]);
    let known = design.calendar.codes_of(CodeKind::Count).map(|code| Family::Count { code });
    drifts
        .chain(each_day.flat_map(|days| weekdays(design, days)).chain(known).map(Shape::single))
        .collect()
}

fn weekdays(design: &Design, (first, last): (usize, usize)) -> impl Iterator<Item = Family> {
    design.calendar.codes_of(CodeKind::Weekday).map(move |code| Family::Flag { code, first, last })
}
