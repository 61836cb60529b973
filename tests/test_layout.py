"""Imports run one way, packages stay tidy, and the tests mirror the source tree.

Every import counts, also one inside a function or under `TYPE_CHECKING`, and so does a module that
is named in a string. Each rule is also tried on a small tree that breaks it.
"""

import ast
import re
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

# A layer may import from itself, from the layers to its right, and from the packages below.
# A layer is a folder, except that `*` stands for the loose files at the top of the package.
ORDER = {
    "ltlkit": "__main__ cli * api studies data experiments evaluation reports solving"
    " training runs models verification records metrics runtime config",
    "data_gen": "pipeline datasets tasks formulas compiled *",
    "solvers": "compiled * backends logs specs builtin syntax logic support",
}
LAYERS = [f"{package}.{layer}" for package, layers in ORDER.items() for layer in layers.split()]
MAX_LOOSE_FILES = 8
COMPILED = "ltlkit.models.transformer.compiled"
CHOOSER = "ltlkit.models.transformer.kernels"
STUDIES = "ltlkit.studies"
# These name a study's class, which is imported only if the settings choose it.
TABLES = ("ltlkit.models.architectures", "ltlkit.models.transformer.parts")
METHOD = ("embedding", "layers", "network", "losses", "beam_search")
UNMIRRORED = ("campaigns", "stored")  # These folders of tests/ belong to no source folder.

NAMED_MODULE = re.compile(rf"\b(?:{'|'.join(ORDER)})(?:\.\w+)+|^torch(?:\.\w+)*$")


class Tree:
    """The source files under a root, and the modules that each of them refers to."""

    def __init__(self, root):
        self.root = root
        paths = sorted(path for package in ORDER for path in (root / package).rglob("*.py"))
        self.paths = {self.module_of(path): path for path in paths}
        self.imports = [
            (module, target, f"{path.relative_to(root)}:{line} imports {target}")
            for module, path in self.paths.items()
            for line, target in self.targets(path)
        ]

    def module_of(self, path):
        parts = path.relative_to(self.root).with_suffix("").parts
        return ".".join(parts).removesuffix(".__init__")

    def enclosing_module(self, name):
        """Drop attributes, such as the `Op` of `solvers.logic.operators.Op`, from a dotted name."""
        while "." in name and name not in self.paths:
            name = name.rpartition(".")[0]
        return name

    def targets(self, path):
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            names = []
            if isinstance(node, ast.Import):
                names = [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                base = path.relative_to(self.root).parts[: -node.level] if node.level else ()
                origin = ".".join([*base, *filter(None, [node.module])])
                names = [f"{origin}.{alias.name}" for alias in node.names]
            elif isinstance(node, ast.Constant) and node not in docstrings:
                found = NAMED_MODULE.findall(str(node.value))
                # Text such as "ltlkit.json" names no module.
                names = [name for name in found if self.enclosing_module(name) not in ORDER]
            yield from ((node.lineno, self.enclosing_module(name)) for name in names)

    def layer(self, module):
        package, *inner = module.split(".")
        is_loose = self.paths[module].parent == self.root / package and inner != ["__main__"]
        return f"{package}.{'*' if is_loose else inner[0]}"


def is_within(module, package):
    return f"{module}.".startswith(f"{package}.")


def unordered_folders(tree):
    return sorted({tree.layer(module) for module in tree.paths}.difference(LAYERS))


def backward_imports(tree):
    ranks = {m: LAYERS.index(tree.layer(m)) for m in tree.paths if tree.layer(m) in LAYERS}
    return [
        place
        for module, target, place in tree.imports
        if module in ranks and target in ranks and ranks[target] < ranks[module]
        if not (module in TABLES and is_within(target, STUDIES))
    ]


def crowded_packages(tree):
    return [name for name in ORDER if len(list((tree.root / name).glob("*.py"))) > MAX_LOOSE_FILES]


def torch_outside_ltlkit(tree):
    return [
        place
        for module, target, place in tree.imports
        if target == "torch" and not is_within(module, "ltlkit")
    ]


def kernels_imported_past_the_chooser(tree):
    return [
        place
        for module, target, place in tree.imports
        if is_within(target, COMPILED) and not is_within(module, COMPILED) and module != CHOOSER
    ]


def unmirrored_test_folders(tree):
    tests = tree.root / "tests"
    folders = {path.parent.relative_to(tests) for path in tests.glob("*/**/*.py")}
    return sorted(
        str(folder)
        for folder in folders
        if folder.parts[0] not in UNMIRRORED
        and not (folder.parts[0] in ORDER and (tree.root / folder).is_dir())
    )


RULES = [
    unordered_folders,
    backward_imports,
    crowded_packages,
    torch_outside_ltlkit,
    kernels_imported_past_the_chooser,
    unmirrored_test_folders,
]


@cache
def project():
    return Tree(ROOT)


@pytest.mark.parametrize("rule", RULES)
def test_the_project_keeps_the_rule(rule):
    assert rule(project()) == []


def test_the_method_loads_no_study_and_no_kernel(python):
    imports = "".join(f"import ltlkit.models.transformer.{name}\n" for name in METHOD)
    loaded = python(f"{imports}import sys, {TABLES[0]}; print(*sys.modules)").split()
    assert not [name for name in loaded if is_within(name, STUDIES) or is_within(name, COMPILED)]


def test_the_order_names_only_layers_that_exist():
    assert {project().layer(module) for module in project().paths} >= set(LAYERS)


TIDY = {
    "ltlkit/__init__.py": "",
    "ltlkit/cli/solve.py": "import torch\nfrom solvers.logic import formula",
    "ltlkit/models/transformer/compiled/stack.py": "",
    "ltlkit/models/transformer/kernels.py": f"from {COMPILED} import stack",
    "solvers/__init__.py": "",
    "solvers/portfolio.py": "from solvers import logic",
    "solvers/logic/__init__.py": "",
    "solvers/logic/formula.py": '"""See solvers.portfolio."""\nNAME = "ltlkit.json"',
    "tests/solvers/logic/test_formula.py": "",
}
LOW = "solvers/logic/low.py"
BREAKS = [
    (backward_imports, {LOW: "import solvers.portfolio"}),
    (backward_imports, {LOW: "from solvers import portfolio"}),
    (backward_imports, {LOW: "from ..portfolio import Portfolio"}),
    (backward_imports, {LOW: "def lazy():\n    from solvers.portfolio import Portfolio"}),
    (backward_imports, {LOW: "if TYPE_CHECKING:\n    from ltlkit.cli.solve import solve"}),
    (backward_imports, {LOW: "import_module('solvers.portfolio')"}),
    (backward_imports, {"solvers/support/low.py": "import_module(f'solvers.logic.{name}')"}),
    (backward_imports, {"ltlkit/config/low.py": "from ltlkit import solve"}),
    (unordered_folders, {"solvers/utils/low.py": ""}),
    (crowded_packages, {f"solvers/loose{number}.py": "" for number in range(7)}),
    (torch_outside_ltlkit, {LOW: "from torch.nn import Module"}),
    (torch_outside_ltlkit, {LOW: "import_module('torch')"}),
    (
        kernels_imported_past_the_chooser,
        {"ltlkit/models/transformer/layers.py": f"from {COMPILED}.stack import forward"},
    ),
    (unmirrored_test_folders, {"tests/solvers/search/test_walk.py": ""}),
]


@pytest.mark.parametrize(("rule", "files"), BREAKS)
def test_a_break_is_caught_by_its_rule_alone(tmp_path, rule, files):
    for name, text in (TIDY | files).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    tree = Tree(tmp_path)
    assert [each for each in RULES if each(tree)] == [rule]
