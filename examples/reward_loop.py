"""Train a small network from the checker's reward alone, without any label.

    python examples/reward_loop.py

The network reads a propositional formula, and gives each proposition a probability of being true.
Several assignments are sampled for each formula, and those that beat their group are made more
likely. That is REINFORCE (Williams, 1992), with the group's mean reward as its baseline.
"""

import random
import tempfile

import torch
from torch import nn

import ltlkit

NAMES = list("abcde")
OPERATORS = [None, "!", "&", "|", "<->", "xor", "0", "1"]  # None stands for any proposition.
FORMULAS, GROUP = 32, 8  # in a step, and the answers to each formula


class Policy(nn.Module):
    def __init__(self, width=48):
        super().__init__()
        self.embed = nn.Embedding(len(OPERATORS), width)
        self.read = nn.GRU(width, width, batch_first=True)
        self.vote = nn.Linear(width, 1)

    def forward(self, formulas):
        """Give a logit for each name, which is the sum of the votes of its occurrences."""
        parts = [list(formula.walk()) for formula in formulas]
        tokens = [torch.tensor([OPERATORS.index(x.operator) for x in row]) for row in parts]
        places = [torch.tensor([[x.name == name for name in NAMES] for x in row]) for row in parts]
        tokens, places = (nn.utils.rnn.pad_sequence(x, batch_first=True) for x in (tokens, places))
        votes = self.vote(self.read(self.embed(tokens))[0])  # (formulas, tokens, 1)
        return (votes * places).sum(1)  # (formulas, names)


def assignments(values):
    return [dict(zip(NAMES, row, strict=True)) for row in values.bool().tolist()]


def train(policy, formulas, steps):
    optimizer = torch.optim.Adam(policy.parameters(), lr=0.01)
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
        if step % 50 == 0:
            print(f"step {step}: mean reward {rewards.mean():.2f}")


def main(steps=300, count=10_000):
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
