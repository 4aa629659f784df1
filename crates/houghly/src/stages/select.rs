//! The last step of every detector: `min_score` and `limit`.

use crate::allocate::{self, Collect};

/// Which rows a caller wants.
#[derive(Clone, Copy)]
pub(crate) struct Selection {
    pub min_score: f64,
    pub limit: Option<usize>,
}

impl Selection {
    /// The wanted ones of rows that come in their final order. No more are made than it takes.
    pub fn first<T>(self, rows: impl IntoIterator<Item = T>, score: impl Fn(&T) -> f64) -> Vec<T> {
        let wanted = rows.into_iter().filter(|row| score(row) >= self.min_score);
        wanted.take(self.limit.unwrap_or(usize::MAX)).collect_or_unwind()
    }

    /// The wanted rows, best first. Equals keep their order.
    pub fn best<T>(self, mut rows: Vec<T>, score: impl Fn(&T) -> f64) -> Vec<T> {
        rows.retain(|row| score(row) >= self.min_score);
        allocate::sort_by(&mut rows, |a, b| score(b).total_cmp(&score(a)));
        rows.truncate(self.limit.unwrap_or(usize::MAX));
        rows
    }
}

#[test]
fn a_limit_gives_the_first_rows_of_the_unlimited_call() {
    let rows = vec![(0.2, 'a'), (0.5, 'b'), (0.9, 'c'), (0.5, 'd'), (0.4, 'e')];
    let names = |rows: Vec<(f64, char)>| String::from_iter(rows.iter().map(|row| row.1));
    for (limit, best, first) in [(None, "cbde", "bcde"), (Some(2), "cb", "bc"), (Some(0), "", "")] {
        let selection = Selection { min_score: 0.4, limit };
        assert_eq!(names(selection.best(rows.clone(), |row| row.0)), best);
        assert_eq!(names(selection.first(rows.clone(), |row| row.0)), first);
    }
}
