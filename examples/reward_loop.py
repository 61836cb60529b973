"""Train a tiny policy from the checker's reward alone, without any label.

    python examples/reward_loop.py

The policy reads a propositional formula, and gives each proposition a probability of being true.
Several assignments are sampled for each formula, and those that beat their group are made more
likely. That is REINFORCE (Williams, 1992), with the group's mean reward as its baseline.
"""

import random
import tempfile

import torch
from torch import nn

import ltlkit

NAMES = list("abcde")
OPERATORS = ["!", "&", "|", "<->", "xor"]
FORMULAS, GROUP = 32, 8  # in a step, and the answers to each formula


def occurrences(formula, above=()):
    """Yield each occurrence of a proposition, with the operators above it."""
    if formula.name:
        yield formula.name, above
    for child in formula.children:
        yield from occurrences(child, (*above, formula.operator))


class Policy(nn.Module):
    """Each occurrence of a name votes with the product of the weights of the operators above it."""

    def __init__(self):
        super().__init__()
        self.weights = nn.Parameter(torch.ones(len(OPERATORS)))

    def forward(self, formulas):
        places, counts = [], []
        for row, formula in enumerate(formulas):
            for name, above in occurrences(formula):
                places.append(row * len(NAMES) + NAMES.index(name))
                counts.append([above.count(operator) for operator in OPERATORS])
        votes = (self.weights ** torch.tensor(counts)).prod(1)
        logits = torch.zeros(len(formulas) * len(NAMES)).index_add(0, torch.tensor(places), votes)
        return logits.view(len(formulas), len(NAMES))


def assignments(values):
    return [dict(zip(NAMES, row, strict=True)) for row in values.bool().tolist()]


def train(policy, formulas, steps):
    optimizer = torch.optim.Adam(policy.parameters(), lr=0.1)
    for step in range(steps):
        batch = random.sample(formulas, FORMULAS)
        distribution = torch.distributions.Bernoulli(logits=policy(batch))
        values = distribution.sample((GROUP,))  # (group, formulas, names)
        outcomes = ltlkit.check_all(batch * GROUP, assignments(values.flatten(0, 1)))
        rewards = torch.tensor([float(outcome) for outcome in outcomes]).view(GROUP, FORMULAS)
        loss = -((rewards - rewards.mean(0)) * distribution.log_prob(values).sum(2)).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step % 20 == 0:
            print(f"step {step}: mean reward {rewards.mean():.2f}")


def main(steps=100, count=10_000):
    random.seed(0)
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        data = ltlkit.generate("prop", folder, count=count, aps=len(NAMES), size="5..15")
        train(policy := Policy(), [sample.formula for sample in ltlkit.load(data, "train")], steps)

        def likeliest(texts):
            return assignments(policy([ltlkit.parse(text) for text in texts]) > 0)

        return ltlkit.evaluate(data, {"policy": likeliest}, renamings=0)


if __name__ == "__main__":
    print(main())
