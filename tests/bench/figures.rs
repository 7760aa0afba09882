//! From samples to a line of the report.

pub(crate) fn percentile(samples: &[f64], percent: usize) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() * percent).div_ceil(100).max(1) - 1]
}

/// Pairs of Weir's figure and its peer's, one for each round.
#[derive(Default)]
pub(crate) struct Rounds(Vec<(f64, f64)>);

impl Rounds {
    pub(crate) fn push(&mut self, weir: f64, peer: f64) {
        self.0.push((weir, peer));
    }

    pub(crate) fn report(&self, work: &str, unit: &str) {
        let column = |pick: fn(&(f64, f64)) -> f64| Vec::from_iter(self.0.iter().map(pick));
        let (weir, peer, ratios) = (column(|it| it.0), column(|it| it.1), column(|it| it.0 / it.1));
        let [median, least, most] = [50, 0, 100].map(|percent| percentile(&ratios, percent));
        let (weir, peer, rounds) = (percentile(&weir, 50), percentile(&peer, 50), self.0.len());
        println!(
            "{work}: {weir:.2} against {peer:.2} {unit}; {median:.2}x ({least:.2} to {most:.2}, {rounds} rounds)"
        );
    }
}

/// The seconds that `work` takes.
pub(crate) async fn timed<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<f64> {
    let began = std::time::Instant::now();
    work.await.map(|_| began.elapsed().as_secs_f64())
}
