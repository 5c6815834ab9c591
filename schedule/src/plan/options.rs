//! What to plan for, and how.

/// What a plan should have least of. The other decides between equals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Objective {
    /// The time until the last machine is done.
    #[default]
    Makespan,
    /// What all machines draw until then, idle or busy.
    Energy,
}

/// How tasks are placed. All but the search look at times alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Heuristic {
    /// In their order, each on the machine that is free first.
    Olb,
    /// Each where it runs fastest.
    Met,
    /// In their order, each where it would finish first.
    Mct,
    /// Next, the task that can finish first.
    MinMin,
    /// Next, the task whose earliest finish is latest.
    MaxMin,
    /// Next, the one task that would lose most on its second machine.
    Sufferage,
    /// A seeded local search from min-min. It tries every plan if there are few.
    #[default]
    Search,
}

impl Heuristic {
    /// Every one.
    pub const ALL: &[Self] = &[
        Self::Olb,
        Self::Met,
        Self::Mct,
        Self::MinMin,
        Self::MaxMin,
        Self::Sufferage,
        Self::Search,
    ];

    /// As the command spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Olb => "olb",
            Self::Met => "met",
            Self::Mct => "mct",
            Self::MinMin => "min-min",
            Self::MaxMin => "max-min",
            Self::Sufferage => "sufferage",
            Self::Search => "search",
        }
    }
}

/// How to plan. The same options give the same plan.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Options {
    pub(crate) objective: Objective,
    pub(crate) heuristic: Heuristic,
    pub(crate) deadline: Option<f64>,
    pub(crate) power_cap: Option<f64>,
    pub(crate) seed: u64,
    pub(crate) steps: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            objective: Objective::default(),
            heuristic: Heuristic::default(),
            deadline: None,
            power_cap: None,
            seed: 0,
            steps: 20_000_000,
        }
    }
}

impl Options {
    /// [`Objective::Energy`] needs the machines' power.
    pub fn objective(self, objective: Objective) -> Self {
        Self { objective, ..self }
    }

    /// In place of the search.
    pub fn heuristic(self, heuristic: Heuristic) -> Self {
        Self { heuristic, ..self }
    }

    /// The most that the makespan may be.
    pub fn deadline(self, deadline: f64) -> Self {
        Self {
            deadline: Some(deadline),
            ..self
        }
    }

    /// The most watts of all machines together. Those that have tasks all start at once.
    pub fn power_cap(self, watts: f64) -> Self {
        Self {
            power_cap: Some(watts),
            ..self
        }
    }

    /// Of the search.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The most changes that the search tries. The default of 20 million takes under a second.
    pub fn steps(self, steps: u64) -> Self {
        Self { steps, ..self }
    }
}
