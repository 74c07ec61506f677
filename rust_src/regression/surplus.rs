//! Terms that a test fits although none of them pays: deliberate undersmoothing.
//!
//! The best fit for prediction leaves the same faint misfit in X and in Y, and its squares add up
//! to a false link. A function that took many terms to draw has many more that are too faint to
//! be seen one by one, so the surplus grows with what was found. Simple data get none.

use std::collections::{BTreeMap, BTreeSet};

use super::basis::surface::terms_up_to;
use super::design::Design;
use super::family::Family;
use super::search::Choice;
use super::terms::{Chain, Shape, Terms};
use super::tuning::{Part, Tuning};
use super::variable::TIME;
use crate::data::CodeKind;
use crate::math::sums::dot;

/// A surface spans at most this many covariates; no sample is large enough for more.
pub(super) const MOST_DIMENSIONS: usize = 6;
const MOST_DEGREE: usize = 30;
/// A covariate adds no direction to a surface if the others explain all but this share of it.
const COLLINEAR: f64 = 1e-4;

/// The surplus for columns that made these `choices`, the most needed first.
pub(super) fn surplus(design: &Design, tuning: &Tuning, choices: &[Choice]) -> Vec<Terms> {
    let rules: [(Part, Rule); 6] = [
        (Part::Surplus, asked_for),
        (Part::SharperSeasons, sharper_seasons),
        (Part::Calendar, hours_of_special_days),
        (Part::Siblings, siblings),
        (Part::Surface, surface),
        (Part::WanderingSlopes, wandering_slopes),
    ];
    let choices = &Vec::from_iter(choices.iter().filter(|choice| !choice.follows));
    let rules = rules.into_iter().filter(|&(part, _)| tuning.undersmooths(part));
    let mut all = Vec::from_iter(rules.flat_map(|(_, rule)| {
        let mut terms = rule(design, tuning, choices);
        terms.sort_by(Terms::by_chain);
        terms
    }));
    // The bias is the product of two misfits, so one intricate column alone does no harm.
    if choices.iter().filter(|choice| is_intricate(choice)).count() < choices.len().min(2) {
        all.retain(|terms| terms.chain.covariates().is_empty());
    }
    all.iter_mut()
        .for_each(|terms| terms.count = terms.count.min(terms.chain.family.capacity(design)));
    all
}

type Rule = fn(&Design, &Tuning, &[&Choice]) -> Vec<Terms>;

/// Whether a column needed more of the covariates than the required lines.
fn is_intricate(choice: &Choice) -> bool {
    let searched = choice.terms.iter().zip(&choice.evidence).filter(|(_, gain)| gain.is_finite());
    let mut all = searched.map(|(terms, _)| terms).chain(&choice.surplus);
    all.any(|terms| !terms.chain.covariates().is_empty())
}

fn asked_for(_: &Design, _: &Tuning, choices: &[&Choice]) -> Vec<Terms> {
    let asked = choices.iter().flat_map(|choice| choice.surplus.clone());
    asked.filter(|terms| !is_surface(terms)).collect()
}

fn is_surface(terms: &Terms) -> bool {
    matches!(terms.chain.family, Family::Surface { .. })
}

/// More harmonics for each season, and room for its edges to lie a row off.
fn sharper_seasons(design: &Design, _: &Tuning, choices: &[&Choice]) -> Vec<Terms> {
    let mut found = Vec::new();
    for Terms { chain, count } in choices
        .iter()
        .flat_map(|choice| &choice.terms)
        .filter(|terms| terms.chain.repeats_often(design) || terms.chain.is_dated(design))
    {
        let mut add =
            |family, count| found.push(Terms { chain: Chain { family, ..chain.clone() }, count });
        match (&chain.parent, chain.family.clone()) {
            // A rough pattern that repeats row for row soon needs a term for every phase.
            (None, family @ Family::Season { period }) if period.fract() == 0.0 => {
                add(family, count * (count + 2) / 2 + 6)
            }
            (None, family @ (Family::Season { .. } | Family::TimeOfDay { .. })) => {
                add(family, 2 * count + 6)
            }
            (Some(_), family @ (Family::Season { .. } | Family::TimeOfDay { .. }))
                if *count > 2 =>
            {
                add(family, count + 4)
            }
            (None, family @ Family::Pulse { period, phase, width }) => {
                add(family, 2);
                add(Family::Season { period }, 6);
                for width in [width - 2.0, width + 2.0].into_iter().filter(|&width| width > 0.0) {
                    add(Family::Pulse { period, phase, width }, 2);
                }
            }
            _ => {}
        }
    }
    found
}

/// A special day has a daily pattern of its own.
fn hours_of_special_days(design: &Design, _: &Tuning, choices: &[&Choice]) -> Vec<Terms> {
    let all = || choices.iter().flat_map(|choice| choice.terms.iter().chain(&choice.surplus));
    let patterns = all().filter(|terms| matches!(terms.chain.family, Family::TimeOfDay { .. }));
    let Some(pattern) = patterns.max_by_key(|terms| terms.count) else { return Vec::new() };
    let special = |terms: &&Terms| match terms.chain.family {
        Family::Flag { code, .. } | Family::Count { code } => {
            design.calendar.codes[code].kind != CodeKind::Weekday
        }
        _ => false,
    };
    let own_pattern = |day: &Terms| Terms {
        chain: Chain {
            parent: Some(Shape::single(day.chain.family.clone())),
            ..pattern.chain.clone()
        },
        count: pattern.count,
    };
    all().filter(special).map(own_pattern).collect()
}

/// The covariates of a chain, and whether it also moves with time.
fn inputs(chain: &Chain) -> (Vec<usize>, bool) {
    let (time, covariates): (Vec<_>, _) = chain.variables().into_iter().partition(|&v| v == TIME);
    (covariates, !time.is_empty())
}

/// For each covariate, the most terms that any column spent on its curve, or on its drift.
fn spent(choices: &[&Choice], on_drift: bool) -> BTreeMap<usize, usize> {
    let mut most = BTreeMap::new();
    for choice in choices {
        let mut own = BTreeMap::new();
        for Terms { chain, count } in &choice.terms {
            let line = matches!(chain.family, Family::Linear { .. }) && chain.parent.is_none();
            let (covariates, drifts) = inputs(chain);
            if covariates.len() == 1 && drifts == on_drift && !line && !chain.rhythms().repeat() {
                let sum = own.entry(covariates[0]).or_insert(0);
                *sum += count;
                most.entry(covariates[0])
                    .and_modify(|most| *most = usize::max(*most, *sum))
                    .or_insert(*sum);
            }
        }
    }
    most
}

/// Once many covariates have a curve, or a drifting slope, each gets a longer one.
fn siblings(design: &Design, tuning: &Tuning, choices: &[&Choice]) -> Vec<Terms> {
    let mut found = Vec::new();
    for on_drift in [false, true] {
        let spent = spent(choices, on_drift);
        if spent.len() < tuning.many {
            continue;
        }
        let (usual, most_have) = (
            spent.values().sum::<usize>().div_ceil(spent.len()),
            3 * spent.len() >= design.covariates().len(),
        );
        for variable in
            design.covariates().filter(|variable| most_have || spent.contains_key(variable))
        {
            let chain = match on_drift {
                true => Chain::times_line(variable, Family::Smooth { variable: TIME, first: 1 }),
                false => Family::Smooth { variable, first: 1 }.into(),
            };
            found.push(Terms { chain, count: usual + tuning.sibling_terms });
        }
    }
    found
}

/// A slope that took many terms to follow wanders at every speed.
fn wandering_slopes(_: &Design, tuning: &Tuning, choices: &[&Choice]) -> Vec<Terms> {
    let wandering =
        spent(choices, true).into_iter().filter(|&(_, terms)| terms >= tuning.wandering);
    let follow = |(variable, terms): (usize, usize)| Terms {
        chain: Chain::times_line(variable, Family::Cosines),
        count: tuning.cosines_per_term * terms,
    };
    wandering.map(follow).collect()
}

/// The largest surface that a column asked for, or that their joint terms call for.
fn surface(design: &Design, tuning: &Tuning, choices: &[&Choice]) -> Vec<Terms> {
    let asked = choices.iter().flat_map(|choice| &choice.surplus).filter(|terms| is_surface(terms));
    let all = asked.cloned().chain(entangled(design, tuning, choices));
    Vec::from_iter(all.max_by(|a, b| a.count.cmp(&b.count).then(a.by_chain(b))))
}

/// Covariates that act jointly in several ways get every smooth function of them.
fn entangled(design: &Design, tuning: &Tuning, choices: &[&Choice]) -> Option<Terms> {
    let mut evidence = BTreeMap::new();
    let mut most_joint = 0;
    for choice in choices {
        let mut joint = 0;
        for (Terms { chain, count }, strength) in choice.terms.iter().zip(&choice.evidence) {
            let covariates = chain.covariates();
            if covariates.len() > 1 {
                joint += if chain.parent.is_some() { *count } else { 1 };
                covariates
                    .into_iter()
                    .for_each(|v| *evidence.entry(v).or_insert(0.0) += strength.min(10.0));
            }
        }
        most_joint = most_joint.max(joint);
    }
    let mut ranked = Vec::from_iter(evidence.into_iter().filter(|&(_, sum)| sum > tuning.clear));
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let variables = BTreeSet::from_iter(ranked.iter().take(MOST_DIMENSIONS).map(|&(v, _)| v));
    if most_joint < tuning.entangled || variables.len() < 2 {
        return None;
    }
    let within = |terms: &&Terms| {
        let covariates = terms.chain.covariates();
        !covariates.is_empty() && covariates.iter().all(|v| variables.contains(v))
    };
    let used = |choice: &&Choice| {
        choice.terms.iter().filter(within).map(|terms| terms.count).sum::<usize>()
    };
    let variables = Vec::from_iter(variables.iter().copied());
    let axes = uncorrelated_axes(design, &variables);
    let wanted = tuning.surface_per_term
        * axes.len()
        * choices.iter().map(used).max().unwrap_or(0).saturating_sub(variables.len());
    // Whole degrees favour no direction, so the answer does not depend on the axes.
    let sizes = (1..).map(|degree| terms_up_to(degree, axes.len())).take(MOST_DEGREE);
    let count = sizes.take_while(|&size| 4 * size <= 5 * wanted).last().unwrap_or(0);
    Some(Terms { chain: Family::Surface { variables, axes }.into(), count })
}

/// Weights that turn `variables` into uncorrelated coordinates of variance one, by Gram-Schmidt.
pub(super) fn uncorrelated_axes(design: &Design, variables: &[usize]) -> Vec<Vec<f64>> {
    let values = |variable: &usize| &design.variables[*variable].value;
    let row = |a| {
        Vec::from_iter(variables.iter().map(|b| dot(values(a), values(b)) / design.rows() as f64))
    };
    let correlations = Vec::from_iter(variables.iter().map(row));
    let mut axes: Vec<Vec<f64>> = Vec::new();
    for (index, correlation) in correlations.iter().enumerate() {
        let mut axis = Vec::from_iter((0..variables.len()).map(|other| f64::from(other == index)));
        let mut variance = correlation[index];
        for earlier in &axes {
            let along = dot(earlier, correlation);
            axis.iter_mut().zip(earlier).for_each(|(weight, other)| *weight -= along * other);
            variance -= along * along;
        }
        if variance > COLLINEAR {
            axes.push(axis.into_iter().map(|weight| weight / variance.sqrt()).collect());
        }
    }
    axes
}
