"""The table of families for `generate --family`. Reading it loads none of their code."""

from enum import StrEnum
from typing import NamedTuple


class Construction(NamedTuple):
    """How a family's problems are built. The *scale* of one is how many of the `unit` it has."""

    builder: str  # "module:function" in `data_gen.formulas.families`
    is_temporal: bool
    unit: str
    default_scale: str
    least: int
    most: int  # so that a problem stays within the limit on propositions


CONSTRUCTIONS = {
    "3-sat": Construction("constraints:three_sat", False, "variables", "20..100", 4, 500),
    "4-sat": Construction("constraints:four_sat", False, "variables", "20..50", 5, 200),
    "colouring": Construction("puzzles:colouring", False, "vertices", "20..80", 4, 330),
    "clique": Construction("puzzles:clique", False, "vertices", "8..24", 4, 60),
    "scheduling": Construction("puzzles:scheduling", False, "tasks", "8..40", 2, 110),
    "planning": Construction("puzzles:planning", False, "facts", "6..20", 4, 30),
    "circuit": Construction("constraints:circuit", False, "gates", "20..200", 2, 700),
    "parity": Construction("constraints:parity", False, "variables", "10..50", 4, 1000),
    "latin-square": Construction("puzzles:latin_square", False, "rows", "5..8", 3, 10),
    "state-machine": Construction("machines:state_machine", True, "states", "4..20", 2, 100),
    "patrol": Construction("machines:patrol", True, "rooms", "4..20", 2, 100),
    "queue": Construction("machines:queue", True, "places", "2..10", 1, 100),
    "arbiter": Construction("protocols:arbiter", True, "clients", "2..12", 1, 100),
    "rules": Construction("rules:rules", True, "signals", "5..50", 3, 300),
    "round-robin": Construction("protocols:round_robin", True, "clients", "2..8", 1, 30),
    "tour": Construction("machines:tour", True, "rooms", "3..10", 2, 30),
    "philosophers": Construction("protocols:philosophers", True, "seats", "3..20", 2, 200),
}
Family = StrEnum("Family", {name: name for name in CONSTRUCTIONS})  # type: ignore[misc]
