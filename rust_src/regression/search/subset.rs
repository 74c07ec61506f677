//! The selection rule: stepwise moves, a chain at a time, to the best penalised likelihood.

use crate::math::sweep::Swept;

/// Changes of the criterion below this are rounding, or not worth another step.
const NEGLIGIBLE: f64 = 0.01;

/// A chain's columns in a Gram matrix, and how many of them are taken.
pub(super) struct Slot {
    pub first: usize,
    pub length: usize,
    /// Terms that may not be dropped.
    pub least: usize,
    /// The penalty of taking none, one, and so on up to all of its terms.
    pub penalties: Vec<f64>,
}

pub(super) struct Subset {
    pub swept: Swept,
    pub slots: Vec<Slot>,
    pub rows: usize,
    pub most_terms: usize,
}

impl Subset {
    /// Moves until no move helps, and returns how far the criterion fell.
    pub fn settle(&mut self) -> f64 {
        self.include();
        let mut improvement = 0.0;
        // Each move lowers the criterion, so only rounding could use up this allowance.
        for _ in 0..4 * self.slots.len() {
            let (mut best, mut best_change) = (None, 0.0);
            for index in 0..self.slots.len() {
                for entering in [true, false] {
                    self.preview(index, entering, |length, change| {
                        if change < best_change - NEGLIGIBLE {
                            (best, best_change) = (Some((index, length)), change);
                        }
                    });
                }
            }
            let Some((index, length)) = best else { break };
            let slot = &mut self.slots[index];
            (length..slot.length).rev().for_each(|term| self.swept.set(slot.first + term, false));
            slot.length = length;
            self.include();
            improvement -= best_change;
        }
        improvement
    }

    /// The penalties, with the small-sample correction of AIC.
    pub fn penalty(&self) -> f64 {
        let penalties = self.slots.iter().map(|slot| slot.penalties[slot.length]);
        penalties.sum::<f64>() + crowding(self.rows, self.terms(), self.most_terms)
    }

    /// What a chain gains, given all the others. It is then no longer protected.
    pub fn gain(&mut self, index: usize) -> f64 {
        let (slot, mut loss) = (&mut self.slots[index], 0.0);
        slot.least = 0;
        let penalty = slot.penalties[slot.length];
        self.preview(index, false, |_, change| loss = change);
        penalty + loss
    }

    fn terms(&self) -> usize {
        self.slots.iter().map(|slot| slot.length).sum()
    }

    fn include(&mut self) {
        for slot in &self.slots {
            (slot.first..slot.first + slot.length).for_each(|column| self.swept.set(column, true));
        }
    }

    /// Calls `visit` with each longer (or shorter) length of a chain, and the criterion's change.
    fn preview(&mut self, index: usize, entering: bool, mut visit: impl FnMut(usize, f64)) {
        let (terms, rows, most) = (self.terms(), self.rows, self.most_terms);
        let Slot { first, length, least, ref penalties } = self.slots[index];
        let columns: Vec<usize> = match entering {
            true => (first + length..first + penalties.len() - 1).collect(),
            false => (first + least..first + length).rev().collect(),
        };
        let (now, mut tried) = (self.swept.residual(), length);
        self.swept.preview(&columns, entering, |residual| {
            tried = if entering { tried + 1 } else { tried - 1 };
            let crowded =
                crowding(rows, terms + tried - length, most) - crowding(rows, terms, most);
            visit(
                tried,
                rows as f64 * (residual / now).ln() + crowded + penalties[tried]
                    - penalties[length],
            );
        });
    }
}

/// Terms past the `most` cost more than any fit could gain.
fn crowding(rows: usize, terms: usize, most: usize) -> f64 {
    let (n, k) = (rows as f64, terms as f64);
    2.0 * k * k / (n - k).max(1.0) + 100.0 * n * terms.saturating_sub(most) as f64
}
