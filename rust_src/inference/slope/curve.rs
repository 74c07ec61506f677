//! The slope over time: local lines, with a band that holds at all times together.

use super::choice::Estimator;
use super::outcome::CurvePoint;
use super::scores::Scores;
use super::totals::{Totals, as_student, over};
use super::variance::Purpose;
use crate::error::Result;
use crate::inference::bootstrap::{Contrast, draw_largest};
use crate::inference::calibration::Calibration;
use crate::inference::options::Options;

const BLOCKS: usize = 100;
/// The kernel reaches at most this share of the steps, over the fourth root of the rows. That is
/// less than would estimate best, so the bias stays small beside the band.
const WIDEST: f64 = 0.75;
/// If the curve bends clearly, it reaches this share of what would estimate best.
const UNDERSMOOTH: f64 = 0.55;
/// It reaches at least this many blocks, and this many rows.
const NARROWEST: (f64, f64) = (1.6, 12.0);
const GRID_RATIO: f64 = 1.3;
/// What a degree of freedom costs; above Mallows' 2, so that chance seldom narrows the kernel.
const PENALTY: f64 = 3.0;
/// A point's variance is taken to rest on the rows within this many reaches. That is fewer than it
/// does, which also allows for the choice of the reach and the bias that remains.
const LOCAL: f64 = 1.0;
/// A local line needs its information spread this much, beside that of a kernel's half.
const LEAST_SPREAD: f64 = 0.02;
/// And it needs this share of all the information.
const LEAST_MASS: f64 = 1e-4;

impl Estimator {
    /// The slope at the first and last step, and at up to a hundred between.
    pub fn curve(&self, options: &Options) -> Result<Vec<CurvePoint>> {
        self.local().curve(options)
    }
}

impl Scores {
    fn curve(&self, options: &Options) -> Result<Vec<CurvePoint>> {
        let about = |totals: &Totals, reach: f64| {
            let shift = |block| local_line(totals, totals.middle(block), reach).of(&totals.scores);
            let noise = self.noise_about(&totals.on_steps(shift));
            let (steps, degrees) = self.totals(&noise, Purpose::Level, options)?;
            Result::Ok((steps.in_blocks(BLOCKS), degrees))
        };
        let totals = Totals::new(self, None).in_blocks(BLOCKS);
        let (rows, steps) = (self.x.len() as f64, totals.steps[totals.count()] as f64);
        let narrowest = steps * f64::max(NARROWEST.0 / totals.count() as f64, NARROWEST.1 / rows);
        let widest = (steps * WIDEST / rows.powf(0.25)).max(narrowest);
        let (mut totals, mut degrees) = about(&totals, widest)?;
        let reach = best_reach(&totals, narrowest, widest);
        if reach < widest {
            (totals, degrees) = about(&totals, reach)?;
        }

        let middles = (0..totals.count()).map(|block| totals.middle(block) as usize);
        let mut points = Vec::from_iter([0].into_iter().chain(middles).chain([steps as usize - 1]));
        points.dedup();
        let lines = Vec::from_iter(points.iter().map(|&at| local_line(&totals, at as f64, reach)));
        let Options { draws, seed, alpha, ref runtime, .. } = *options;
        let equal = lines.iter().map(|line| (line, 1.0));
        let draws = draw_largest(equal, &totals.variances, draws, seed, runtime)?;
        let critical = Calibration::of_contrasts(draws, &vec![1.0; lines.len()], alpha);
        // The curve took about one degree of freedom for each reach, and one more.
        let left = (degrees - 1.5 * (0.75 * steps / reach + 1.0)).max(0.5 * degrees);
        let (errors, raise) = (
            as_student(
                critical.critical_value(),
                (left * (LOCAL * reach / steps).min(1.0)).max(3.0),
            ),
            (degrees / left).sqrt(),
        );
        let point = |(step, line)| {
            let (shift, error) = totals.measure(line);
            CurvePoint { step, slope: self.in_own_units(shift, error * raise, errors) }
        };
        Ok(points.into_iter().zip(&lines).map(point).collect())
    }
}

fn best_reach(totals: &Totals, narrowest: f64, widest: f64) -> f64 {
    let criterion = |reach: f64| {
        let in_block = |block: usize| {
            let (run, line) =
                (block..block + 1, local_line(totals, totals.middle(block), reach / UNDERSMOOTH));
            let shift = line.of(&totals.scores);
            let own = line.0.iter().find(|(run, _)| run.contains(&block)).map_or(0.0, |own| own.1);
            shift * (shift * over(&totals.information, &run) - 2.0 * over(&totals.scores, &run))
                + PENALTY * own * over(&totals.variances, &run)
        };
        (0..totals.count()).map(in_block).sum::<f64>()
    };
    let grid = std::iter::successors(Some(widest), |reach| Some(reach / GRID_RATIO));
    let trials =
        grid.take_while(|&reach| reach >= narrowest).map(|reach| (criterion(reach), reach));
    trials.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(widest, |(_, reach)| reach)
}

/// The height at `step` of a line through the slopes nearby, under Epanechnikov's kernel. Where X
/// hardly moves, it reaches further.
fn local_line(totals: &Totals, step: f64, reach: f64) -> Contrast {
    let whole = 0..totals.count();
    let longest = reach.max(2.0 * totals.steps[whole.end] as f64);
    let reaches = std::iter::successors(Some(reach), |reach| Some(reach * GRID_RATIO));
    let line = |reach: f64| {
        let near = whole.clone().map(|block| (block, (totals.middle(block) - step) / reach));
        let near = near.filter(|(_, away)| away.abs() < 1.0);
        let near = Vec::from_iter(near.map(|(block, away)| (block..block + 1, away)));
        let moment = |power: i32| {
            let weighted = near.iter().map(|(run, away)| {
                (1.0 - away * away) * away.powi(power) * over(&totals.information, run)
            });
            weighted.sum::<f64>()
        };
        let [mass, first, second] = [0, 1, 2].map(moment);
        let determinant = mass * second - first * first;
        let weight = |(run, away): (_, f64)| {
            (run, (1.0 - away * away) * (second - first * away) / determinant)
        };
        (mass > LEAST_MASS * totals.information[whole.end]
            && determinant > LEAST_SPREAD * mass * mass)
            .then(|| Contrast(near.into_iter().map(weight).collect()))
    };
    let found = reaches.take_while(|&reach| reach <= longest).find_map(line);
    found.unwrap_or_else(|| totals.shift(whole))
}
