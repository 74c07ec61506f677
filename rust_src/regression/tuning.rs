//! What was set by simulation: the parts of the search, and what terms must gain.

use std::str::FromStr;

use crate::error::{Error, Result, unknown_name};

/// A part of the sieve that can be switched off, to measure what it buys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Search,
    Carry,
    WeightsByTime,
    WeightsByCovariates,
    SeasonChallenge,
    BreakChallenge,
    WaveChallenge,
    TrendChallenge,
    Steps,
    Bumps,
    Periodogram,
    Folding,
    OwnSeasons,
    Shifts,
    Powers,
    Levels,
    Index,
    Products,
    ChangingEffects,
    OutlierPenalty,
    PersistencePenalty,
    Switches,
    Calendar,
    Runs,
    Surplus,
    NearMisses,
    SharperSeasons,
    Siblings,
    Surface,
    Link,
    WanderingSlopes,
    Codes,
}

pub(crate) const PARTS: &[(&str, Part)] = &[
    ("search", Part::Search),
    ("carry", Part::Carry),
    ("weights by time", Part::WeightsByTime),
    ("weights by covariates", Part::WeightsByCovariates),
    ("season challenge", Part::SeasonChallenge),
    ("break challenge", Part::BreakChallenge),
    ("wave challenge", Part::WaveChallenge),
    ("trend challenge", Part::TrendChallenge),
    ("steps", Part::Steps),
    ("bumps", Part::Bumps),
    ("periodogram", Part::Periodogram),
    ("folding", Part::Folding),
    ("own seasons", Part::OwnSeasons),
    ("shifts", Part::Shifts),
    ("powers", Part::Powers),
    ("levels", Part::Levels),
    ("index", Part::Index),
    ("products", Part::Products),
    ("changing effects", Part::ChangingEffects),
    ("outlier penalty", Part::OutlierPenalty),
    ("persistence penalty", Part::PersistencePenalty),
    ("switches", Part::Switches),
    ("calendar", Part::Calendar),
    ("runs", Part::Runs),
    ("surplus", Part::Surplus),
    ("near misses", Part::NearMisses),
    ("sharper seasons", Part::SharperSeasons),
    ("siblings", Part::Siblings),
    ("surface", Part::Surface),
    ("link", Part::Link),
    ("wandering slopes", Part::WanderingSlopes),
    ("codes", Part::Codes),
];

impl FromStr for Part {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = PARTS.iter().find(|(known, _)| *known == name).map(|&(_, part)| part);
        found.ok_or_else(|| {
            unknown_name(
                "part",
                &Vec::from_iter(PARTS.iter().map(|&(known, _)| known)).join(", "),
                name,
            )
        })
    }
}

/// Gains and penalties are in units of twice the log likelihood.
#[derive(Clone, Debug)]
pub(crate) struct Tuning {
    pub without: Vec<Part>,
    /// A term costs this times the fourth root of the rows, and at least `least_term`. A term
    /// left out biases the statistic by its gain over √n, so the penalty may grow that fast.
    pub term: f64,
    pub least_term: f64,
    /// The share of that which the last terms of a long chain still pay.
    pub bulk_share: f64,
    /// How dearly a term pays for lying where the noise is strong.
    pub persistence: f64,
    /// What opening a chain costs beyond the log of the rows, by what was searched for.
    pub step: f64,
    pub bump: f64,
    pub whole_period: f64,
    /// Beyond twice the log of the rows.
    pub any_period: f64,
    /// Likewise, what a season must gain in the raw column to be fitted whatever the covariates.
    pub own_season: f64,
    /// In all.
    pub dated_period: f64,
    /// How many counts of a month, such as its working days, cost no more than that.
    pub usual_counts: f64,
    pub pulse: f64,
    /// For a special day, beyond twice the log of the days that it was picked from.
    pub flag: f64,
    /// A chain is looked at when its estimated gain reaches this share of its penalty.
    pub lenience: f64,
    /// Effects of covariates are screened on shocks clipped at this many deviations.
    pub clip: f64,
    /// New terms looked at in one round, and the most rounds.
    pub new_terms: usize,
    pub rounds: usize,
    /// Terms that a column may take beyond the required ones, if a quarter of the rows allows.
    pub most_terms: usize,
    /// Noise may hide terms once its slow movements are this many times as strong as white noise's.
    pub hiding: f64,
    /// Breaks or waves must bring that down to this.
    pub explained: f64,
    /// Those that win by less than this need another column to have some too.
    pub decisive: f64,
    /// What each term of a smooth challenger must win by, since enough of them mimic any noise.
    pub smooth_margin: f64,
    /// From this many breaks, special days or curves on, more are likely.
    pub many: usize,
    /// The bias that a faint cycle may be estimated to cause, in standard errors.
    pub bias: f64,
    /// The standard deviations by which a group of faint curves must beat chance.
    pub group_evidence: f64,
    /// What each of many curves or drifts gets beyond their usual length.
    pub sibling_terms: usize,
    /// From this many terms on a slope wanders, and gets this many cosines for each.
    pub wandering: usize,
    pub cosines_per_term: usize,
    /// From this many joint terms on, covariates get a surface. For each term that was spent on
    /// them, it has this many in each dimension.
    pub entangled: usize,
    pub surface_per_term: usize,
    /// The most terms with a surplus: this share of the rows, and this number.
    pub fullest: (f64, usize),
    /// The lags of the noise that terms must beat, and of a series smoother than those can draw.
    pub lags: usize,
    pub lags_if_smooth: usize,
    /// A chain is reported if it gains this many times its penalty, which counts
    /// as at least `least_reported`.
    pub clear: f64,
    pub least_reported: f64,
    /// Likewise for special days and counts, which rest on few rows and are picked from many codes.
    pub clear_days: f64,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            without: Vec::new(),
            term: 0.7,
            least_term: 3.4,
            bulk_share: 0.28,
            persistence: 1.5,
            step: 4.0,
            bump: 6.0,
            whole_period: 5.0,
            any_period: 2.0,
            own_season: 20.0,
            dated_period: 4.0,
            usual_counts: 12.0,
            pulse: 16.0,
            flag: 2.0,
            lenience: 0.6,
            clip: 3.0,
            new_terms: 48,
            rounds: 12,
            most_terms: 300,
            hiding: 3.0,
            explained: 5.0,
            decisive: 12.0,
            smooth_margin: 2.0,
            many: 4,
            bias: 0.5,
            group_evidence: 3.0,
            sibling_terms: 3,
            wandering: 6,
            cosines_per_term: 10,
            entangled: 3,
            surface_per_term: 2,
            fullest: (0.45, 1000),
            lags: 2,
            lags_if_smooth: 8,
            clear: 1.4,
            least_reported: 12.0,
            clear_days: 2.0,
        }
    }
}

impl Tuning {
    /// Without the search, only the required terms are fitted.
    pub fn searching(mut self, search: bool) -> Self {
        self.without.extend((!search).then_some(Part::Search));
        self
    }

    /// Without the terms that only a test needs.
    pub fn predicting(mut self) -> Self {
        self.without.push(Part::Surplus);
        self
    }

    /// Whether this `part` of the surplus is on.
    pub fn undersmooths(&self, part: Part) -> bool {
        [Part::Search, Part::Surplus, part].into_iter().all(|part| self.uses(part))
    }

    pub fn uses(&self, part: Part) -> bool {
        !self.without.contains(&part)
    }
}
