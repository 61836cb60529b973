"""The table of families for `generate --family`. Reading it loads none of their code."""

from enum import StrEnum
from typing import NamedTuple


class Family(StrEnum):
    THREE_SAT = "3-sat"
    FOUR_SAT = "4-sat"
    COLOURING = "colouring"
    CLIQUE = "clique"
    SCHEDULING = "scheduling"
    PLANNING = "planning"
    CIRCUIT = "circuit"
    PARITY = "parity"
    LATIN_SQUARE = "latin-square"
    STATE_MACHINE = "state-machine"
    PATROL = "patrol"
    QUEUE = "queue"
    ARBITER = "arbiter"
    RULES = "rules"
    ROUND_ROBIN = "round-robin"
    TOUR = "tour"
    PHILOSOPHERS = "philosophers"


class Construction(NamedTuple):
    """How a family's problems are built. The *scale* of one is how many of the `unit` it has."""

    builder: str  # "module:function" in `data_gen.formulas.families`
    is_temporal: bool
    unit: str
    default_scale: str
    least: int
    most: int  # so that a problem stays within the limit on propositions


CONSTRUCTIONS = {
    Family.THREE_SAT: Construction("constraints:three_sat", False, "variables", "20..100", 4, 500),
    Family.FOUR_SAT: Construction("constraints:four_sat", False, "variables", "20..50", 5, 200),
    Family.COLOURING: Construction("puzzles:colouring", False, "vertices", "20..80", 4, 330),
    Family.CLIQUE: Construction("puzzles:clique", False, "vertices", "8..24", 4, 60),
    Family.SCHEDULING: Construction("puzzles:scheduling", False, "tasks", "8..40", 2, 110),
    Family.PLANNING: Construction("puzzles:planning", False, "facts", "6..20", 4, 30),
    Family.CIRCUIT: Construction("constraints:circuit", False, "gates", "20..200", 2, 700),
    Family.PARITY: Construction("constraints:parity", False, "variables", "10..50", 4, 1000),
    Family.LATIN_SQUARE: Construction("puzzles:latin_square", False, "rows", "5..8", 3, 10),
    Family.STATE_MACHINE: Construction("machines:state_machine", True, "states", "4..20", 2, 100),
    Family.PATROL: Construction("machines:patrol", True, "rooms", "4..20", 2, 100),
    Family.QUEUE: Construction("machines:queue", True, "places", "2..10", 1, 100),
    Family.ARBITER: Construction("protocols:arbiter", True, "clients", "2..12", 1, 100),
    Family.RULES: Construction("rules:rules", True, "signals", "5..50", 3, 300),
    Family.ROUND_ROBIN: Construction("protocols:round_robin", True, "clients", "2..8", 1, 30),
    Family.TOUR: Construction("machines:tour", True, "rooms", "3..10", 2, 30),
    Family.PHILOSOPHERS: Construction("protocols:philosophers", True, "seats", "3..20", 2, 200),
}
