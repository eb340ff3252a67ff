"""Small random problems, and their answers by enumeration. Nothing here uses a solver."""

import math
from itertools import combinations

import networkx as nx
import numpy as np

from facplan.model.problem import Problem
from facplan.network.graph import Network
from facplan.network.matrix import MatrixDistances
from facplan.network.metric import Metric
from facplan.network.points import PointDistances
from facplan.network.roads import RoadDistances
from facplan.network.spots import Spots

FORMS = ("roads", "matrix", "points")


def random_roads(rng, nodes, one_way=0.4):
    """A ring with short cuts, some one-way, and its times by networkx."""
    tail = np.concatenate([np.arange(nodes), rng.integers(nodes, size=nodes // 2)])
    head = np.concatenate([np.roll(np.arange(nodes), -1), rng.integers(nodes, size=nodes // 2)])
    costs = rng.integers(0, 30, len(tail)).astype(float)[:, None].repeat(2, axis=1)
    costs[rng.random(len(tail)) < one_way, 1] = np.inf
    graph = nx.MultiDiGraph()
    for u, v, (there, back) in zip(tail, head, costs, strict=True):
        graph.add_weighted_edges_from([(u, v, there), (v, u, back)])
    network = Network(np.arange(nodes), tail, head, {"time": Metric(costs, "s")})
    return network, nx.floyd_warshall_numpy(graph, nodelist=range(nodes))


def random_distances(rng, form, sites, points):
    """Distances of one form, and the same costs as a plain table."""
    if form == "matrix":
        table = rng.integers(0, 40, (sites, points)).astype(float)
        table[1:][rng.random((sites - 1, points)) < 0.15] = np.inf
        return MatrixDistances(table, "s"), table
    count = max(sites, points)
    chosen = np.sort(rng.permutation(count)[:sites])
    if form == "points":
        xy = rng.integers(0, 12, (count, 2)).astype(float)
        table = np.sqrt(((xy[chosen, None] - xy[None, :points]) ** 2).sum(axis=2))
        return PointDistances(xy[chosen], xy[:points]), table
    network, table = random_roads(rng, count)
    spots = Spots.at_nodes(chosen), Spots.at_nodes(np.arange(points))
    return RoadDistances(network, network.metrics["time"], *spots), table[chosen, :points]


def random_problem(seed, objective="worst", sites=7, points=9, **fixed):
    """A problem with a random mix of the options that its objective takes, and its tables."""
    rng = np.random.default_rng(seed)

    def sometimes():
        return rng.random() < 0.3

    is_total = objective in ("average", "cost")
    pairs = [random_distances(rng, FORMS[seed % 3], sites, points)]
    fields = {"objective": objective, "k": int(rng.integers(1, 5))}
    if objective in ("fewest", "cost") and not sometimes():
        fields["k"] = sites
    if not is_total and sometimes():
        pairs.append(random_distances(rng, FORMS[seed % 3], sites, points))
    if sometimes():
        fields["weight"] = rng.integers(1, 6, points).astype(float)
    if sometimes():
        fields["priority"] = rng.integers(1, 4, points).astype(float)
    if sometimes() and fields["k"] > 1:
        fields["due"] = 2
    if sometimes():
        fields["existing"] = np.sort(rng.permutation(sites)[: rng.integers(1, 4)])
        fields["keep"] = int(rng.integers(0, min(fields["k"], len(fields["existing"])) + 1))
    if objective == "percentile" or (objective == "fewest" and sometimes()):
        fields["share"] = float(rng.choice([0.5, 0.7, 0.9]))
    elif objective != "coverage" and sometimes():
        fields["outliers"] = float(rng.integers(1, 4))
    if objective in ("coverage", "fewest") or (is_total and sometimes()):
        fields["within"] = float(np.quantile(np.minimum(pairs[0][1], 99), rng.uniform(0.2, 0.8)))
    if objective == "cost":
        fields["opening_cost"] = rng.integers(0, 40, sites).astype(float)
    distances, tables = zip(*pairs, strict=True)
    return Problem.over(*distances, **(fields | fixed)), tables


def allowed_plans(problem):
    sites = range(len(problem.sites))
    for size in range(1, min(problem.k, len(sites)) + 1):
        for plan in combinations(sites, size):
            if len(set(plan) & set(problem.existing.tolist())) >= problem.keep:
                yield plan


def judged_costs(problem, tables, plan):
    """Each point's cost from its due station, with priority and targets, in its worse metric."""
    if len(plan) < problem.due:
        return np.full(len(problem.demand), np.inf)
    priority = 1.0 if problem.priority is None else problem.priority
    scaled = zip(tables, problem.targets or (1.0, 1.0), strict=False)
    due = [np.sort(t[list(plan)], axis=0)[problem.due - 1] * priority / to for t, to in scaled]
    return np.max(due, axis=0)


def value_of(problem, plan, costs):
    """The objective for whole-number weights, by listing each unit of weight."""
    units = sorted(np.repeat(costs, problem.weight.astype(int)))
    if problem.objective == "coverage":
        return sum(cost <= problem.within for cost in units) / len(units)
    units = units[: math.ceil(problem.share * len(units) - 1e-9) - int(problem.outliers)]
    if problem.objective in ("worst", "percentile"):
        return units[-1]
    if units[-1] == np.inf or (problem.within is not None and units[-1] > problem.within):
        return np.inf
    if problem.objective == "fewest":
        return len(plan)
    if problem.objective == "average":
        return sum(units) / len(units)
    return sum(units) + sum(problem.opening_cost[site] for site in plan)


def best_value(problem, tables):
    """The optimum without load limits; infinite if no plan meets the request."""
    values = [
        value_of(problem, p, judged_costs(problem, tables, p)) for p in allowed_plans(problem)
    ]
    return max(values) if problem.objective == "coverage" else min(values)
