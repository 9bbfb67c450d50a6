//! Orders things that depend on one another: constants, structs and packages.

/// What a walk meets.
pub(crate) enum Step<'a> {
    /// Everything that this node leads to is finished, cycles aside.
    Finished(usize),
    /// Edge number `edge` of the last node of `path` leads back to `path[start]`.
    Cycle { path: &'a [usize], start: usize, edge: usize },
}

/// Walks depth first from each node in turn. It does not recurse, so chains can be of any length.
pub(crate) fn walk(edges: &[Vec<usize>], mut visit: impl FnMut(Step)) {
    #[derive(Clone, Copy)]
    enum State {
        New,
        OnPath(usize),
        Finished,
    }
    let mut states = vec![State::New; edges.len()];
    let mut next_edge = vec![0; edges.len()];
    let mut path = Vec::new();
    for root in 0..edges.len() {
        if let State::New = states[root] {
            states[root] = State::OnPath(0);
            path.push(root);
        }
        while let Some(&node) = path.last() {
            let edge = next_edge[node];
            next_edge[node] += 1;
            match edges[node].get(edge).map(|&target| (target, states[target])) {
                Some((target, State::New)) => {
                    states[target] = State::OnPath(path.len());
                    path.push(target);
                }
                Some((_, State::OnPath(start))) => visit(Step::Cycle { path: &path, start, edge }),
                Some((_, State::Finished)) => {}
                None => {
                    states[node] = State::Finished;
                    path.pop();
                    visit(Step::Finished(node));
                }
            }
        }
    }
}

/// Like `a -> b -> a`, for a note. The middle of a long cycle is left out.
pub(crate) fn cycle_text<'a>(cycle: &[usize], name: impl Fn(usize) -> &'a str) -> String {
    const SHOWN: usize = 8;
    let mut names: Vec<&str> = cycle.iter().take(SHOWN).map(|&node| name(node)).collect();
    names.extend((cycle.len() > SHOWN).then_some("…"));
    names.push(names[0]);
    names.join(" -> ")
}
